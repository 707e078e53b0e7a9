# Builds the archives of a tag, runs each on its own system, and then publishes them.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
defaults:
  run:
    shell: bash
env:
  GH_REPO: ${{ github.repository }}

jobs:
  build:
    # A Mac can build for the other systems, but not the reverse.
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          install-only: true
      - run: |
          rustup default 1.95
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild==0.24.1 ziglang==0.15.2
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - run: deploy/release/run publish
        env:
          GITHUB_TOKEN: ${{ github.token }}

  try:
    needs: build
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-gnu }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - env:
          GH_TOKEN: ${{ github.token }}
          TARGET: ${{ matrix.target }}
        run: |
          name=werkrevisor-${GITHUB_REF_NAME#v}-$TARGET
          gh release download "$GITHUB_REF_NAME" --pattern "$name.*"
          if [[ -f $name.zip ]]; then unzip -q "$name.zip"; else tar -xzf "$name.tar.gz"; fi
          "./$name/werkrevisor" review --base HEAD~1 --head HEAD --fail-on never
          "./$name/werkrevisor-server" --version

  publish:
    needs: try
    runs-on: ubuntu-latest
    steps:
      - run: gh release edit "$GITHUB_REF_NAME" --draft=false
        env:
          GH_TOKEN: ${{ github.token }}
