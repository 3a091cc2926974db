use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::lint::{Context, Rule, Severity, history, paths};
use crate::spec::index::{ItemKey, TASK, WrittenId};
use crate::spec::{Item, ItemKind, Mention, Project, Spec};
use crate::syntax::{BlockKind, Document, linked_file};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "dangling-reference",
    severity: Severity::High,
    summary: "A mention of an ID that the spec does not define",
    explanation: "Whoever builds from the spec has to guess what was meant. Only the families that \
        the spec itself defines are checked. Ranges (`FR-001–009`) and shorthand (`FR-011/012`) are \
        understood. An ID that the sentence assigns to another feature is looked for there, and one \
        that it calls removed is left alone. An ID of which only the parts exist (`T010` beside \
        `T010a`) is `medium`. The finding is only a lead where the spec may be citing another \
        document's family: its numbers do not start at 1 or have many gaps, it is only listed in a \
        summary, or a document that the spec names has the ID.",
    bad: "- FR-1: Retry as FR-9 describes.\n- FR-2: Wait 5 seconds between tries.\n",
    good: "- FR-1: Retry as FR-2 describes.\n- FR-2: Wait 5 seconds between tries.\n",
    run,
    ..Rule::BASE
};

/// The items of one family, by the parts of their numbers.
#[derive(Default)]
struct Family<'a> {
    items: BTreeMap<(Vec<u32>, &'a str), &'a Item>,
    undefined: HashSet<&'a ItemKey>,
    has_letters: bool,
}

/// `2.10a` is `([2, 10], "a")`.
fn parts(key: &ItemKey) -> (Vec<u32>, &str) {
    let number = key.number();
    let digits =
        text::dotted_number(number).unwrap_or(number).trim_end_matches(char::is_alphabetic);
    (digits.split('.').map_while(|part| part.parse().ok()).collect(), &key.number()[digits.len()..])
}

impl Family<'_> {
    /// Whether this spec is where the family is defined. `None` if it plainly is not, as in a design
    /// that has a heading for three of a product's requirements, and false if that is in doubt.
    fn is_defined_here(&self, spec: &Spec) -> Option<bool> {
        let ((first, _), item) = self.items.first_key_value()?;
        let tops = self.items.keys().filter_map(|(numbers, _)| numbers.first().copied());
        let tops = text::sorted_set(tops);
        let (first, last) = (*first.first()? as usize, *tops.last()? as usize);
        let count = self.items.len();
        let is_from_start = first <= 1 || first % 100 == 1;
        let is_dense = tops.len() * 3 >= (last - first + 1) * 2;
        let is_mostly_defined = self.undefined.len() * 2 <= count + 1;
        if item.kind == ItemKind::Other {
            // P1 is also a priority, Q3 a quarter and S3 a service. Reports and audits share their
            // numbers with each other, so outside a spec's own folder these are only leads.
            let is_word = item.id.as_ref().is_some_and(|id| !id.contains(['-', '0']));
            return (is_from_start && is_dense && count >= 2 && is_mostly_defined && !is_word)
                .then_some(spec.dialect().is_folder());
        }
        let is_a_run = count >= 3 && is_dense && self.undefined.len() < count;
        if !is_from_start && !is_a_run {
            return None;
        }
        let file = &spec.documents()[item.document];
        let is_summary = !item.blocks.is_empty() && file.is_restating(item.blocks.start);
        // Notes on a plan have a heading for some of its tasks, and nothing to tick.
        let is_notes = item.kind == ItemKind::Task
            && !spec.dialect().is_plan(file.path())
            && !text::contains_any(&text::lower(path::name(file.path())), &["plan", "task"])
            && file.blocks.iter().all(|block| block.checkbox().is_none());
        let is_summary = is_summary || is_notes;
        Some(
            spec.dialect().is_folder()
                || is_from_start && is_dense && is_mostly_defined && !is_summary,
        )
    }

    fn nearest(&self, key: &ItemKey) -> Option<&str> {
        let wanted = parts(key);
        let before = self.items.range(..&wanted).next_back();
        let after = self.items.range(&wanted..).next();
        before.or(after)?.1.id.as_deref()
    }
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    check_other_features(context);
    let undefined: Vec<&Mention> =
        spec.mentions().iter().filter(|mention| mention.target.is_none()).collect();
    let mut families: HashMap<&str, Family<'_>> = HashMap::default();
    for mention in &undefined {
        families.entry(mention.key.family()).or_default().undefined.insert(&mention.key);
    }
    for (item, key) in spec.items().iter().filter_map(|item| Some((item, item.key.as_ref()?))) {
        if let Some(family) = families.get_mut(key.family()) {
            family.has_letters |= !parts(key).1.is_empty();
            family.items.insert(parts(key), item);
        }
    }
    let mut reported = HashSet::default();
    let mut is_part = HashMap::default();
    let mut owned = HashMap::default();
    let introduced = introduced_keys(spec, &undefined);
    let elsewhere = LazyCell::new({
        let project = context.project;
        move || ids_in_named_documents(spec, project)
    });
    for mention in undefined {
        let file = &spec.documents()[mention.document];
        let name = mention.key.family();
        let family = &families[name];
        let is_declared =
            context.settings.id_families.contains_key(name) && !family.items.is_empty();
        let is_own = *owned.entry(name).or_insert_with(|| family.is_defined_here(spec));
        if !is_declared && is_own.is_none() || is_excused(file, mention) {
            continue;
        }
        let is_part = is_part
            .entry(&mention.key)
            .or_insert_with(|| is_part_of_an_item(spec, family, mention));
        if *is_part {
            continue;
        }
        let (numbers, letter) = parts(&mention.key);
        let next = family.items.range((numbers.clone(), letter)..).next();
        let first_part =
            next.filter(|((next, _), _)| letter.is_empty() && next.starts_with(&numbers));
        let is_range_end = file.all_prose()[..mention.text.start].ends_with(['-', '–'])
            || file.all_prose()[mention.text.end..].starts_with(['-', '–']);
        // `NFR-2` stands for `NFR-2.1` and the rest of that group.
        let is_group = first_part.is_some_and(|((next, rest), _)| {
            next.len() > numbers.len() || is_range_end || rest.starts_with(['-', '.'])
        });
        let is_heading =
            || file.blocks[file.block_at(mention.text.start)].kind == BlockKind::Heading;
        if is_group
            || introduced.contains(&mention.key) && (first_part.is_none() || is_heading())
            || !reported.insert((mention.document, file.block_at(mention.text.start), &mention.key))
        {
            continue;
        }
        let label = if mention.id.starts_with(char::is_alphabetic) {
            ""
        } else if name == "US" {
            "story "
        } else {
            &format!("{} ", name.split('#').next().unwrap_or(name))
        };
        let message = format!("{label}`{}` is not defined", mention.id);
        if !is_declared && has_its_own_file(context, mention) {
            continue;
        }
        let is_proved = is_declared
            || is_own == Some(true)
                && !elsewhere.contains(&unscoped(&mention.key))
                && !follows_another_document(spec, mention)
                && !is_in_old_notes(context, file);
        let draft =
            context.report(mention.document, mention.span.clone(), message).proved_if(is_proved);
        match (first_part.and_then(|(_, item)| item.id.as_ref()), family.nearest(&mention.key)) {
            (Some(part), _) => draft.severity(Severity::Medium).help(format!(
                "only its parts exist, from `{part}` on; name the one that is meant"
            )),
            (None, Some(nearest)) => draft.help(format!(
                "define it, or point to what replaced it; the nearest is `{nearest}`"
            )),
            (None, None) => draft.help("define it, or point to what replaced it"),
        };
    }
}

/// The IDs that open a list item, heading or row, alone or in a range. Such a line defines them in
/// a form that was not read, or brings them in from elsewhere.
fn introduced_keys<'a>(spec: &Spec, undefined: &[&'a Mention]) -> HashSet<&'a ItemKey> {
    let opens_line = |mention: &&&Mention| {
        let file = &spec.documents()[mention.document];
        let block = &file.blocks[file.block_at(mention.text.start)];
        let before = file.all_prose().get(block.text.start..mention.text.start).unwrap_or_default();
        let is_lead_in = before.len() < 40
            && before.split(' ').all(|word| {
                !word.contains(char::is_lowercase)
                    || words::list(List::Task).has(&text::lower(word))
            });
        let after = file.all_prose()[mention.text.end..].trim_start_matches(|c: char| {
            c.is_ascii_uppercase() || c.is_ascii_digit() || "-–/".contains(c)
        });
        let is_set_off = block.kind == BlockKind::Heading
            || block.checkbox().is_some()
            || after.starts_with(':') && block.is_item()
            || file.bold_from(block.text.start).is_some_and(|end| end >= mention.text.end);
        is_lead_in
            && is_set_off
            && !before.contains(['[', '(', ':'])
            && mention.owner.is_none_or(|it| spec.items()[it].span.start < block.span.start)
    };
    undefined.iter().filter(opens_line).map(|mention| &mention.key).collect()
}

/// Whether the project has a file for the ID, as `ADR-008-logs.md` or `adr/0008-logs.md`.
fn has_its_own_file(context: &Context<'_>, mention: &Mention) -> bool {
    struct Filed(HashSet<ItemKey>);
    let filed = context.once_per_project("", |project| {
        let key = |file: &String| {
            let name = path::name(file).to_uppercase();
            let folder = path::name(path::parent(file)).trim_end_matches('s').to_uppercase();
            let id = if text::digits(&name) > 0 { format!("{folder}-{name}") } else { name };
            let id = WrittenId::read(&id)?;
            Some(ItemKey::numbered(id.family(), &id.number[..text::digits(id.number)]))
        };
        Filed(
            project.paths().iter().filter(|file| path::is_markdown(file)).filter_map(key).collect(),
        )
    });
    filed.0.contains(&mention.key)
}

/// As in "Parent: `001-core/spec.md` (FR-020)", "the wizard's Task 10" and "#69 Task 10".
fn follows_another_document(spec: &Spec, mention: &Mention) -> bool {
    const REACH: usize = 120;
    let file = &spec.documents()[mention.document];
    let near = file.all_text().floor_char_boundary(mention.text.start.saturating_sub(REACH));
    let from = file.sentence_at(mention.text.clone()).start.max(near);
    let is_own = |name: &str| spec.documents().iter().any(|own| own.path().ends_with(name));
    let before = &file.all_text()[from..mention.text.start];
    let is_owner = |word: &str| {
        text::ends_with_any(word, &["'s", "’s"]) || word.trim_start_matches('(').starts_with('#')
    };
    let before_task = before.strip_suffix("Task ").and_then(|it| it.split_whitespace().next_back());
    before_task.is_some_and(is_owner)
        || paths::named_in(before)
            .any(|name| path::is_markdown(name) && !is_own(name.trim_start_matches("./")))
}

/// The IDs in the documents that a spec of one file links to or names.
fn ids_in_named_documents(spec: &Spec, project: &dyn Project) -> HashSet<ItemKey> {
    const MOST_DOCUMENTS: usize = 20;
    let mut files = Vec::new();
    for file in spec.documents().iter().filter(|_| !spec.dialect().is_folder()) {
        files.extend(file.links.iter().filter_map(|link| linked_file(file, &link.target)));
        let named = paths::named_in(file.all_text());
        // A product's requirements are cited without being named.
        let named = named.chain(["prd.md", "PRD.md", "requirements.md"]);
        files.extend(named.filter_map(|name| paths::find_near(project, file, name)));
    }
    files.retain(|file| {
        path::is_markdown(file) && spec.documents().iter().all(|own| own.path() != file)
    });
    let sources = text::sorted_set(files).into_iter().filter_map(|file| project.source(&file));
    sources.take(MOST_DOCUMENTS).flat_map(|source| ids_in(source.text())).collect()
}

/// A task's key without the document that numbers it.
fn unscoped(key: &ItemKey) -> ItemKey {
    ItemKey::named(key.family().split('#').next().unwrap_or_default(), key.number())
}

fn ids_in(text: &str) -> Vec<ItemKey> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '.'));
    let tasks = text::find_words(text, "Task")
        .filter_map(|it| text::dotted_number(text[it.end..].trim_start()));
    let tasks = tasks.map(|number| ItemKey::numbered(TASK, number));
    words.filter_map(WrittenId::read).map(|id| id.key()).chain(tasks).collect()
}

/// A report or a note beside a past feature describes the spec as it once was.
fn is_in_old_notes(context: &Context<'_>, file: &Document) -> bool {
    let spec = context.spec;
    let name = path::below(file.path(), spec.path());
    let is_main =
        |name: &str| spec.dialect().main_files().iter().any(|main| path::is_within(name, main));
    name.is_some_and(|name| !is_main(name)) && history::is_past_work(context)
}

/// The text itself says that the ID is gone, or is only an example.
fn is_excused(file: &Document, mention: &Mention) -> bool {
    const REACH: usize = 40;
    const FORMER: [&str; 5] = ["was", "old", "former", "formerly", "renumbered"];
    let lower = file.lower();
    let sentence = file.sentence_at(mention.text.clone());
    let from =
        lower.floor_char_boundary(mention.text.start.saturating_sub(REACH)).max(sentence.start);
    let to = lower.floor_char_boundary(mention.text.end + REACH).min(sentence.end);
    let mut last_words = lower[from..mention.text.start].rsplit(' ').take(3);
    let before = lower[from..mention.text.start].trim_end_matches([' ', ',', '(', ':']);
    let after = &lower[mention.text.end..to];
    // What is said after a range is said of both its ends.
    let range_end = after.strip_prefix(['-', '–']).and_then(|rest| rest.split_once(' '));
    let after = range_end.map_or(after, |(_, rest)| rest);
    let after = after.trim_start_matches([' ', ':', '(', '-', '—']);
    let after = ["was ", "were ", "is ", "are ", "has been ", "have been ", "は", "已"]
        .iter()
        .find_map(|verb| after.strip_prefix(verb))
        .unwrap_or(after);
    let gone = words::list(List::Gone);
    file.is_struck(mention.text.start)
        || gone.strip(after.trim_start_matches("intentionally ")).is_some()
        || gone.strip_end(before).is_some()
        || last_words.any(|word| FORMER.contains(&word.trim_start_matches('(')))
        || words::list(List::Example).strip_end(before).is_some() && !before.ends_with("like")
        || file.is_under(file.block_at(mention.text.start), words::list(List::Past))
}

/// `FR-006a` may be clause (a) of `FR-006`, and `2.3` a criterion in a form that was not read.
fn is_part_of_an_item(spec: &Spec, family: &Family<'_>, mention: &Mention) -> bool {
    let (mut numbers, letter) = parts(&mention.key);
    if letter.is_empty() {
        numbers.pop();
    }
    let key = (numbers, "");
    let Some(whole) = family.items.get(&key) else { return false };
    let has_parts =
        family.items.range(&key..).nth(1).is_some_and(|((next, _), _)| next.starts_with(&key.0));
    let text = &spec.documents()[whole.document].source().text()[whole.span.clone()];
    match letter {
        "" => !has_parts && (whole.blocks.len() > 1 || whole.kind == ItemKind::Other),
        _ => {
            text.contains(&format!("{letter})"))
                || !family.has_letters && (whole.blocks.len() > 1 || whole.kind == ItemKind::Other)
        }
    }
}

/// The folders beside a spec, by what their names have before the first hyphen.
struct Features(HashMap<String, Vec<String>>);

impl Features {
    fn of(folders: Vec<String>) -> Self {
        let mut by_number: HashMap<String, Vec<String>> = HashMap::default();
        for folder in folders {
            if let Some((number, _)) = folder.split_once('-') {
                by_number.entry(number.to_owned()).or_default().push(folder);
            }
        }
        Self(by_number)
    }
}

/// In `003-loans FR-009`, whether that feature has the ID anywhere.
fn check_other_features(context: &mut Context<'_>) {
    let spec = context.spec;
    let beside = path::parent(spec.path());
    let mut known = HashMap::default();
    for (mention, home) in
        spec.foreign.iter().filter(|(mention, home)| !mention.is_implied && text::digits(home) >= 3)
    {
        let feature = known.entry(&home[..text::digits(home)]).or_insert_with_key(|number| {
            let features =
                context.once_per_project(beside, |project| Features::of(project.list(beside)));
            let [folder] = &features.0.get(*number)?[..] else { return None };
            let files = spec.dialect().main_files().iter().filter_map(|name| {
                context.project.source(&path::join(&path::join(beside, folder), name))
            });
            let keys: HashSet<ItemKey> = files.flat_map(|file| ids_in(file.text())).collect();
            let families: HashSet<&str> = keys.iter().map(ItemKey::family).collect();
            let families: HashSet<String> = families.into_iter().map(str::to_owned).collect();
            Some((folder.clone(), keys, families))
        });
        let Some((folder, keys, families)) = feature else { continue };
        if mention.id.contains('-')
            && !keys.contains(&mention.key)
            && families.contains(mention.key.family())
            && spec.find(&mention.key).is_none()
        {
            let message = format!("`{}` is not defined in `{folder}`", mention.id);
            context
                .report(mention.document, mention.span.clone(), message)
                .help("check the ID and the feature that it belongs to");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, check_proved};

    #[test]
    fn another_documents_ids_are_not_ours() {
        let two = "- FR-1: Lend.\n- FR-2: Renew.\n\n";
        check_proved(&RULE, &format!("{two}See «FR-9»."));
        check_proved(
            &RULE,
            &format!("=== a.md\n{two}From `prd.md`.\n\nSee FR-9.\n=== prd.md\n- FR-9: Fine.\n"),
        );
        check_proved(&RULE, &format!("{two}Parent: `001-core/spec.md` (FR-9)"));
        let tasks = "## Task 1: A\n## Task 2: B\n## Task 3: C\n";
        check_proved(
            &RULE,
            &format!("=== plan.md\n{tasks}As in the wizard's Task 9, and #69 Task 9."),
        );
        check_proved(&RULE, "- F-1: Slow.\n- F-2: Large.\n\nAs F-9 found.");
        check_proved(&RULE, "- FR-74: A.\n- FR-75: B.\n- FR-76: C.\n\nThese follow FR-73.");
        check(&RULE, &format!("{two}- **FR-3–5:** Secrets stay.\n"));
        check(
            &RULE,
            "=== a.md\n- ADR-1: A.\n- ADR-2: B.\n\nSee ADR-3.\n=== docs/adr/0003-logs.md\n",
        );
        check(&RULE, "- [ ] Task 1: A\n- [ ] Task 2: B\n\nAs Story 2.1 Task 7 did.");
        check(&RULE, &format!("{two}Threat T-05-FR-3, in log-FR-404.json."));
        check(&RULE, "- [ ] T001 A\n- [ ] T002-MIN B\n\nAfter T002, T001-OLD and T002-MIN.");
    }

    const THREE: &str = "- **FR-001**: Lend.\n- **FR-002**: Renew.\n- **FR-003**: Hold.\n\n";

    fn after_three(text: &str) {
        check(&RULE, &format!("{THREE}{text}"));
    }

    #[test]
    fn reads_ranges_shorthand_and_inserted_ids() {
        after_three("See FR-001–003, FR-001/002, FR-1 through FR-3 and FR-001..FR-003.");
        after_three("See FR-001–«009» and FR-002/«012».");
        after_three("- **FR-003a**: Queue.\n\nSee FR-003a and «FR-003b».");
        after_three("- **FR-004**: Fine (a) members or (b) guests.\n\nSee FR-004b.");
    }

    #[test]
    fn leaves_alone_what_is_no_live_reference() {
        after_three("IDs look like `FR-009`.\n\n```\nFR-009\n```\n<!-- FR-009 -->\n~~FR-009~~");
        after_three(
            "FR-007 was removed. This replaces FR-008 (formerly FR-009). Ticket OPS-12, SHA-256.",
        );
        after_three("Note: FR-007-FR-008 removed as duplicates.");
        after_three("«FR-009» lists the books that were removed.");
        check(&RULE, "### FR-12: Lend\n### FR-31: Renew\nAs FR-14 says.");
        check(&RULE, "- **P1**: Must.\n- **P2**: Should.\n- **P3**: May.\n\nThe P99 latency.");
        check(
            &RULE,
            "## Speed (NFR-1)\n- NFR-1.1: Fast.\n## Size\n- NFR-2.1: Small.\n\nSee NFR-1, NFR-2 and «NFR-3».",
        );
    }

    #[test]
    fn another_features_id_is_looked_for_there() {
        let other = "=== specs/001-loans/spec.md\n- **FR-001**: A.\n- **FR-020**: B.\n";
        let this = |text: &str| {
            check(&RULE, &format!("=== specs/002-holds/spec.md\n{THREE}{text}\n{other}"))
        };
        this("As in 001-loans FR-020, feature 001's FR-020 and FR-020 of spec 001.");
        this("As in `specs/009-*` FR-044 and [FR-045](../009-fines/spec.md). FR-044 applies.");
        this("As in 001-loans «FR-021». Our own feature 002 «FR-030».");
    }

    #[test]
    fn an_id_with_only_parts_is_medium() {
        let found = check(
            &RULE,
            "- [ ] T001a Draw\n- [ ] T001b Paint\n- [ ] T002 Hang\n\nWait for «T001», not T001–T002.",
        );
        assert_eq!(found[0].severity, Severity::Medium);
    }

    #[test]
    fn knows_implied_ids() {
        let kiro = "=== .kiro/specs/a/requirements.md\n### 需求 1：借阅\n#### 验收标准\n1. 甲\n2. 乙\n=== .kiro/specs/a/tasks.md\n";
        check(
            &RULE,
            &format!(
                "{kiro}- [ ] 1. 做\n- [ ] 1.7 做\n  - _需求: 1.1-1.2, «1.3», «4»_\n  - _Requirements: All_\n  - _Depends: 1, «2.1»_\n\nTotal tasks: 24\n"
            ),
        );
        let kit = "=== specs/001-a/spec.md\n### User Story 1 - Lend\n1. **Given** a, **Then** b\n=== specs/001-a/tasks.md\n";
        check(
            &RULE,
            &format!(
                "{kit}## User Story «3»\n- [ ] T001 [US1] US1/AC1, «US1/AC2»\n- [ ] T002 [«US2»] x\n"
            ),
        );
    }
}
