"""Measures `specrev check` on labelled defects and on a corpus of specs.

usage: measure.py SPECREV defects DIR   one folder for each case, with its case.json
       measure.py SPECREV corpus DIR... prints counts, and the findings to read
"""

import json
import random
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SAMPLE = 50
# A corpus holds specs without the code and images around them.
ABSENT_FILES = {"missing-file", "done-task-missing-file"}
# A finding on a defect's lines counts only if its rule is about that kind of defect.
RULES_FOR_KIND = {
    "broken-link": {"broken-anchor", "missing-file"},
    "count-mismatch": {"count-mismatch", "number-conflict"},
    "dangling-ref": {"dangling-reference", "missing-file", "missing-section"},
    "duplicate-id": {"duplicate-id"},
    "number-conflict": {"number-conflict"},
    "other": {"stray-markup", "numbering"},
    "placeholder": {"placeholder"},
    "uncovered": {"uncovered-requirement"},
    "vague": {"unmeasurable"},
}


def check(specrev: Path, folder: Path, *paths: str) -> Json:
    command = [str(specrev), "check", "--isolated", "--output-format", "json", *paths]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    report: Json = json.loads(done.stdout)
    if "error" in report:
        sys.exit(f"{folder}: {report['error']}")
    return report


def finds(finding: Json, defect: Json) -> bool:
    first, last = defect["lines"]
    return finding["rule"] in RULES_FOR_KIND.get(defect["kind"], set()) and any(
        place["file"] == defect["file"] and place["line"] <= last and first <= place["end_line"]
        for place in [finding, *finding["related"]]
    )


def defects(specrev: Path, top: Path) -> None:
    results = []
    for label in sorted(top.glob("*/case.json")):
        case = json.loads(label.read_text())
        for defect in case["defects"]:
            if defect["mechanical"]:
                findings = check(specrev, label.parent, case["target"], defect["file"])["findings"]
                rules = sorted({f["rule"] for f in findings if finds(f, defect)})
                results.append(bool(rules))
                print(f"{label.parent.name:40} {', '.join(rules) or 'MISSED'}")
    print(f"found {sum(results)} of {len(results)} mechanical defects")


def corpus(specrev: Path, tops: list[Path]) -> None:
    by_rule: dict[str, list[Json]] = defaultdict(list)
    specs = lines = 0
    for project in sorted(path for top in tops for path in top.iterdir() if path.is_dir()):
        report = check(specrev, project)
        skipped = {entry["file"] for entry in report["skipped"] if "wording" not in entry["reason"]}
        files = [f for f in project.rglob("*.md") if str(f.relative_to(project)) not in skipped]
        lines += sum(file.read_bytes().count(b"\n") for file in files)
        specs += len(report["specs"])
        for finding in report["findings"]:
            by_rule[finding["rule"]].append({**finding, "file": project / finding["file"]})
    for rule, findings in sorted(by_rule.items()):
        print(f"\n{rule}: {dict(Counter(f['severity'] for f in findings))}")
        if len(findings) > SAMPLE:
            findings = random.Random(7).sample(findings, SAMPLE)
        for finding in findings:
            print(f"  {finding['file']}:{finding['line']}: {finding['message']}")
    total = sum(map(len, by_rule.values()))
    counted = total - sum(len(by_rule[rule]) for rule in ABSENT_FILES)
    print(f"\n{specs} specs, {lines} lines, {total} findings")
    print(f"{counted} apart from absent files: {1000 * counted / lines:.1f} in 1,000 lines")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [program, "defects", folder]:
            defects(Path(program).resolve(), Path(folder))
        case [program, "corpus", *folders] if folders:
            corpus(Path(program).resolve(), [Path(folder) for folder in folders])
        case _:
            sys.exit(__doc__)
