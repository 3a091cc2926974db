use foldhash::HashSet;

use crate::lint::code_names::{self, is_compound};
use crate::lint::{Context, Rule, history};
use crate::spec::index::Step;
use crate::spec::{Item, ItemKind};
use crate::syntax::{Document, TextRange};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "missing-name",
    summary: "A name that a spec of finished work says exists, and that is nowhere in the code",
    explanation: "The spec has fallen behind the code, or claims what was never built. The rule reads \
        compound names, variables and flags in code spans, in an OpenSpec main spec and in ticked \
        tasks. A name counts as present in any case and with any joints, in any file that is not \
        Markdown. A sentence that forbids, removes or only illustrates the name is left alone. A \
        ticked task's name is only a lead.",
    bad: "=== openspec/specs/holds/spec.md\n### Requirement: Tools\nThe desk SHALL offer `place_hold` and `drop_hold`.\n\
        === desk.py\ndef place_hold(): ...\n",
    good: "=== openspec/specs/holds/spec.md\n### Requirement: Tools\nThe desk SHALL offer `place_hold` and `drop_hold`.\n\
        === desk.py\ndef place_hold(): ...\ndef drop_hold(): ...\n",
    run,
    ..Rule::BASE
};

/// The name in a code span, if it is a flag or is made of several words.
fn compound_name(code: &str) -> Option<&str> {
    let name = code.strip_suffix("()").unwrap_or(code);
    if let Some(flag) = name.strip_prefix("--") {
        return flag
            .bytes()
            .all(|it| it.is_ascii_lowercase() || it == b'-')
            .then_some(name)
            .filter(|_| flag.len() > 2);
    }
    is_compound(name).then_some(name)
}

/// The names that an item says exist.
fn claimed_names<'a>(file: &'a Document, item: &Item) -> Vec<(&'a str, TextRange)> {
    let mut names = Vec::new();
    let blocks = file.blocks[item.blocks.clone()].iter();
    for block in blocks.take(if item.kind == ItemKind::Task { 1 } else { usize::MAX }) {
        for range in file.code_spans(block.text.clone()) {
            let piece = &file.all_text()[range.clone()];
            let Some(name) = compound_name(piece) else { continue };
            let sentence = file.sentence_at(range.clone());
            let prose = text::lower(&file.all_prose()[sentence.clone()]);
            let holds = |list| words::list(list).occurs_in(&prose);
            // A scenario also makes up names for its data, so there the words must say what it is.
            let Some((before, after)) = prose.split_at_checked(range.start - sentence.start) else {
                continue;
            };
            let naming = words::list(List::Naming);
            let is_named = naming.strip_end(before.trim_end_matches(['`', ' '])).is_some()
                || naming.strip(after[piece.len()..].trim_start_matches(['`', ' '])).is_some();
            let says_it_exists = item.kind == ItemKind::Task
                || is_named
                || holds(List::Oblige) && Step::of(file.text(block)).is_none();
            if says_it_exists
                && ![List::Forbid, List::Gone, List::Denial, List::Example].into_iter().any(holds)
            {
                names.push((name, range));
            }
        }
    }
    names
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let is_built = (spec.dialect().grammar().describes_built)(spec);
    let is_claim = |item: &&Item| match item.kind {
        ItemKind::Requirement => is_built,
        ItemKind::Task => {
            item.is_done
                && words::list(List::Create)
                    .strip(super::done_task_missing_file::after_tags(&item.statement))
                    .is_some()
        }
        _ => false,
    };
    if !is_built && !context.wants_leads() {
        return;
    }
    let claims = spec.items().iter().filter(is_claim).flat_map(|item| {
        claimed_names(&spec.documents()[item.document], item)
            .into_iter()
            .map(move |name| (item, name))
    });
    let claims: Vec<_> = claims.collect();
    if claims.is_empty() || !is_built && history::is_past_work(context) {
        return;
    }
    let names = code_names::of(context);
    let mut reported = HashSet::default();
    for (item, (name, range)) in claims {
        if names.has_code && !names.has(name) && reported.insert(name) {
            let span = spec.documents()[item.document].span_of(range);
            context
                .report(item.document, span, format!("`{name}` is nowhere in the code"))
                .help("bring the spec up to date with the code, or build what it says")
                .proved_if(is_built);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_name_is_found_in_any_case_and_with_any_joints() {
        let spec = "It SHALL take `holdDays`, `--dry-run`, `--no-color`, `DESK_PORT`, `«--late-fee»` and `«dropHold()»`.\n\
            It MUST NOT offer `sell_book`. It SHALL name loans, such as `loan_one`. It once had `old_name`.\n";
        let code = "struct Desk { hold_days: u8, dry_run: bool, color: bool, port: u16 }\n";
        check(
            &RULE,
            &format!("=== openspec/specs/a/spec.md\n### Requirement: A\n{spec}=== a.rs\n{code}"),
        );
        check(
            &RULE,
            &format!(
                "=== openspec/specs/a/spec.md\n### Requirement: A\n{}",
                spec.replace(['«', '»'], "")
            ),
        );
    }

    #[test]
    fn only_finished_work_is_held_to_its_names() {
        let tasks = "- [x] T001 Add `place_hold` and `«drop_hold»`\n- [ ] T002 Add `sell_book`\n- [x] T003 Remove `old_name`\n";
        check(&RULE, &format!("=== tasks.md\n{tasks}=== a.py\ndef place_hold(): ...\n"));
    }
}
