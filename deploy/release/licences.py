"""Prints the licences of the crates that the two programs are built from."""

import json
import subprocess
from pathlib import Path

PROGRAMS = ["--package=werkrevisor-cli", "--package=werkrevisor-server"]
NAMES = ("licen", "copying", "copyright", "notice", "unlicense")


def cargo(*args: str) -> str:
    return subprocess.check_output(["cargo", *args, "--locked"], encoding="utf-8")


def main() -> None:
    tree = cargo("tree", *PROGRAMS, "--edges=normal", "--target=all", "--prefix=none")
    used = {tuple(line.split()[:2]) for line in tree.splitlines()}
    users: dict[str, list[str]] = {}
    for package in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        name, version = package["name"], package["version"]
        if package["source"] is None or (name, f"v{version}") not in used:
            continue
        files = sorted(Path(package["manifest_path"]).parent.rglob("*"))
        files = [it for it in files if it.name.lower().startswith(NAMES)]
        texts = [it.read_text("utf-8", "replace") for it in files if it.is_file()]
        for text in dict.fromkeys(texts or ["The crate ships no text of its licence."]):
            users.setdefault(text, []).append(
                f"{name} {version} ({package['license']})"
            )
    print(
        "Rust's standard library, and on Linux musl, are linked in under the MIT licence."
    )
    for text, names in users.items():
        print("\n" + "=" * 80, *names, "", text.strip(), sep="\n")


if __name__ == "__main__":
    main()
