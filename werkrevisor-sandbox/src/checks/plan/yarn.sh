# Installs from the lock file of Yarn 1, which holds the address of each package.
set -eu
if [ -n "${npm_config_registry-}" ]; then
    cp yarn.lock /tmp/yarn.lock
    trap 'cp /tmp/yarn.lock yarn.lock' EXIT
    export YARN_REGISTRY="$npm_config_registry"
    sed -i -E "s#https://registry\.(yarnpkg\.com|npmjs\.org)/#$npm_config_registry#" yarn.lock
fi
yarn install --frozen-lockfile --non-interactive
