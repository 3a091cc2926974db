use super::operation;
use crate::dialects::hora::NAME;
use crate::dialects::hora::features::Version;
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::{self, Shape, is_blank};
use crate::lint::{Context, Rule, Severity};

pub(super) const RULE: Rule = Rule {
    name: "hora-caller",
    severity: Severity::High,
    dialect: Some(NAME),
    summary: "A Hora operation that does not say who may call it",
    explanation: "It would be built open to anyone. This holds for REST tables and for listed \
        features too. A screen's table only cites operations, and needs no caller.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n| schema | kind | caller |\n|---|---|---|\n| `borrow` | mutation | |\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n| schema | kind | caller |\n|---|---|---|\n| `borrow` | mutation | a member |\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let version = Version::of(spec);
    let declaring = version
        .tables(spec.documents())
        .filter(|(.., table)| matches!(table.shape(), Some(Shape::Operations | Shape::Rest)));
    for (_, document, table) in declaring {
        let column = table.column(tables::CALLER);
        for row in table.rows().filter(|row| column.is_none_or(|column| is_blank(row.cell(column))))
        {
            context
                .report(
                    document,
                    row.span(),
                    format!("{} has no caller", operation::name(table, row)),
                )
                .help("say in the `caller` column who may call it, even if that is anyone")
                .back_to(Stage::Security);
        }
    }
}
