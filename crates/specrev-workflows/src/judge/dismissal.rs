//! Findings that the user has waved away. Each stays dismissed while the text it quotes stands, and
//! covers that one defect, at no worse a severity.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Severity, fingerprints};
use specrev_project::Failure;
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_run::prompt::one_line;

use super::{Briefing, Claim, Evidence, locate, similarity};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dismissal {
    reason: String,
    message: String,
    quotes: Vec<Evidence>,
    /// An entry without one has no fingerprint either, whatever it dismissed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    severity: Option<Severity>,
    /// Of an offline finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
}

impl Entry for Dismissal {
    const KIND: &'static str = "dismissed";
}

impl Dismissal {
    pub(crate) fn of(finding: &Finding, briefing: &Briefing, reason: &str) -> Self {
        let on_one_line = |Evidence { file, quote }| Evidence { file, quote: one_line(&quote) };
        let mut offline = offline(briefing).into_iter();
        Self {
            reason: reason.to_owned(),
            message: one_line(&finding.message),
            quotes: Claim::from(finding).evidence().into_iter().map(on_one_line).collect(),
            severity: Some(finding.severity),
            fingerprint: offline.find(|(_, known)| known.id == finding.id).map(|(print, _)| print),
        }
    }

    /// With no severity on record, a critical finding must be in the very words that were dismissed.
    fn reaches(&self, claim: &Claim) -> bool {
        let is_verbatim = || one_line(&claim.message) == self.message;
        self.severity.map_or_else(
            || claim.severity < Severity::Critical || is_verbatim(),
            |severity| claim.severity <= severity,
        )
    }

    fn is_of_same_finding(&self, other: &Self) -> bool {
        (&self.message, &self.quotes) == (&other.message, &other.quotes)
            && (self.severity.is_none() || self.fingerprint == other.fingerprint)
    }
}

/// The spec's offline findings, each after its fingerprint.
fn offline(briefing: &Briefing) -> Vec<(String, &Finding)> {
    let findings = &briefing.survey.findings;
    fingerprints(findings, briefing.quotable()).into_iter().zip(findings).collect()
}

/// An entry's key is its finding's ID, and a number if another finding had that ID first.
fn id_in(key: &str) -> &str {
    key.split('-').next().unwrap_or(key)
}

/// One spec's dismissals, each after its key.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Dismissals {
    Exact(Vec<(String, Dismissal)>),
    /// Only in the journal of a run that matched by ID or likeness alone. A replay must take the
    /// path that the run took, so it matches as that did.
    Loose(BTreeMap<String, Dismissal>),
}

impl Dismissals {
    pub(crate) fn read(root: &Path, spec: &str) -> Result<Self, Failure> {
        let mut entries = Vec::new();
        for (key, dismissals) in Lockfile::read(root)?.entries(spec)? {
            entries.extend(dismissals.into_iter().map(|dismissal| (key.clone(), dismissal)));
        }
        Ok(Self::Exact(entries))
    }

    /// Those whose text stands in this state of the spec.
    pub(crate) fn over<'a>(&'a self, briefing: &'a Briefing) -> InForce<'a> {
        let entries: Vec<_> = match self {
            Self::Exact(entries) => entries.iter().map(|(key, entry)| (key, entry)).collect(),
            Self::Loose(entries) => entries.iter().collect(),
        };
        let is_loose = matches!(self, Self::Loose(_));
        let offline = if entries.is_empty() { Vec::new() } else { offline(briefing) };
        let by_id: HashMap<&str, &Finding> =
            offline.iter().map(|&(_, finding)| (finding.id.as_str(), finding)).collect();
        let by_fingerprint: HashMap<String, &Finding> = offline.into_iter().collect();
        let matcher = Matcher::new(briefing.quotable());
        let place = |(key, dismissal): (&'a String, &'a Dismissal)| {
            let places = locate(&matcher, &dismissal.quotes);
            if places.len() < dismissal.quotes.len() {
                return None;
            }
            let offline = match (&dismissal.fingerprint, dismissal.severity) {
                (Some(fingerprint), _) => Some(*by_fingerprint.get(fingerprint)?),
                (None, None) if !is_loose => by_id
                    .get(id_in(key))
                    .copied()
                    .filter(|finding| similarity(&finding.message, &dismissal.message) >= 0.5),
                (None, _) => None,
            };
            // Its words may stand in many places, and an offline finding knows which is meant.
            let places = offline.map_or(places, |finding| finding.locations().cloned().collect());
            Some(Placed { key, dismissal, places, offline })
        };
        let standing = entries.into_iter().filter_map(place).collect();
        InForce { standing, offline: by_id, is_loose }
    }
}

pub(crate) struct InForce<'a> {
    standing: Vec<Placed<'a>>,
    /// All of the spec's offline findings, by ID.
    offline: HashMap<&'a str, &'a Finding>,
    is_loose: bool,
}

struct Placed<'a> {
    key: &'a str,
    dismissal: &'a Dismissal,
    places: Vec<Location>,
    /// The offline finding that it dismisses.
    offline: Option<&'a Finding>,
}

impl<'a> InForce<'a> {
    /// Why this was dismissed, if it was.
    pub(crate) fn reason(&self, id: &str, claim: &Claim) -> Option<&'a str> {
        let covering = self.standing.iter().find(|placed| self.covers(placed, id, claim));
        covering.map(|placed| placed.dismissal.reason.as_str())
    }

    /// A model may word a finding differently on another day, and may find two things wrong with
    /// the same words. So its finding is known by its place and its gist, never by its ID.
    fn covers(&self, placed: &Placed<'_>, id: &str, claim: &Claim) -> bool {
        let dismissed = || Claim {
            places: placed.places.clone(),
            message: placed.dismissal.message.clone(),
            problem: String::new(),
            ..claim.clone()
        };
        if claim.places.is_empty() {
            false
        } else if self.is_loose {
            placed.key == id || claim.is_same_defect(&dismissed())
        } else if self.offline.contains_key(id) {
            placed.offline.is_some_and(|finding| finding.id == id)
                && placed.dismissal.reaches(claim)
        } else {
            placed.dismissal.reaches(claim) && claim.restates(&dismissed())
        }
    }
}

pub(crate) fn add(entries: &mut Vec<(String, Dismissal)>, id: &str, dismissal: Dismissal) {
    entries.retain(|(key, entry)| id_in(key) != id || !entry.is_of_same_finding(&dismissal));
    let mut key = id.to_owned();
    for number in 2.. {
        if entries.iter().all(|(taken, _)| *taken != key) {
            break;
        }
        key = format!("{id}-{number}");
    }
    entries.push((key, dismissal));
}

/// Removes the entries that were made for this finding. If there are none, it came under another ID
/// then, and those that cover it go. If none does, the ID can only mean the entry of that name.
pub(crate) fn take_back(
    entries: &mut Vec<(String, Dismissal)>,
    finding: &Finding,
    briefing: &Briefing,
) {
    let (id, claim) = (finding.id.as_str(), Claim::from(finding));
    let dismissals = Dismissals::Exact(entries.clone());
    let in_force = dismissals.over(briefing);
    let mut covering: Vec<_> =
        in_force.standing.iter().filter(|placed| in_force.covers(placed, id, &claim)).collect();
    if covering.iter().any(|placed| id_in(placed.key) == id) {
        covering.retain(|placed| id_in(placed.key) == id);
    }
    entries.retain(|(key, entry)| match covering[..] {
        [] => key != id,
        _ => !covering.iter().any(|placed| placed.key == key && placed.dismissal == entry),
    });
}
