# Installs from uv.lock into the virtual environment $1. The other arguments choose the groups.
set -eu
export UV_PROJECT_ENVIRONMENT="$1" UV_PYTHON="$1/bin/python" UV_PYTHON_DOWNLOADS=never
shift
# By these uv tells whether a package of the tree must be built again.
find . -name pyproject.toml -type f -exec touch {} +
if [ -z "${UV_DEFAULT_INDEX-}" ] || ! grep -q 'registry = "https://pypi.org/simple"' uv.lock; then
    exec uv sync --locked --inexact --all-packages "$@"
fi
# The lock file holds PyPI's addresses, so the index in its place gets versions and hashes.
(unset UV_DEFAULT_INDEX && uv lock --check --offline 2>/dev/null) || uv lock --check
uv export --quiet --frozen --all-packages --output-file /tmp/requirements.txt "$@"
uv pip install --no-deps --requirement /tmp/requirements.txt
