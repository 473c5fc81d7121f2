/** The embedded engine has no PostGIS, so a schema that uses it gets a clone server beside the job. */
function postgisService(major: number): string {
  return `    services:
      clone:
        image: postgis/postgis:${major}-${major >= 18 ? '3.6' : '3.5'}
        env:
          POSTGRES_PASSWORD: disposable
        ports: ['5432:5432']
        options: --health-cmd "pg_isready -h 127.0.0.1" --health-interval 2s --health-retries 30
`;
}

/** `postgisOn` is the PostgreSQL version of a clone server with PostGIS, when one is needed. */
export function workflowText(action: string, postgisOn: number | null): string {
  const cloneUrl = `        with:\n          clone-url: postgres://postgres:disposable@127.0.0.1:5432/postgres\n`;
  return `name: querydoc

on:
  pull_request:
    # A title or a label can claim that results stay the same.
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:

permissions:
  contents: read
  pull-requests: write
  checks: write

concurrency:
  group: querydoc-\${{ github.ref }}
  cancel-in-progress: true

jobs:
  sql:
    runs-on: ubuntu-latest
    timeout-minutes: 15
${postgisOn ? postgisService(postgisOn) : ''}    steps:
      - uses: actions/checkout@v7
      - uses: ${action}
${postgisOn ? cloneUrl : ''}`;
}
