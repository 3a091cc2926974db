"""Tries input at and beyond each stated limit, with memory and time capped. Linux only.

usage: limits.py SPECREV   exits 1 if a run crashes, is killed, or ends with another status
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MB = 1024 * 1024
MEMORY = 2048 * MB
SECONDS = 60
SPEC = "# Loans\n\n- FR-1: A member MUST return a tool.\n"
CLEAN = '{"verdict": "clean", "findings": []}'
READ, REFUSED = {"clean", "findings"}, {"error"}


def filled(unit: str, size: int = 10 * MB) -> str:
    return unit * (size // len(unit.encode()))


def aliases() -> str:
    """A thousand million values, if expanded."""
    rows = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 10)]
    return "a0: &a0 x\n" + "".join(rows)


# Each has a spec, a model's answer if it is for `review`, and the statuses that it may end with.
CASES: dict[str, tuple[str, str | None, set[str]]] = {
    "10 MB of prose": (filled("A member may keep a tool for 7 days.\n\n"), None, READ),
    "10 MB on one line": (filled("A member may keep a tool for 7 days. "), None, READ),
    "10 MB of Japanese": (filled("会員は道具を7日間借りられる。\n\n"), None, READ),
    "10 MB of headings": (filled("## Fees\n"), None, READ),
    "10 MB of list items": (filled("- a\n"), None, READ),
    "10 MB of one ID": (filled("- FR-1: A member MUST return a tool.\n"), None, READ),
    "10 MB of table": ("|a|b|\n|-|-|\n" + filled("|1|2|\n", 10 * MB - 20), None, READ),
    "10 MB of open brackets": (filled("[a("), None, READ),
    "a byte over 10 MB": (filled("a", 10 * MB + 1), None, REFUSED),
    "lists 100 deep": ("".join(f"{'  ' * n}- a\n" for n in range(100)), None, READ),
    "quotes a million deep": (">" * 1_000_000 + " a\n", None, REFUSED),
    "aliases in frontmatter": (f"---\n{aliases()}---\n{SPEC}", None, READ),
    "an answer of 4 MB": (SPEC, CLEAN + filled(" ", 4 * MB - 100), READ),
    "an answer of 100 MB": (SPEC, CLEAN + filled(" ", 100 * MB), {"malformed"}),
    "an answer a million deep": (SPEC, "[" * 1_000_000, {"malformed"}),
    "aliases in an answer": (SPEC, aliases() + "findings: *a9\n", {"malformed"}),
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def holds(specrev: str, name: str, folder: Path) -> bool:
    spec, answer, expected = CASES[name]
    (folder / "spec.md").write_text(spec, encoding="utf-8")
    command = ["check"]
    if answer is not None:
        (folder / "answer").write_text(answer, encoding="utf-8")
        command = ["review", "--model", "command:cat answer"]
    # GNU time is a fresh process, so its figure leaves out this script's own memory.
    command = ["time", "-qo", "peak", "-f", "%M", specrev, *command, "spec.md"]
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "--output-format", "json"],
        cwd=folder,
        capture_output=True,
        preexec_fn=cap,
        check=False,
    )
    seconds = time.perf_counter() - start
    status = json.loads(done.stdout)["status"] if 0 <= done.returncode <= 2 else "crashed"
    megabytes = int((folder / "peak").read_text()) / 1024
    print(f"{name:28} {status:10} {seconds:6.2f} s {megabytes:5.0f} MB")
    return status in expected


def main(specrev: str) -> bool:
    failed = []
    for name in CASES:
        with tempfile.TemporaryDirectory() as folder:
            if not holds(specrev, name, Path(folder)):
                failed.append(name)
    print(f"not as expected: {', '.join(failed)}" if failed else "all as expected")
    return not failed


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(not main(os.path.abspath(sys.argv[1])))
