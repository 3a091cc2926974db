use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::lint::{Context, Rule, Severity};
use crate::syntax::{Document, Link, linked_file, percent_decode};
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "broken-anchor",
    severity: Severity::High,
    has_fix: true,
    summary: "A link to no heading, or a link spoilt by its syntax",
    explanation: "The reader lands at the top of the page, or sees brackets in place of a link. \
        Headings get their anchors as on GitHub; HTML `id` and `name` attributes and `{#name}` \
        count too. The fix applies when the link differs from exactly one anchor only in its \
        punctuation.",
    bad: "See [expiry](#hold-expiration).\n\n## Hold expiry\n",
    good: "See [expiry](#hold-expiry).\n\n## Hold expiry\n",
    run,
    ..Rule::BASE
};

struct Anchors {
    names: BTreeSet<String>,
    /// Those that come from headings.
    headed: Vec<String>,
    /// The same by letters and digits alone. `None` where two anchors share them.
    by_letters: OnceCell<HashMap<String, Option<usize>>>,
}

fn letters(name: &str) -> String {
    name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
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
    fn of(document: &Document) -> Self {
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
        Self { names, headed, by_letters: OnceCell::new() }
    }

    fn has(&self, fragment: &str) -> bool {
        let name = comparable(fragment);
        let name = name.strip_prefix("user-content-").unwrap_or(&name);
        let is_line = name.strip_prefix('l').is_some_and(|rest| text::digits(rest) > 0);
        matches!(name, "" | "top" | "readme")
            || is_line
            || name.starts_with([':', '/'])
            || self.names.contains(name)
    }

    fn same_but_for_punctuation(&self, fragment: &str) -> Option<&str> {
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

    fn nearest(&self, fragment: &str) -> Option<&str> {
        let wanted = comparable(fragment);
        let longer =
            self.names.range(wanted.clone()..).next().filter(|name| name.starts_with(&wanted));
        longer
            .map(String::as_str)
            .or_else(|| text::nearest(&wanted, self.names.iter().map(String::as_str)))
    }
}

fn run(context: &mut Context<'_>) {
    let mut known: HashMap<String, Option<Anchors>> = HashMap::default();
    for (index, document) in context.documents() {
        for link in &document.links {
            let Some((file, fragment)) = link.target.split_once('#') else { continue };
            let target = match file {
                "" => Some(document.path().to_owned()),
                _ => linked_file(document, &link.target).filter(|file| path::is_markdown(file)),
            };
            let Some(target) = target else { continue };
            let anchors = known.entry(target).or_insert_with_key(|target| {
                match context.spec.documents().iter().find(|own| own.path() == target) {
                    Some(own) => Some(Anchors::of(own)),
                    None => context.project.document(target).map(|other| Anchors::of(&other)),
                }
            });
            if let Some(anchors) = anchors {
                check_link(context, index, link, (file, fragment), anchors);
            }
        }
        check_syntax(context, index, document);
    }
}

fn check_link(
    context: &mut Context<'_>,
    index: usize,
    link: &Link,
    (file, typed): (&str, &str),
    anchors: &Anchors,
) {
    let fragment = percent_decode(typed);
    if anchors.has(&fragment) {
        return;
    }
    let source = &context.spec.documents()[index].source().text()[link.span.clone()];
    let place = if file.is_empty() { String::new() } else { format!(" in `{file}`") };
    let message = format!("no heading{place} has the anchor `#{fragment}`");
    let draft = context.report(index, link.span.clone(), message);
    let same = anchors.same_but_for_punctuation(&fragment);
    match same.or_else(|| anchors.nearest(&fragment)) {
        Some(nearest) => draft.help(format!("did you mean `#{nearest}`?")),
        None => draft.help("link to a heading that exists, or restore this one"),
    };
    if let (Some(same), Some(before)) = (same, source.strip_suffix(&format!("#{typed})"))) {
        draft.fix(link.span.start + before.len() + 1..link.span.end - 1, same);
    }
}

/// Reports link syntax that is left in the plain text, because it did not parse as a link.
fn check_syntax(context: &mut Context<'_>, index: usize, document: &Document) {
    const LONGEST: usize = 300;
    let prose = document.all_prose();
    let mut anchors = None;
    for close in memchr::memchr_iter(b']', prose.as_bytes()) {
        let Some(rest) =
            prose[close + 1..].strip_prefix('(').or(prose[close + 1..].strip_prefix(" ("))
        else {
            continue;
        };
        let from = prose.floor_char_boundary(close.saturating_sub(LONGEST));
        let open = prose[from..close]
            .rfind(['[', '\n'])
            .map(|at| from + at)
            .filter(|&at| prose.as_bytes()[at] == b'[');
        let end = rest[..rest.floor_char_boundary(LONGEST)]
            .find([')', '\n'])
            .filter(|&end| rest.as_bytes()[end] == b')');
        let (Some(open), Some(end)) = (open, end) else { continue };
        let target = &rest[..end];
        let start = prose.len() - rest.len();
        let is_anchor =
            target.strip_prefix('#').is_some_and(|name| name.starts_with(char::is_alphabetic));
        let is_apart = start - close > 2;
        let is_address = is_anchor || path::is_markdown(target) || target.starts_with("http");
        let span = document.span_of(open..start + end + 1);
        let typed = &document.source().text()[span.clone()];
        if !is_address
            || is_apart == target.contains(' ')
            || typed.contains('\\')
            || !typed.ends_with(')')
            || !typed.starts_with('[')
        {
            continue;
        }
        if is_apart && (!is_anchor && !target.contains('/') || target.starts_with("http")) {
            continue;
        }
        let cause = if is_apart {
            "a space parts its text from its address"
        } else {
            "its address holds a space"
        };
        let draft = context.report(index, span, format!("this is not a link, because {cause}"));
        let anchors = anchors.get_or_insert_with(|| Anchors::of(document));
        if is_apart {
            draft.help("remove the space");
        } else if !is_anchor {
            draft.help("write each space as `%20`");
        } else if let Some(name) = anchors.same_but_for_punctuation(target) {
            draft
                .help(format!("write `#{name}`"))
                .fix(document.span_of(start + 1..start + end), name);
        } else {
            draft.help("write the anchor in lower case, with hyphens for spaces");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, fixed};

    #[test]
    fn anchors_are_made_as_on_github() {
        check(&RULE, "## 2. The `Hold<T>` type & co.\n[a](#2-the-holdt-type--co) «[b](#hold)»");
        check(&RULE, "## Notes\n## Notes\n[a](#notes-1) «[b](#notes-2)» [c](#Notes) [d](#)");
        check(&RULE, "## 🚀 Début\n[a](#-d%C3%A9but)\n## 要件：予約\n[b](#要件予約)");
        check(&RULE, "<a name=\"old\"></a>\n\n## New {#short}\n[a](#old) [b](#short)");
        check(&RULE, "```\n## Fenced\n```\n«[a](#fenced)» `[b](#code)`");
    }

    #[test]
    fn follows_links_into_other_files_and_through_labels() {
        check(&RULE, "=== a.md\n[x](b.md#one) «[y](b.md#two)» [z](c.rs#L4)\n=== b.md\n# One\n");
        check(&RULE, "See «[the rules][r]».\n\n[r]: #rules\n");
    }

    #[test]
    fn a_space_spoils_a_link() {
        let text =
            "## Type lists\n«[lists](#Type lists)», «[b] (#type-lists)», [P] (see a.md), [x] (#12)";
        check(&RULE, text);
        assert!(fixed(&RULE, text).contains("[lists](#type-lists),"));
    }

    #[test]
    fn fixes_only_what_differs_in_punctuation() {
        assert_eq!(fixed(&RULE, "# A & B\n[x](#a-b) [y](#a-c)"), "# A & B\n[x](#a--b) [y](#a-c)");
    }
}
