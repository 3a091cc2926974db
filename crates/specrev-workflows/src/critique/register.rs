//! `decisions.md`: the decisions in force, and adding one.

use std::collections::BTreeMap;

use specrev_core::{Source, product_tree};
use specrev_project::store::records;
use specrev_project::{Failure, files};

use super::memory::{Home, Reader};

pub(super) fn active(reader: &Reader<'_>) -> BTreeMap<String, String> {
    let register = reader.source(&reader.home.decisions).ok();
    let all = register.iter().flat_map(product_tree::decisions);
    all.filter(|decision| decision.active.is_some())
        .map(|decision| (decision.id, decision.title))
        .collect()
}

pub(super) struct Record<'a> {
    pub title: String,
    pub rationale: String,
    pub affects: &'a str,
    pub supersedes: Option<&'a str>,
}

impl Record<'_> {
    /// Returns the record's ID.
    pub(super) fn append(&self, home: &Home, was_begun: bool) -> Result<String, Failure> {
        let (file, path) = (&home.decisions, home.writable(&home.decisions)?);
        let exists = home.has(file);
        let before = if exists { files::read(&home.root, file)? } else { Source::new(file, "") };
        let last = product_tree::decisions(&before)
            .pop()
            .filter(|last| was_begun && last.title == self.title);
        if let Some(written) = last {
            return Ok(written.id);
        }
        let (id, after) = self.added_to(&before, &super::save::today());
        records::update(&path, exists.then(|| before.text()), &after)?;
        Ok(id)
    }

    /// Its ID, and the register with it at the end.
    fn added_to(&self, register: &Source, date: &str) -> (String, String) {
        // By any mention, so that the number of a record that cannot be read is not used again.
        let numbers = register.text().split("DEC-").skip(1).filter_map(|rest| {
            rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
        });
        let id = format!("DEC-{}", numbers.max().map_or(1, |highest| u64::from(highest) + 1));
        let mut text = register.text().to_owned();
        let old = product_tree::decisions(register)
            .into_iter()
            .find(|old| Some(&*old.id) == self.supersedes);
        if let Some(status) = old.and_then(|old| old.active) {
            text.replace_range(status, "superseded");
        }
        let opening = match &*text {
            blank if blank.trim().is_empty() => "# Decision Register\n\n",
            closed if closed.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        let is_plain = self.affects.chars().all(|c| c.is_alphanumeric() || "-./".contains(c));
        let affects = if is_plain {
            self.affects.to_owned()
        } else {
            serde_json::json!(self.affects).to_string()
        };
        let supersedes =
            self.supersedes.map(|old| format!("supersedes: {old}\n")).unwrap_or_default();
        let new = format!(
            "{opening}---\nid: {id}\nstatus: active\ndate: {date}\naffects: {affects}\n{supersedes}---\n\n## {id} — {}\n\n{}",
            self.title, self.rationale
        );
        (id, text + &register.with_line_endings_at(0, &new))
    }
}
