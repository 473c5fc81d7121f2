name: querydoc
description: Reviews the SQL in a pull request by running it on a disposable clone of the database.
branding:
  icon: database
  color: blue

inputs:
  token:
    description: Posts the review and the check run. With a read-only token, the result goes to the job summary.
    default: ${{ github.token }}
  path:
    description: The folder of the checkout.
    default: .
  schema:
    description: A SQL file or a folder of migrations. Detected when left out.
  data:
    description: A SQL script, a plain pg_dump, or a folder of CSV or Parquet files. Generated when left out.
  engine:
    description: pglite, postgres, sqlite or duckdb.
  clone-url:
    description: A disposable PostgreSQL server to make clones on, such as a service container.
  mode:
    description: When a SELECT gets a suggestion. One of evidence-only, strict or verified.
  budget:
    description: Seconds for search, timing and rewrites.
  setup:
    description: A shell command that prepares each of the two checkouts, such as `npm ci`.
  migrate:
    description: A shell command that brings the database at DATABASE_URL up to the checkout's schema.
  run:
    description: A shell command that exercises the application against DATABASE_URL, such as `npm test`.
  compile:
    description: A shell command that writes dbt's target/manifest.json, such as `dbt compile`.
  manifest:
    description: dbt's manifest.json of the head, in place of `compile`.
  base-manifest:
    description: dbt's manifest.json of the base.
  command-timeout:
    description: Seconds for each of those commands.
  sarif:
    description: A file to write the report to as SARIF.
  comment:
    description: Set to false to post no review.
    default: 'true'

outputs:
  conclusion:
    description: success, neutral or failure.
    value: ${{ steps.review.outputs.conclusion }}
  errors:
    description: The number of errors.
    value: ${{ steps.review.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.review.outputs.warnings }}
  notes:
    description: The number of notes.
    value: ${{ steps.review.outputs.notes }}
  report-file:
    description: The report as JSON, with your own rows masked.
    value: ${{ steps.review.outputs.report-file }}
  sarif-file:
    description: The SARIF file, when one was asked for.
    value: ${{ steps.review.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Look at the job's Node
      id: job
      shell: bash
      run: |
        major=$(node -p 'parseInt(process.versions.node)' 2>/dev/null || echo 0)
        echo "has-node=$([ "$major" -ge 22 ] && echo true || echo false)" >> "$GITHUB_OUTPUT"
        echo "path=$(cygpath -pw "$PATH" 2>/dev/null || echo "$PATH")" >> "$GITHUB_OUTPUT"

    - if: steps.job.outputs.has-node == 'false'
      uses: actions/setup-node@v7
      with:
        node-version: 24
        # It would cache the reviewed project's packages, and fail where that has no lock file.
        package-manager-cache: false

    - name: Give the job its own Node back
      id: own
      shell: bash
      env:
        HAS_NODE: ${{ steps.job.outputs.has-node }}
        JOB_PATH: ${{ steps.job.outputs.path }}
      run: |
        # Not a version manager's shim, which would choose again in each folder.
        node=$(node -p process.execPath)
        echo "node=$(cygpath -u "$node" 2>/dev/null || echo "$node")" >> "$GITHUB_OUTPUT"
        [ "$HAS_NODE" = true ] || [ -z "$GITHUB_PATH" ] || echo "$JOB_PATH" >> "$GITHUB_PATH"

    - name: Look for database code
      id: change
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        QUERYDOC_NODE: ${{ steps.own.outputs.node }}
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_SCHEMA: ${{ inputs.schema }}
        INPUT_DATA: ${{ inputs.data }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_BUILDS: ${{ inputs.migrate }}${{ inputs.run }}${{ inputs.compile }}${{ inputs.manifest }}
      run: |
        if [ ! -f "$GITHUB_ACTION_PATH/dist/cli/main.js" ]; then
          echo '::notice::This copy of querydoc is not a release, so every run builds it. See its docs/releasing.md.'
          (cd "$GITHUB_ACTION_PATH" && PATH="${QUERYDOC_NODE%/*}:$PATH" && npm ci --include=dev --ignore-scripts --no-audit --no-fund && npm run build)
        fi
        echo "packages=$GITHUB_ACTION_PATH/node_modules" >> "$GITHUB_OUTPUT"
        echo "lock=$(cksum < "$GITHUB_ACTION_PATH/package-lock.json" | tr ' ' -)" >> "$GITHUB_OUTPUT"
        # What the project's own commands produce can change with any file.
        if [ -n "$INPUT_BUILDS" ]; then echo 'needs-engines=true' >> "$GITHUB_OUTPUT" && exit; fi
        args=(action --needs-engines)
        [ -z "$INPUT_SCHEMA" ] || args+=("--schema=$INPUT_SCHEMA")
        [ -z "$INPUT_DATA" ] || args+=("--data=$INPUT_DATA")
        [ -z "$INPUT_ENGINE" ] || args+=("--engine=$INPUT_ENGINE")
        "$QUERYDOC_NODE" "$GITHUB_ACTION_PATH/dist/cli/main.js" "${args[@]}"

    - name: Restore the engines
      id: engines
      if: steps.change.outputs.needs-engines == 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.change.outputs.packages }}
        key: querydoc-engines-${{ runner.os }}-${{ runner.arch }}-${{ steps.change.outputs.lock }}

    - name: Install the engines
      id: install
      shell: bash
      env:
        QUERYDOC_NODE: ${{ steps.own.outputs.node }}
        NEEDS_ENGINES: ${{ steps.change.outputs.needs-engines }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ "$NEEDS_ENGINES" = true ] && [ ! -d node_modules/@electric-sql/pglite ]; then
          PATH="${QUERYDOC_NODE%/*}:$PATH" npm ci --omit=dev --ignore-scripts --no-audit --no-fund
          echo 'installed=true' >> "$GITHUB_OUTPUT"
        fi

    # They are saved before any of the pull request's code has run.
    - name: Keep the engines
      if: steps.install.outputs.installed == 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.change.outputs.packages }}
        key: ${{ steps.engines.outputs.cache-primary-key }}

    # Built schemas hold the rows of `data`, which may be private, so with that input none is cached.
    - name: Restore the built schemas
      id: schemas
      if: steps.change.outputs.needs-engines == 'true' && github.event_name == 'pull_request' && inputs.data == ''
      uses: actions/cache/restore@v6
      with:
        path: |
          ~/.cache/querydoc/pglite
          ~/.cache/querydoc/duckdb
          ~/.cache/querydoc/sqlite
        key: querydoc-schemas-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: querydoc-schemas-${{ github.job }}-

    # A cache that a `pull_request` run saves is seen only by later runs of the same pull request.
    - name: Restore the recording of the base
      id: recordings
      if: github.event_name == 'pull_request' && (inputs.migrate != '' || inputs.run != '')
      uses: actions/cache/restore@v6
      with:
        path: ~/.cache/querydoc/recordings
        key: querydoc-recordings-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: querydoc-recordings-${{ github.job }}-

    # Inputs travel through the environment, so that none is ever read as shell code.
    - name: Review the SQL
      id: review
      shell: bash
      working-directory: ${{ inputs.path }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        QUERYDOC_NODE: ${{ steps.own.outputs.node }}
        INPUT_SCHEMA: ${{ inputs.schema }}
        INPUT_DATA: ${{ inputs.data }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_CLONE_URL: ${{ inputs.clone-url }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_MIGRATE: ${{ inputs.migrate }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_COMPILE: ${{ inputs.compile }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_BASE_MANIFEST: ${{ inputs.base-manifest }}
        INPUT_COMMAND_TIMEOUT: ${{ inputs.command-timeout }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_COMMENT: ${{ inputs.comment }}
      run: |
        args=(action)
        [ -z "$INPUT_SCHEMA" ] || args+=("--schema=$INPUT_SCHEMA")
        [ -z "$INPUT_DATA" ] || args+=("--data=$INPUT_DATA")
        [ -z "$INPUT_ENGINE" ] || args+=("--engine=$INPUT_ENGINE")
        [ -z "$INPUT_MODE" ] || args+=("--mode=$INPUT_MODE")
        [ -z "$INPUT_BUDGET" ] || args+=("--budget=$INPUT_BUDGET")
        [ -z "$INPUT_SETUP" ] || args+=("--setup=$INPUT_SETUP")
        [ -z "$INPUT_MIGRATE" ] || args+=("--migrate=$INPUT_MIGRATE")
        [ -z "$INPUT_RUN" ] || args+=("--run=$INPUT_RUN")
        [ -z "$INPUT_COMPILE" ] || args+=("--compile=$INPUT_COMPILE")
        [ -z "$INPUT_MANIFEST" ] || args+=("--manifest=$INPUT_MANIFEST")
        [ -z "$INPUT_BASE_MANIFEST" ] || args+=("--base-manifest=$INPUT_BASE_MANIFEST")
        [ -z "$INPUT_COMMAND_TIMEOUT" ] || args+=("--command-timeout=$INPUT_COMMAND_TIMEOUT")
        [ -z "$INPUT_SARIF" ] || args+=("--sarif=$INPUT_SARIF")
        [ "$INPUT_COMMENT" != false ] || args+=(--no-comment)
        [ -z "$INPUT_CLONE_URL" ] || export QUERYDOC_CLONE_URL="$INPUT_CLONE_URL"
        "$QUERYDOC_NODE" "$GITHUB_ACTION_PATH/dist/cli/main.js" "${args[@]}"

    - name: Keep the built schemas
      if: always() && steps.schemas.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: |
          ~/.cache/querydoc/pglite
          ~/.cache/querydoc/duckdb
          ~/.cache/querydoc/sqlite
        key: ${{ steps.schemas.outputs.cache-primary-key }}

    - name: Keep the recording of the base
      if: always() && steps.recordings.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ~/.cache/querydoc/recordings
        key: ${{ steps.recordings.outputs.cache-primary-key }}
