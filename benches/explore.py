"""Measures the model's tools in the release binary, with a stand-in that answers at once.

    git clone https://github.com/ollama/ollama /tmp/ollama
    cargo build --release && python3 benches/explore.py /tmp/ollama

Needs git and GNU time. Exits with 1 if a figure misses its goal.
"""

import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from run import Command, mebibytes, milliseconds, ratio, report, review

ToolCall = tuple[str, dict[str, object]]

# No file holds it, so that neither search can stop early.
ABSENT = "no_such_name_anywhere"
NAMES = ["func NewServer", "ErrMaxQueue", "ChatHandler", ABSENT, "num_ctx", "TODO("]
ANSWER: dict[str, object] = {
    "findings": [],
    "risk_level": "low",
    "merge_recommendation": "safe_to_merge",
}
SCRIPTS: dict[str, list[ToolCall]] = {
    "none": [],
    "search": [("search", {"text": ABSENT})],
}


class Model(BaseHTTPRequestHandler):
    """Makes one call a turn from the script that the model's name stands for."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        name, arguments = [*SCRIPTS[request["model"]], ("submit", ANSWER)][turn]
        function = {"name": name, "arguments": json.dumps(arguments)}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": "1", "function": function}],
        }
        choice = {"finish_reason": "tool_calls", "message": message}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_request(self, code: int | str = "", size: int | str = "") -> None:
        pass


def main(repo: str) -> int:
    git = ["git", "-C", repo]
    listing = [*git, "ls-tree", "-r", "--name-only", "HEAD", "server"]
    paths = subprocess.check_output(listing, text=True).splitlines()
    SCRIPTS["long"] = [("list_files", {})]
    SCRIPTS["long"].extend(("search", {"text": name}) for name in NAMES)
    SCRIPTS["long"].extend(("read_file", {"path": path}) for path in paths[:12])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:

        def following(script: str) -> Command:
            config = Path(folder) / f"{script}.toml"
            config.write_text(
                f"engine.mode = 'llm'\ncache.enabled = false\n[llm]\nmodel = '{script}'\n"
                "provider = 'openai'\nexplore = true\nmax_turns = 21\n"
                f"base_url = 'http://127.0.0.1:{server.server_port}'\n"
            )
            return review(config, "--repo", repo, "--base", "HEAD^", "--head", "HEAD")

        # Without a hit, git would exit with 1.
        grep = [*git, "grep", "-I", "-F", "-n", NAMES[1], "HEAD"]
        commands = [following("search"), following("none"), grep, following("long")]
        search, none, by_git, long = milliseconds(commands, 15)
        results = [
            ratio("the first search / git grep", [search - none, by_git], 1.5, "ms"),
            report("a review of 20 turns", long, 1000, "ms"),
            report("a review of 20 turns", mebibytes(commands[-1]), 100, "MiB"),
        ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
