# .gitea/workflows/review.yml
name: Review
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  issue_comment:
    types: [created]
  workflow_run:
    workflows: [CI, Vote]
    types: [completed]
  push:
    branches: [main]
  schedule:
    - cron: "*/10 * * * *"
jobs:
  gate:
    runs-on: werkrevisor
    container: buildpack-deps:trixie-scm
    steps:
      - run: |
          curl -fsSL -o archive.tar.gz "$WERKREVISOR_ARCHIVE_URL"
          echo "$WERKREVISOR_SHA256  archive.tar.gz" | sha256sum --check
          tar -xzf archive.tar.gz -C /usr/local/bin --strip-components 1 --wildcards '*/werkrevisor'
        env:
          WERKREVISOR_ARCHIVE_URL: ${{ vars.WERKREVISOR_ARCHIVE_URL }}
          WERKREVISOR_SHA256: ${{ vars.WERKREVISOR_SHA256 }}
      - run: |
          printf 'Authorization: token %s' "$GITEA_TOKEN" | curl -fsS -H @- -o werkrevisor.toml \
            "$GITHUB_SERVER_URL/api/v1/repos/$GITHUB_REPOSITORY/raw/.gitea/workflows/werkrevisor.toml"
          werkrevisor review --publish --fail-on never --config werkrevisor.toml
        env:
          GITEA_TOKEN: ${{ secrets.WERKREVISOR_TOKEN }}
          WERKREVISOR_STATE_KEY: ${{ secrets.WERKREVISOR_STATE_KEY }}
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}
