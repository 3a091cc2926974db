"""Each CLI as specrev's model: `--model claude-cli`, `codex-cli` and `gemini-cli`."""

import json
from pathlib import Path
from typing import Any

from machine import CLEAN, RULES, Machine, Test, assert_holds_whole_spec, personal_instructions
from mock_api import Json, MockApi, Move, Reject, Request, Say, Use


def tests(cli: str) -> list[Test]:
    own: dict[str, list[Test]] = {
        "claude": [],
        "codex": [has_no_tool_that_reads, says_that_it_is_offline],
        "gemini": [gives_no_cut_or_joined_answer],
    }
    return [reviews_as_the_model, says_why_a_call_failed, *own[cli]]


def review(machine: Machine, cli: str, *flags: str) -> Json:
    return machine.specrev("review", "spec.md", "--no-sweep", "--model", f"{cli}-cli", *flags)


def emptiest(schema: Json) -> Any:
    """The least that fits a schema. For a review, that is a clean verdict."""
    if schema["type"] == "object":
        return {name: emptiest(field) for name, field in schema["properties"].items()}
    return schema["enum"][0] if "enum" in schema else {"array": [], "string": ""}[schema["type"]]


def answer_clean(request: Request) -> Move:
    # Claude Code takes a structured answer as a call of this tool.
    for tool in request.body.get("tools", []):
        if tool.get("name") == "StructuredOutput":
            return Use("StructuredOutput", emptiest(tool["input_schema"]))
    return Say(json.dumps(CLEAN))


def files_with_the_spec(*folders: Path) -> list[Path]:
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if RULES[7].encode() in path.read_bytes()]


def reviews_as_the_model(cli: str, folder: Path) -> None:
    api = MockApi(answer_clean)
    machine = Machine(folder, api)
    for flags, effort in [([], "high"), (["--effort", "medium", "--fresh"], "medium")]:
        api.requests.clear()
        report = review(machine, cli, *flags)
        assert report["status"] == "clean", report
        asked = next(request for request in api.requests if request.effort)
        assert asked.effort == effort, asked.effort
        assert_holds_whole_spec(asked.text)
        # Codex has no setting that leaves out its AGENTS.md.
        unavoidable = {"agents"} if cli == "codex" else set()
        for request in api.requests:
            assert personal_instructions(request) <= unavoidable, personal_instructions(request)
        if cli == "gemini" and effort == "high":
            assert all("-pro" in request.path for request in api.requests), asked.path
    assert not (machine.home / "server-started").exists()
    assert not files_with_the_spec(machine.home, machine.temp)


def says_why_a_call_failed(cli: str, folder: Path) -> None:
    machine = Machine(folder, MockApi(lambda _: Reject(400, "The mock says no")))
    report = review(machine, cli)
    assert report["status"] == "dispatch-error" and "The mock says no" in report["error"], report
    assert len(report["error"]) < 300, report
    assert not files_with_the_spec(machine.home, machine.temp)


def has_no_tool_that_reads(cli: str, folder: Path) -> None:
    list_tools = Use("exec", "text(ALL_TOOLS.map(tool => tool.name).join(' '))")
    api = MockApi(lambda request: answer_clean(request) if request.tool_result else list_tools)
    assert review(Machine(folder, api), cli)["status"] == "clean"
    tools = api.requests[-1].tool_result.split()
    assert "apply_patch" in tools and not {"view_image", "exec_command"} & set(tools), tools
    assert '"name": "spawn_agent"' not in json.dumps(api.requests[0].body)


def says_that_it_is_offline(cli: str, folder: Path) -> None:
    api = MockApi(answer_clean)
    machine = Machine(folder, api)
    api.shutdown()
    api.server_close()
    report = machine.specrev("doctor", "--model", f"{cli}-cli")
    assert "failed: Connection failed" in report["error"], report


def gives_no_cut_or_joined_answer(cli: str, folder: Path) -> None:
    clean = json.dumps(CLEAN)
    moves = [Say(clean[:9], is_dropped=True), Say(clean)]
    machine = Machine(folder, MockApi(lambda _: moves.pop(0)))
    report = review(machine, cli)
    assert (report["status"], report["usage"]["calls"]) == ("clean", 1), report

    moves += [Say(clean, is_cut_off=True)] * 2
    report = review(machine, cli, "--fresh")
    assert report["status"] == "malformed" and "cut off" in report["error"], report
