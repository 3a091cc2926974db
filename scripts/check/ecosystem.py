"""Compares what two builds of `specrev check` find in a folder of repositories.

It prints the findings that the new build gains and loses, and scores both builds against a
file of labels. Each line of that file is a JSON object with a finding's `repo`, `rule`, `file`
and `line`, a `verdict` of `useful`, `useless` or `false`, and the `kind` of its cause. A cause
counts once in each repository. A repository's folder is named OWNER+NAME.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Place = tuple[str, str, str, int]
SAMPLE = 30


def check(specrev: Path, repository: Path, flags: list[str]) -> list[Json]:
    command = [str(specrev), "check", "--isolated", "--output-format", "json", *flags]
    done = subprocess.run(command, cwd=repository, capture_output=True, check=False)
    report: Json = json.loads(done.stdout)
    for error in report.get("errors", []):
        print(f"{repository.name}: {error['message']}", file=sys.stderr)
    name = repository.name.replace("+", "/", 1)
    return [{**finding, "repo": name} for finding in report["findings"]]


def place(finding: Json) -> Place:
    return finding["repo"], finding["rule"], finding["file"], finding["line"]


def by_rule(findings: Iterable[Json]) -> list[tuple[str, list[Json]]]:
    groups: dict[str, list[Json]] = defaultdict(list)
    for finding in findings:
        groups[finding["rule"]].append(finding)
    return sorted(groups.items())


def sample(findings: list[Json]) -> list[Json]:
    """The same few on every run, taken from each repository in turn."""
    shuffled = random.Random(7).sample(findings, len(findings))
    seen: Counter[str] = Counter()
    turns = []
    for finding in shuffled:
        seen[finding["repo"]] += 1
        turns.append((seen[finding["repo"]], finding))
    turns.sort(key=lambda turn: turn[0])
    return sorted((finding for _, finding in turns[:SAMPLE]), key=place)


def show(title: str, findings: list[Json], labels: dict[Place, Json]) -> None:
    print(f"\n# {title}: {len(findings)}")
    for rule, group in by_rule(findings):
        print(f"\n{rule}: {len(group)}")
        for finding in sample(group):
            verdict = labels.get(place(finding), {}).get("verdict", "unlabelled")
            where = f"{finding['repo']} {finding['file']}:{finding['line']}"
            print(f"  {verdict} {finding['severity']} {where}: {finding['message']}")


def shares(findings: list[Json], labels: dict[Place, Json]) -> str:
    labelled = [labels[place(finding)] for finding in findings if place(finding) in labels]
    causes = {(label["repo"], label["rule"], label["kind"], label["verdict"]) for label in labelled}
    verdicts = Counter(verdict for *_, verdict in causes)
    counts = ", ".join(f"{verdicts[name]} {name}" for name in ("useful", "useless", "false"))
    return f"{len(findings)} findings, {len(labelled)} labelled; {len(causes)} causes: {counts}"


def score(title: str, findings: list[Json], labels: dict[Place, Json]) -> None:
    print(f"\n# Score of {title}\n")
    for rule, group in by_rule(findings):
        print(f"{rule}: {shares(group, labels)}")
    high = [finding for finding in findings if finding["severity"] in ("high", "critical")]
    rest = [finding for finding in findings if finding["severity"] not in ("high", "critical")]
    print(f"\nhigh: {shares(high, labels)}\nthe rest: {shares(rest, labels)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the build to compare with")
    parser.add_argument("new", type=Path, help="the build to judge")
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--labels", type=Path, action="append", default=[], help="may be repeated")
    parser.add_argument("--select", help="run these rules in place of the default ones")
    parser.add_argument("--to-label", type=Path, help="write a sample of the unlabelled findings")
    options = parser.parse_args()

    lines = [line for file in options.labels for line in file.read_text().splitlines()]
    labels = {place(label): label for label in map(json.loads, lines)}
    flags = ["--select", options.select] if options.select else []
    folders = [folder for folder in options.repositories if folder.is_dir()]
    old = [found for folder in folders for found in check(options.old.resolve(), folder, [])]
    new = [found for folder in folders for found in check(options.new.resolve(), folder, flags)]
    old_places, new_places = set(map(place, old)), set(map(place, new))

    show("Gained", [finding for finding in new if place(finding) not in old_places], labels)
    show("Lost", [finding for finding in old if place(finding) not in new_places], labels)
    if labels:
        score("the old build", old, labels)
        score("the new build", new, labels)
        useful = [one for one in old if labels.get(place(one), {}).get("verdict") == "useful"]
        kept = sum(place(finding) in new_places for finding in useful)
        print(f"useful findings that remain: {kept} of {len(useful)}")
    if options.to_label:
        unlabelled = by_rule(finding for finding in new if place(finding) not in labels)
        chosen = [finding for _, group in unlabelled for finding in sample(group)]
        options.to_label.write_text("".join(json.dumps(one) + "\n" for one in chosen))


if __name__ == "__main__":
    main()
