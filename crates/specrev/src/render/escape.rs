//! Makes text from a spec or a model safe to show in a terminal, a page or a CI log.

use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use specrev_project::outbound;

/// Control characters, and the marks that reorder what a reader sees.
fn is_unsafe(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// The commands that GitHub, Azure Pipelines and TeamCity obey when they meet them in a log. The
/// groups capture the opening that is respelt. A path such as `std::error::Error` does not match.
static LOG_COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let github = "add-mask|add-matcher|add-path|debug|echo|endgroup|error|group|internal-set-repo-path|\
                  notice|remove-matcher|save-state|set-env|set-output|stop-commands|warning";
    let pattern = format!(r"(?i-u)(##(?:vso|teamcity)?)\[|\B(:):(?:{github})(?:::|\s|\z)");
    Regex::new(&pattern).expect("a valid pattern")
});

/// Respells the opening of each CI command, so that it is only text.
fn without_log_commands(text: String, respell: impl Fn(&str) -> String) -> String {
    if !text.contains("::") && !text.contains("##") {
        return text;
    }
    let (mut safe, mut done) = (String::with_capacity(text.len()), 0);
    while let Some(opening) =
        LOG_COMMAND.captures_at(&text, done).and_then(|found| found.get(1).or(found.get(2)))
    {
        safe += &text[done..opening.start()];
        safe += &respell(opening.as_str());
        done = opening.end();
    }
    safe + &text[done..]
}

/// Untrusted text with its secrets masked, every control character made visible, and no command
/// for a CI log. Line breaks and tabs stay.
pub(crate) fn for_terminal(text: &str) -> String {
    let text = without_log_commands(outbound::mask(text), |opening| format!("{opening} "));
    if !text.contains(is_unsafe) {
        return text;
    }
    let visible = |c: char| match c {
        '\r' => '\n',
        _ if !is_unsafe(c) => c,
        '\0'..='\u{1f}' => char::from_u32(0x2400 + c as u32).unwrap_or(char::REPLACEMENT_CHARACTER),
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// As [`for_terminal`], but on one line, for places where a second line could pass for the program's own.
pub(super) fn one_line(text: &str) -> String {
    let safe = for_terminal(text);
    if safe.contains('\n') {
        safe.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    } else {
        safe
    }
}

/// JSON lets some control characters through, and JSON too is read in terminals and CI logs.
pub(crate) fn json(value: &impl Serialize) -> String {
    let mut text = serde_json::to_string_pretty(value).unwrap_or_default();
    if outbound::holds_secret(&text) {
        text = format!("{:#}", outbound::mask_json(serde_json::json!(value)));
    }
    // No line of JSON starts with a colon, and an escaped `#` is the same text to its reader.
    text = without_log_commands(text, |opening| opening.replacen("##", "#\\u0023", 1));
    if text.contains(is_unsafe) {
        let escaped =
            |c: char| if is_unsafe(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
        text = text.chars().map(escaped).collect();
    }
    text + "\n"
}
