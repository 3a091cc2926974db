//! Appends a decision to `decisions.md`.

use jiff::ZonedDateTime;
use jiff::civil::Date;
use specrev_core::{Source, product_tree};
use specrev_project::Failure;
use specrev_project::store::records::RecordFolder;

use crate::critique::spec::DECISIONS;

pub(super) struct Decision<'a> {
    pub title: String,
    pub rationale: String,
    pub affects: &'a str,
    pub supersedes: Option<&'a str>,
}

impl Decision<'_> {
    /// Returns the decision's ID. With `was_begun`, an earlier process may already have added it.
    pub(super) fn append(&self, folder: &RecordFolder, was_begun: bool) -> Result<String, Failure> {
        let exists = folder.has(DECISIONS);
        let before = if exists { folder.read(DECISIONS)? } else { Source::new(DECISIONS, "") };
        if was_begun
            && let Some(last) = product_tree::decisions(&before).pop()
            && last.title == self.title
        {
            return Ok(last.id);
        }
        let (id, after) = self.added_to(&before, ZonedDateTime::now().date());
        folder.update(DECISIONS, exists.then(|| before.text()), &after)?;
        Ok(id)
    }

    /// The decision's ID, and the file's text with the decision at its end.
    fn added_to(&self, register: &Source, date: Date) -> (String, String) {
        // Any mention counts, so that the number of a record that cannot be read is not used again.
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
