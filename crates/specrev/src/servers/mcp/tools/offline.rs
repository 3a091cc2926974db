//! The tools that only read.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use specrev_core::Dialect;
use specrev_project::{Failure, check};
use specrev_run::Frontend;

use super::{Effects, Session, Tool};
use crate::render::{rules, to_json};

/// Find what can be proved wrong in specs, offline and in milliseconds: undefined or duplicate IDs,
/// broken links, placeholders, conflicting numbers. Changes nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Check {
    /// Files and folders. Without any, every spec is checked.
    paths: Vec<String>,
    /// Only if the detected dialect is wrong.
    dialect: Option<Dialect>,
    /// Run only these rules.
    select: Vec<String>,
    /// Do not run these rules.
    ignore: Vec<String>,
    /// Check only the specs touched since this commit.
    changed: Option<String>,
    /// Report IDs that have changed their meaning since this commit.
    base: Option<String>,
}

impl Tool for Check {
    const NAME: &'static str = "check";
    const EFFECTS: Effects = Effects::None;

    fn run(self, session: &Session, _: &dyn Frontend) -> Result<Value, Failure> {
        let Self { mut paths, dialect, select, ignore, changed, base } = self;
        if paths.is_empty() {
            paths.push(".".to_owned());
        }
        let options = check::Options {
            paths: paths.iter().map(|path| session.resolve(path)).collect::<Result<_, _>>()?,
            config: session.config.clone(),
            select: Some(select).filter(|rules| !rules.is_empty()),
            dialect,
            ignore,
            changed,
            base,
            ..check::Options::default()
        };
        Ok(to_json(check::run(&options)?))
    }
}

/// Explain one of `check`'s rules, with a bad and a good example, or list them all.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    /// Without it, all are listed.
    name: Option<String>,
}

impl Tool for Rule {
    const NAME: &'static str = "rule";
    const EFFECTS: Effects = Effects::None;

    fn run(self, _: &Session, _: &dyn Frontend) -> Result<Value, Failure> {
        let mut report = to_json(rules::report(self.name.clone(), false)?);
        if self.name.is_none()
            && let Some(listed) = report["rules"].as_array_mut()
        {
            for rule in listed.iter_mut().filter_map(Value::as_object_mut) {
                rule.retain(|field, _| !matches!(&**field, "explanation" | "bad" | "good"));
            }
        }
        Ok(report)
    }
}
