//! How a command ended. The program computes this; a model's verdict never does.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Clean,
    Pass,
    Approved,
    /// The chosen fixes were made. It says nothing of the rest of the spec.
    Applied,
    /// `--estimate` was given, and nothing was spent.
    Estimate,
    /// `eval` did all its work. The figures may be good or bad.
    Measured,
    /// `eval plant` wrote its cases.
    Planted,
    /// There was nothing to give an opinion on.
    Empty,

    Findings,
    Fail,
    Failed,
    Escalated,
    Blocked,
    Inconclusive,
    NeedsInput,
    Stuck,
    CapHit,
    HardCap,
    Incomplete,
    Budget,

    /// Could not run, for a reason that has no status of its own: usage, config, the disk.
    Error,
    ResolveFailed,
    PreconditionFailed,
    NoModel,
    TemplateBug,
    DispatchError,
    Malformed,
    CommitFailed,
    SpecChanged,
    Interrupted,

    Waiting,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Clean
            | Self::Pass
            | Self::Approved
            | Self::Applied
            | Self::Estimate
            | Self::Measured
            | Self::Planted
            | Self::Empty => 0,
            Self::Findings
            | Self::Fail
            | Self::Failed
            | Self::Escalated
            | Self::Blocked
            | Self::Inconclusive
            | Self::NeedsInput
            | Self::Stuck
            | Self::CapHit
            | Self::HardCap
            | Self::Incomplete
            | Self::Budget => 1,
            Self::Error
            | Self::ResolveFailed
            | Self::PreconditionFailed
            | Self::NoModel
            | Self::TemplateBug
            | Self::DispatchError
            | Self::Malformed
            | Self::CommitFailed
            | Self::SpecChanged
            | Self::Interrupted => 2,
            Self::Waiting => 3,
        }
    }

    /// Whether a run that failed this way can go on once the cause is gone.
    pub fn is_resumable(self) -> bool {
        matches!(
            self,
            Self::Budget
                | Self::Error
                | Self::PreconditionFailed
                | Self::NoModel
                | Self::DispatchError
                | Self::CommitFailed
                | Self::Interrupted
        )
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = serde_json::to_value(self).map_err(|_| fmt::Error)?;
        f.pad(name.as_str().ok_or(fmt::Error)?)
    }
}
