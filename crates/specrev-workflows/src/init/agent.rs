//! Where each coding agent looks for a project's skills and MCP servers.

use std::str::FromStr;

use jsonc_parser::cst::CstInputValue;
use jsonc_parser::json;
use specrev_project::Failure;
use specrev_run::{Budget, model};

use super::plan::Plan;
use super::settings;

const SERVER: &str = "specrev";

/// Beside the models' own variables: where specrev's config is, and how a model is reached.
const SETTING_VARIABLES: &[&str] = &[
    "XDG_CONFIG_HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "https_proxy",
    "http_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_HOME",
];

/// What test suites commonly need.
const TEST_VARIABLES: &[&str] = &[
    "DATABASE_URL",
    "VIRTUAL_ENV",
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "RUSTUP_HOME",
    "GOPATH",
    "JAVA_HOME",
];

/// The variables that an agent is told to pass on to the MCP server. Codex passes hardly any by
/// itself, and Gemini CLI none that looks like a secret.
pub fn passed_variables() -> Vec<&'static str> {
    [&model::variables(), SETTING_VARIABLES, TEST_VARIABLES].concat()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Antigravity,
}

impl Agent {
    pub const ALL: [Self; 5] =
        [Self::Claude, Self::Codex, Self::Cursor, Self::Gemini, Self::Antigravity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Antigravity => "antigravity",
        }
    }

    pub(super) fn skill_file(self, skill: &str) -> String {
        match self {
            Self::Claude => format!(".claude/skills/{skill}/SKILL.md"),
            Self::Codex | Self::Antigravity => format!(".agents/skills/{skill}/SKILL.md"),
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
            Self::Codex | Self::Cursor | Self::Antigravity => None,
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
            Self::Antigravity => "Restart Antigravity, and type `/spec-review`.",
        }
    }

    /// An entry that is there already is the user's. It gains the time limit and the variables if
    /// it has no such settings, since without them the model that the user named may be ignored.
    pub(super) fn add_server(self, plan: &mut Plan<'_>) -> Result<(), Failure> {
        // A call may last as long as a run, which the agents' own limits do not allow.
        let seconds = Budget::default().seconds;
        let plain = json!({"command": "specrev", "args": ["mcp"]});
        let (file, entry, needed) = match self {
            Self::Claude => {
                let entry = json!({"type": "stdio", "command": "specrev", "args": ["mcp"]});
                (".mcp.json", entry, vec![])
            }
            // Cursor does not promise to start a server in the project.
            Self::Cursor => (
                ".cursor/mcp.json",
                json!({"type": "stdio", "command": "specrev", "args": ["mcp", "${workspaceFolder}"]}),
                vec![],
            ),
            Self::Antigravity => (".agents/mcp_config.json", plain, vec![]),
            Self::Gemini => {
                let pass_on = |name: &str| (name.to_owned(), format!("${name}").into());
                let env =
                    CstInputValue::Object(passed_variables().into_iter().map(pass_on).collect());
                let needed = vec![("timeout", (seconds * 1000).into()), ("env", env)];
                (".gemini/settings.json", plain, needed)
            }
            Self::Codex => {
                let names: String =
                    passed_variables().iter().map(|name| format!("  \"{name}\",\n")).collect();
                let needed = [
                    ("tool_timeout_sec", seconds.to_string()),
                    ("env_vars", format!("[\n{names}]")),
                ];
                let (keys, body) =
                    (["mcp_servers", SERVER], "command = \"specrev\"\nargs = [\"mcp\"]\n");
                return settings::add_toml_table(plan, ".codex/config.toml", keys, body, &needed);
            }
        };
        settings::edit_json(plan, file, &["mcpServers"], |servers| {
            let server = servers.get(SERVER).unwrap_or_else(|| servers.append(SERVER, entry));
            if let Some(server) = server.object_value() {
                for (key, value) in needed.into_iter().filter(|(key, _)| server.get(key).is_none())
                {
                    server.append(key, value);
                }
            }
            Ok(())
        })
    }

    /// Gemini CLI reads no file that git ignores, and the requests are such files.
    pub(super) fn allow_reading_requests(self, plan: &mut Plan<'_>) -> Result<(), Failure> {
        if self == Self::Gemini {
            settings::add_lines(plan, ".geminiignore", &["!.specrev/", "!.specrev/**"])?;
        }
        Ok(())
    }
}

impl FromStr for Agent {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.name() == name)
            .ok_or("expected claude, codex, cursor, gemini or antigravity")
    }
}
