//! Which of the environment's values are keys.

/// Masking a shorter value would spoil ordinary text.
const SHORTEST_KEY: usize = 8;
/// What people set for a local server that takes any key.
const DUMMIES: [&str; 8] = [
    "anything",
    "changeme",
    "lm-studio",
    "not-needed",
    "optional",
    "password",
    "placeholder",
    "required",
];
/// How the variables of models and coding CLIs end. Their values need not look random.
const MODEL_ENDINGS: [&str; 3] = ["_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN"];
const SECRET_WORDS: [&str; 9] =
    ["APIKEY", "CREDENTIALS", "KEY", "PASS", "PASSWD", "PASSWORD", "PAT", "SECRET", "TOKEN"];
/// A variable that ends in one of these tells where a secret is, or what it is called.
const POINTERS: [&str; 7] = ["DIR", "FILE", "ID", "NAME", "PATH", "URL", "USER"];

pub(super) fn keys() -> Vec<String> {
    let variables = std::env::vars_os();
    let texts =
        variables.filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    texts
        .filter(|(name, value)| is_key(name, value.trim()))
        .map(|(_, value)| value.trim().to_owned())
        .collect()
}

/// For a value that is known to be meant as a key.
pub(super) fn is_real_key(value: &str) -> bool {
    value.len() >= SHORTEST_KEY && !DUMMIES.iter().any(|dummy| dummy.eq_ignore_ascii_case(value))
}

fn is_key(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split('_').collect();
    let names_secret = (words.iter().any(|word| SECRET_WORDS.contains(word)) || name == "PGPASSWORD")
        && words.last().is_some_and(|last| !POINTERS.contains(last))
        // Such as `GIT_CONFIG_KEY_0`, which holds the name of a setting.
        && !name.starts_with("GIT_CONFIG_");
    // A masked secret must not take a line break with it.
    let is_one_word = !value.contains(char::is_whitespace);
    is_one_word
        && (MODEL_ENDINGS.iter().any(|ending| name.ends_with(ending)) && is_real_key(value)
            || names_secret && looks_random(value))
}

/// Whether a value is more than a word such as `postgres`, and is no path.
pub(super) fn looks_random(value: &str) -> bool {
    const LONG: usize = 16;
    let is_mixed =
        value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
    value.len() >= SHORTEST_KEY
        && (is_mixed || value.len() >= LONG)
        && !(value.starts_with(['/', '~', '.']) && std::path::Path::new(value).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_by_its_name_and_its_value() {
        for (name, value, expected) in [
            ("GROQ_API_KEY", "abcdefgh", true),
            ("GITHUB_TOKEN", "0a1b2c3d4e", true),
            ("AWS_SECRET_ACCESS_KEY", "/abc+DEF/ghi+JKL/mno", true),
            ("db_password", "hunter2hunter2", true),
            ("OPENAI_API_KEY", "placeholder", false),
            ("POSTGRES_PASSWORD", "postgres", false),
            ("SSH_KEY_FILE", "keys/deploy-2027", false),
            ("MAX_TOKENS", "100000000000000000", false),
            ("KEYBOARD", "us-intl-2027", false),
        ] {
            assert_eq!(is_key(name, value), expected, "{name}");
        }
    }
}
