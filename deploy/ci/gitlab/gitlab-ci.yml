# .gitlab-ci.yml of the separate project
.werkrevisor:
  image: buildpack-deps:trixie-scm
  resource_group: werkrevisor # one run at a time
  before_script:
    - curl -fsSL -o archive.tar.gz "$WERKREVISOR_ARCHIVE_URL"
    - echo "$WERKREVISOR_SHA256  archive.tar.gz" | sha256sum --check
    - tar -xzf archive.tar.gz -C /usr/local/bin --strip-components 1 --wildcards '*/werkrevisor'

on-event:
  extends: .werkrevisor
  rules:
    - if: $CI_PIPELINE_SOURCE == "trigger"
  script:
    - werkrevisor review --publish --fail-on never --config werkrevisor.toml

on-schedule:
  extends: .werkrevisor
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - werkrevisor review --publish --fail-on never --config werkrevisor.toml --open-prs "$CI_SERVER_URL/acme/web/shop"
