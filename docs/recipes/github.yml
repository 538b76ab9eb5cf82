# For .github/workflows. requirements.txt names reportgen's git URL, and the runner has Chrome for the PDF.
name: Nightly report
on:
  schedule: [{cron: "15 2 * * *"}]
  workflow_dispatch:
permissions: {contents: read}
concurrency: nightly-report
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with: {python-version: "3.13"}
      - uses: actions/cache/restore@v5
        with: {path: history, key: "history-${{ github.run_id }}-${{ github.run_attempt }}", restore-keys: history-}
      - run: pip install -r requirements.txt
      - run: reportgen build nightly.yaml -o report --with pdf --with slack
      # The rest runs after a failed gate too, but not if nothing was written.
      - if: ${{ !cancelled() && hashFiles('report/slack.json') != '' }}
        env: {SLACK_WEBHOOK: "${{ secrets.SLACK_WEBHOOK }}"}
        run: |
          cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
          curl --silent --show-error --fail --json @report/slack.json "$SLACK_WEBHOOK"
      - if: ${{ !cancelled() && hashFiles('history/*.json') != '' }}
        uses: actions/cache/save@v5
        with: {path: history, key: "history-${{ github.run_id }}-${{ github.run_attempt }}"}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with: {name: report, path: report}
