//! `--base REF`: what a change to the spec touches or breaks.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Location, Source};

use crate::config::Config;
use crate::git::Git;
use crate::load::{self, Target};
use crate::reading::{Briefing, Claim, Room};
use crate::{Failure, check, diff, prompt};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Change {
    diff: String,
    /// Each file and line that is new, or stands beside a deletion.
    lines: BTreeSet<(String, usize)>,
    /// The IDs of the offline findings that the base had too.
    known: BTreeSet<String>,
}

impl Change {
    pub(super) fn since(
        base: &str,
        target: &Target,
        briefing: &Briefing,
        config: &Config,
    ) -> Result<Self, Failure> {
        let git = Git::at(&target.root);
        let commit = git.base_commit(base)?;
        let (mut earlier, mut diff, mut lines) = (Vec::new(), String::new(), BTreeSet::new());
        for now in &briefing.sources {
            let bytes = git.file_at(&commit, now.path())?.unwrap_or_default();
            let text = load::decode(now.path(), &bytes)?.0;
            // Git may store other line endings than the work tree has.
            let before = Source::new(now.path(), now.with_line_endings_at(0, &text));
            let unified = |source: &Source| source.text().replace("\r\n", "\n");
            let (old, new) = (unified(&before), unified(now));
            diff += &diff::unified(now.path(), &old, &new);
            lines.extend(diff::touched_lines(&old, &new).map(|line| (now.path().to_owned(), line)));
            earlier.extend((!text.is_empty()).then_some(before));
        }
        let known = if earlier.is_empty() {
            Vec::new()
        } else {
            check::offline(target, earlier, config)?.findings
        };
        Ok(Self { diff, lines, known: known.into_iter().map(|finding| finding.id).collect() })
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
