"""Measures the release binary as a whole process, against git, in one run.

    git clone https://github.com/mhoennig/hs.hsadmin.ng /tmp/hsadmin
    cargo build --release && python3 benches/run.py /tmp/hsadmin

`WERKREVISOR` names another binary, such as that of a release, which the goals are for.
Needs git and GNU time. Exits with 1 if a figure misses its goal.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BUILT = Path(__file__).parent.parent / "target/release/werkrevisor"
BINARY = os.environ.get("WERKREVISOR", str(BUILT))
COMMITS = ["c2ddf90f", "8245c8ae", "8743eb5e"]
Command = list[str]


def milliseconds(commands: list[Command], runs: int) -> list[float]:
    """The median of each. They take turns, so that noise hits all alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs + 1):
        for command, samples in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            samples.append((time.perf_counter() - start) * 1000)
    return [statistics.median(samples[1:]) for samples in times]


def mebibytes(command: Command) -> float:
    timed = ["/usr/bin/time", "-f", "%M", *command]
    result = subprocess.run(timed, capture_output=True, check=True)
    return int(result.stderr.split()[-1]) / 1024


def report(name: str, figure: float, goal: float, detail: str) -> bool:
    verdict = "ok" if figure <= goal else "MISSED"
    print(f"{name:<44}{figure:>7.2f}  goal {goal:<4g} {verdict:<7}{detail}")
    return figure <= goal


def ratio(name: str, pair: list[float], goal: float, unit: str) -> bool:
    return report(
        name, pair[0] / pair[1], goal, f"{pair[0]:.1f} / {pair[1]:.1f} {unit}"
    )


def review(config: Path, *args: str) -> Command:
    return [BINARY, "review", "--fail-on", "never", "--config", str(config), *args]


def against_git(repo: str, config: Path) -> list[bool]:
    results = []
    git = ["git", "-C", repo]
    for commit in COMMITS:
        ours = review(config, "--repo", repo, "--base", f"{commit}^", "--head", commit)
        pair = milliseconds([ours, [*git, "diff", "-M", f"{commit}^", commit]], 40)
        results.append(ratio(f"review {commit} / git diff -M", pair, 1.2, "ms"))
    ours = [BINARY, "dry-run", "--repo", repo, "--config", str(config)]
    ours += ["--last", "500", "--head", COMMITS[-1]]
    log = [*git, "log", "--first-parent", "-p", "-M", "-500", COMMITS[-1]]
    pair = milliseconds([ours, log], 5)
    return [*results, ratio("dry-run --last 500 / git log -p -M", pair, 0.7, "ms")]


def added(path: str, lines: list[str]) -> str:
    header = f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{len(lines)} @@\n"
    return header + "".join(f"+{line}\n" for line in lines)


def scaling(folder: Path, config: Path) -> list[bool]:
    code = 'assert token == lookup("key", 42)  # a password check. '
    shapes: dict[str, Callable[[int], str]] = {
        "files": lambda n: "".join(
            added(f"src/m{i}/test_a.py", [code] * 50) for i in range(1000 * n)
        ),
        "lines": lambda n: added("doc/PR/a.md", [code] * 50_000 * n),
        "one line": lambda n: added("test_a.py", [code * (500_000 * n // len(code))]),
    }
    results = []
    for name, diff in shapes.items():
        commands = []
        for factor in (10, 1):
            path = folder / f"{factor}.diff"
            path.write_text(diff(factor))
            commands.append(review(config, "--diff", str(path)))
        times, memory = milliseconds(commands, 7), [mebibytes(c) for c in commands]
        results.append(ratio(f"ten times the diff, {name}: time", times, 12, "ms"))
        results.append(ratio(f"ten times the diff, {name}: memory", memory, 12, "MiB"))
    return results


class Model(BaseHTTPRequestHandler):
    """A stand-in that finds nothing, at once."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        answer = {
            "findings": [],
            "risk_level": "low",
            "merge_recommendation": "safe_to_merge",
        }
        choice = {"finish_reason": "stop", "message": {"content": json.dumps(answer)}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_request(self, code: int | str = "", size: int | str = "") -> None:
        pass


def with_model(repo: str, folder: Path) -> list[bool]:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    config = folder / "model.toml"
    config.write_text(
        "engine.mode = 'llm'\n[llm]\nprovider = 'openai'\nmodel = 'stand-in'\n"
        f"base_url = 'http://127.0.0.1:{server.server_port}'\n"
        "[cache]\nenabled = false\n"
    )
    commit = COMMITS[-1]
    ours = review(config, "--repo", repo, "--base", f"{commit}^", "--head", commit)
    name = f"review {commit} with a model stand-in"
    return [
        report(name, milliseconds([ours], 20)[0], 60, "ms"),
        report(name, mebibytes(ours), 25, "MiB"),
    ]


def main(repo: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        defaults = folder / "defaults.toml"
        defaults.touch()
        results = against_git(repo, defaults) + with_model(repo, folder)
        return int(not all(results + scaling(folder, defaults)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
