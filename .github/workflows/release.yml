name: release

on: workflow_dispatch

permissions:
  contents: write

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci --ignore-scripts
      - run: npm run typecheck && npm test
      - run: npm run release

      # The built files are a commit that only the tags reach, so no branch holds them.
      - name: Tag the Action and attach the package
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(node -p "require('./package.json').version")
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          tree=$(export GIT_INDEX_FILE="$RUNNER_TEMP/index" && git --work-tree=release/action add --all --force && git write-tree)
          commit=$(git commit-tree "$tree" -m "Release $version, built from $GITHUB_SHA")
          git push --atomic origin "$commit:refs/tags/v$version" "+$commit:refs/tags/v${version%%.*}"
          gh release create "v$version" "release/querydoc-$version.tgz" --verify-tag --notes 'See CHANGELOG.md.'

      - name: Publish to npm, when there is a token
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          [ -n "$NODE_AUTH_TOKEN" ] || exit 0
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NODE_AUTH_TOKEN"
          npm publish ./release/querydoc-*.tgz
