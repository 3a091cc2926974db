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
    settings::edit_json(plan, file, &["hooks"], |hooks| {
        let on_stop = hooks.array_value_or_create("Stop");
        let on_stop =
            on_stop.ok_or_else(|| settings::cannot_merge(file, "`Stop` is not a list"))?;
        if !on_stop.to_string().contains(COMMAND) {
            on_stop.append(json!({"hooks": [{"type": "command", "command": NEVER_FAILING}]}));
        }
        Ok(())
    })?;
    let advice = if is_shared { "Commit" } else { "Do not commit" };
    Ok(format!(
        "Claude Code will say, once in a session, when a critique is due. {advice} `{file}`."
    ))
}
