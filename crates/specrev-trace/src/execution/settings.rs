//! How a project is traced: the `[trace]` table of `specrev.toml`, and the flags that override it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use specrev_core::path;
use specrev_project::config::{SuiteTable, TraceTable};
use specrev_project::files;
use specrev_project::load::Target;

/// The flags that say how the tests are run. Journals store them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flags {
    pub test_command: Option<String>,
    /// Absolute paths.
    pub junit: Vec<PathBuf>,
    pub timeout_seconds: Option<u64>,
    pub families: Vec<String>,
}

/// Flags come first, then the table, then what the spec's own tool has on record.
pub fn settings(table: &TraceTable, flags: &Flags, target: &Target) -> TraceTable {
    let in_project = |report: &PathBuf| {
        let whole = report.to_string_lossy().replace('\\', "/");
        let inside = report.strip_prefix(&target.root).ok().map(Path::to_string_lossy);
        inside.and_then(|inside| path::resolve("", &inside.replace('\\', "/"))).unwrap_or(whole)
    };
    let tidy = |report: &String| in_project(&target.root.join(report));
    // The configured reports are those of the configured command.
    let names_report = |command: &String| command.contains(super::reporting::REPORT_PLACEHOLDER);
    let is_replaced = !flags.junit.is_empty() || flags.test_command.iter().any(names_report);
    let stated = flags.test_command.clone().or_else(|| table.test_command.clone());
    let with_flags = |suite: &SuiteTable| SuiteTable {
        timeout_seconds: flags.timeout_seconds.or(suite.timeout_seconds),
        ..suite.clone()
    };
    TraceTable {
        test_command: stated
            .or_else(|| wannabuild_command(target).filter(|_| table.suites.is_empty()))
            .filter(|command| !command.trim().is_empty()),
        junit: if is_replaced {
            flags.junit.iter().map(in_project).collect()
        } else {
            table.junit.iter().map(tidy).collect()
        },
        timeout_seconds: flags.timeout_seconds.or(table.timeout_seconds),
        families: [&table.families[..], &flags.families].concat(),
        suites: table.suites.iter().map(with_flags).collect(),
        ..table.clone()
    }
}

fn wannabuild_command(target: &Target) -> Option<String> {
    let file = files::read(&target.root, ".wannabuild/config.json").ok()?;
    let config: serde_json::Value = serde_json::from_str(file.text()).ok()?;
    Some(config["integration_test_command"].as_str()?.to_owned())
}
