use crate::dialects::hora::features::Version;
use crate::dialects::hora::files;
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::{self, Row, Table, TableKind, is_blank, says_none};
use crate::lint::{Context, Rule, Severity};
use crate::text::{self, Span};

pub(super) const RULE: Rule = Rule {
    name: "hora-operation",
    severity: Severity::High,
    summary: "A Hora operation without a kind or known input fields, or a job without its reason",
    explanation: "The builder would have to invent the contract. The kinds are `query`, `mutation`, \
        `subscription` and any that the project's `docs/stack/artifacts.md` names; a REST table \
        implies its own. `XInput(a, b)` and `XInput()` state fields, and a bare `XInput` does only \
        if its schema is written out. A background job says why it is not in the request path.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n| schema | input | kind |\n|---|---|---|\n| `borrow` | `BorrowInput` | mutation |\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n| schema | input | kind |\n|---|---|---|\n| `borrow` | `BorrowInput(toolId)` | mutation |\n",
    run,
    ..super::BASE
};

/// What a message calls the operation in a row.
pub(super) fn name(table: Table<'_>, row: Row<'_>) -> String {
    match table.kind() {
        Some(TableKind::Rest) => format!("`{} {}`", row.cell(0), row.cell(1)),
        _ => format!("`{}`", row.cell(0)),
    }
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let handbook =
        context.project.source(&files::in_project(spec.path(), "docs/stack/artifacts.md"));
    let handbook = handbook.map(|file| text::lower(file.text())).unwrap_or_default();
    for (_, document, table) in Version::of(spec).tables(spec.documents()) {
        let Some(kind) = table.kind() else { continue };
        for row in table.rows() {
            let cell = |names| table.column(names).map_or("", |column| row.written(column));
            let mut faults = Vec::new();
            match kind {
                TableKind::Operations => {
                    faults.extend(kind_fault(cell(tables::KIND), &handbook));
                    faults.extend(input_fault(context, cell(tables::INPUT)));
                }
                TableKind::Rest => {
                    // A dash is how a request without fields is written.
                    let request = cell(tables::REQUEST);
                    if request.is_empty() || request.contains(char::is_alphabetic) {
                        faults.extend(input_fault(context, request));
                    }
                }
                TableKind::Jobs if is_blank(cell(&["why", "理由"])) => faults.push((
                    "does not say why it is not in the request path".to_owned(),
                    "give the reason in the last column",
                )),
                _ => {}
            }
            for (fault, help) in faults {
                context
                    .report(document, row.span(), format!("{} {fault}", name(table, row)))
                    .help(help)
                    .send_back_to(Stage::Design);
            }
        }
    }
}

/// What is wrong with an operation, and the help for it.
type Complaint = (String, &'static str);

fn kind_fault(cell: &str, handbook: &str) -> Option<Complaint> {
    const HELP: &str = "make it `query`, `mutation` or `subscription`";
    let kind = text::label(cell);
    if is_blank(cell) {
        return Some(("has no kind".to_owned(), HELP));
    }
    let is_known =
        text::has_any_word(&text::lower(cell), &["query", "mutation", "subscription", "rest"])
            || !kind.is_empty() && text::has_word(handbook, &kind);
    (!is_known).then(|| (format!("has the unknown kind `{}`", cell.trim_matches('`')), HELP))
}

fn input_fault(context: &Context<'_>, cell: &str) -> Option<Complaint> {
    const HELP: &str = "write the fields as `XInput(a, b)`, or `XInput()` if there are none";
    let name = cell.trim_matches('`');
    let is_elided = text::contains_any(&text::lower(cell), &["(...)", "(…)", "(?)", "(tbd)"]);
    // A type's name starts with a capital; a field's does not.
    let is_bare = name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(text::is_word_char)
        && !says_none(name);
    let is_written_out = || {
        context.spec.documents().iter().any(|file| {
            let source = file.source().text();
            let opens_fields = |place: Span| {
                source[place.end..].trim_start_matches(['`', ' ', '=', ':']).starts_with(['(', '{'])
            };
            text::find_words(source, name).any(opens_fields)
                || file.headings().iter().any(|heading| text::has_word(&heading.title, name))
        })
    };
    (is_blank(cell) || is_elided || is_bare && !is_written_out())
        .then(|| ("does not state its input fields".to_owned(), HELP))
}
