use crate::lint::{Context, Rule};
use crate::spec::ItemKind;
use crate::text;
use crate::text::words::Language;

pub(super) const RULE: Rule = Rule {
    name: "openspec-wording",
    summary: "An English requirement without SHALL or MUST",
    explanation: "Without one of these words, in capitals, it is unclear whether the statement obliges, \
        and `openspec validate --strict` fails. A requirement in another language is left alone.",
    bad: "=== openspec/specs/holds/spec.md\n### Requirement: Expiry\nA hold should expire after 5 days.\n",
    good: "=== openspec/specs/holds/spec.md\n### Requirement: Expiry\nA hold SHALL expire after 5 days.\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    for (_, item) in spec
        .of_kind(ItemKind::Requirement)
        .filter(|(_, item)| item.needs_criteria && !item.statement.is_empty())
    {
        let is_english = || {
            let language = spec.documents()[item.document].language();
            language.of_sentence(&text::lower(&item.statement)) == Language::English
        };
        if !text::has_any_word(&item.statement, &["SHALL", "MUST"]) && is_english() {
            let message = "this requirement's statement has no SHALL or MUST";
            context.report_item(item, message).help("say what the system SHALL do");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn reads_the_whole_statement_and_only_english() {
        let file = "=== openspec/specs/a/spec.md\n";
        check(
            &RULE,
            &format!(
                "{file}### Requirement: A\n**ID**: R-1\n\nWhen it is late the desk\nSHALL charge.\n«### Requirement: It MUST»\nIt is SHALLOW.\n"
            ),
        );
        let english = "## Purpose\nThe desk lends the books that the members ask for.\n";
        check(
            &RULE,
            &format!("{file}{english}### Requirement: A\nEl sistema cancela la reserva.\n"),
        );
        check(&RULE, &format!("{file}### Requirement: 预约\n系统必须在五天后取消预约。\n"));
        check(
            &RULE,
            &format!(
                "{file}### Requirement: Reserva\nEl sistema debe cancelar la reserva de los socios.\n"
            ),
        );
    }
}
