"""Types into a spec, and times each key until its findings come back: keystroke.py PROGRAM [FILE...]."""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Any

TYPED = "The desk shall refund a fee within 3 days, as FR-001 and FR-999 require. " * 4
ACTORS = ["desk", "kiosk", "ledger", "mailer", "scheduler", "portal"]
VERBS = ["record", "archive", "verify", "display", "export", "reserve", "release", "invoice"]
THINGS = [
    "loan",
    "deposit",
    "reminder",
    "receipt",
    "repair",
    "renewal",
    "membership",
    "voucher",
    "refund",
]
KINDS = ["overdue", "pending", "disputed", "weekend", "junior", "corporate", "damaged", "prepaid"]


def generated_spec() -> str:
    """100 sections of 20 lines: 600 requirements, 200 criteria and 200 tasks."""
    choose = random.Random(7).choice

    def deed() -> str:
        return f"{choose(VERBS)} each {choose(KINDS)} {choose(THINGS)} of a {choose(KINDS)} {choose(THINGS)}"

    lines: list[str] = []
    for section in range(100):
        ids = [f"FR-{section * 6 + number:03}" for number in range(1, 7)]
        lines += [
            f"## Area {section + 1}",
            "",
            f"Staff {deed()} by hand today, which {ids[0]} ends.",
            "",
        ]
        lines += [
            f"- **{id}**: The {choose(ACTORS)} shall {deed()} within {choose([2, 5, 30])} seconds."
            for id in ids
        ]
        lines += ["", f"### Acceptance criteria of area {section + 1}", ""]
        for number in (1, 2):
            lines.append(
                f"- AC-{section * 2 + number}: Given a member, when staff {deed()}, then {ids[number]} holds."
            )
        lines += ["", f"### Tasks of area {section + 1}"]
        lines += [
            f"- [ ] T{section * 2 + number:03} Build code to {deed()} ({ids[0]} to {ids[5]})"
            for number in (1, 2)
        ]
        lines.append("")
    return "\n".join(lines) + "\n"


def send(stream: IO[bytes], **message: Any) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    length = int(stream.readline().split()[1])
    return stream.read(len(b"\r\n") + length)


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def measure(program: str, file: Path) -> None:
    text, uri = file.read_text(), file.resolve().as_uri()
    lines, cpu_before = text.count("\n"), children_cpu_ms()
    with subprocess.Popen(
        [program, "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        assert server.stdin and server.stdout
        send(server.stdin, id=1, method="initialize", params={"capabilities": {}})
        receive(server.stdout)
        document = {"uri": uri, "languageId": "markdown", "version": 0, "text": text}
        send(server.stdin, method="textDocument/didOpen", params={"textDocument": document})
        receive(server.stdout)
        times = []
        for column, key in enumerate(TYPED):
            at = {"line": lines // 2, "character": column}
            change = {"range": {"start": at, "end": at}, "text": key}
            params = {"textDocument": {"uri": uri, "version": column}, "contentChanges": [change]}
            started = time.perf_counter()
            send(server.stdin, method="textDocument/didChange", params=params)
            reply = receive(server.stdout)
            times.append((time.perf_counter() - started) * 1000)
            published = json.loads(reply)["params"]
            assert published["version"] == column
    print(
        f"{file.name}: {lines} lines, {len(text.encode()) // 1000} kB, {len(published['diagnostics'])} findings, "
        f"{len(times)} keys: median {statistics.median(times):.1f} ms, "
        f"95th percentile {statistics.quantiles(times, n=20)[-1]:.1f} ms, slowest {max(times):.1f} ms; "
        f"server CPU {(children_cpu_ms() - cpu_before) / len(times):.1f} ms a key"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        generated = Path(folder, "generated.md")
        generated.write_text(generated_spec())
        for file in [Path(name) for name in sys.argv[2:]] or [generated]:
            measure(sys.argv[1], file)


if __name__ == "__main__":
    main()
