use super::operation;
use crate::dialects::hora::features::Version;
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::{self, TableKind, is_blank};
use crate::lint::{Context, Rule, Severity};

pub(super) const RULE: Rule = Rule {
    name: "hora-caller",
    severity: Severity::High,
    summary: "A Hora operation that does not say who may call it",
    explanation: "It would be built open to anyone. This holds for REST tables and for listed \
        features too. A screen's table only cites operations, and needs no caller.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n| schema | kind | caller |\n|---|---|---|\n| `borrow` | mutation | |\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n| schema | kind | caller |\n|---|---|---|\n| `borrow` | mutation | a member |\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let version = Version::of(spec);
    let declaring = version.tables(spec.documents()).filter(|(.., table)| {
        matches!(table.kind(), Some(TableKind::Operations | TableKind::Rest))
    });
    for (_, document, table) in declaring {
        let column = table.column(tables::CALLER);
        for row in table.rows().filter(|row| column.is_none_or(|column| is_blank(row.cell(column))))
        {
            let message = format!("{} has no caller", operation::name(table, row));
            context
                .report(document, row.span(), message)
                .help("say in the `caller` column who may call it, even if that is anyone")
                .send_back_to(Stage::Security);
        }
    }
}
