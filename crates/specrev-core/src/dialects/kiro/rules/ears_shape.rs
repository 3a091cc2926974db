use crate::lint::{Context, Rule, Severity};
use crate::spec::Item;
use crate::text;
use crate::text::words::Language;

pub(super) const RULE: Rule = Rule {
    name: "ears-shape",
    severity: Severity::Low,
    summary: "A criterion without SHALL among criteria that follow EARS",
    explanation: "Without SHALL it is unclear whether the statement obliges, and whom. The rule speaks \
        only where most of the spec's criteria have the word, so a spec in another style is left alone, as \
        is a criterion in another language.",
    bad: "=== .kiro/specs/holds/requirements.md\n### Requirement 1\n1. THE Desk SHALL lend books\n2. THE Desk SHALL renew loans\n3. Holds should expire\n",
    good: "=== .kiro/specs/holds/requirements.md\n### Requirement 1\n1. THE Desk SHALL lend books\n2. THE Desk SHALL renew loans\n3. WHEN a hold is 5 days old, THE Desk SHALL cancel it\n",
    yields_to: &["missing-outcome"],
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let has_shall = |item: &&Item| text::has_word(&text::lower(&item.statement), "shall");
    let (shaped, others): (Vec<&Item>, Vec<&Item>) = spec.criteria().partition(has_shall);
    if shaped.len() < others.len() * 2 {
        return;
    }
    let has_other_keyword = |item: &Item| text::has_any_word(&item.statement, &["MUST", "MAY"]);
    let is_english = |item: &Item| {
        let language = spec.documents()[item.document].language();
        language.of_sentence(&text::lower(&item.statement)) == Language::English
    };
    for item in others.iter().filter(|item| !has_other_keyword(item) && is_english(item)) {
        context
            .report_item(item, "this criterion has no SHALL")
            .help("write it as `WHEN trigger, THE system SHALL response`");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn reads_wrapped_lines_and_spares_other_styles() {
        let file = "=== .kiro/specs/a/requirements.md\n### Requirement 1\n";
        check(
            &RULE,
            &format!(
                "{file}1. When asked, the desk\n   shall lend\n2. THE Desk SHALL renew\n«3. It is quick»\n4. THE Desk MAY ring\n5. 延滞中は貸し出さないこと\n6. It SHALL log\n7. It SHALL ring\n8. It SHALL stop\n9. It SHALL wait\n"
            ),
        );
        check(&RULE, &format!("{file}1. Der Schalter leiht\n2. Der Schalter verlängert\n"));
        check(
            &RULE,
            "=== .kiro/specs/a/bugfix.md\n1.1 WHEN asked THEN it crashes\n\n2.1 WHEN asked THEN it SHALL lend\n2.2 It SHALL log\n",
        );
    }
}
