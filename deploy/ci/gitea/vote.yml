# .gitea/workflows/vote.yml
# On an approval Gitea takes the workflow from the pull request, so this one has no secrets and only wakes the other.
name: Vote
on:
  pull_request_review:
jobs:
  wake:
    runs-on: werkrevisor
    steps:
      - run: "true"
