use foldhash::HashMap;

use crate::lint::anchors::Anchors;
use crate::lint::{Context, Rule, Severity, site};
use crate::syntax::{Document, Link, linked_file, percent_decode};
use crate::text::path;

pub(super) const RULE: Rule = Rule {
    name: "broken-anchor",
    severity: Severity::High,
    has_fix: true,
    summary: "A link to no heading, or a link spoilt by its syntax",
    explanation: "The reader lands at the top of the page, or sees brackets in place of a link. \
        Headings get their anchors as on GitHub, and HTML `id` attributes and `{#name}` count too. \
        In a site made with MkDocs, VitePress, Docusaurus, MyST or the like, and in an Obsidian vault, \
        a link need only have a heading's words. Obsidian's own forms are `low` outside a vault. The \
        fix applies when the link differs from exactly one anchor only in its punctuation, and the \
        project has no site.",
    bad: "See [expiry](#hold-expiration).\n\n## Hold expiry\n",
    good: "See [expiry](#hold-expiry).\n\n## Hold expiry\n",
    run,
    ..Rule::BASE
};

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
            let anchors = known.entry(target.clone()).or_insert_with_key(|target| {
                match context.spec.documents().iter().find(|own| own.path() == target) {
                    Some(own) => Some(Anchors::of(own)),
                    None => context.project.document(target).map(|other| Anchors::of(&other)),
                }
            });
            if let Some(anchors) = anchors {
                check_link(context, index, link, (file, fragment), (&target, anchors));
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
    (target, anchors): (&str, &Anchors),
) {
    let fragment = percent_decode(typed);
    if anchors.has(&fragment) {
        return;
    }
    let is_obsidians = anchors.has_for_obsidian(&fragment);
    let site = site::of(context, target);
    if let Some(site) = &site
        && (anchors.has_on_some_site(&fragment)
            || is_obsidians
            || site.has_label(context, &fragment)
            || context.project.document(target).is_some_and(|page| site.adds_headings_to(&page)))
    {
        return;
    }
    let is_certain = !is_obsidians && !site::is_in_project(context) && site.is_none();
    let source = &context.spec.documents()[index].source().text()[link.span.clone()];
    let place = if file.is_empty() { String::new() } else { format!(" in `{file}`") };
    let message = format!("no heading{place} has the anchor `#{fragment}`");
    let draft = context.report(index, link.span.clone(), message);
    if is_obsidians {
        draft.severity(Severity::Low).help("only Obsidian follows this link; GitHub does not");
        return;
    }
    let same = anchors.same_but_for_punctuation(&fragment);
    match same.or_else(|| anchors.nearest(&fragment)) {
        Some(nearest) => draft.help(format!("did you mean `#{nearest}`?")),
        None => draft.help("link to a heading that exists, or restore this one"),
    };
    if let (Some(same), Some(before)) =
        (same.filter(|_| is_certain), source.strip_suffix(&format!("#{typed})")))
    {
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
        let is_certain = !site::is_in_project(context);
        let draft = context.report(index, span, format!("this is not a link, because {cause}"));
        let anchors = anchors.get_or_insert_with(|| Anchors::of(document));
        if is_apart {
            draft.help("remove the space");
        } else if !is_anchor {
            draft.help("write each space as `%20`");
        } else if let Some(name) = anchors.same_but_for_punctuation(target) {
            draft.help(format!("write `#{name}`"));
            if is_certain {
                draft.fix(document.span_of(start + 1..start + end), name);
            }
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
    fn a_site_has_its_own_anchors_and_no_link_is_fixed_for_it() {
        let page = "## Fees & fines\n## Notes\n## Notes\n## Café hours\n## 2. GET /a/b\n## 予約\n\
            [a](#fees-fines) [b](#notes_1) [c](#cafe-hours) [d](#_2-get-a-b) [e](#get-a-b) [f](#_1) «[g](#fines)» «[h](#notes_3)»\n";
        for marker in
            ["mkdocs.yml", "docs/.vitepress/config.ts", "docusaurus.config.ts", "docs/myst.yml"]
        {
            check(&RULE, &format!("=== docs/a.md\n{page}=== {marker}\n"));
        }
        let outside = "# A & B\n[x](#a-b)\n";
        assert_eq!(fixed(&RULE, &format!("=== a.md\n{outside}=== mkdocs.yml\n")), outside);
        check(
            &RULE,
            "=== docs/a.md\n[a](#rules) «[b](#fees)»\n=== docs/b.md\n(rules)=\n# B\n=== docs/conf.py\nmyst_parser\n",
        );
        check(&RULE, "=== docs/a.md\n[a](#kiln.book)\n\n::: kiln\n=== mkdocs.yml\n");
    }

    #[test]
    fn attributes_and_obsidian_name_anchors() {
        check(
            &RULE,
            "[](){ #a }\n## B {: #b }\n## C {.x #c}\nText\n{: #d .x}\n\n[a](#a) [b](#b) [c](#c) [d](#d)",
        );
        let note = "## Fee table\nRule. ^one\n\n«[a](#Fee%20table)» «[b](#^one)»\n";
        assert!(check(&RULE, note).iter().all(|finding| finding.severity == Severity::Low));
        check(
            &RULE,
            &format!(
                "=== a.md\n{}«[c](#^two)»\n=== .obsidian/app.json\n",
                note.replace(['«', '»'], "")
            ),
        );
    }

    #[test]
    fn fixes_only_what_differs_in_punctuation() {
        assert_eq!(fixed(&RULE, "# A & B\n[x](#a-b) [y](#a-c)"), "# A & B\n[x](#a--b) [y](#a-c)");
    }
}
