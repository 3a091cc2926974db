"""Counts the mechanical defects that `specrev check` finds in labelled cases.

usage: measure.py SPECREV DIR   DIR has one folder for each case, with its case.json
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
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


if __name__ == "__main__":
    match sys.argv[1:]:
        case [program, folder]:
            defects(Path(program).resolve(), Path(folder))
        case _:
            sys.exit(__doc__)
