use foldhash::{HashMap, HashSet};

use crate::lint::{Context, Rule, Severity};
use crate::spec::{Covered, ItemKind, Spec};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "uncovered-requirement",
    is_default: false,
    summary: "A requirement, story or criterion that no task cites",
    explanation: "It may never be built. But a task often does the work without citing it, so \
        the rule is off by default. It speaks only where the tasks make a habit \
        of citing that kind of item: any story, or most of the others. A coverage table in the task \
        file counts as a citation. If some task cites \"all\" requirements, the finding is `low`.",
    bad: "- FR-1: Lend.\n- FR-2: Renew.\n- FR-3: Hold.\n\n## Tasks\n- [ ] T001 Lend (FR-1)\n- [ ] T002 Renew (FR-2)\n",
    good: "- FR-1: Lend.\n- FR-2: Renew.\n- FR-3: Hold.\n\n## Tasks\n- [ ] T001 Lend (FR-1)\n- [ ] T002 Renew and hold (FR-2, FR-3)\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let items = context.spec.items();
    let task_files: HashSet<usize> =
        spec.of_kind(ItemKind::Task).map(|(_, task)| task.document).collect();
    let in_task_file =
        spec.mentions().iter().filter(|mention| task_files.contains(&mention.document));
    let listed: HashSet<usize> = in_task_file
        .filter_map(|mention| {
            mention.target.filter(|&item| items[item].document != mention.document)
        })
        .collect();
    let coverage = spec.coverage();
    let group = |covered: &Covered| {
        (items[covered.item].key.as_ref().map(|key| key.family()), items[covered.item].kind)
    };
    let mut tallies: HashMap<_, (usize, usize)> = HashMap::default();
    for covered in &coverage {
        let (cited, all) = tallies.entry(group(covered)).or_default();
        *cited += usize::from(!covered.tasks.is_empty());
        *all += 1;
    }
    let is_uncited = |covered: &&Covered| {
        let item = &items[covered.item];
        let (cited, all) = tallies[&group(covered)];
        let is_habit = item.kind == ItemKind::Story
            || cited >= 2
                && cited * 5 >= all * 3
                && item.key.as_ref().is_some_and(|key| !key.family().starts_with("criterion of"));
        is_habit
            && covered.tasks.is_empty()
            && !listed.contains(&covered.item)
            && !is_deferred(spec, covered.item)
    };
    let uncited: Vec<usize> =
        coverage.iter().filter(is_uncited).map(|covered| covered.item).collect();
    // A requirement of which nothing is cited gets one finding, not one for each criterion.
    let partly_cited: HashSet<_> = spec
        .of_kind(ItemKind::Criterion)
        .filter(|(index, _)| uncited.binary_search(index).is_err())
        .filter_map(|(_, item)| item.parent)
        .collect();
    let whole = |item: usize| match (items[item].kind, items[item].parent) {
        (ItemKind::Criterion, Some(parent)) if !partly_cited.contains(&parent) => parent,
        _ => item,
    };
    let severity = if !uncited.is_empty() && task_files.iter().any(|&file| cites_all(spec, file)) {
        Severity::Low
    } else {
        Severity::Medium
    };
    for item in text::sorted_set(uncited.iter().map(|&item| whole(item)))
        .into_iter()
        .map(|item| &items[item])
    {
        let name = match item.kind {
            ItemKind::Criterion => "criterion",
            ItemKind::Story => "story",
            _ => "requirement",
        };
        let message = format!("no task cites {name} `{}`", item.id.as_deref().unwrap_or_default());
        context
            .report_item(item, message)
            .help("add a task for it, or cite it in the task that covers it")
            .severity(severity);
    }
}

fn is_deferred(spec: &Spec, item: usize) -> bool {
    let item = &spec.items()[item];
    let file = &spec.documents()[item.document];
    let head = &file.blocks[item.blocks.start];
    let mut notes = file
        .lower_of(head)
        .split(['(', '['])
        .skip(1)
        .chain([file.lower_of(head).split_once(':').map_or("", |(_, rest)| rest.trim_start())]);
    file.is_struck(head.text.start)
        || notes.any(|note| {
            [List::Gone, List::Open].into_iter().any(|list| words::list(list).strip(note).is_some())
        })
}

fn cites_all(spec: &Spec, document: usize) -> bool {
    let file = &spec.documents()[document];
    let lower = file.lower();
    let after = file
        .find(words::list(List::Requirement))
        .into_iter()
        .filter_map(|label| lower[label.end..].strip_prefix(':'));
    after
        .into_iter()
        .any(|rest| words::list(List::All).strip(rest.trim_start_matches([' ', '_'])).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn speaks_only_where_citing_is_a_habit() {
        let spec = "=== specs/001-a/spec.md\n### User Story 1 - A\n«### User Story 2 - B»\n### User Story 3 - C\n## Requirements\n- **FR-001**: A.\n- **FR-002**: B.\n- **FR-003**: C.\n- **SC-001**: D.\n";
        check(
            &RULE,
            &format!(
                "{spec}=== specs/001-a/tasks.md\n- [ ] T001 [US1] A (FR-001), like feature 007's US2\n## Phase 4: User Story 3\n- [ ] T002 C\n"
            ),
        );
    }

    #[test]
    fn a_wholly_uncited_requirement_is_one_finding() {
        let criteria = "#### 受け入れ基準\n1. 甲\n2. 乙\n";
        let requirements = format!(
            "### 要件1\n{criteria}«3. 丙»\n### 要件2\n{criteria}### 要件3\n{criteria}«### 要件4»\n{criteria}"
        );
        check(
            &RULE,
            &format!(
                "=== .kiro/specs/a/requirements.md\n{requirements}=== .kiro/specs/a/tasks.md\n## Task 1: 作る\n- [ ] 1.1 作る\n- _Requirements: 1.1-1.2, 2.1_\n- [ ]* 1.2 試す\n    - **Validates: Requirements 2.2, 3**\n"
            ),
        );
    }
}
