//! Secrets that can be told by how they look.

use std::sync::LazyLock;

use regex::Regex;
use specrev_core::Span;

use super::environment::looks_random;

/// Each vendor's opening, then what follows it. The lengths are short enough to catch a cut token.
const TOKENS: &[&str] = &[
    r"sk-[\w-]{16,}",                       // OpenAI, Anthropic, OpenRouter, DeepSeek
    r"(?:gsk_|xai-|hf_)[[:alnum:]]{20,}",   // Groq, xAI, Hugging Face
    r"(?:AIza|ya29\.|GOCSPX-)[\w-]{20,}",   // Google
    r"(?:AKIA|ASIA)[A-Z0-9]{16}",           // AWS
    r"gh[pousr]_[[:alnum:]]{16,}",          // GitHub
    r"github_pat_\w{20,}",                  // GitHub
    r"gl(?:pat|rt|dt|ptt)-[\w-]{16,}",      // GitLab
    r"(?:xox[abeprs]|xapp)-[0-9][\w-]{9,}", // Slack
    r"(?:[rs]k_(?:live|test)|whsec)_[[:alnum:]]{16,}", // Stripe
    r"(?:npm|dop_v1|shpat|shpss|lin_api|ntn)_[[:alnum:]]{30,}", // npm, DigitalOcean, Shopify, Linear, Notion
    r"pypi-Ag[\w-]{20,}",                                       // PyPI
    r"SG\.[\w-]{16,}\.[\w-]{16,}",                              // SendGrid
    r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",                           // age
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",                      // A JSON Web Token
];

/// Values that only the words before them give away. Each is the one group of its pattern.
const INTRODUCED: &[&str] = &[
    r"://[\w.%-]*:([\w.%!*+=~^-]+)@",
    r"hooks\.slack\.com/services/([\w/]+)",
    r#"(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY|_authToken|AccountKey)["' ]*[=:]["' ]*([[:alnum:]+/=-]{20,})"#,
];

/// Line breaks, escaped ones, and what quotes or comments a key out.
const KEY_GAP: &str = r#"(?:\\+[nrt]|[\s"',+>#*-])+"#;
pub(super) const KEY_OPENING: &str = "-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";

fn ascii(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a valid pattern")
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = Span> {
    static ANY: LazyLock<Regex> = LazyLock::new(|| {
        let start = r"\b|_|\\[nrt]|%[0-9A-F]{2}";
        ascii(&format!("(?:{start})({})|{}", TOKENS.join("|"), INTRODUCED.join("|")))
    });
    ANY.captures_iter(text).filter_map(|found| match found.get(1) {
        Some(token) => (!is_hyphenated_words(token.as_str())).then(|| token.range()),
        None => {
            let value = found.iter().skip(2).flatten().next()?;
            let is_masked = specrev_core::mask::tags(value.as_str()).next().is_some();
            (looks_random(value.as_str()) && !is_masked).then(|| value.range())
        }
    })
}

/// Such as `sk-spinner-fading-circle`.
fn is_hyphenated_words(token: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    token
        .split('-')
        .all(|word| word.len() <= LONGEST_WORD && word.bytes().all(|b| b.is_ascii_lowercase()))
}

/// The lines of each private key in PEM form, also where it stands in a string or a diff.
pub(super) fn private_key_lines(text: &str) -> impl Iterator<Item = Span> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let header = r"(?:Proc-Type|DEK-Info|Version|Comment): [ -\[\]-~]*";
        ascii(&format!(r"{KEY_OPENING}(?:{KEY_GAP}{header})*((?:{KEY_GAP}[\w+/=]{{12,}})+)"))
    });
    static LINE: LazyLock<Regex> = LazyLock::new(|| ascii(r"\\+[nrt]|([\w+/=]{12,})"));
    // Most runs meet no key, and are spared building the patterns.
    let blocks = text.contains("PRIVATE KEY").then(|| BLOCK.captures_iter(text));
    blocks.into_iter().flatten().filter_map(|block| block.get(1)).flat_map(|body| {
        let lines = LINE.captures_iter(body.as_str()).filter_map(|line| line.get(1));
        lines.map(move |line| body.start() + line.start()..body.start() + line.end())
    })
}

/// Each address that is marked `private:`, with its mark and without. They are found in the text,
/// and not in the YAML, which may be broken.
pub(super) fn private_addresses(text: &str) -> Vec<&str> {
    static MARKED: LazyLock<Regex> = LazyLock::new(|| {
        let after_key =
            r#"(?i-u:url)\\?["']?\s*:\s*[>|+-]*\s*\\?["']?((?i-u:private):[ \t]*[^\s"'}\\]+)"#;
        let anywhere = r#"(?-u:\b)((?i-u:private:(?:[ \t]*https?:)?)//[^\s"'})\\]+)"#;
        Regex::new(&format!("{after_key}|{anywhere}")).expect("a valid pattern")
    });
    if !text.contains("rivate:") && !text.contains("RIVATE:") {
        return Vec::new();
    }
    let mut addresses = Vec::new();
    for marked in MARKED.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2))) {
        let marked = marked.as_str().trim_end_matches([',', ']', '.', '`']);
        let address = marked.split_once(':').map_or("", |(_, address)| address.trim());
        let bare = address.split_once("//").map_or(address, |(_, bare)| bare).trim_end_matches('/');
        // A plain word is no address.
        let is_address = |text: &&str| text.len() > 3 && text.contains(['.', '/']);
        if !address.is_empty() {
            addresses.push(marked);
            addresses.extend([address, bare].into_iter().filter(is_address));
        }
    }
    addresses
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        tokens(text).chain(private_key_lines(text)).map(|span| &text[span]).collect()
    }

    #[test]
    fn a_token_is_found_wherever_it_stands() {
        let tail = "A1B2C3D4".repeat(5);
        for opening in [
            "sk-ant-api03-",
            "sk-proj-",
            "ghp_",
            "github_pat_",
            "glpat-",
            "xoxb-1",
            "AIza",
            "sk_live_",
            "npm_",
            "hf_",
        ] {
            let token = format!("{opening}{tail}");
            for text in
                [format!("KEY={token}"), format!("\"a\\n{token}\""), format!("key_{token}.")]
            {
                assert_eq!(found(&text), [&token]);
            }
        }
        assert_eq!(found("postgres://app:s3cretpass@db/loans"), ["s3cretpass"]);
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "task-0001-write-the-parser and risk-2027-01-09-assessment",
            "class=\"sk-spinner-fading-circle\"",
            "postgres://user:password@localhost and https://me:${TOKEN}@host",
            "commit 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567",
            "starts with \"-----BEGIN PRIVATE KEY-----\" and ends alike",
        ] {
            assert_eq!(found(text), [""; 0]);
        }
    }

    #[test]
    fn each_line_of_a_private_key_is_found_in_a_file_or_a_string() {
        let (first, second) = ("QUJD".repeat(16), "REVG".repeat(5));
        let opening = ["-----BEGIN RSA", "PRIVATE KEY-----"].join(" ");
        let key = format!("{opening}\nProc-Type: 4,ENCRYPTED\n\n{first}\n{second}\n-----END");
        for text in [key.clone(), key.replace('\n', "\\n"), key.replace('\n', "\r\n  > ")] {
            assert_eq!(found(&text), [&first, &second], "{text}");
        }
    }
}
