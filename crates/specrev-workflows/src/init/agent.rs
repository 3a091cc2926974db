//! Where each coding agent looks for a project's skills and MCP servers.

use std::str::FromStr;

use jsonc_parser::json;
use specrev_project::Failure;

use super::plan::Plan;
use super::settings;

const SERVER: &str = "specrev";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
    Gemini,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Cursor, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    pub(super) fn skill_file(self, skill: &str) -> String {
        match self {
            Self::Claude => format!(".claude/skills/{skill}/SKILL.md"),
            Self::Codex => format!(".agents/skills/{skill}/SKILL.md"),
            Self::Cursor => format!(".cursor/skills/{skill}/SKILL.md"),
            Self::Gemini => format!(".gemini/commands/{skill}.toml"),
        }
    }

    /// The placeholder that the agent replaces with the words typed after a command. An agent
    /// without one reads them in the user's message.
    pub(super) fn arguments(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("$ARGUMENTS"),
            Self::Gemini => Some("{{args}}"),
            Self::Codex | Self::Cursor => None,
        }
    }

    pub(super) fn next_step(self) -> &'static str {
        match self {
            Self::Claude => {
                "Restart Claude Code, approve the `specrev` server, and type `/spec-review`."
            }
            Self::Codex => "Restart Codex, trust this project, and type `$spec-review`.",
            Self::Cursor => "Enable `specrev` in Cursor's MCP settings, and type `/spec-review`.",
            Self::Gemini => "Restart Gemini CLI, trust this folder, and type `/spec-review`.",
        }
    }

    /// An entry that is there already is the user's, and stays as it is.
    pub(super) fn add_server(self, plan: &mut Plan<'_>) -> Result<(), Failure> {
        let (file, entry) = match self {
            Self::Claude => {
                (".mcp.json", json!({"type": "stdio", "command": "specrev", "args": ["mcp"]}))
            }
            // Cursor does not promise to start a server in the project.
            Self::Cursor => (
                ".cursor/mcp.json",
                json!({"type": "stdio", "command": "specrev", "args": ["mcp", "${workspaceFolder}"]}),
            ),
            Self::Gemini => {
                (".gemini/settings.json", json!({"command": "specrev", "args": ["mcp"]}))
            }
            Self::Codex => {
                // Codex's default time limit is shorter than many test suites.
                let body = "command = \"specrev\"\nargs = [\"mcp\"]\ntool_timeout_sec = 1800\n";
                let keys = ["mcp_servers", SERVER];
                return settings::add_toml_table(plan, ".codex/config.toml", keys, body);
            }
        };
        settings::edit_json(plan, file, &["mcpServers"], |servers| {
            if servers.get(SERVER).is_none() {
                servers.append(SERVER, entry);
            }
            Ok(())
        })
    }
}

impl FromStr for Agent {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.name() == name)
            .ok_or("expected claude, codex, cursor or gemini")
    }
}
