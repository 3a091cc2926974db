//! The gaps that a team has accepted for now, kept in `specrev.lock`.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_project::Failure;
use specrev_project::process::Git;
use specrev_project::store::lockfile::{self, Entry, Lockfile};

use super::Tracer;
use super::matrix::{Acceptance, Coverage, Row};
use crate::criteria::archive::{self, ArchivedDelta};

/// Which gaps do not fail a run. Journals store it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GapRules {
    pub baseline: BaselineUse,
    /// Also those that were there when this branch left the revision.
    pub changed: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BaselineUse {
    #[default]
    Apply,
    Ignore,
    Write,
}

impl GapRules {
    pub const NONE_ACCEPTED: Self = Self { baseline: BaselineUse::Ignore, changed: None };

    /// Where this branch left `changed`.
    pub(crate) fn base_commit(&self, root: &Path) -> Result<Option<String>, Failure> {
        let Some(revision) = &self.changed else { return Ok(None) };
        let git = Git::at(root);
        let named = git.base_commit(revision)?;
        Ok(Some(git.query(&["merge-base", &named, "HEAD"])?.unwrap_or(named)))
    }
}

/// It is known by its criterion's words, so that a new place in a list does not end it, and
/// rewording does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Gap {
    hash: String,
    status: Coverage,
}

impl Entry for Gap {
    const KIND: &'static str = "gap";
}

/// Each tracer with its own rows.
fn by_spec<'a>(
    tracers: &'a [Tracer],
    mut rows: &'a mut [Row],
) -> impl Iterator<Item = (&'a Tracer, &'a mut [Row])> {
    tracers.iter().map(move |it| (it, rows.split_off_mut(..it.criteria.len()).unwrap_or_default()))
}

/// Makes today's gaps the accepted ones. Returns what to tell the user.
pub(super) fn write_baseline(tracers: &[Tracer], rows: &mut [Row]) -> Result<String, Failure> {
    let (lock, mut count) = (Lockfile::read(tracers[0].root())?, 0);
    for (tracer, rows) in by_spec(tracers, rows) {
        let mut gaps = Vec::new();
        for (row, criterion) in
            rows.iter_mut().zip(&tracer.criteria).filter(|(row, _)| row.is_gap())
        {
            gaps.push((row.id.clone(), Gap { hash: criterion.hash.clone(), status: row.status }));
            row.accepted = Some(Acceptance::Baseline);
        }
        count += gaps.len();
        if !gaps.is_empty() || !lock.entries::<Gap>(&tracer.target.path)?.is_empty() {
            Lockfile::update(tracer.root(), &tracer.target.path, |entries| *entries = gaps)?;
        }
    }
    Ok(match count {
        0 => "there are no gaps, so the baseline is empty".to_owned(),
        1 => format!("one gap is now accepted in {}; commit that file", lockfile::FILE),
        _ => format!("{count} gaps are now accepted in {}; commit that file", lockfile::FILE),
    })
}

/// Marks the rows whose gaps are accepted. Returns what to tell the user, if anything.
pub(super) fn apply_baseline(
    tracers: &[Tracer],
    lock: &Lockfile,
    deltas: &[ArchivedDelta],
    rows: &mut [Row],
) -> Result<Option<String>, Failure> {
    let mut closed = 0;
    for (tracer, rows) in by_spec(tracers, rows) {
        let mut accepted = Vec::new();
        for path in archive::paths_of(&tracer.target.path, deltas) {
            for (id, gaps) in lock.entries::<Gap>(path)? {
                accepted.extend(gaps.into_iter().map(|gap| (id.clone(), gap)));
            }
        }
        let mut namesakes: HashMap<&str, usize> = HashMap::new();
        tracer.criteria.iter().for_each(|it| *namesakes.entry(&it.hash).or_default() += 1);
        for (row, criterion) in rows.iter_mut().zip(&tracer.criteria) {
            // Of criteria that have the same words, one's gap is not another's.
            let is_own = |(id, gap): &&(String, Gap)| {
                gap.hash == criterion.hash && (*id == row.id || namesakes[&*gap.hash] == 1)
            };
            let mut own = accepted.iter().filter(is_own).peekable();
            closed += usize::from(own.peek().is_some() && row.status == Coverage::Covered);
            if row.is_gap() && own.any(|(_, gap)| !row.status.is_worse_than(gap.status)) {
                row.accepted = Some(Acceptance::Baseline);
            }
        }
    }
    let note = format!(
        "tests now cover {closed} of the baseline's gaps; run `--write-baseline` to keep it so"
    );
    Ok((closed > 0).then_some(note))
}
