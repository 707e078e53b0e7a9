# `language: rust` cannot install from a workspace, so the hook runs the werkrevisor on PATH.
- id: werkrevisor
  name: werkrevisor
  description: Refuses a commit that the rules find RED, such as one with a secret or a conflict marker.
  language: system
  entry: werkrevisor review --staged --rules-only
  # A user's own `args` replace these, and leave the entry as it is.
  args: [--fail-on, red]
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
