//! Adds to another program's settings, and keeps their comments, order and layout.

use std::fmt::Display;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use specrev_project::{Failure, Status};

use super::plan::Plan;

pub(super) fn cannot_merge(file: &str, cause: impl Display) -> Failure {
    let message = format!("cannot add to `{file}`, so nothing was written: {cause}");
    Failure::new(Status::Error, message, "correct the file, and run `specrev init` again")
}

/// Changes the object at `keys` in a JSON file, making both if need be.
pub(super) fn edit_json(
    plan: &mut Plan<'_>,
    file: &str,
    keys: &[&str],
    change: impl FnOnce(&CstObject) -> Result<(), Failure>,
) -> Result<(), Failure> {
    plan.edit(file, |text| {
        let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
        let root = CstRootNode::parse(text, &ParseOptions::default())
            .map_err(|error| cannot_merge(file, error))?;
        let mut object = root
            .object_value_or_create()
            .ok_or_else(|| cannot_merge(file, "it is not a JSON object"))?;
        for key in keys {
            object = object
                .object_value_or_create(key)
                .ok_or_else(|| cannot_merge(file, format!("`{key}` is not an object")))?;
        }
        change(&object)?;
        Ok(Some(root.to_string()))
    })
}

/// Appends the table `[outer.name]` to a TOML file with this `body`, unless it is there. Either
/// way, the table gains each of the `needed` keys that it lacks.
pub(super) fn add_toml_table(
    plan: &mut Plan<'_>,
    file: &str,
    [outer, name]: [&str; 2],
    body: &str,
    needed: &[(&str, String)],
) -> Result<(), Failure> {
    plan.edit(file, |text| {
        let text = text.unwrap_or_default();
        let table_in = |text: &str| {
            let parsed: toml::Table = toml::from_str(text)?;
            Ok::<_, toml::de::Error>(parsed.get(outer).and_then(|tables| tables.get(name)).cloned())
        };
        let table = table_in(text).map_err(|error| cannot_merge(file, error.message()))?;
        let lacks = |key| table.as_ref().is_none_or(|table| table.get(key).is_none());
        let missing = needed.iter().filter(|(key, _)| lacks(*key));
        let lines: String = missing.map(|(key, value)| format!("{key} = {value}\n")).collect();
        let header = format!("[{outer}.{name}]");
        let merged = match table {
            Some(_) if lines.is_empty() => return Ok(Some(text.to_owned())),
            Some(_) => {
                let mut old_lines = text.split_inclusive('\n');
                let is_header =
                    |line: &str| line.replace([' ', '"', '\''], "").starts_with(&header);
                let rest: Option<usize> =
                    old_lines.any(is_header).then(|| old_lines.map(str::len).sum());
                rest.map(|rest| {
                    let (before, after) = text.split_at(text.len() - rest);
                    appended(before, &lines) + after
                })
            }
            None => {
                let gap = if text.is_empty() { "" } else { "\n" };
                Some(appended(text, &format!("{gap}{header}\n{body}{lines}")))
            }
        };
        let cause = format!("`{outer}` is not written as `[{outer}.NAME]` tables");
        let merged = merged.filter(|merged| table_in(merged).is_ok());
        merged.map(Some).ok_or_else(|| cannot_merge(file, cause))
    })
}

/// Appends those of the lines that a file lacks.
pub(super) fn add_lines(plan: &mut Plan<'_>, file: &str, lines: &[&str]) -> Result<(), Failure> {
    plan.edit(file, |text| {
        let text = text.unwrap_or_default();
        let missing = lines.iter().filter(|line| text.lines().all(|old| old.trim() != **line));
        Ok(Some(missing.fold(text.to_owned(), |text, line| appended(&text, &format!("{line}\n")))))
    })
}

/// `text` and then `lines`, with the line endings that `text` has.
fn appended(text: &str, lines: &str) -> String {
    let unended = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    text.to_owned() + &format!("{unended}{lines}").replace('\n', ending)
}
