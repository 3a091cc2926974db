//! Where names are defined and used, from one pass over all the code.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use regex::Regex;
use specrev_core::path;

use super::{Codebase, is_code};
use crate::snapshot::File;
use crate::{outbound, pattern};

#[derive(Debug, Clone, Default)]
pub struct Usage<'a> {
    pub definitions: Vec<Definition<'a>>,
    /// Every file that holds the name as a whole word.
    pub files: Vec<&'a str>,
}

#[derive(Debug, Clone)]
pub struct Definition<'a> {
    pub file: &'a str,
    pub line: usize,
    /// That line, with its secrets masked.
    pub text: String,
}

/// What stands before a name where the common languages define it.
static DEFINING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\s*(?:(?:pub(?:\([a-z ]+\))?|export|default|async|public|private|internal|protected|",
        r"abstract|final|static|declare|data|sealed|unsafe|const) +)*",
        r"(?:fn|def|func(?: \([^)]*\))?|fun|function\*?|class|struct|enum|trait|interface|protocol|",
        r"type|const|static|mod|module|record|message|macro_rules!|",
        r"(?i:create (?:table|view|index)(?: if not exists)?)) +$",
    ))
});

/// The function, method, type or outermost constant that a line of code defines, if any.
pub fn defined_name(line: &str) -> Option<&str> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_]\w*"));
    /// A method of a class, in the languages that have no keyword for one.
    static METHOD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^\s+(?:[\w<>\[\],?]+ +)*(\w+)\((?:[^;=]|= )*\)[^;=()]*\{\s*$"));
    const MOST_WORDS: usize = 10;
    const STATEMENTS: [&str; 10] =
        ["if", "for", "while", "switch", "match", "catch", "return", "else", "new", "await"];
    let mut names = NAME.find_iter(line).take(MOST_WORDS).peekable();
    let opening = names.peek()?.as_str();
    let defined = names.filter(|name| DEFINING.is_match(&line[..name.start()])).last();
    match defined {
        Some(name)
            if line.starts_with(char::is_whitespace) && line[..name.start()].trim() == "const" =>
        {
            None
        }
        Some(name) => Some(name.as_str()),
        None if STATEMENTS.contains(&opening) => None,
        // A call that is given a function.
        None if line.contains("function(") || line.contains("function (") => None,
        None => Some(METHOD.captures(line)?.get(1)?.as_str()),
    }
}

impl Codebase {
    /// A usage for each name, in their order.
    pub fn usage(&self, names: &[&str]) -> Vec<Usage<'_>> {
        let mut all = vec![Usage::default(); names.len()];
        let Ok(finder) = AhoCorasick::new(names) else { return all };
        let code: Vec<(&str, &File)> =
            self.snapshot.files().filter(|(name, _)| is_code(name)).collect();
        let found: Vec<_> = code
            .par_iter()
            .filter_map(|&(name, file)| {
                Some((name, uses(&finder, name, &self.text(name, file).ok()?)))
            })
            .collect();
        for (file, uses) in found {
            for (index, definition) in uses {
                all[index].files.push(file);
                all[index].definitions.extend(definition);
            }
        }
        all
    }
}

/// Whether a line defines the name that stands after its `opening`. A local variable does not count.
fn is_defined(file: &str, line: &str, opening: &str, name: &str) -> bool {
    /// The languages in which no keyword stands before a method.
    const WITH_BARE_METHODS: [&str; 11] =
        ["cc", "cjs", "cpp", "cs", "dart", "java", "js", "jsx", "mjs", "ts", "tsx"];
    if DEFINING.is_match(opening) {
        let is_inner = opening.starts_with(char::is_whitespace) && opening.trim() == "const";
        return !is_inner || !name.contains(char::is_lowercase);
    }
    line[opening.len() + name.len()..].starts_with('(')
        && path::extension(file).is_some_and(|it| WITH_BARE_METHODS.contains(&it))
        && defined_name(line) == Some(name)
}

/// The names that one file holds, by their index, each with its first definition there.
fn uses<'a>(
    finder: &AhoCorasick,
    file: &'a str,
    text: &str,
) -> BTreeMap<usize, Option<Definition<'a>>> {
    /// No definition has more than this before its name, or is shown with more after it.
    const REACH: usize = 160;
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut uses = BTreeMap::new();
    for found in finder.find_overlapping_iter(text) {
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        if before.ends_with(is_word) || after.starts_with(is_word) {
            continue;
        }
        let definition: &mut Option<_> = uses.entry(found.pattern().as_usize()).or_default();
        let near = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
        let opening = near.rsplit('\n').next().unwrap_or_default();
        let closing = after[..after.floor_char_boundary(REACH)].lines().next().unwrap_or_default();
        let line = &text[found.start() - opening.len()..found.end() + closing.len()];
        if definition.is_none() && is_defined(file, line, opening, &text[found.range()]) {
            let rest = text[found.start() - opening.len()..].lines().next().unwrap_or_default();
            // Half a secret would not be recognised, so the line is masked before it is cut.
            let masked = outbound::mask(rest.trim());
            let text = masked[..masked.floor_char_boundary(REACH)].to_owned();
            *definition = Some(Definition { file, line: before.matches('\n').count() + 1, text });
        }
    }
    uses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_is_a_definition_and_a_local_or_a_call_is_not() {
        let finder = AhoCorasick::new(["renew", "RENEW"]).unwrap();
        for (file, line, is_definition) in [
            ("a.ts", "export const renew = 1;", true),
            ("a.rs", "    const RENEW: u8 = 1;", true),
            ("a.ts", "  renew(query: Query = {}): Promise<Loan> {", true),
            ("A.java", "    public Loan renew(long id) throws Late {", true),
            ("a.ts", "    const renew = vi.fn();", false),
            ("a.js", "  renew('a', function() {", false),
            ("a.js", "  renew('a', () => {", false),
            ("A.java", "    new renew() {", false),
            ("A.kt", "    renew(loan) {", false),
        ] {
            let found = uses(&finder, file, line);
            assert_eq!(found.values().any(Option::is_some), is_definition, "{line}");
        }
    }
}
