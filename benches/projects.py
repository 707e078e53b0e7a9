"""Runs the checks on public projects, and compares them with a run by hand.

    cargo build --release && python3 benches/projects.py FOLDER HOST_CONFIG [PROJECT...]

FOLDER holds a clone of each project. HOST_CONFIG switches the sandbox on and sets no
[cache] dir; uv, pnpm and Cargo must be in its toolchains and on PATH.
Exits with 1 if a count differs or a figure misses its goal.
"""

import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from run import report, review

Counts = tuple[int, ...]
# A file, a text in it, and what takes its place.
Edit = tuple[str, str, str]
UV = "uv run --locked --no-default-groups --group tests pytest"
ZOD_SUBSET = "--project zod --typecheck.enabled=false v4/classic/tests/t"
OUTCOMES = ("passed|passing", "failed|failing", "skipped|pending|ignored|xfailed|todo")


@dataclass
class Project:
    by_hand: str
    # The lines of its output that hold the counts.
    summary: str
    commits: str
    regression: Edit
    # Cuts down a suite that is too long, on base and head alike.
    subset: Edit | None = None


PROJECTS = {
    "click": Project(
        UV,
        r"^=+ .* in [\d.]+s.*",
        "150d1071 fc5c7f45 f36d58bb 2103e157 e1fd5946",
        ("src/click/formatting.py", '"Usage:"', '"Use:"'),
    ),
    "flask": Project(
        UV,
        r"^=+ .* in [\d.]+s.*",
        "12e95c93 663198d7 c34d6e81 7ef2946f 258d68b6",
        ("src/flask/helpers.py", 'not in {"0", "false", "no"}', 'not in {"0", "no"}'),
    ),
    "express": Project(
        "npm install && npm test",
        r"^  \d+ (?:passing|failing|pending).*",
        "59e205a5 18e5985b 66878d3e ae6dd376 a3714473",
        ("lib/response.js", "var status = 302;", "var status = 301;"),
    ),
    "zod": Project(
        "pnpm install --frozen-lockfile && pnpm test",
        r"^ +Tests .*",
        "b63db248a 937b5d01a 6574e7842 e0e51a55b 555e5f46f",
        ("packages/zod/src/v4/core/regexes.ts", "/^-?\\d+$/", "/^\\d+$/"),
        ("package.json", '"vitest run",', f'"vitest run {ZOD_SUBSET}",'),
    ),
    "semver": Project(
        "cargo test --workspace --no-fail-fast",
        r"^test result: .*",
        "38fd181 2ed4555 c07fb91 7f935ff 34133a5",
        ("src/eval.rs", "ver.patch > patch", "ver.patch < patch"),
    ),
}


def timed(command: list[str], folder: Path, cache: str) -> tuple[str, float]:
    """What it prints, and the CPU seconds of all of its processes."""
    caches = ("XDG_CACHE_HOME", "XDG_DATA_HOME", "npm_config_cache")
    variables = dict.fromkeys(caches, cache) | {"CI": "true", "NO_COLOR": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return ran.stdout, seconds


def git(folder: Path, *arguments: str) -> None:
    user = ["-c", "user.name=b", "-c", "user.email=b@b.test"]
    subprocess.run(["git", *user, *arguments], cwd=folder, check=True)


def commit_with(tree: Path, edit: Edit | None) -> None:
    if edit:
        path, old, new = edit
        (tree / path).write_text((tree / path).read_text().replace(old, new))
    git(tree, "commit", "-q", "--all", "--allow-empty", "-m", "Change")


def checkout(project: Project, clone: Path, commit: str, scratch: str) -> Path:
    """A repository whose last commit has the change of `commit`."""
    tree = Path(scratch, "tree")
    git(clone, "clone", "-q", ".", str(tree))
    for revision in (f"{commit}^", commit):
        git(tree, "read-tree", "--reset", "-u", revision)
        commit_with(tree, project.subset)
    return tree


def by_hand(project: Project, tree: Path, cache: str) -> tuple[Counts, float]:
    output, seconds = timed(["sh", "-c", project.by_hand], tree, cache)
    lines = "\n".join(re.findall(project.summary, output, re.MULTILINE))
    numbers = [re.findall(rf"(\d+) (?:{words})", lines) for words in OUTCOMES]
    return tuple(sum(map(int, each)) for each in numbers), seconds


@dataclass
class Reviewed:
    counts: Counts
    # Those of the tests check that have a colour.
    findings: list[str]
    seconds: float


def reviewed(config: Path, tree: Path, cache: str) -> Reviewed:
    command = review(config, "--base", "HEAD^", "--head", "HEAD")
    output, seconds = timed([*command, "--format", "json"], tree, cache)
    result = json.loads(output)
    head = result["checks"][0]["measured"]["tests"]["head"] or {}
    findings = [
        f"{it['verdict']} {it['title']} at {it['path']}"
        for it in result["findings"]
        if it["check"] == "tests" and it["severity"] != "info"
    ]
    return Reviewed(tuple(head.values()), findings, seconds)


def measure(name: str, clone: Path, config: Path) -> list[bool]:
    project, results, ratios = PROJECTS[name], [], []
    for commit in project.commits.split():
        with tempfile.TemporaryDirectory() as scratch:
            tree = checkout(project, clone, commit, scratch)
            first, second = (reviewed(config, tree, f"{scratch}/a") for _ in range(2))
            counts, seconds = by_hand(project, tree, f"{scratch}/b")
        ratios.append((first.seconds / seconds, second.seconds / seconds))
        results.append(counts == first.counts == second.counts)
        print(name, commit, f"by hand {counts} in {seconds:.1f} s", first, second)

    with tempfile.TemporaryDirectory() as scratch:
        tree = checkout(project, clone, project.commits.split()[-1], scratch)
        commit_with(tree, project.regression)
        findings = reviewed(config, tree, f"{scratch}/a").findings
    print(name, "with a regression:", *findings, sep="\n  ")
    first_ratio, next_ratio = map(statistics.median, zip(*ratios, strict=True))
    return [
        *results,
        any(it.startswith("RED") for it in findings),
        report(f"{name}: a first review / by hand", first_ratio, 2.3, "times"),
        report(f"{name}: the next push / by hand", next_ratio, 1.2, "times"),
    ]


def main() -> int:
    folder, config = (Path(it).resolve() for it in sys.argv[1:3])
    names = sys.argv[3:] or list(PROJECTS)
    results = [it for name in names for it in measure(name, folder / name, config)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
