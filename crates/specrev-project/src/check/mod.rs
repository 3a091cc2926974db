//! `check`: offline findings.

mod baseline;
mod cause;
mod coverage;
mod fix;
mod one;
mod plan;
mod run;
mod session;

use specrev_core::{Checked, Finding, Source, Spec};

pub use self::cause::{cause, sort_by_cause};
pub use self::coverage::{Coverage, CoveredItem};
pub use self::run::{BaselineMode, Detail, FixMode, Options, RuleCount, Skipped, run};
pub(crate) use self::session::CheckSession;
use crate::config::Config;
use crate::load::{Disk, Overlay, Target};
use crate::{Failure, SpecSummary};

/// What the offline pass read and found. Paths are the project's.
#[derive(Debug, Clone)]
pub struct Offline {
    pub spec: Spec,
    /// In the files that are in focus.
    pub findings: Vec<Finding>,
    pub summary: SpecSummary,
}

/// The offline pass over a spec whose files hold `sources`, which may be drafts.
pub fn offline(target: &Target, sources: Vec<Source>, config: &Config) -> Result<Offline, Failure> {
    let settings = config.settings();
    let spec = target.parse(sources, &settings)?;
    let project = Overlay { spec: &spec, below: &Disk::new(&target.root) };
    let Checked { mut findings, notes, milestones, .. } =
        specrev_core::check_against(&spec, None, &project, &settings);
    findings.retain(|finding| finding.locations().any(|place| target.is_in_focus(&place.file)));
    let summary = SpecSummary { notes, milestones, ..target.summary(&spec) };
    Ok(Offline { spec, findings, summary })
}

/// What the rules suspect of a spec, but cannot prove.
pub fn leads(target: &Target, spec: &Spec, config: &Config) -> Vec<Finding> {
    let project = Overlay { spec, below: &Disk::new(&target.root) };
    specrev_core::leads(spec, &project, &config.settings())
}
