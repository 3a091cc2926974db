//! Makes untrusted text safe to put in Markdown.

/// Where the Markdown will be read, which decides how much of it must be escaped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// A file in the project, which people also read as plain text. Emphasis is left as it is.
    File,
    /// A comment or job summary on a forge such as GitHub. Only code spans keep their meaning.
    Forge,
}

/// One line of text, escaped so that it cannot start a block or hold a tag, a link or an image.
pub fn escape(line: &str, destination: Destination) -> String {
    let (escaped_anywhere, escaped_at_start) = match destination {
        Destination::File => (r"\`[<", "-+=|#>~"),
        Destination::Forge => (r"\`[<]>*_#&~$", "-+=|"),
    };
    let is_forge = destination == Destination::Forge;
    let mut safe = String::new();
    for (piece, is_code) in code_spans(line) {
        if is_code {
            safe.extend(["`", piece, "`"]);
            continue;
        }
        for c in piece.chars() {
            let opens_block = escaped_at_start.contains(c) && safe.trim().is_empty();
            match c {
                // A backslash does not stop a forge from notifying a user or linking an address.
                '@' if is_forge => safe.push_str("@&#8203;"),
                '/' if is_forge && safe.ends_with(':') => safe.push_str("&#8203;/"),
                _ if opens_block || escaped_anywhere.contains(c) => safe.extend(['\\', c]),
                _ => safe.push(c),
            }
        }
    }
    safe.trim().to_owned()
}

/// A message's pieces, each with whether it stood in backticks. If the backticks do not form
/// simple pairs, the whole message is one piece of text.
pub fn code_spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_plain = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    text.splitn(if is_plain { usize::MAX } else { 1 }, '`').zip([false, true].into_iter().cycle())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_spans_keep_their_meaning() {
        let escaped = |line| escape(line, Destination::File);
        assert_eq!(escaped("# See ![a](b) <i> `<p>`"), "\\# See !\\[a](b) \\<i> `<p>`");
        assert_eq!(escaped("`` <i> \\<i>"), "\\`\\` \\<i> \\\\\\<i>");
    }
}
