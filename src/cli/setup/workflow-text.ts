import { stringify } from 'yaml';
import type { Stack } from '../../discovery/stack/stack.js';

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

function stepsText(action: string, hasCloneServer: boolean, stack: Stack | undefined): string {
  const inputs = {
    ...(hasCloneServer && { 'clone-url': 'postgres://postgres:disposable@127.0.0.1:5432/postgres' }),
    ...stack?.commands,
  };
  const steps = [
    // The commands are the pull request's code, which must not find the token in git's config.
    { uses: 'actions/checkout@v7', ...(stack && { with: { 'persist-credentials': false } }) },
    ...(stack?.steps ?? []),
    { uses: action, ...(Object.keys(inputs).length > 0 && { with: inputs }) },
  ];
  return stringify(steps, { lineWidth: 0, singleQuote: true }).replace(/^(?=.)/gm, '      ');
}

/** `postgisOn` is the PostgreSQL version of a clone server with PostGIS, when one is needed. */
export function workflowText(action: string, postgisOn: number | null, stack?: Stack): string {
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
    timeout-minutes: ${stack ? 60 : 15}
${postgisOn ? postgisService(postgisOn) : ''}    steps:
${stepsText(action, postgisOn !== null, stack)}`;
}
