"""Each CLI as the host, with the skills and the MCP entry that `specrev init` wrote.

The mock plays the agent's model, and does as the skill says with the CLI's own tools. It reads the
requests itself, where a real agent would start a subagent.
"""

import json
import re
from collections.abc import Generator
from pathlib import Path

from machine import CLEAN, Machine, Test, assert_holds_whole_spec, personal_instructions
from mock_api import Json, MockApi, Move, Request, Say, Use

# Makes a move, and is given the result of the tool that the move used.
Steps = Generator[Move, str, None]

COMMANDS = {
    "claude": ["claude", "-p", "/spec-validate spec.md", "--allowedTools", "mcp__specrev,Write"],
    "codex": ["codex", "exec", "--sandbox", "workspace-write", "$spec-validate spec.md"],
    "gemini": ["gemini", "--model", "pro", "--yolo", "-p", "/spec-validate spec.md"],
}
# The setting that docs/guides/agents.md gives for `codex exec`.
CODEX_APPROVAL = 'default_tools_approval_mode = "approve"\n'


def tests(cli: str) -> list[Test]:
    return [hosts_a_review, passes_on_the_model_that_the_user_named]


def call_specrev(cli: str, tool: str, arguments: Json) -> Use:
    if cli == "codex":
        call = f"await tools.mcp__specrev__{tool}({json.dumps(arguments)})"
        return Use("exec", f"text(({call}).content[0].text)")
    return Use(f"mcp__specrev__{tool}" if cli == "claude" else f"mcp_specrev_{tool}", arguments)


def read_file(cli: str, path: Path) -> Use:
    if cli == "codex":
        command = json.dumps({"cmd": f"cat '{path}'"})
        return Use("exec", f"text((await tools.exec_command({command})).output)")
    return Use("Read" if cli == "claude" else "read_file", {"file_path": str(path)})


def write_file(cli: str, path: Path, text: str) -> Use:
    if cli == "codex":
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch"
        return Use("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
    arguments = {"file_path": str(path), "content": text}
    return Use("Write" if cli == "claude" else "write_file", arguments)


def report_in(result: str) -> Json:
    assert '{"command"' in result, result
    return dict(json.JSONDecoder().raw_decode(result, result.index('{"command"'))[0])


class Agent:
    def __init__(self, cli: str, folder: Path) -> None:
        self.cli, self.status, self.read = cli, "", ""
        self.steps = self.follow_skill()
        self.has_begun = False
        self.api = MockApi(self.play)
        self.machine = Machine(folder, self.api)
        self.machine.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        assert self.machine.specrev("init", "--agent", cli)["status"] == "clean"
        if cli == "codex":
            with (self.machine.project / ".codex/config.toml").open("a") as config:
                config.write(CODEX_APPROVAL)

    def play(self, request: Request) -> Move:
        assert "Call specrev's `review` tool" in request.text, "the skill was not loaded"
        if self.has_begun:
            return self.steps.send(request.tool_result)
        self.has_begun = True
        return next(self.steps)

    def follow_skill(self) -> Steps:
        cli, project = self.cli, self.machine.project
        review = call_specrev(cli, "review", {"spec": "spec.md", "no_sweep": True})
        report = report_in((yield review))
        if report["status"] == "waiting":
            (request,) = report["requests"]
            inline = report_in((yield call_specrev(cli, "resume", {"inline": True})))
            assert "prompt" not in inline["requests"][0], "the client would cut this request"
            for part in request["parts"]:
                self.read += yield read_file(cli, project / part)
            answer = json.dumps({**CLEAN, "marks": re.findall(r"Its mark is (\w+)", self.read)})
            yield write_file(cli, project / request["answer_file"], answer)
            arguments = {"run": report["run"], "id": request["id"], "file": request["answer_file"]}
            report = report_in((yield call_specrev(cli, "answer", arguments)))
        self.status = str(report.get("error", report["status"]))
        yield Say("Done.")

    def run_skill(self) -> None:
        ran = self.machine.run(*COMMANDS[self.cli])
        assert self.status == "clean", (self.status, ran.stdout[-2000:], ran.stderr[-2000:])


def hosts_a_review(cli: str, folder: Path) -> None:
    agent = Agent(cli, folder)
    agent.run_skill()
    assert_holds_whole_spec(agent.read)
    assert "truncated" not in agent.read


def passes_on_the_model_that_the_user_named(cli: str, folder: Path) -> None:
    agent, own_model = Agent(cli, folder), MockApi(lambda _: Say(json.dumps(CLEAN)))
    own = {"SPECREV_MODEL": "openai-responses:own", "OPENAI_BASE_URL": own_model.url}
    agent.machine.env |= own
    agent.run_skill()
    (asked,) = own_model.requests
    assert (asked.effort, asked.authorization) == ("high", "Bearer dummy-openai")
    assert_holds_whole_spec(asked.text)
    assert not personal_instructions(asked)
    assert not any("Depot 7 " in request.text for request in agent.api.requests)
