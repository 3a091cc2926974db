"""Drives a debate to its commits through the official MCP client, as a coding agent would.

Run it in an empty repository after `specrev init --agent claude`. The answers are scripted.
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

SPEC = """# Tool loans

- FR-1: A loan lasts 7 days.
- FR-2: A late tool costs a fee.
- FR-3: Only members may borrow.
"""


def finding(title: str, quote: str) -> dict[str, Any]:
    evidence = [{"file": "spec.md", "quote": quote}]
    return {
        "severity": "high",
        "title": title,
        "problem": title,
        "fix": "Say.",
        "evidence": evidence,
    }


def decision(number: str, action: str, *edits: dict[str, str]) -> dict[str, Any]:
    reason = "Membership is defined elsewhere."
    return {
        "finding": number,
        "action": action,
        "reason": reason,
        "summary": "State the fee",
        "edits": edits,
    }


ANSWERS: dict[str, Any] = {
    "r1-reviewer": {
        "verdict": "issues",
        "findings": [
            finding("No amount", "costs a fee"),
            finding("Who is a member?", "Only members"),
        ],
    },
    "r1-sweep": {"accounts": [], "findings": []},
    "r1-author": {
        "decisions": [
            decision("f1", "apply", {"file": "spec.md", "old": "a fee", "new": "1 euro a day"}),
            decision("f2", "dispute"),
        ]
    },
    "r2-reviewer": {"verdict": "clean", "findings": []},
}


def git(*args: str) -> str:
    return subprocess.run(["git", *args], check=True, capture_output=True, text=True).stdout


async def call(client: Client, tool: str, **arguments: Any) -> dict[str, Any]:
    """The client checks each result against the tool's output schema."""
    return dict((await client.call_tool(tool, arguments)).structured_content)


async def debate(server: StdioServerParameters, mode: str) -> None:
    async with Client(server, mode=mode, read_timeout_seconds=120) as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools >= {
            "check",
            "review",
            "revise",
            "critique",
            "trace",
            "gate",
            "answer",
            "rule",
        }, tools
        assert (await call(client, "check"))["specs"][0]["counts"]["requirements"] == 3
        assert "outside the project" in (await call(client, "check", paths=[".."]))["error"]

        report = await call(client, "revise", spec="spec.md")
        while report["status"] == "waiting":
            request = report["requests"][0]
            assert "FR-2" in Path(request["file"]).read_text()
            Path(request["answer_file"]).write_text(json.dumps(ANSWERS[request["id"]]))
            report = await call(
                client, "answer", run=report["run"], id=request["id"], file=request["answer_file"]
            )

        assert (report["status"], report["rounds"], len(report["disputed"])) == ("clean", 2, 1), (
            report
        )
        assert report["commits"][-1]["hash"] == git("rev-parse", "HEAD").strip()
        assert "costs 1 euro a day" in git("show", "HEAD:spec.md")
        print(
            f"ok: a debate over MCP {client.protocol_version} committed: {git('log', '-1', '--format=%s')}",
            end="",
        )


def main() -> None:
    Path("spec.md").write_text(SPEC)
    git("add", "-A")
    git("commit", "-qm", "Start")
    entry = json.loads(Path(".mcp.json").read_text())["mcpServers"]["specrev"]
    asyncio.run(
        debate(StdioServerParameters(command=entry["command"], args=entry["args"]), sys.argv[1])
    )
    assert git("status", "--porcelain") == ""


if __name__ == "__main__":
    main()
