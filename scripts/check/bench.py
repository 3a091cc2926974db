"""Times `specrev check` beside `rumdl check --no-cache`, and as its input grows.

usage: bench.py SPECREV RUMDL TREE   TREE is a folder of about 2 MB of specs
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall * 1000:8.1f} ms wall {self.cpu * 1000:8.1f} ms CPU {self.megabytes:5.0f} MB"


def once(command: list[str], folder: Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{command} failed in {folder}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def side_by_side(runs: dict[str, tuple[list[str], Path]], repeats: int) -> None:
    """Takes turns, so that other load on the machine falls on all alike. Prints medians."""
    rounds = [[once(*run) for run in runs.values()] for _ in range(repeats)]
    medians = [
        Cost(
            statistics.median(cost.wall for cost in costs),
            statistics.median(cost.cpu for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*rounds)
    ]
    for name, cost in zip(runs, medians):
        ratios = f"{cost.wall / medians[0].wall:5.1f}x wall {cost.cpu / medians[0].cpu:5.1f}x CPU"
        print(f"{name:34} {cost} {ratios}")
    print()


def copies(tree: Path, to: Path, count: int) -> tuple[str, Path]:
    for index in range(count):
        shutil.copytree(tree, to / f"copy{index}")
    return f"{sum(file.stat().st_size for file in to.rglob('*.md')) / 1e6:.1f} MB", to


def one_large_file(folder: Path, count: int) -> Path:
    def word(number: int) -> str:
        return "".join("bcdfghklmn"[int(digit)] + "a" for digit in str(number))

    lines = ["# Requirements\n"]
    for n in range(1, count + 1):
        if n % 20 == 1:
            lines.append(f"\n## Area {word(n)}\n")
        lines.append(
            f"- **FR-{n:05}**: The {word(n)} desk MUST answer a member's request within "
            f"{n % 90 + 2} seconds, MUST NOT lose the {word(n + 1)} record, and follows "
            f"FR-{n // 2 + 1:05} for the `{word(n)}_limit` of each branch that lends books, "
            "films and tools to the public."
        )
    folder.mkdir()
    (folder / "spec.md").write_text("\n".join(lines) + "\n")
    return folder


def main(specrev: str, rumdl: str, tree: Path, scratch: Path) -> None:
    ours, theirs = [specrev, "check"], [rumdl, "check", "--no-cache"]
    size, small = copies(tree, scratch / "small", 1)
    # rumdl reads hidden folders too, and reads the files that specrev skips as no spec.
    side_by_side({f"specrev, {size}": (ours, small), f"rumdl, {size}": (theirs, small)}, 31)

    files = sorted(small.rglob("spec.md"), key=lambda file: file.stat().st_size)
    alone = scratch / "alone"
    alone.mkdir()
    file = Path(shutil.copy(files[len(files) // 2], alone / "one.md"))
    size = f"one file of {file.stat().st_size / 1000:.0f} kB"
    side_by_side({f"specrev, {size}": (ours, alone), f"rumdl, {size}": (theirs, alone)}, 31)

    trees = [copies(tree, scratch / f"times{count}", count) for count in (1, 10, 18)]
    side_by_side({f"specrev, {size}": (ours, folder) for size, folder in trees}, 9)

    folders = {count: one_large_file(scratch / f"large{count}", count) for count in (2000, 20000)}
    side_by_side({f"specrev, {n} requirements": (ours, folder) for n, folder in folders.items()}, 9)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        programs = [os.path.abspath(program) for program in sys.argv[1:3]]
        main(programs[0], programs[1], Path(sys.argv[3]), Path(temporary))
