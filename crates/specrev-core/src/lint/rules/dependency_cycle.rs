use crate::lint::{Context, Rule, Severity};
use crate::spec::dependency;

pub(super) const RULE: Rule = Rule {
    name: "dependency-cycle",
    severity: Severity::High,
    summary: "A ring of tasks or features that wait for each other",
    explanation: "None of them can ever start. Dependencies are read from such words as \"depends \
        on\", \"after\" and \"blocks\", from a table's column of that name, and from arrows in a \
        section about order.",
    bad: "- [ ] T001 Add the table (depends on T002)\n- [ ] T002 Add the query (depends on T001)\n",
    good: "- [ ] T001 Add the table\n- [ ] T002 Add the query (depends on T001)\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    report(context, spec.items().len(), spec.dependencies(), |item| dependency::name(spec, item));
}

/// Reports each cycle among `count` things.
pub(crate) fn report(
    context: &mut Context<'_>,
    count: usize,
    all: &[dependency::Dependency],
    name: impl Fn(usize) -> String,
) {
    const MOST_SHOWN: usize = 12;
    for cycle in dependency::cycles(count, all) {
        let first = &all[cycle[0]];
        let mut names: Vec<_> =
            cycle.iter().take(MOST_SHOWN).map(|&edge| name(all[edge].item)).collect();
        if cycle.len() > MOST_SHOWN {
            names.push("…".to_owned());
        }
        names.push(name(first.item));
        let others = cycle
            .iter()
            .take(MOST_SHOWN)
            .skip(1)
            .map(|&edge| context.location(all[edge].document, all[edge].span.clone()));
        let others: Vec<_> = others.collect();
        let message = format!("these wait for each other: {}", names.join(" → "));
        context
            .report(first.document, first.span.clone(), message)
            .help("drop one of the dependencies, or split an item in two")
            .related(others);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    const TASKS: &str =
        "- [ ] T001 Draw\n- [ ] T002 Paint (after T001)\n- [ ] T003 Hang, depends on T001-T002\n";

    #[test]
    fn prints_the_ring_as_a_path() {
        let found = check(&RULE, &format!("{TASKS}\nT001 depends on «T003»."));
        assert_eq!(found[0].message, "these wait for each other: T001 → T003 → T001");
        check(&RULE, "- [ ] T001 Draw (depends on «T001»)\n");
    }

    #[test]
    fn reads_each_way_of_saying_it() {
        check(&RULE, &format!("{TASKS}\nT001 blocks T002 and T003. T001 does not depend on T003."));
        check(&RULE, &format!("{TASKS}\nT002 blocks «T001»."));
        check(&RULE, &format!("{TASKS}\n## Order\nT001 → T002 → T003 → «T001»"));
        check(&RULE, &format!("{TASKS}\n## Order\nT003 → T002 → T001"));
        check(
            &RULE,
            "| ID | Feature | Depends on |\n|-|-|-|\n| F-1 | Lend | «F-2» |\n| F-2 | Hold | F-1 |\n",
        );
        check(
            &RULE,
            "### Task 1: Draw\n**Depends on:** Task «2»\n### Task 2: Paint\n**Depends on:** Task 1\n",
        );
        check(
            &RULE,
            "- [ ] T001 Test, which fails until T002; rerun it after T002\n- [ ] T002 Build (needs T001)\n",
        );
    }
}
