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

/// Appends the table `[outer.name]` to a TOML file, unless it is there.
pub(super) fn add_toml_table(
    plan: &mut Plan<'_>,
    file: &str,
    [outer, name]: [&str; 2],
    body: &str,
) -> Result<(), Failure> {
    plan.edit(file, |text| {
        let text = text.unwrap_or_default();
        let parsed: toml::Table =
            toml::from_str(text).map_err(|error| cannot_merge(file, error.message()))?;
        if parsed.get(outer).is_some_and(|tables| tables.get(name).is_some()) {
            return Ok(Some(text.to_owned()));
        }
        let gap = match text {
            "" => "",
            _ if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let merged =
            text.to_owned() + &format!("{gap}[{outer}.{name}]\n{body}").replace('\n', ending);
        toml::from_str::<toml::Table>(&merged).map_err(|_| {
            cannot_merge(file, format!("`{outer}` is not written as `[{outer}.NAME]` tables"))
        })?;
        Ok(Some(merged))
    })
}
