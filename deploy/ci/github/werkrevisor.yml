# .github/workflows/werkrevisor.yml. Replace OWNER, COMMIT, VERSION and CHECKSUM.
name: werkrevisor
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, ready_for_review, converted_to_draft, labeled, unlabeled]
  issue_comment:
    types: [created]
  workflow_run:
    workflows: [werkrevisor-relay, CI] # add each workflow whose checks the merge waits for
    types: [completed]
  check_suite: # the checks of other Apps
    types: [completed]
  status:
  push:
    branches: [main]
  schedule:
    - cron: "*/10 * * * *"
permissions: {}

jobs:
  gate:
    if: >-
      !startsWith(github.event.context, 'ai-review/') &&
      (github.event_name != 'issue_comment' ||
      (github.event.issue.pull_request && contains(github.event.comment.body, '/werkrevisor')))
    runs-on: ubuntu-latest
    environment: werkrevisor
    concurrency:
      group: werkrevisor
      # If your server lacks this, drop it. A push whose run was replaced then waits for the schedule.
      queue: max
    permissions:
      contents: read
    steps:
      - uses: OWNER/werkrevisor@COMMIT
        with:
          version: VERSION
          sha256: CHECKSUM
          config: .github/werkrevisor.toml
          publish: true
          fail-on: never
        env:
          WERKREVISOR_APP_KEY: ${{ secrets.WERKREVISOR_APP_KEY }}
          WERKREVISOR_STATE_KEY: ${{ secrets.WERKREVISOR_STATE_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
