//! The documents that go with a spec: those that its dialect keeps beside it, and those that the
//! user names.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use specrev_core::Source;
use specrev_project::codebase::Codebase;
use specrev_project::config::Config;
use specrev_project::load::{Disk, Target};
use specrev_project::outbound::Withheld;
use specrev_project::{Failure, Status, pattern};
use specrev_run::model::estimate_tokens;

use super::Briefing;

/// The most that they take of a prompt together.
const MOST_TOKENS: u64 = 60_000;

/// Stored in journals.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Neighbours {
    pub sources: Vec<Source>,
    pub withheld: Vec<Withheld>,
}

impl Neighbours {
    /// `named` holds files and folders of the project.
    pub(super) fn read(
        target: &Target,
        briefing: &Briefing,
        config: &Config,
        named: &[String],
    ) -> Result<Self, Failure> {
        let spec = target.parse(briefing.sources.clone(), &config.settings())?;
        let usual = spec.neighbours(&Disk::new(&target.root));
        let mut neighbours = Self::default();
        if usual.is_empty() && named.is_empty() {
            return Ok(neighbours);
        }
        let codebase = Codebase::open(&target.root, &config.review.exclude)?;
        if let Some(refused) = named.iter().find(|place| !codebase.holds(place)) {
            let message = format!(
                "`{}` cannot be sent, as it is secret, empty, excluded or ignored by git",
                target.shown(refused)
            );
            return Err(Failure::new(
                Status::PreconditionFailed,
                message,
                "leave it out of `--context`",
            ));
        }
        let places = named.iter().chain(&usual).filter(|place| codebase.holds(place));
        let mut room = MOST_TOKENS;
        for file in places.flat_map(|place| codebase.select(place)) {
            if briefing.quotable().chain(&neighbours.sources).any(|known| known.path() == file) {
                continue;
            }
            let fitted = codebase.source(file).and_then(|source| {
                let tokens = estimate_tokens(&specrev_run::prompt::without_images(source.text()));
                room =
                    room.checked_sub(tokens).ok_or("the documents before it fill their share")?;
                Ok(source)
            });
            match fitted {
                Ok(source) if is_unfilled(&source) && !named.iter().any(|it| it == file) => {}
                Ok(source) => neighbours.sources.push(source),
                Err(reason) => neighbours.withheld.push(Withheld::new(file, reason)),
            }
        }
        Ok(neighbours)
    }
}

/// Whether a file is a template that still has its slots, such as `[PRINCIPLE_1_NAME]`.
pub(super) fn is_unfilled(source: &Source) -> bool {
    const FEWEST_SLOTS: usize = 3;
    static SLOT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^#+ \[[A-Z][A-Z0-9]*(?:[_ ][A-Z0-9]+)+\](?:[^(]|$)"));
    SLOT.find_iter(source.text()).count() >= FEWEST_SLOTS
}
