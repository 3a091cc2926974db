//! For each path and name that a spec cites: whether it exists, where it is defined, and which
//! files use it. These are leads, not findings, as a missing name is usually yet to be built.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::{Source, path};
use specrev_project::codebase::{self, Codebase, Usage};
use specrev_project::pattern;
use specrev_run::prompt::one_line;

/// The most that the leads take of a prompt.
pub(super) const MOST_TOKENS: u64 = 9_000;
const MOST_CITED: usize = 600;
/// A name in more files than this is too common for a list of them to help.
const MOST_USERS: usize = 30;
const MOST_LISTED: usize = 10;

/// One line of the list. Stored in journals.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Lead {
    pub text: String,
    /// The file whose line it quotes.
    pub quotes: Option<String>,
}

impl From<String> for Lead {
    fn from(text: String) -> Self {
        Self { text: one_line(&text), quotes: None }
    }
}

/// In the order of their first mention.
#[derive(Debug, Default, PartialEq)]
struct Cited<'a> {
    paths: Vec<&'a str>,
    names: Vec<&'a str>,
}

pub(super) fn of(spec: &[Source], codebase: &Codebase) -> Vec<Lead> {
    let Cited { paths, names } = cited(spec);
    let (mut present, mut missing) = (Vec::new(), Vec::new());
    let mut mentioned: HashSet<&str> = HashSet::new();
    for place in paths {
        let files = codebase.select(place);
        match files[..] {
            [] => missing.push(missing_path(place, codebase)),
            [file] if path::ends_with(file, place) => {
                mentioned.insert(file);
                present.push((place, file.to_owned()));
            }
            _ => present.push((place, format!("{} files", files.len()))),
        }
    }
    let words: Vec<&str> = names.iter().copied().chain(present.iter().map(|it| it.0)).collect();
    let mut usages = codebase.usage(&words);
    let of_paths = usages.split_off(names.len());

    let (mut used, mut unused, mut common) = (Vec::new(), Vec::new(), Vec::new());
    for (name, usage) in names.into_iter().zip(usages) {
        if usage.files.is_empty() {
            unused.push(name.to_owned());
        } else if usage.files.len() > MOST_USERS && usage.definitions.len() != 1 {
            common.push(format!("{name} ({})", usage.files.len()));
        } else {
            used.push((name, usage));
        }
    }
    // A name that is defined once says more than a word that merely occurs.
    used.sort_by_key(|(name, usage)| (usage.definitions.len() != 1, !is_distinctive(name)));

    let mut leads = vec![layout(codebase)];
    leads.extend(listing("Paths that are not there", &missing));
    leads.extend(listing("Names that no code holds", &unused));
    let mut plain = Vec::new();
    for ((place, found), usage) in present.into_iter().zip(of_paths) {
        let found = if found == place { String::new() } else { format!(" ({found})") };
        if (1..=MOST_USERS).contains(&usage.files.len()) {
            let users = users(&usage.files, &mentioned);
            leads.push(format!("{place}{found} exists, and is named in {users}").into());
        } else {
            plain.push(format!("{place}{found}"));
        }
    }
    leads.extend(listing("Paths that exist", &plain));
    leads.extend(used.iter().map(|(name, usage)| name_lead(name, usage, &mentioned)));
    leads.extend(listing("Names that many files hold", &common));
    leads
}

/// Paths anywhere in the text. Names in code spans, and those in code blocks that are unlike words.
fn cited(spec: &[Source]) -> Cited<'_> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:^|[\s`(\[])(?:\./)?((?:[\w.@-]+/)+(?:[\w.@-]*\w)?|[\w-]+(?:\.[\w-]+)*\.[a-z]{1,5}\b)",
        )
    });
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"--[a-z][a-z0-9-]+|[A-Za-z_][A-Za-z0-9_]*(?:-[a-z][a-z0-9]*)*"));
    let (mut cited, mut seen) = (Cited::default(), HashSet::new());
    let mut in_blocks = Vec::new();
    for source in spec {
        let mut is_fenced = false;
        for line in source.text().lines() {
            if ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence)) {
                is_fenced = !is_fenced;
                continue;
            }
            for (piece, index) in line.split('`').zip(0..) {
                let is_span = !is_fenced && index % 2 == 1;
                let paths = PATH.captures_iter(piece).filter_map(|found| found.get(1));
                let paths: Vec<_> = paths.filter(|it| is_path(it.as_str(), is_span)).collect();
                let places = paths.iter().map(|it| it.as_str().trim_end_matches('/'));
                cited.paths.extend(places.filter(|place| seen.insert(*place)));
                let is_in_path = |at: usize| paths.iter().any(|it| it.range().contains(&at));
                let names = NAME.find_iter(piece).filter(|name| !is_in_path(name.start()));
                for name in names.map(|name| name.as_str()) {
                    let is_alone = name.len() > 3 && piece.trim_end_matches("()").ends_with(name);
                    if is_span && (is_distinctive(name) || is_alone && !piece.contains(' ')) {
                        cited.names.extend(seen.insert(name).then_some(name));
                    } else if is_distinctive(name) && !name.contains('-') {
                        in_blocks.push(name);
                    }
                }
            }
        }
    }
    cited.names.extend(in_blocks.into_iter().filter(|name| seen.insert(*name)));
    cited.paths.truncate(MOST_CITED);
    cited.names.truncate(MOST_CITED);
    cited
}

/// Prose has "and/or" and "e.g", and code has `self.name`, so a path must show what it is.
fn is_path(text: &str, is_span: bool) -> bool {
    #[rustfmt::skip]
    const EXTENSIONS: &[&str] = &[
        "c", "cjs", "cpp", "cs", "css", "go", "h", "html", "java", "js", "json", "jsx", "kt", "md",
        "mjs", "php", "proto", "py", "rb", "rs", "sh", "sql", "swift", "tf", "toml", "ts", "tsx",
        "txt", "vue", "xml", "yaml", "yml",
    ];
    let is_file = path::extension(path::name(text)).is_some_and(|it| EXTENSIONS.contains(&it));
    let has_folder = text.contains('/');
    !text.starts_with("..") && if is_span { is_file || has_folder } else { is_file && has_folder }
}

/// Such as `max_loans`, `renewLoan`, `LoanDesk` and `--dry-run`.
fn is_distinctive(name: &str) -> bool {
    let has_hump = name
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    name.len() > 3 && (has_hump || name.contains(['_', '-']))
}

fn missing_path(place: &str, codebase: &Codebase) -> String {
    match codebase.select(path::name(place))[..] {
        [other] => format!("{place} (but there is {other})"),
        _ => place.to_owned(),
    }
}

/// The folders at the top two levels, with how many files of code each holds.
fn layout(codebase: &Codebase) -> Lead {
    const MOST_FOLDERS: usize = 50;
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    for file in codebase.paths().filter(|file| codebase::is_code(file)) {
        let end = file.match_indices('/').take(2).last().map_or(0, |(at, _)| at);
        *counts.entry(if end == 0 { "." } else { &file[..end] }).or_default() += 1;
    }
    let mut largest = Vec::from_iter(counts);
    largest.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    largest.truncate(MOST_FOLDERS);
    largest.sort_unstable();
    let folders: Vec<_> = largest.iter().map(|(name, count)| format!("{name} ({count})")).collect();
    format!("Folders, with their files of code: {}", folders.join(", ")).into()
}

fn listing(label: &str, entries: &[String]) -> Option<Lead> {
    const MOST_ENTRIES: usize = 80;
    let shown = entries[..entries.len().min(MOST_ENTRIES)].join(", ");
    let more = if entries.len() > MOST_ENTRIES { ", …" } else { "" };
    (!entries.is_empty()).then(|| format!("{label}: {shown}{more}").into())
}

fn name_lead(name: &str, usage: &Usage<'_>, mentioned: &HashSet<&str>) -> Lead {
    let users = users(&usage.files, mentioned);
    match &usage.definitions[..] {
        [] => format!("{name} is in {users}").into(),
        [one] => Lead {
            quotes: Some(one.file.to_owned()),
            ..format!(
                "{name} is defined at {}:{} as `{}`, and is in {users}",
                one.file, one.line, one.text
            )
            .into()
        },
        several => {
            let places = several.iter().take(3).map(|it| format!("{}:{}", it.file, it.line));
            let places = places.collect::<Vec<_>>().join(", ");
            format!("{name} has {} definitions ({places}), and is in {users}", several.len()).into()
        }
    }
}

/// Tests come last. A star marks a file that the spec never mentions.
fn users(files: &[&str], mentioned: &HashSet<&str>) -> String {
    let mut files = files.to_vec();
    files.sort_by_key(|file| file.to_lowercase().contains("test"));
    let marked = |file: &&str| format!("{file}{}", if mentioned.contains(file) { "" } else { "*" });
    let mut shown: Vec<String> = files.iter().take(MOST_LISTED).map(marked).collect();
    if files.len() > MOST_LISTED {
        shown.push(format!("and {} more", files.len() - MOST_LISTED));
    }
    shown.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_paths_and_names_and_leaves_prose() {
        let spec = [Source::new(
            "spec.md",
            "Edit src/desk.rs and/or `loans.py:40`, e.g. under `web/admin/`.\n\
             `Desk::renew()` reads `self.max_loans` when `--dry-run` is `on`, or `is not set`.\n\
             ```rust\nlet fee = late_fee(days);\n```\nSee https://shed.example/a/b.html.\n",
        )];
        let paths = vec!["src/desk.rs", "loans.py", "web/admin"];
        let names = vec!["renew", "max_loans", "--dry-run", "late_fee"];
        assert_eq!(cited(&spec), Cited { paths, names });
    }
}
