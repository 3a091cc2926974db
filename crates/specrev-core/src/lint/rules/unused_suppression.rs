use crate::lint::{Context, Rule, Severity};
use crate::syntax::Suppression;
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "unused-suppression",
    severity: Severity::Low,
    has_fix: true,
    summary: "A `specrev: ignore` comment that suppresses nothing",
    explanation: "A comment that has outlived its finding will hide the next real one. A comment \
        for a rule that did not run is left alone.",
    bad: "<!-- specrev: ignore placeholder -- the limit is agreed in March -->\nThe limit is 40 books.\n",
    good: "The limit is 40 books.\n",
    ..Rule::BASE
};

/// Runs after the other rules, on each comment and the rule for which it was not needed.
pub(crate) fn report(
    context: &mut Context<'_>,
    rules: &[&Rule],
    unused: &[(usize, &Suppression, &str)],
) {
    if !context.settings.is_enabled(&RULE) {
        return;
    }
    context.run(&RULE);
    for &(document, comment, name) in unused {
        let span = comment.span.clone();
        match rules.iter().find(|rule| rule.name == name) {
            None if name.is_empty() => {
                context
                    .report(document, span, "this comment names no rule")
                    .help("write `specrev: ignore RULE -- reason`");
            }
            None => {
                let nearest = text::nearest(name, rules.iter().map(|rule| rule.name));
                let help = nearest.map(|nearest| format!("did you mean `{nearest}`?"));
                context
                    .report(document, span, format!("there is no rule `{name}`"))
                    .help(help.unwrap_or_else(|| "`specrev rule` lists them".to_owned()));
            }
            Some(rule) if !context.settings.is_enabled(rule) => {}
            // It does not look for its leads unless it is named.
            Some(rule) if rule.name == "missing-name" && !context.settings.names(rule) => {}
            Some(rule) if rule.name == "shifted-id" && context.base.is_none() => {}
            Some(_) => {
                let removed = context.spec.documents()[document].with_its_line(span.clone());
                let message = format!("there is no `{name}` finding here to ignore");
                let draft = context.report(document, span, message);
                if comment.rules.len() == 1 {
                    draft.help("remove the comment").fix(removed, "");
                } else {
                    draft.help(format!("remove `{name}` from the comment"));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::rules::placeholder;
    use crate::testing::{check, fixed};

    #[test]
    fn a_comment_covers_its_own_block_or_the_next() {
        let ignore = "<!-- specrev: ignore placeholder -- agreed later -->";
        check(&placeholder::RULE, &format!("{ignore}\nLimit: TBD\n\nOwner: «TBD»\n"));
        check(&placeholder::RULE, &format!("- Limit: TBD {ignore}\n- Owner: «TBD»\n"));
        check(&placeholder::RULE, &format!("{ignore}\n\n| A | B |\n|-|-|\n| x | TBD |\n"));
        check(&placeholder::RULE, "A: TBD\n\n<!-- specrev: ignore-file numbering, placeholder -->");
        check(&placeholder::RULE, &format!("`{ignore}`\n\nLimit: «TBD»\n"));
        check(&RULE, &format!("{ignore}\nLimit: TBD\n"));
    }

    #[test]
    fn reports_comments_that_do_nothing() {
        check(
            &RULE,
            "«<!-- specrev: ignore placeholdr -->»\nA: TBD\n\n«<!-- specrev: ignore -->»\n",
        );
        assert_eq!(fixed(&RULE, RULE.bad), RULE.good);
    }
}
