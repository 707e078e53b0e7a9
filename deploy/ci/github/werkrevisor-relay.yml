# .github/workflows/werkrevisor-relay.yml
# A review or a merge queue runs the pull request's own workflow, so this one has no secrets and only wakes the other.
name: werkrevisor-relay
on:
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:
permissions: {}
jobs:
  relay:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
