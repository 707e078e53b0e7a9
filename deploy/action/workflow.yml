# .github/workflows/werkrevisor.yml, to try the gate out. Replace OWNER, COMMIT, VERSION and CHECKSUM.
# deploy/ci/github has the workflows that also follow approvals and checks, and merge.
name: werkrevisor
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, ready_for_review]
  # It retries after an outage.
  schedule:
    - cron: "17 * * * *"
permissions:
  actions: read
  checks: read
  contents: read
  pull-requests: write
  statuses: write
concurrency:
  group: werkrevisor-${{ github.event.pull_request.number }}

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - id: review
        uses: OWNER/werkrevisor@COMMIT
        with:
          version: VERSION
          sha256: CHECKSUM
          config: .github/werkrevisor.toml
          publish: true
          fail-on: never
          format: markdown
        env:
          WERKREVISOR_STATE_KEY: ${{ secrets.WERKREVISOR_STATE_KEY }}
      - env:
          VERDICT: ${{ steps.review.outputs.verdict }}
        run: echo "The verdict is $VERDICT."
