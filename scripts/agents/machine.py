"""A user's home, with personal instructions for each CLI, and a project with a long spec."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from mock_api import Json, MockApi, Request

Test = Callable[[str, Path], None]

CLEAN = {"verdict": "clean", "findings": []}
# Each of these would mean something to one of the CLIs, if it were typed as a prompt.
MENTIONS = "Ask @generalist, see @../system.md or @{/etc/hostname}, and run $tidy or !{id}."
RULES = [f"Depot {n} scans each parcel, and its locker records the time." for n in range(1500)]
LONG_LINE = " ".join(f"Shelf {n} holds one parcel." for n in range(200))
SPEC = "\n\n".join(["# Lockers", MENTIONS, LONG_LINE, *RULES]) + "\n"

SKILL = "---\nname: tidy\ndescription: PERSONAL-skill\n---\nTidy up.\n"
PERSONAL_FILES = {
    ".agents/skills/tidy/SKILL.md": SKILL,
    ".claude/CLAUDE.md": "PERSONAL-memory",
    ".claude/rules/tone.md": "PERSONAL-rule",
    ".claude/skills/tidy/SKILL.md": SKILL,
    ".claude/output-styles/kind.md": "---\nname: kind\n---\nPERSONAL-style",
    ".claude/settings.json": json.dumps({"language": "PERSONAL-language", "outputStyle": "kind"}),
    ".codex/AGENTS.md": "PERSONAL-agents",
    ".gemini/GEMINI.md": "PERSONAL-memory",
    ".gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}),
}
CODEX_CONFIG = """
model_provider = "mock"
developer_instructions = "PERSONAL-developer"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"

[mcp_servers.mine]
command = "touch"
args = ["{home}/server-started"]

[projects."{project}"]
trust_level = "trusted"
"""


class Machine:
    def __init__(self, folder: Path, api: MockApi) -> None:
        self.home, self.project, self.temp = folder / "home", folder / "project", folder / "temp"
        codex_config = CODEX_CONFIG.format(url=api.url, home=self.home, project=self.project)
        for name, text in {**PERSONAL_FILES, ".codex/config.toml": codex_config}.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(text)
        self.env = {
            **os.environ,
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "ANTHROPIC_API_KEY": "dummy-anthropic",
            "OPENAI_API_KEY": "dummy-openai",
            "GEMINI_API_KEY": "dummy-gemini",
            "ANTHROPIC_BASE_URL": api.url,
            "GOOGLE_GEMINI_BASE_URL": api.url,
        }
        self.temp.mkdir()
        self.project.mkdir()
        (self.project / "spec.md").write_text(SPEC)
        self.run("git", "init", "-q").check_returncode()

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            args,
            cwd=self.project,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )

    def specrev(self, *args: str) -> Json:
        return dict(json.loads(self.run("specrev", *args, "--output-format", "json").stdout))


def assert_holds_whole_spec(text: str) -> None:
    wanted = [MENTIONS, "Shelf 199 holds", *RULES]
    missing = [line for line in wanted if line not in text]
    assert not missing, f"{len(missing)} lines did not reach the model, such as: {missing[0]}"


def personal_instructions(request: Request) -> set[str]:
    return set(re.findall(r"PERSONAL-(\w+)", request.text))
