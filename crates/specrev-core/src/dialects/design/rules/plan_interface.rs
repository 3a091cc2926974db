use foldhash::HashMap;

use crate::lint::code_names::{self, is_compound};
use crate::lint::{Context, Rule, history};
use crate::spec::{Item, ItemKind};
use crate::syntax::{Document, TextRange};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "plan-interface",
    summary: "A task that consumes what no earlier task produces, and the code does not have",
    explanation: "Each task is built by someone who sees only the code and that task, and who will \
        have to make the name up. The rule reads the names in code spans after `Consumes:`. Any \
        mention in an earlier task or plan counts as producing it.",
    bad: "=== docs/superpowers/plans/2027-01-09-holds.md\n### Task 1: The sweep\n- Consumes: `Hold.age_days()`\n\
        ### Task 2: Age\n- Produces: `Hold.age_days()`\n",
    good: "=== docs/superpowers/plans/2027-01-09-holds.md\n### Task 1: Age\n- Produces: `Hold.age_days()`\n\
        ### Task 2: The sweep\n- Consumes: `Hold.age_days()`\n",
    run,
    ..super::BASE
};

/// The name that a piece of code is about: `age_days` in `Hold.age_days(now) -> int`.
fn subject(code: &str) -> Option<&str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let path = code.split(|c: char| !is_in_name(c) && !".:".contains(c)).next()?;
    let rest = &code[path.len()..];
    let name = path.trim_end_matches(':').rsplit(|c| !is_in_name(c)).next()?;
    let is_call = rest.starts_with('(');
    let is_alone = rest.is_empty() || rest.starts_with('<') || path.ends_with(':');
    (name.len() > 2 && (is_call || is_alone && is_compound(name))).then_some(name)
}

/// The names after a label in a task, with the list under that label.
fn labelled<'a>(file: &'a Document, task: &Item, label: &str) -> Vec<(&'a str, TextRange)> {
    let mut names = Vec::new();
    for at in task.blocks.clone() {
        let block = &file.blocks[at];
        let opens = |line: &TextRange| file.lower()[line.clone()].starts_with(label);
        let Some(line) = file.lines(block).find(opens) else { continue };
        let end = file.blocks[file.extent(at).end - 1].text.end;
        let words = &file.lower()[line.start + label.len()..end];
        let length = ["produces:", "consumes:"].iter().filter_map(|next| words.find(next)).min();
        let range = line.start..length.map_or(end, |length| line.start + label.len() + length);
        let code = file.code_spans(range);
        names
            .extend(code.filter_map(|span| Some((subject(&file.all_text()[span.clone()])?, span))));
    }
    names
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let tasks = spec.of_kind(ItemKind::Task).map(|(_, task)| task).filter(|it| it.parent.is_none());
    let tasks: Vec<&Item> = tasks.collect();
    let named = |task: &Item, label| labelled(&spec.documents()[task.document], task, label);
    let consumed: Vec<_> = tasks
        .iter()
        .flat_map(|&task| named(task, "consumes:").into_iter().map(move |it| (task, it)))
        .collect();
    if consumed.is_empty() {
        return;
    }
    // Where each word first stands in a task.
    let mut firsts: HashMap<&str, (usize, usize)> = HashMap::default();
    let mut producers: HashMap<&str, &Item> = HashMap::default();
    for &task in &tasks {
        let words = &spec.documents()[task.document].source().text()[task.span.clone()];
        for word in words.split(|c: char| !text::is_word_char(c)) {
            firsts.entry(word).or_insert((task.document, task.span.start));
        }
        for (name, _) in named(task, "produces:") {
            producers.entry(name).or_insert(task);
        }
    }
    for (task, (name, range)) in consumed {
        let producer = producers.get(name);
        let is_earlier =
            firsts.get(name).is_some_and(|&first| first < (task.document, task.span.start));
        if is_earlier
            || producer.is_some_and(|it| it.span == task.span)
            || code_names::of(context).has(name)
        {
            continue;
        }
        let span = spec.documents()[task.document].span_of(range);
        let related = producer.map(|later| context.item_location(later));
        let (message, help) = match producer {
            Some(_) => {
                (format!("`{name}` is produced only by a later task"), "put that task first")
            }
            None => (
                format!("no earlier task produces `{name}`, and the code does not have it"),
                "use the name that is produced, or add the task that produces it",
            ),
        };
        // The code of past work has moved on, and may once have had the name.
        let is_proved = producer.is_some() || !history::is_past_work(context);
        context
            .report(task.document, span, message)
            .help(help)
            .related(related)
            .proved_if(is_proved);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_name_comes_from_an_earlier_task_or_from_the_code() {
        let plan = "### Task 1: A\n```\ndef age_days(): ...\n```\n### Task 2: B\n**Interfaces:**\n\
            - Consumes: `Hold.age_days()`, `load_shelf`, `«ageInDays(now)»`, `«LateFee»`, `src/a.py`, `int`\n- Produces: `sweep(now) -> int`\n\
            ### Task 3: C\n- Consumes:\n  - `sweep(now)`\n- Produces: `LateFee`\n";
        let found = check(
            &RULE,
            &format!(
                "=== docs/superpowers/plans/2027-01-09-a.md\n{plan}=== a.py\ndef load_shelf(): ...\n"
            ),
        );
        assert_eq!(found[1].message, "`LateFee` is produced only by a later task");
    }
}
