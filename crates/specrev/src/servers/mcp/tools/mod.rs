//! The tools. Each is the type of its input, and one line in `ALL`.
//!
//! No input names a model, an address, a command or a config file: those are the user's to choose.

mod continuing;
mod decisions;
mod offline;
mod workflows;

use rmcp::model::{CallToolResult, JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use specrev_core::Dialect;
use specrev_project::{Failure, Report, Status};
use specrev_run::Frontend;

use super::Session;
use super::output::{self, Output};
use crate::render::to_json;

pub(super) const ALL: &[ToolEntry] = &[
    ToolEntry::of::<offline::Check>(),
    ToolEntry::of::<workflows::Review>(),
    ToolEntry::of::<workflows::Revise>(),
    ToolEntry::of::<decisions::Questions>(),
    ToolEntry::of::<decisions::Undo>(),
    ToolEntry::of::<workflows::Critique>(),
    ToolEntry::of::<workflows::Trace>(),
    ToolEntry::of::<workflows::Gate>(),
    ToolEntry::of::<continuing::Answer>(),
    ToolEntry::of::<continuing::Resume>(),
    ToolEntry::of::<continuing::Cancel>(),
    ToolEntry::of::<offline::Rule>(),
];

/// A tool's input. The type's doc comment is the tool's description.
trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const EFFECTS: Effects;

    /// Whether requests are to be returned whole, not only as files.
    fn is_inline(&self) -> bool {
        false
    }

    /// Returns the command's JSON report.
    fn run(self, session: &Session, host: &dyn Frontend) -> Result<Value, Failure>;
}

/// The most that a tool can do, from which its hints follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effects {
    None,
    /// Keeps a run, or adds files of its own.
    Records,
    /// Changes the spec, and commits.
    Edits,
    /// Runs the project's own commands.
    Runs,
}

pub(super) struct ToolEntry {
    pub name: &'static str,
    pub effects: Effects,
    schema: fn() -> JsonObject,
    pub call: fn(Value, &Session, &dyn Frontend) -> CallToolResult,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct SpecInput {
    /// The spec's file or folder. Without it, the evident spec is taken.
    pub spec: Option<String>,
    /// Only if the detected dialect is wrong.
    pub dialect: Option<Dialect>,
}

impl ToolEntry {
    const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, effects: T::EFFECTS, schema: schema::<T>, call: call::<T> }
    }

    pub(super) fn describe(&self, is_host_only: bool) -> rmcp::model::Tool {
        let mut input = (self.schema)();
        let description = input.remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().to_owned();
        let is_read_only = self.effects == Effects::None;
        let hints = ToolAnnotations::new()
            .read_only(is_read_only)
            .idempotent(is_read_only)
            .destructive(self.effects >= Effects::Edits)
            .open_world(self.effects == Effects::Runs || !is_read_only && !is_host_only);
        rmcp::model::Tool::new(self.name, description, input)
            .with_raw_output_schema(schema::<Output>().into())
            .with_annotations(hints)
    }
}

fn call<T: Tool>(arguments: Value, session: &Session, host: &dyn Frontend) -> CallToolResult {
    let input = T::deserialize(arguments).map_err(|error| {
        let message = format!("the arguments of `{}` are not valid: {error}", T::NAME);
        Failure::new(Status::Error, message, "follow the tool's input schema")
    });
    let inline = input.as_ref().is_ok_and(T::is_inline);
    let report = input.and_then(|input| input.run(session, host));
    let report = report.unwrap_or_else(|failure| to_json(Report::failed(T::NAME, failure)));
    output::result(report, inline)
}

/// An argument that names a run, which may be by its folder.
fn run_name<'a>(session: &Session, name: Option<&'a str>) -> Result<Option<&'a str>, Failure> {
    let name = name.map(str::trim).filter(|name| !name.is_empty());
    name.map(|name| session.require_inside(name)).transpose()?;
    Ok(name)
}

/// Without references, nulls or Rust's number formats, each of which some client rejects.
fn schema<T: JsonSchema>() -> JsonObject {
    let simplify = |schema: &mut Schema| {
        for keyword in ["format", "default", "title"] {
            schema.remove(keyword);
        }
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        if let Some(Value::Array(types)) = schema.get("type") {
            let first = types.first().cloned().unwrap_or_default();
            schema.insert("type".to_owned(), first);
        }
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    std::mem::take(generator.into_root_schema_for::<T>().ensure_object())
}
