//! `decisions.md`: records that each have a fenced YAML block, a heading and a rationale.

use super::Yaml;
use crate::syntax::yaml;
use crate::text::{Source, Span};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decision {
    pub id: String,
    pub title: String,
    /// Where the word `active` stands, if that is its status.
    pub active: Option<Span>,
    pub(super) date: Option<String>,
}

/// The records that can be read, in order.
pub fn decisions(register: &Source) -> Vec<Decision> {
    let text = register.text();
    let lines = (1..=register.line_of(text.len())).map(|line| register.line_span(line));
    let fences: Vec<Span> = lines.filter(|line| text[line.clone()].trim_end() == "---").collect();
    let read = |pair: &[Span]| {
        let fields = Yaml::parse(register, pair[0].end..pair[1].start).ok()??;
        let id = fields.word("id").filter(|id| id.starts_with("DEC-"))?;
        let heading = text[pair[1].end..].trim_start().lines().next().unwrap_or_default();
        let title = heading.split_once(id).map_or("", |(_, title)| title);
        let active = fields.get("status").filter(|status| status.scalar() == Some("active"));
        Some(Decision {
            id: id.to_owned(),
            title: title.trim_matches([' ', '—', '-', ':']).to_owned(),
            active: active.map(|status| status.span.clone()),
            date: fields.word("date").and_then(yaml::date).map(str::to_owned),
        })
    };
    fences.windows(2).filter_map(read).collect()
}
