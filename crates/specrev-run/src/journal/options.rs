//! The models and limits of a run. The journal keeps them.

use serde::{Deserialize, Serialize};

use super::Budget;
use crate::model::Models;

/// What the user may change each time a run is continued.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunOptions {
    pub models: Models,
    pub budget: Budget,
    /// Questions are recorded, not asked.
    pub no_input: bool,
    /// No answer is taken from another run.
    pub fresh: bool,
}
