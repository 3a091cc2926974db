use crate::lint::{Context, Rule, Severity};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "unseen-criteria",
    severity: Severity::High,
    summary: "WannaBuild requirements without acceptance criteria, or with some that its gates do not see",
    explanation: "WannaBuild reads only the list under the first `Acceptance Criteria` heading, up to \
        the next heading of any level. A criterion anywhere else is never checked; that is `medium`.",
    bad: "=== .wannabuild/spec/requirements.md\n## Acceptance Criteria\n- A free tool is lent\n### Fees\n- A late day costs 25 cents\n",
    good: "=== .wannabuild/spec/requirements.md\n## Acceptance Criteria\n- A free tool is lent\n- A late day costs 25 cents\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let Some((index, file)) =
        context.documents().find(|(_, file)| file.path().ends_with("requirements.md"))
    else {
        return;
    };
    let headings = file.headings();
    let first = headings
        .iter()
        .position(|heading| text::lower(&heading.title).contains("acceptance criteri"));
    let end_of =
        |at: usize| headings.get(at + 1).map_or(file.source().text().len(), |next| next.span.start);
    let read = first.map_or(0..0, |at| headings[at].span.start..end_of(at));
    let is_listed = |start: usize| {
        file.source().text()[start..].starts_with(|c: char| "-*".contains(c) || c.is_ascii_digit())
    };
    let (seen, unseen): (Vec<_>, Vec<_>) = context
        .spec
        .criteria()
        .partition(|item| read.contains(&item.span.start) && is_listed(item.span.start));
    let help = "list every criterion directly under one `## Acceptance Criteria` heading";
    match unseen.first() {
        Some(item) => {
            let message = format!(
                "WannaBuild's gates do not see {} of the {} criteria",
                unseen.len(),
                seen.len() + unseen.len()
            );
            let severity = if seen.is_empty() { Severity::High } else { Severity::Medium };
            context.report(index, context.spec.head(item), message).help(help).severity(severity);
        }
        None if seen.is_empty() => {
            let span = first.map_or(file.source().line_span(1), |at| headings[at].span.clone());
            context.report(index, span, "the requirements have no acceptance criteria").help(help);
        }
        None => {}
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    #[test]
    fn only_the_first_list_counts() {
        let file = "=== .wannabuild/spec/requirements.md\n";
        check(&RULE, &format!("{file}«# Loans»\n\nSome words.\n"));
        check(
            &RULE,
            &format!(
                "{file}## Acceptance Criteria\n1. One\n## More acceptance criteria\n«- Two»\n- Three\n"
            ),
        );
    }
}
