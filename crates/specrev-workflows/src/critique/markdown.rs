//! A model's words, made safe for a Markdown file.

use specrev_run::prompt::{one_line, turns_text};

/// Untrusted text on one line, in which no tag, link or image has any effect.
pub(super) fn inert(text: &str) -> String {
    let text = one_line(text);
    let has_spans = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let (mut safe, mut is_code) = (String::new(), false);
    for c in text.chars().filter(|c| !turns_text(*c)) {
        let opens_block = safe.is_empty() && "#>-+=~|".contains(c);
        if c == '`' && has_spans {
            is_code = !is_code;
        } else if !is_code && (matches!(c, '\\' | '<' | '[' | '`') || opens_block) {
            safe.push('\\');
        }
        safe.push(c);
    }
    safe
}

/// An ID or citation as code.
pub(super) fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn only_code_spans_keep_their_meaning() {
        assert_eq!(inert("# See\n![a](b) <i> `<p>`"), "\\# See !\\[a](b) \\<i> `<p>`");
        assert_eq!(inert("`` <i> \\<i>"), "\\`\\` \\<i> \\\\\\<i>");
    }
}
