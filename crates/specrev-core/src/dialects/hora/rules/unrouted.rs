use crate::dialects::hora::files;
use crate::dialects::hora::order::stems;
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::{Names, Table, is_blank};
use crate::lint::{Context, Rule, Severity};
use crate::syntax::Document;
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "hora-unrouted",
    severity: Severity::High,
    summary: "Something that Hora's stage 0 recorded, and that no stage took up",
    explanation: "A row of `_divergence.md` with nothing under \"Routed to\" is a known difference \
        between documents and code that nobody decides. A row that `_assets.md` left unsettled is \
        `medium` while it names no stage or its stage is not ticked in `_stages.md`, and `low` if \
        the stage is ticked but most of the row's words appear nowhere.",
    bad: "=== specs/1.0.0/spec.md\n# Shed\n=== .hora/spec/1.0.0/_divergence.md\n| What | Read where | Routed to |\n|---|---|---|\n| A late fee | `fees.js` | |\n",
    good: "=== specs/1.0.0/spec.md\n# Shed\n=== .hora/spec/1.0.0/_divergence.md\n| What | Read where | Routed to |\n|---|---|---|\n| A late fee | `fees.js` | stage 1 |\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let record = |name| context.project.document(&files::record(context.spec.path(), "spec", name));
    let divergence = record("_divergence.md");
    let assets = record("_assets.md");
    let stages = record("_stages.md");
    if let Some(file) = divergence {
        check_divergence(context, &file);
    }
    if let Some(file) = assets {
        check_assets(context, &file, stages.as_deref());
    }
}

fn check_divergence(context: &mut Context<'_>, file: &Document) {
    for table in Table::among(file, 0..file.blocks.len()) {
        let Some(column) = table.column(&["routed", "振り分け", "送り先"]) else { continue };
        for row in table.rows().filter(|row| is_blank(row.cell(column))) {
            let message = format!(
                "the divergence \"{}\" is routed nowhere",
                text::excerpt(row.written(0), 60)
            );
            context
                .report_in(file.source(), row.span(), message)
                .help("have the stage that owns its subject decide it, and fill in \"Routed to\"")
                .send_back_to(stage_for(&text::lower(row.cell(0))));
        }
    }
}

/// The stage that a subject's words point to. Anything else is a matter of what the product does.
fn stage_for(subject: &str) -> Stage {
    const SECURITY: Names = &[
        "permission",
        "permissions",
        "caller",
        "authorization",
        "authentication",
        "権限",
        "認可",
        "認証",
    ];
    const DESIGN: Names = &[
        "table",
        "column",
        "operation",
        "endpoint",
        "query",
        "mutation",
        "job",
        "テーブル",
        "カラム",
    ];
    const WORDS: [(Stage, Names); 4] = [
        (Stage::Security, SECURITY),
        (Stage::Screens, &["screen", "page", "button", "画面"]),
        (Stage::Design, DESIGN),
        (Stage::Qualities, &["retention", "availability", "response time", "middleware", "性能"]),
    ];
    let found = WORDS.iter().find(|(_, words)| text::has_any_word(subject, words));
    found.map_or(Stage::UseCases, |(stage, _)| *stage)
}

fn check_assets(context: &mut Context<'_>, file: &Document, stages: Option<&Document>) {
    let is_ticked = |number: usize| {
        let mut blocks = stages.into_iter().flat_map(|stages| &stages.blocks);
        blocks.any(|block| block.number() == Some(number as u32) && block.is_ticked())
    };
    for table in Table::among(file, 0..file.blocks.len()) {
        let Some(column) = table.column(&["which stage", "settles", "ステージ"]) else {
            continue;
        };
        // Table rows are left out, because a review's own rows repeat the words and settle nothing.
        let decided = stages.into_iter().flat_map(|stages| {
            stages.blocks.iter().filter(|block| !block.is_row()).map(|block| stages.text(block))
        });
        let texts = context.spec.documents().iter().map(Document::all_text).chain(decided);
        let known = stems(&texts.collect::<Vec<_>>().join("\n"));
        for row in table.rows() {
            let number =
                row.cell(column).chars().find_map(|c| c.to_digit(10)).map(|digit| digit as usize);
            let words = stems(row.cell(0));
            let (severity, why) = match number {
                None => (Severity::Medium, "names no stage".to_owned()),
                // The review is under way, so a row left to it is for its readers.
                Some(7) => continue,
                Some(number) if !is_ticked(number) => {
                    (Severity::Medium, format!("stage {number} is not done"))
                }
                _ if words.iter().filter(|word| known.binary_search(word).is_ok()).count() * 2
                    < words.len() =>
                {
                    (Severity::Low, "the spec does not seem to speak of it".to_owned())
                }
                _ => continue,
            };
            let message =
                format!("\"{}\" was left unsettled, and {why}", text::excerpt(row.written(0), 60));
            context
                .report_in(file.source(), row.span(), message)
                .help("settle it in the spec, or record in `_stages.md` why it was dropped")
                .severity(severity)
                .send_back_to(number.and_then(Stage::numbered).unwrap_or(Stage::Assets));
        }
    }
}
