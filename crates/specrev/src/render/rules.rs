//! The report that lists or explains the rules, for `specrev rule` and the MCP tool.

use serde::Serialize;
use specrev_core::{ALL_RULES, Rule};
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, Status, config};

use super::{Block, Outline};

#[derive(Serialize)]
pub(crate) struct Rules {
    rules: Vec<&'static Rule>,
    #[serde(skip)]
    explains: bool,
}

pub(crate) fn report(name: Option<String>, all: bool) -> Result<Report<Rules>, Failure> {
    config::known_rules(&name)?;
    let is_wanted =
        |rule: &&Rule| name.as_deref().is_none_or(|name| name == rule.name || name == ALL_RULES);
    let mut rules: Vec<_> = Rule::all().filter(is_wanted).collect();
    rules.sort_by_key(|rule| rule.dialect);
    let explains = all || name.is_some();
    Ok(Report::new("rule", Status::Clean, Rules { rules, explains }))
}

impl Outline for Report<Rules> {
    fn title(&self) -> Option<&'static str> {
        Some("Rules")
    }

    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let Rules { rules, explains } = &self.detail;
        let mut blocks = Vec::new();
        if rules.len() > 1 {
            let row = |rule: &&Rule| {
                let severity = if rule.is_default { rule.severity.name() } else { "off" };
                let cells = [rule.name, severity, rule.dialect.unwrap_or("any"), rule.summary];
                cells.map(str::to_owned).to_vec()
            };
            let header = vec!["Rule", "Default", "Dialect", "Reports"];
            blocks.push(Block::Table { header, rows: rules.iter().map(row).collect() });
            let hint =
                "`specrev rule NAME` explains one rule, and `specrev rule --all` every rule.";
            blocks.push(Block::Paragraph(hint.to_owned()));
        }
        if *explains {
            blocks.extend(rules.iter().copied().flat_map(explanation));
        }
        blocks
    }
}

fn explanation(rule: &Rule) -> Vec<Block<'static>> {
    let mut facts = format!("{}. Severity: {}.", rule.summary, rule.severity);
    if !rule.is_default {
        facts.push_str(&format!(" Off unless selected, as with `--extend-select {}`.", rule.name));
    }
    if rule.has_fix {
        facts.push_str(" `--fix` settles some of its findings.");
    }
    vec![
        Block::Heading(rule.name.to_owned()),
        Block::Paragraph(format!("{facts}\n\n{}\n\nReported:", rule.explanation)),
        Block::Example(rule.bad),
        Block::Paragraph("Not reported:".to_owned()),
        Block::Example(rule.good),
    ]
}

impl HasPaths for Rules {}
