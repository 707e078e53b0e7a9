"""Measures how long the release binary takes to judge an update in a large lock file.

    cargo build --release && python3 benches/locks.py

Needs git and GNU time. Exits with 1 if a figure misses its goal.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from run import Command, mebibytes, milliseconds, ratio, report, review

Package = tuple[str, str, list[str]]


def cargo(packages: list[Package]) -> str:
    source = "registry+https://github.com/rust-lang/crates.io-index"
    return "".join(
        f'[[package]]\nname = "{name}"\nversion = "{version}"\nsource = "{source}"\n'
        f'checksum = "{version:0>64}"\ndependencies = {json.dumps(needs)}\n\n'
        for name, version, needs in packages
    )


def npm(packages: list[Package]) -> str:
    entries = {
        f"node_modules/{name}": {
            "version": version,
            "resolved": f"https://registry.npmjs.org/{name}/-/{name}-{version}.tgz",
            "integrity": f"sha512-{version:0>88}",
            "license": "MIT",
            "dependencies": dict.fromkeys(needs, "^1.0.0"),
        }
        for name, version, needs in packages
    }
    return json.dumps({"lockfileVersion": 3, "packages": entries}, indent=2)


def updating(
    repo: Path, file: str, write: Callable[[list[Package]], str], count: int
) -> Command:
    """The review of a commit that updates ten of `count` packages."""
    git = [
        "git",
        "-C",
        str(repo),
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.org",
    ]
    repo.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    for updated in ("1.0.0", "1.1.0"):
        packages = [
            (
                f"p{i}",
                "1.0.0" if i % (count // 10) else updated,
                [f"p{i // 2}", f"p{i // 3}"],
            )
            for i in range(count)
        ]
        (repo / file).write_text(write(packages))
        subprocess.run([*git, "add", file], check=True)
        subprocess.run([*git, "commit", "-qm", "Update"], check=True)
    config = repo / "config.toml"
    config.write_text("dependencies.allow = ['updates']")
    command = review(config, "--repo", str(repo), "--base", "HEAD^", "--head", "HEAD")
    if b"10 updates allowed" not in subprocess.check_output(command):
        sys.exit(f"{file} was not judged")
    return command


def main() -> int:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for file, write in (("Cargo.lock", cargo), ("package-lock.json", npm)):
            commands = [
                updating(Path(folder) / f"{file}{n}", file, write, n)
                for n in (50_000, 5000)
            ]
            times, memory = (
                milliseconds(commands, 7),
                [mebibytes(it) for it in commands],
            )
            results += [
                report(f"{file} of 5,000 packages", times[1], 100, "ms"),
                report(f"{file} of 5,000 packages", memory[1], 50, "MiB"),
                ratio("ten times that: time", times, 12, "ms"),
                ratio("ten times that: memory", memory, 12, "MiB"),
            ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
