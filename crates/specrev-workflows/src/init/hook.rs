//! The reminder that a critique is due, as a hook that runs when Claude Code ends a turn.

use jsonc_parser::json;
use specrev_project::Failure;

use super::plan::Plan;
use super::settings;

const COMMAND: &str = "specrev critique --drift --hook";
/// To the agent, exit code 2 would mean "do not stop", and an older specrev gives it for a flag
/// that it does not know.
const NEVER_FAILING: &str = "specrev critique --drift --hook || true";

/// Returns what the user should know.
pub(super) fn add(plan: &mut Plan<'_>, is_shared: bool) -> Result<String, Failure> {
    let file = if is_shared { ".claude/settings.json" } else { ".claude/settings.local.json" };
    let mut is_list = true;
    settings::edit_json(plan, file, &["hooks"], |hooks| {
        match hooks.array_value_or_create("Stop") {
            Some(on_stop) if on_stop.to_string().contains(COMMAND) => {}
            Some(on_stop) => {
                on_stop.append(json!({"hooks": [{"type": "command", "command": NEVER_FAILING}]}));
            }
            None => is_list = false,
        }
    })?;
    if !is_list {
        return Err(settings::cannot_merge(file, "`Stop` is not a list"));
    }
    let whose = if is_shared { "Commit" } else { "Do not commit" };
    Ok(format!(
        "Claude Code will say, once in a session, when a critique is due. {whose} `{file}`."
    ))
}
