//! For each path and name that a spec cites: whether it exists, where it is defined, and which
//! files use it. These are leads, not findings, as a missing name is usually yet to be built.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use specrev_core::{Source, path};
use specrev_project::codebase::{self, Codebase, Usage};
use specrev_run::prompt::one_line;

use super::cited::{Cited, cited, is_distinctive, is_file};

/// The most that the leads take of a prompt.
pub(super) const MOST_TOKENS: u64 = 9_000;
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

pub(super) fn of(spec: &[Source], codebase: &Codebase) -> Vec<Lead> {
    let Cited { paths, mut names, in_code } = cited(spec);
    let (mut present, mut missing) = (Vec::new(), Vec::new());
    let mut users = Users::of(codebase);
    for written in paths {
        let (place, files) = select(written, codebase);
        if spec.iter().any(|own| path::ends_with(own.path(), place)) {
            continue;
        }
        match files[..] {
            [] if is_surely_path(written, codebase) => missing.push(missing_path(place, codebase)),
            // Such as `findLoan/countLoans`.
            [] => {
                let is_new = |part: &&str| {
                    is_distinctive(part) && !part.contains(['-', '.']) && !names.contains(part)
                };
                names.extend(place.split('/').filter(is_new).collect::<Vec<_>>());
            }
            [file] if path::ends_with(file, place) || path::ends_with(stem(file), place) => {
                users.mentioned.insert(file);
                present.push((place, file.to_owned()));
            }
            _ => present.push((place, format!("{} files", files.len()))),
        }
    }
    // To name a class is to mention its file.
    let is_class = |name: &&str| is_distinctive(name) || name.starts_with(char::is_uppercase);
    let classes: HashSet<&str> = names.iter().copied().filter(is_class).collect();
    users
        .mentioned
        .extend(codebase.paths().filter(|file| classes.contains(path::name(stem(file)))));

    let words: Vec<&str> = names.iter().copied().chain(present.iter().map(|it| it.0)).collect();
    let mut usages = codebase.usage(&words);
    let of_paths = usages.split_off(names.len());

    let (mut used, mut unused, mut common) = (Vec::new(), Vec::new(), Vec::new());
    for (name, mut usage) in names.into_iter().zip(usages) {
        // What a test defines under the name of something real is a stand-in for it.
        if usage.definitions.iter().any(|it| !is_test(it.file)) {
            usage.definitions.retain(|it| !is_test(it.file));
        }
        if usage.files.is_empty() {
            // In prose, a word such as GitHub is seldom meant as code.
            if in_code.contains(name) || !name.starts_with(char::is_uppercase) {
                unused.push(name.to_owned());
            }
        } else if usage.files.len() > MOST_USERS && usage.definitions.len() != 1
            || usage.files.len() > MOST_LISTED && usage.definitions.is_empty() && !is_class(&name)
        {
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
            let users = users.listed(&usage.files);
            leads.push(format!("{place}{found} exists, and is named in {users}").into());
        } else {
            plain.push(format!("{place}{found}"));
        }
    }
    leads.extend(listing("Paths that exist", &plain));
    leads.extend(used.iter().map(|(name, usage)| name_lead(name, usage, &users)));
    leads.extend(listing("Names that many files hold", &common));
    leads
}

/// A path without the marks around it, and the files that it stands for. An `@` may include a file,
/// and a class or a module is written without its extension.
fn select<'a, 'c>(written: &'a str, codebase: &'c Codebase) -> (&'a str, Vec<&'c str>) {
    let mut place = written.trim_end_matches('/');
    let mut files = codebase.select(place);
    if files.is_empty()
        && let Some(included) = place.strip_prefix('@').filter(|rest| rest.len() > 1)
    {
        place = included.trim_start_matches("./").trim_start_matches('/');
        files = codebase.select(place);
    }
    if files.is_empty() && !is_file(place) {
        files.extend(codebase.paths().filter(|file| path::ends_with(stem(file), place)));
    }
    (place, files)
}

/// A package, a media type and a pair of names have a slash too.
fn is_surely_path(written: &str, codebase: &Codebase) -> bool {
    let has_known_folder = || {
        let top = written.split('/').next().unwrap_or_default();
        !codebase.select(top).is_empty()
    };
    is_file(written) || written.ends_with('/') || has_known_folder()
}

/// A path without its extension.
fn stem(file: &str) -> &str {
    let extension = path::extension(path::name(file));
    extension.and_then(|it| file.strip_suffix(it)?.strip_suffix('.')).unwrap_or(file)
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

fn name_lead(name: &str, usage: &Usage<'_>, users: &Users<'_>) -> Lead {
    let users = users.listed(&usage.files);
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

fn is_test(file: &str) -> bool {
    file.to_lowercase().contains("test")
}

/// Lists the files that use a name.
struct Users<'a> {
    /// The files that the spec mentions.
    mentioned: HashSet<&'a str>,
    /// How many files have each [`ending`].
    endings: HashMap<&'a str, usize>,
}

impl<'a> Users<'a> {
    fn of(codebase: &'a Codebase) -> Self {
        let mut endings = HashMap::new();
        codebase.paths().for_each(|file| *endings.entry(ending(file)).or_default() += 1);
        Self { mentioned: HashSet::new(), endings }
    }

    /// Tests come last. A star marks a file that the spec never mentions. A long path is given by
    /// its end, which look-ups take too.
    fn listed(&self, files: &[&str]) -> String {
        const LONG: usize = 48;
        let mut files = files.to_vec();
        files.sort_by_key(|file| is_test(file));
        let marked = |&file: &&str| {
            let is_cut = file.len() > LONG && self.endings.get(ending(file)) == Some(&1);
            let star = if self.mentioned.contains(file) { "" } else { "*" };
            format!("{}{star}", if is_cut { ending(file) } else { file })
        };
        let mut shown: Vec<String> = files.iter().take(MOST_LISTED).map(marked).collect();
        if files.len() > MOST_LISTED {
            shown.push(format!("and {} more", files.len() - MOST_LISTED));
        }
        shown.join(", ")
    }
}

/// A file's name with its own folder.
fn ending(file: &str) -> &str {
    file.rmatch_indices('/').nth(1).map_or(file, |(at, _)| &file[at + 1..])
}
