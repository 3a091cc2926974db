//! The anchors that a document has, on GitHub and on other sites.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::syntax::{Document, attribute_ids};
use crate::text;

pub(crate) struct Anchors {
    names: BTreeSet<String>,
    /// Those that come from headings.
    headed: Vec<String>,
    titles: Vec<String>,
    /// Obsidian's `^name` at the end of a block.
    blocks: HashSet<String>,
    /// The headings' anchors by letters and digits alone. `None` where two anchors share them.
    by_letters: OnceCell<HashMap<String, Option<usize>>>,
    /// The letters and digits of each anchor that some generator makes of a heading.
    on_sites: OnceCell<HashSet<String>>,
}

fn letters(name: &str) -> String {
    name.to_lowercase().chars().filter(|&c| c.is_alphanumeric() && !is_combining_mark(c)).collect()
}

fn slug(title: &str) -> String {
    let is_kept =
        |&c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_') || is_combining_mark(c);
    title.to_lowercase().chars().filter(is_kept).map(|c| if c == ' ' { '-' } else { c }).collect()
}

/// The form in which anchors are compared.
fn comparable(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    name.to_lowercase().nfc().filter(|&c| c != '\u{fe0f}').collect()
}

impl Anchors {
    pub(crate) fn of(document: &Document) -> Self {
        let mut seen: HashMap<String, usize> = HashMap::default();
        let mut names: BTreeSet<String> =
            document.anchors.iter().map(|name| comparable(name)).collect();
        let mut headed = Vec::new();
        for heading in document.headings() {
            let base = comparable(&slug(&heading.title));
            let count = seen.entry(base.clone()).or_default();
            let name = if *count == 0 { base } else { format!("{base}-{count}") };
            *count += 1;
            headed.push(name.clone());
            names.insert(name);
            // GitHub's slug depends on runs of spaces and full-width marks, which plain text folds.
            let typed =
                document.source().text()[heading.span.clone()].lines().next().unwrap_or_default();
            let typed = typed.trim_matches(['#', ' ']);
            if typed != heading.title {
                names.insert(comparable(&slug(typed)));
            }
        }
        let prose = document.all_prose();
        let braced = prose.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
        names
            .extend(braced.filter(|it| !it.contains('\n')).flat_map(attribute_ids).map(comparable));
        let comments = document.comments.iter().filter_map(|it| document.comment_words(it));
        names.extend(comments.filter_map(|it| it.trim().strip_prefix('#')).map(comparable));
        let block_name = |block| document.text(block).rsplit(' ').next()?.strip_prefix('^');
        let blocks = document.blocks.iter().filter_map(block_name).map(str::to_owned).collect();
        let titles = document.headings().iter().map(|heading| heading.title.clone()).collect();
        Self {
            names,
            headed,
            titles,
            blocks,
            by_letters: OnceCell::new(),
            on_sites: OnceCell::new(),
        }
    }

    pub(crate) fn has(&self, fragment: &str) -> bool {
        let name = comparable(fragment);
        let name = name.strip_prefix("user-content-").unwrap_or(&name);
        let is_line = name.strip_prefix('l').is_some_and(|rest| text::digits(rest) > 0);
        matches!(name, "" | "top" | "readme")
            || is_line
            || name.starts_with([':', '/'])
            || self.names.contains(name)
    }

    /// Whether Obsidian's `#Heading text` or `#^block` leads somewhere.
    pub(crate) fn has_for_obsidian(&self, fragment: &str) -> bool {
        match fragment.strip_prefix('^') {
            Some(block) => self.blocks.contains(block),
            None => fragment.contains(' ') && self.has_on_some_site(fragment),
        }
    }

    /// Generators differ in what they make of punctuation, accents, leading numbers and repeats,
    /// and each can be set to do otherwise. So on a site only the words can be proved wrong.
    pub(crate) fn has_on_some_site(&self, fragment: &str) -> bool {
        let forms = self.on_sites.get_or_init(|| {
            let mut forms = HashSet::default();
            let mut seen: HashMap<String, usize> = HashMap::default();
            for title in &self.titles {
                let whole = letters(&title.nfkd().collect::<String>());
                let ascii: String = whole.chars().filter(char::is_ascii).collect();
                let unnumbered = ascii.trim_start_matches(|c: char| c.is_ascii_digit()).to_owned();
                let spelt = letters(&title.replace('&', "and"));
                for form in text::sorted_set([whole, ascii, unnumbered, spelt]) {
                    let count = seen.entry(form.clone()).or_default();
                    if *count > 0 || form.is_empty() {
                        forms.extend([*count, *count + 1].map(|count| format!("{form}{count}")));
                    }
                    *count += 1;
                    forms.insert(form);
                }
            }
            forms
        });
        let last = fragment.rsplit('#').next().unwrap_or(fragment);
        !fragment.starts_with('#') && forms.contains(&letters(&last.nfkd().collect::<String>()))
    }

    pub(crate) fn same_but_for_punctuation(&self, fragment: &str) -> Option<&str> {
        let by_letters = self.by_letters.get_or_init(|| {
            let mut by_letters = HashMap::default();
            for (index, name) in self.headed.iter().enumerate() {
                by_letters
                    .entry(letters(name))
                    .and_modify(|one| *one = None)
                    .or_insert(Some(index));
            }
            by_letters
        });
        Some(&self.headed[(*by_letters.get(&letters(fragment))?)?])
    }

    pub(crate) fn nearest(&self, fragment: &str) -> Option<&str> {
        let wanted = comparable(fragment);
        let longer =
            self.names.range(wanted.clone()..).next().filter(|name| name.starts_with(&wanted));
        longer
            .map(String::as_str)
            .or_else(|| text::nearest(&wanted, self.names.iter().map(String::as_str)))
    }
}
