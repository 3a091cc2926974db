//! Where names are defined and used, from one pass over all the code.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use regex::Regex;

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
        LazyLock::new(|| pattern(r"^\s+(?:[\w<>\[\],?]+ +)*(\w+)\([^;=]*\)[^;=()]*\{\s*$"));
    const MOST_WORDS: usize = 10;
    const STATEMENTS: [&str; 8] =
        ["if", "for", "while", "switch", "match", "catch", "return", "else"];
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
        if definition.is_none() && DEFINING.is_match(opening) {
            let rest = text[found.start() - opening.len()..].lines().next().unwrap_or_default();
            // Half a secret would not be recognised, so the line is masked before it is cut.
            let masked = outbound::mask(rest.trim());
            let text = masked[..masked.floor_char_boundary(REACH)].to_owned();
            *definition = Some(Definition { file, line: before.matches('\n').count() + 1, text });
        }
    }
    uses
}
