use std::cell::LazyCell;

use foldhash::HashSet;

use crate::lint::{Context, Rule, Severity, paths, site};
use crate::spec::{ItemKind, Project, Spec};
use crate::syntax::{Document, TextRange, linked_file};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "missing-file",
    severity: Severity::High,
    summary: "A link, or the stated path of a spec, that leads to no file",
    explanation: "The reader cannot get to what the spec relies on. Specs describe the future, so \
        a missing file that is not a document, or that a task will create, is `low`. The \
        help names the file that it may have moved to. Code or an image that git ignores is left \
        alone, as is a page that a site generates or finds by its own rules. In a plan or \
        a story, a link that may be part of a page yet to be written is only a lead.",
    bad: "=== holds.md\nSee the [loan rules](loan.md).\n=== loans.md\n# Loans\n",
    good: "=== holds.md\nSee the [loan rules](loans.md).\n=== loans.md\n# Loans\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let tasks = context.spec.of_kind(ItemKind::Task).filter(|(_, task)| !task.is_done);
    let to_come: LazyCell<HashSet<&str>, _> = LazyCell::new(|| {
        tasks.flat_map(|(_, task)| paths::named_in(&task.statement)).map(path::name).collect()
    });
    for (index, document) in context.documents() {
        let mut reported = HashSet::default();
        let is_instructions = LazyCell::new({
            let spec = context.spec;
            move || is_instructions(spec, index)
        });
        for link in &document.links {
            let Some(file) = linked_file(document, &link.target) else { continue };
            if is_served(context.project, document, &link.target, &file)
                || !path::is_markdown(&file) && context.project.is_ignored(&file)
                || is_found_by_site(context, document, &link.target, &file)
                || is_in_submodule(context, &file)
                || !reported.insert(file.clone())
            {
                continue;
            }
            let is_due =
                path::is_markdown(&file) && !link.is_image && !to_come.contains(path::name(&file));
            let typed = link.target.split(['#', '?']).next().unwrap_or_default();
            let help = match moved_to(context.project, document, typed, &file) {
                Some(found) => {
                    let link = path::relative(path::parent(document.path()), &found);
                    format!("did you mean `{found}`? From here, the link to it is `{link}`")
                }
                None => "correct the path, or add the file".to_owned(),
            };
            // A plan often holds the text of a page that it will write, with that page's links.
            let is_own = typed.starts_with("../") || !*is_instructions;
            context
                .report(index, link.span.clone(), format!("`{typed}` does not exist"))
                .help(help)
                .proved_if(is_own)
                .severity(if is_due { Severity::High } else { Severity::Low });
        }
        for (range, file) in stated_paths(document) {
            let parts: Vec<&str> = file.rsplitn(3, '/').collect();
            let is_there = paths::exists_near(context.project, document, file)
                || is_in_submodule(context, file)
                || context.project.has_file_ending(&format!("{}/{}", parts[1], parts[0]));
            if !is_there && !to_come.contains(parts[0]) && reported.insert(file.to_owned()) {
                let help = match moved_to(context.project, document, file, file) {
                    Some(found) => format!("did you mean `{found}`?"),
                    None => "correct the path, or add the file".to_owned(),
                };
                context
                    .report(index, document.span_of(range), format!("`{file}` does not exist"))
                    .help(help);
            }
        }
    }
}

/// A submodule is often not checked out, so its files cannot be known.
fn is_in_submodule(context: &Context<'_>, file: &str) -> bool {
    struct Submodules(Vec<String>);
    let all = context.once_per_project("", |project| {
        let listed = project.source(".gitmodules");
        let settings =
            listed.iter().flat_map(|it| it.text().lines()).filter_map(|it| it.split_once('='));
        Submodules(
            settings.filter(|it| it.0.trim() == "path").map(|it| it.1.trim().to_owned()).collect(),
        )
    });
    all.0.iter().any(|folder| path::is_within(file, folder))
}

/// Whether a document is a plan or a story, which stands alone and has tasks of its own.
fn is_instructions(spec: &Spec, document: usize) -> bool {
    spec.dialect().has_loose_parts()
        && spec.of_kind(ItemKind::Task).any(|(_, task)| task.document == document)
}

/// A site generator serves `/guide/` and `guide.html` from files with other names and places.
fn is_served(project: &dyn Project, document: &Document, target: &str, file: &str) -> bool {
    let is_route = matches!(path::extension(file), None | Some("html"));
    let page = file.strip_suffix(".html").unwrap_or(file);
    project.exists(file)
        || target.starts_with('/')
            && (!path::is_markdown(file) || paths::exists_near(project, document, file))
        || is_route && target.starts_with("../")
        || ["md", "mdx"].iter().any(|extension| project.exists(&format!("{page}.{extension}")))
}

fn is_found_by_site(context: &Context<'_>, document: &Document, target: &str, file: &str) -> bool {
    let Some(site) = site::of(context, document.path()) else { return false };
    let name = path::name(file);
    let is_in_site =
        |name: &str| context.project.named(name).iter().any(|it| path::is_within(it, &site.pages));
    let is_route = matches!(path::extension(file), None | Some("html"));
    // A plugin writes whole folders of pages, so a page missing from a written folder is a fault.
    site.generates_pages && !context.project.exists(path::parent(file))
        || site.has_label(context, target)
        || match site.generator {
            site::Generator::Obsidian => is_in_site(name) || is_in_site(&format!("{name}.md")),
            site::Generator::Myst => is_route,
            _ => {
                is_route
                    || paths::exists_near(
                        context.project,
                        document,
                        target.split('#').next().unwrap_or(target),
                    ) && site.generator == site::Generator::Docusaurus
            }
        }
}

/// The file that a link was meant for: the one that it leads to from a folder above, or else the
/// file of that name whose path is most like the link's.
fn moved_to(project: &dyn Project, document: &Document, typed: &str, file: &str) -> Option<String> {
    if let Some(found) = paths::find_near(project, document, typed) {
        return Some(found);
    }
    let wanted = text::sorted_set(path::parent(file).split(['/', '-']));
    let likeness = |other: &String| {
        (text::likeness(&wanted, &text::sorted_set(path::parent(other).split(['/', '-']))) * 1000.0)
            as u32
    };
    let mut namesakes = project.named(path::name(file));
    namesakes.retain(|other| other != document.path());
    namesakes.sort_by_cached_key(|other| std::cmp::Reverse(likeness(other)));
    // Every feature has a `spec.md`, and every folder may have a README.
    let is_common = ["spec.md", "plan.md", "tasks.md", "design.md", "README.md", "index.md"]
        .contains(&path::name(file));
    match &namesakes[..] {
        [best, ..] if is_common && likeness(best) < 500 => None,
        [best, next, ..] if likeness(best) == likeness(next) => None,
        all => all.first().cloned(),
    }
}

/// The paths in such words as "Spec: `specs/001-holds/spec.md`" or "see `docs/design.md`".
fn stated_paths(document: &Document) -> impl Iterator<Item = (TextRange, &str)> {
    const LABELS: [&str; 8] = [
        "spec",
        "specification from",
        "design",
        "design doc",
        "plan",
        "prd",
        "requirements",
        "related spec",
    ];
    let text = document.all_text();
    text::occurrences(text, ".md`").map(|found| found.start).filter_map(move |at| {
        let sentence = document.sentence_at(at..at);
        let start = sentence.start + text[sentence.start..at].rfind('`')? + 1;
        let file = &text[start..at + 3];
        let before = document.lower()[sentence.start..start - 1].trim_end();
        let is_label = |label: &&str| {
            before.trim_end_matches(':').ends_with(label)
                && (before.ends_with(':') || label.ends_with("from"))
        };
        let is_stated = LABELS.iter().any(is_label)
            || words::list(List::See).strip_end(before).is_some() && file.contains("specs/");
        let is_path = file.trim_start_matches(['.', '/']).contains('/')
            && paths::named_in(file).next() == Some(file);
        (is_stated && is_path && document.link_at(at).is_none()).then_some((start..at + 3, file))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn only_a_document_that_is_due_is_high() {
        let found = check(
            &RULE,
            "«[a](a.md)» [again](a.md) «![b](b.png)» «[c](c.md)»\n\n- [ ] T001 Write docs/c.md\n",
        );
        let severities: Vec<_> = found.iter().map(|finding| finding.severity).collect();
        assert_eq!(severities, [Severity::High, Severity::Low, Severity::Low]);
    }

    #[test]
    fn a_link_in_a_plan_may_belong_to_a_page_that_it_writes() {
        let plan = "=== docs/superpowers/plans/2027-01-09-guide.md\n«[Design](../specs/gone.md)»\n\
            ## Task 1: Write the guide\nLink to [Set-up](setup.md).\n";
        crate::testing::check_proved(&RULE, plan);
    }

    #[test]
    fn a_submodule_need_not_be_checked_out() {
        check(
            &RULE,
            "=== a.md\n[A](docs/a.md) «[B](b.md)»\n=== .gitmodules\n[submodule \"d\"]\n\tpath = docs\n",
        );
    }

    #[test]
    fn says_how_to_put_it_right() {
        let found = check(&RULE, "«[a](a.md)»\n\nSpec: `«specs/holds/spec.md»`\n");
        let helps: Vec<_> = found.iter().map(|finding| &finding.help).collect();
        assert_eq!(helps, ["correct the path, or add the file"; 2]);
    }

    #[test]
    fn names_the_file_that_a_link_moved_to() {
        let files =
            "=== docs/new/fees.md\n=== specs/010-late-fees/spec.md\n=== specs/011-holds/spec.md\n";
        let found = check(
            &RULE,
            &format!(
                "=== docs/old/a.md\n«[a](fees.md)» «[b](../../specs/009-late-fees/spec.md)» «[c](x/spec.md)»\n{files}"
            ),
        );
        assert_eq!(
            found[0].help,
            "did you mean `docs/new/fees.md`? From here, the link to it is `../new/fees.md`"
        );
        assert!(found[1].help.contains("`specs/010-late-fees/spec.md`"));
        assert_eq!(found[2].help, "correct the path, or add the file");
    }

    #[test]
    fn a_site_or_a_build_may_supply_the_file() {
        check(
            &RULE,
            "=== docs/a.md\n[a](api/b.md) «[b](b.md)»\n=== mkdocs.yml\nplugins: [gen-files]\n",
        );
        check(&RULE, "=== a.md\n[a](b.md) «[b](c.md)»\n=== deep/b.md\n=== .obsidian/app.json\n");
        check(
            &RULE,
            "=== a.md\n[a](fees.v2) [b](out.log)\n=== fees.v2.md\n=== .gitignore\nout.log\n",
        );
    }

    #[test]
    fn leaves_alone_what_is_not_a_file_of_the_project() {
        check(
            &RULE,
            "=== d/a.md\n[a](https://x.example/a.md) [b](/guide/) [c](b.html) [d](../../x.md) [e]({{x}}.md) [f](my%20b.md)\n=== d/b.md\n=== d/my b.md\n",
        );
    }

    #[test]
    fn follows_a_stated_spec_path() {
        check(
            &RULE,
            "=== docs/plan.md\n**Spec:** `«specs/holds/spec.md»`\n\nSpec: `/home/me/specs/loans/spec.md`. Write `docs/guide.md`.\n=== specs/loans/spec.md\n",
        );
    }
}
