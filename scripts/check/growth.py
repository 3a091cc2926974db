"""Prints how the cost of a run grows when its input is ten times as large. Linux only.

usage: growth.py SPECREV [WORD...]   with words, only the scenarios that have one in their name

A ratio near 10 is linear, and one near 100 is quadratic.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench import once

CRITERIA = """# Loans

## Acceptance criteria

- AC-1: Given a tool, when it is lent, then the desk records it.
"""
REQUIREMENTS = "# Loans\n\n## Requirements\n\n- FR-1: The desk MUST lend a tool.\n\n"

# Figures by their units, such as `s`.
Figures = dict[str, float]


@dataclass
class Scenario:
    name: str
    size: int
    # Takes the program, an empty folder and the size.
    run: Callable[[str, Path, int], Figures]


def write(file: Path, text: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return file


def commit(folder: Path) -> None:
    git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    # Git would otherwise go on packing objects while the folder is being removed.
    git += ["-c", "gc.auto=0", "-c", "maintenance.auto=false"]
    for step in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *step], cwd=folder, check=True)


def opened_files(specrev: str, folder: Path, count: int, place: str) -> Figures:
    """Opens each file and then closes each. It waits each time, as a burst would be one check."""
    text = "# Desk\n\nFee: TBD\n"
    (folder / ".specify").mkdir()
    write(folder / "specs/001-loans/spec.md", REQUIREMENTS)
    uris = [write(folder / place / f"desk{n}.md", text).as_uri() for n in range(count)]
    pipe = subprocess.PIPE
    with subprocess.Popen([specrev, "server"], cwd=folder, stdin=pipe, stdout=pipe) as server:

        def send(**message: Any) -> None:
            assert server.stdin
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()

        def publishes_before_answer(method: str) -> int:
            assert server.stdout
            send(id=1, method=method, params={"capabilities": {}})
            publishes = 0
            while True:
                length = int(server.stdout.readline().split()[1])
                message = json.loads(server.stdout.read(len(b"\r\n") + length))
                if "id" in message:
                    return publishes
                publishes += message["method"] == "textDocument/publishDiagnostics"

        total = publishes_before_answer("initialize")
        start = time.perf_counter()
        for event in ("textDocument/didOpen", "textDocument/didClose"):
            for uri in uris:
                document = {"uri": uri, "languageId": "markdown", "version": 0, "text": text}
                send(method=event, params={"textDocument": document})
                total += publishes_before_answer("$/nothing")
        return {"s": time.perf_counter() - start, "publishes": total}


def check(specrev: str, folder: Path, output: str = "json") -> Figures:
    return {"s": once([specrev, "check", "--output-format", output], folder).wall}


def changes(specrev: str, folder: Path, count: int, section: str) -> Figures:
    """Each change adds a requirement, or modifies its own one of the main spec."""

    def requirement(name: str) -> str:
        scenario = "#### Scenario: Lent\n- **WHEN** it is lent\n- **THEN** it is recorded\n"
        return f"### Requirement: {name}\nThe desk SHALL lend a {name}.\n\n{scenario}\n"

    names = [f"tool{n}" for n in range(count)]
    existing = "".join(map(requirement, names if section == "MODIFIED" else ["tool"]))
    write(folder / "openspec/specs/loans/spec.md", f"# Loans\n\n## Requirements\n\n{existing}")
    for name in names:
        delta = f"## {section} Requirements\n\n{requirement(name)}"
        write(folder / f"openspec/changes/{name}/specs/loans/spec.md", delta)
    return check(specrev, folder)


def repeated(
    specrev: str, folder: Path, count: int, unit: str, lead: str = "", output: str = "json"
) -> Figures:
    """One file in which `unit` recurs, with its number for `{n}`."""
    body = "".join(unit.format(n=n + 2) for n in range(count))
    write(folder / "spec.md", f"{REQUIREMENTS}{lead}{body}\n")
    return check(specrev, folder, output)


def wide_table(specrev: str, folder: Path, count: int) -> Figures:
    rows = ["|" + f"{cell}|" * count for cell in ("Fee", "-", "TBD")]
    write(folder / "spec.md", REQUIREMENTS + "\n".join(rows) + "\n")
    return check(specrev, folder)


def fixes(specrev: str, folder: Path, count: int) -> Figures:
    write(folder / "spec.md", "# Fees & fines\n\n" + "See [the fees](#fees-fines).\n\n" * count)
    return {"s": once([specrev, "check", "--fix"], folder).wall}


def gate(specrev: str, folder: Path, count: int, options: list[str]) -> Figures:
    write(folder / "spec.md", CRITERIA)
    commit(folder)
    for n in range(count):
        write(folder / f"src/area{n // 100}/fee{n}.py", f"def fee():\n    return {n}\n")
    command = [specrev, "gate", "spec.md", "--base", "main", "--test-command", "true"]
    command += ["--estimate", "--confirm-criteria", "--model", "command:false", *options]
    start = time.perf_counter()
    done = subprocess.run(
        [*command, "--output-format", "json"], cwd=folder, capture_output=True, check=False
    )
    seconds, report = time.perf_counter() - start, json.loads(done.stdout)
    if "estimate" not in report:
        print(f"gate over {count} files: {report.get('error')}", file=sys.stderr)
        return {}
    estimate = report["estimate"]
    return {
        "s": seconds,
        "tokens": estimate["tokens_in"]["most"],
        "calls": estimate["calls"]["most"],
    }


def leads(specrev: str, folder: Path, count: int) -> Figures:
    """Times an estimate, which looks up 200 names and 200 paths in files of 4 kB each."""
    steps = "".join(f"- Move `fee_{n}` out of `src/area0/fee{n}.py`.\n" for n in range(200))
    write(folder / "spec.md", f"# Fees\n\n{steps}")
    body = "    total = total + late_days(loan) * rate\n" * 95
    for n in range(count):
        code = f"def fee_{n}(loan):\n{body}    return fee_{n // 10}(loan)\n"
        write(folder / f"src/area{n // 200}/fee{n}.py", code)
    commit(folder)
    command = [specrev, "review", "spec.md", "--estimate", "--quiet", "--model", "command:false"]
    return {"s": once(command, folder).wall}


def trace(specrev: str, folder: Path, megabytes: int) -> Figures:
    write(folder / "spec.md", CRITERIA)
    commit(folder)
    with (folder / "data.bin").open("wb") as file:
        file.truncate(megabytes * 1_000_000)
    with tempfile.NamedTemporaryFile("r") as peak:
        # GNU time is a fresh process, so its figure leaves out this script's own memory.
        command = ["time", "-qo", peak.name, "-f", "%M", specrev, "trace", "spec.md", "--quiet"]
        cost = once([*command, "--test-command", "true"], folder)
        return {"s": cost.wall, "MB": int(peak.read()) / 1024}


SCENARIOS = [
    Scenario("server: files, a spec each", 50, partial(opened_files, place="notes")),
    Scenario("server: files of one spec", 50, partial(opened_files, place="specs/001-loans")),
    Scenario("check: OpenSpec changes that add", 500, partial(changes, section="ADDED")),
    Scenario("check: OpenSpec changes that modify", 500, partial(changes, section="MODIFIED")),
    Scenario("check: TBD lines in a paragraph", 6000, partial(repeated, unit="TBD\n")),
    Scenario("check: TBD cells in a row", 1000, wide_table),
    *(
        Scenario(
            f"check: findings in a line, {output}",
            1000,
            partial(repeated, unit="See FR-{n}. ", output=output),
        )
        for output in ("json", "concise", "full")
    ),
    Scenario(
        "check: figures in a criterion",
        1000,
        partial(repeated, unit="It is fast for {n} seconds.\n", lead="- AC-1: Given a loan.\n"),
    ),
    Scenario(
        "check: suppressions in a list",
        1000,
        partial(repeated, unit="- Fee: TBD <!-- specrev: ignore rule-{n} -->\n"),
    ),
    Scenario("check: fixes in a file", 1000, fixes),
    Scenario("review: files of code", 2000, leads),
    Scenario("gate: new files", 500, partial(gate, options=[])),
    Scenario(
        "gate: new files, 32k context", 500, partial(gate, options=["--context-tokens", "32000"])
    ),
    Scenario("trace: MB in an untracked file", 100, trace),
]


def measure(specrev: str, scenario: Scenario) -> None:
    sizes = (scenario.size, scenario.size * 10)
    results = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            results.append(scenario.run(specrev, Path(folder).resolve(), size))
    small, large = results
    print(f"{scenario.name}: {sizes[0]:,} and {sizes[1]:,}")
    for unit in (unit for unit in small if unit in large):
        digits = 3 if unit == "s" else 0
        figures = "".join(f"{result[unit]:14,.{digits}f}" for result in results)
        print(f"{figures} {unit:10}{large[unit] / small[unit]:6.1f}x", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for each in SCENARIOS:
        if any(wanted in each.name for wanted in sys.argv[2:] or [""]):
            measure(os.path.abspath(sys.argv[1]), each)
