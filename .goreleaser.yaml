# The archives of a release. `deploy/release/run` builds them.
version: 2
project_name: werkrevisor
dist: target/archives

snapshot:
  version_template: '{{ .Env.WERKREVISOR_VERSION }}'

builds:
  - &build
    id: command
    builder: rust
    binary: werkrevisor
    targets: [x86_64-unknown-linux-musl, aarch64-unknown-linux-musl, x86_64-pc-windows-gnu]
    # Both packages each time, so that they share one build of their dependencies.
    flags: [--release, --locked, --config=deploy/release/profile.toml, -p=werkrevisor-cli, -p=werkrevisor-server]
  - <<: *build
    id: server
    binary: werkrevisor-server
  - &apple
    <<: *build
    id: command-macos
    targets: [aarch64-apple-darwin, x86_64-apple-darwin]
    command: build
    # The system's certificates take frameworks that only a Mac has.
    skip: '{{ ne .Runtime.Goos "darwin" }}'
  - <<: *apple
    id: server-macos
    binary: werkrevisor-server

archives:
  # The Action and the metadata for `cargo binstall` rely on this name.
  - name_template: werkrevisor-{{ .Version }}-{{ .Target }}
    wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - { src: target/THIRD-PARTY-LICENSES, strip_parent: true }
      - LICENSE
      # The manual, and what it links to.
      - README.md
      - config
      - deploy
      - docs
      - examples/consumer/tests
      - tests/README.md
      - werkrevisor-rules/src/testing/keys.md

checksum:
  name_template: SHA256SUMS

changelog:
  disable: true

release:
  # The workflow publishes it once each archive has run on its own system.
  draft: true
  prerelease: auto
  replace_existing_draft: true
