# Installs from poetry.lock into the virtual environment $1. The other arguments choose the groups.
set -eu
export VIRTUAL_ENV="$1" PYTHON_KEYRING_BACKEND=keyring.backends.null.Keyring
shift
# Poetry would try to write to the host's packages, if it saw them.
host_packages() {
    sed -i "s/^include-system-site-packages = .*/include-system-site-packages = $1/" "$VIRTUAL_ENV/pyvenv.cfg"
}
install() {
    host_packages false
    poetry install --no-interaction --no-ansi "$@"
    host_packages true
}
# No setting leads Poetry to an index in PyPI's place, so pip fetches the locked versions.
if [ -n "${PIP_INDEX_URL-}" ] && ! grep -q '^type = "legacy"' poetry.lock; then
    install --dry-run --no-root "$@" >/tmp/planned.txt
    sed -n -E 's/^ *[^ ]+ (Installing|Updating|Downgrading) ([^ ]+) \((.* -> )?([^ )]+)\)$/\2==\4/p' \
        /tmp/planned.txt >/tmp/requirements.txt
    [ ! -s /tmp/requirements.txt ] || pip install --ignore-installed --no-deps --requirement /tmp/requirements.txt
fi
install "$@"
