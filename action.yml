name: werkrevisor
description: Reviews the pull request and gives it one colour. It needs no checkout.
branding:
  icon: check-circle
  color: green

inputs:
  config:
    description: The path of the host config on the default branch. Without it, the rules run alone.
    default: ""
  token:
    description: Reads the config, and is the bot's token unless the config names another account.
    default: ${{ github.token }}
  publish:
    description: With true, it comments, sets statuses, and approves and merges where the config allows.
    default: "false"
  fail-on:
    description: The colour from which the step fails, of yellow, orange, red and never.
    default: orange
  format:
    description: The format of the report, of text, json, markdown and sarif.
    default: text
  version:
    description: The release to download, like 0.1.0. Without it, the command is built from the Action's sources.
    default: ""
  sha256:
    description: The checksum of that release's archive for the runner's system, from its SHA256SUMS.
    default: ""
  releases-url:
    description: The address of the repository that has the release. Without it, it is the Action's own.
    default: ""

outputs:
  verdict:
    description: GREEN, YELLOW, ORANGE, ERROR or RED. It is empty if there is no review.
    value: ${{ steps.review.outputs.verdict }}
  report:
    description: The path of a file that holds the report.
    value: ${{ steps.review.outputs.report }}

runs:
  using: composite
  steps:
    - id: release
      shell: bash
      env:
        VERSION: ${{ inputs.version }}
        SHA256: ${{ inputs.sha256 }}
        RELEASES_URL: ${{ inputs.releases-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/deploy/action/download"'
    - id: sources
      if: steps.release.outputs.installed != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/deploy/action/cache-key"'
    - id: cache
      if: steps.release.outputs.installed != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/werkrevisor/bin
        key: ${{ steps.sources.outputs.key }}
    # The job's folder may hold the pull request, whose files could configure Cargo and rustup.
    - if: steps.release.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --force --path werkrevisor-cli --root "$RUNNER_TEMP/werkrevisor" --target-dir "$RUNNER_TEMP/werkrevisor/target"
    # Now, for a job that a verdict fails would save nothing at its end.
    - if: steps.release.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/werkrevisor/bin
        key: ${{ steps.sources.outputs.key }}
    - id: review
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PUBLISH: ${{ inputs.publish }}
        FAIL_ON: ${{ inputs.fail-on }}
        FORMAT: ${{ inputs.format }}
      run: '"$GITHUB_ACTION_PATH/deploy/action/review"'
