//! `--base REF`: what a change to the spec touches or breaks.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Location, Source};
use specrev_project::config::Config;
use specrev_project::load::{Disk, Past, Target};
use specrev_project::snapshot::{self, diff};
use specrev_project::{Failure, outbound};
use specrev_run::prompt;

use crate::judge::{Briefing, Claim, Room};

/// Stored in the journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct SpecChange {
    diff: String,
    /// Each file and line that is new, or is next to a deletion.
    lines: BTreeSet<(String, usize)>,
    /// The IDs of the offline findings that the base had too.
    known: BTreeSet<String>,
}

impl SpecChange {
    pub(super) fn since(
        base: &str,
        target: &Target,
        briefing: &Briefing,
        config: &Config,
    ) -> Result<Self, Failure> {
        let disk = Disk::new(&target.root);
        let change = snapshot::Change::of_branch(&target.root, base)?;
        let past = Past::new(&disk, &change);
        let earlier = past.sources(target, briefing.sources.iter());
        // Git may store other line endings than the work tree has.
        let text_in = |sources: &[Source], file: &str| {
            let source = sources.iter().find(|source| source.path() == file);
            source.map(|source| source.text().replace("\r\n", "\n")).unwrap_or_default()
        };
        let deleted =
            earlier.iter().filter(|old| !target.files.iter().any(|own| own == old.path()));

        let (mut diff, mut lines) = (String::new(), BTreeSet::new());
        for file in briefing.sources.iter().chain(deleted).map(Source::path) {
            let (old, new) = (text_in(&earlier, file), text_in(&briefing.sources, file));
            // A hunk may show only part of what marks a secret.
            outbound::remember(&old);
            diff += &diff::unified(file, &old, &new);
            lines.extend(diff::touched_lines(&old, &new).map(|line| (file.to_owned(), line)));
        }
        let settings = config.settings();
        let known =
            past.findings(target, &target.parse(briefing.sources.clone(), &settings)?, &settings);
        Ok(Self { diff, lines, known })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.diff.is_empty()
    }

    /// The diff, for a prompt. The spec itself matters more, so a long one is left out.
    pub(super) fn shown(&self, room: Room) -> String {
        if room.can_spare(&self.diff) {
            prompt::enclose("change", "since the base", &self.diff)
        } else {
            "The change is too long to show, so report on all that you are shown.".to_owned()
        }
    }

    pub(super) fn concerns(&self, claim: &Claim) -> bool {
        claim.from_change || claim.places.iter().any(|place| self.touches(place))
    }

    pub(super) fn concerns_offline(&self, finding: &Finding) -> bool {
        !self.known.contains(&finding.id) || finding.locations().any(|place| self.touches(place))
    }

    fn touches(&self, place: &Location) -> bool {
        (place.line..=place.end_line).any(|line| self.lines.contains(&(place.file.clone(), line)))
    }
}
