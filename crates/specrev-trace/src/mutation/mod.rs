//! Small edits that break the code, and whether a criterion's tests notice them.

mod lab;
mod mutant;

use serde::{Deserialize, Serialize};

pub use self::lab::Lab;
pub use self::mutant::{MutableFiles, Mutant};

/// What came of one mutant. Journals store it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub file: String,
    pub line: usize,
    pub diff: String,
    pub outcome: TrialOutcome,
    /// The test that failed, or why nothing was learned.
    pub note: String,
    pub duration_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialOutcome {
    /// A test failed.
    Killed,
    /// Every test passed.
    Survived,
    /// The edited code does not build or load, so it counts for nothing.
    NotBuilt,
    TimedOut,
    /// The tests do not pass in the copy even without it.
    NotTried,
}
