# For .github/workflows, beside github.yml. Under Settings, Pages, choose "GitHub Actions" as the source.
# A Pages site is public unless your plan lets you restrict it, even where the repository is private.
name: Site
on:
  workflow_run: {workflows: [Nightly report], types: [completed]}
permissions: {contents: read, actions: read, pages: write, id-token: write}
concurrency: site
jobs:
  site:
    # It runs after a failed gate too, but never for a pull request.
    if: ${{ github.event.workflow_run.event != 'pull_request' }}
    runs-on: ubuntu-latest
    environment: github-pages
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: {python-version: "3.13"}
      - run: pip install -r requirements.txt
      - run: sh history.sh fetch
      - uses: actions/download-artifact@v7
        continue-on-error: true  # a build that broke off has no report
        with: {name: report, path: report, run-id: "${{ github.event.workflow_run.id }}", github-token: "${{ github.token }}"}
      # The cache keeps earlier nights' reports. If it is lost, those nights keep their figures and lose their links.
      - uses: actions/cache@v5
        with: {path: site, key: "site-${{ github.run_id }}", restore-keys: site-}
      - run: reportgen site nightly.yaml -o site
      - uses: actions/upload-pages-artifact@v4
        with: {path: site}
      - uses: actions/deploy-pages@v4
