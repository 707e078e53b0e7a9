# Makes the virtual environment $1 for the project in the working directory.
set -eu
python3 -m venv --system-site-packages --without-pip "$1"
"$1/bin/python" - <<'PYTHON'
import importlib.util, pathlib, sys, sysconfig

if importlib.util.find_spec("pip") is None and importlib.util.find_spec("ensurepip"):
    import ensurepip
    ensurepip.bootstrap()

# The host's own commands would not see what is installed here.
for command, module in [("pip", "pip"), ("pip3", "pip"), ("pytest", "pytest")]:
    script = pathlib.Path(sys.prefix, "bin", command)
    script.write_text(f'#!/bin/sh\nexec {sys.executable} -m {module} "$@"\n')
    script.chmod(0o755)

# For a project that is not built.
pathlib.Path(sysconfig.get_path("purelib"), "tree.pth").write_text(f"{pathlib.Path.cwd()}/src\n")
PYTHON
