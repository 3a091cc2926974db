//! Findings that the user has dismissed. A dismissal holds while the text that it quotes is in the
//! spec, and covers that one defect, at no worse a severity.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Severity, fingerprints};
use specrev_project::Failure;
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_run::prompt::one_line;

use super::{Briefing, Claim, Evidence, locate, similarity};

/// Stored in `specrev.lock` and in journals.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dismissal {
    pub reason: String,
    pub message: String,
    pub quotes: Vec<Evidence>,
    /// Entries from earlier releases have neither this nor a fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// Set if it dismisses an offline finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
}

impl Entry for Dismissal {
    const KIND: &'static str = "dismissed";
}

impl Dismissal {
    pub(crate) fn of(finding: &Finding, briefing: &Briefing, reason: &str) -> Self {
        let quoted = |at: &Location| Evidence { file: at.file.clone(), quote: one_line(&at.quote) };
        let mut offline = offline(briefing).into_iter();
        Self {
            reason: reason.to_owned(),
            message: one_line(&finding.message),
            quotes: Claim::from(finding).places.iter().map(quoted).collect(),
            severity: Some(finding.severity),
            fingerprint: offline.find(|(_, known)| known.id == finding.id).map(|(print, _)| print),
        }
    }

    /// With no severity on record, a critical finding must be in the very words that were dismissed.
    fn covers_severity_of(&self, claim: &Claim) -> bool {
        match self.severity {
            Some(severity) => claim.severity <= severity,
            None => claim.severity < Severity::Critical || one_line(&claim.message) == self.message,
        }
    }

    fn is_of_same_finding(&self, other: &Self) -> bool {
        (&self.message, &self.quotes) == (&other.message, &other.quotes)
            && (self.severity.is_none() || self.fingerprint == other.fingerprint)
    }
}

/// The spec's offline findings, each with its fingerprint.
fn offline(briefing: &Briefing) -> Vec<(String, &Finding)> {
    let findings = &briefing.survey.findings;
    fingerprints(findings, briefing.quotable()).into_iter().zip(findings).collect()
}

/// An entry's key is its finding's ID, and a number if another finding had that ID first.
pub(crate) fn id_in(key: &str) -> &str {
    key.split('-').next().unwrap_or(key)
}

/// One spec's dismissals, each with its key. Stored in journals.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Dismissals {
    Exact(Vec<(String, Dismissal)>),
    /// The form in the journals of earlier releases, which matched by ID or likeness alone. A
    /// replay must take the path that the run took, so these still match in that way.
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

    /// Those whose quotations are in this state of the spec.
    pub(crate) fn over<'a>(&'a self, briefing: &'a Briefing) -> ActiveDismissals<'a> {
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
        let located = |(key, dismissal): (&'a String, &'a Dismissal)| {
            let places = locate(&matcher, &dismissal.quotes);
            if places.len() < dismissal.quotes.len() {
                return None;
            }
            let offline = if let Some(fingerprint) = &dismissal.fingerprint {
                Some(*by_fingerprint.get(fingerprint)?)
            } else if dismissal.severity.is_none() && !is_loose {
                let is_alike = |it: &&Finding| similarity(&it.message, &dismissal.message) >= 0.5;
                by_id.get(id_in(key)).copied().filter(is_alike)
            } else {
                None
            };
            // Its words may occur in many places, and an offline finding knows which is meant.
            let places = offline.map_or(places, |finding| finding.locations().cloned().collect());
            Some(LocatedDismissal { key, dismissal, places, offline })
        };
        let entries = entries.into_iter().filter_map(located).collect();
        ActiveDismissals { entries, offline: by_id, is_loose }
    }
}

pub(crate) struct ActiveDismissals<'a> {
    entries: Vec<LocatedDismissal<'a>>,
    /// All of the spec's offline findings, by ID.
    offline: HashMap<&'a str, &'a Finding>,
    is_loose: bool,
}

struct LocatedDismissal<'a> {
    key: &'a str,
    dismissal: &'a Dismissal,
    places: Vec<Location>,
    /// The offline finding that it dismisses.
    offline: Option<&'a Finding>,
}

impl<'a> ActiveDismissals<'a> {
    /// Why this was dismissed, if it was.
    pub(crate) fn reason(&self, id: &str, claim: &Claim) -> Option<&'a str> {
        let covering = self.entries.iter().find(|entry| self.covers(entry, id, claim));
        covering.map(|entry| entry.dismissal.reason.as_str())
    }

    /// A model may word a finding differently on another day, and may find two things wrong with
    /// the same words. So its finding is known by its place and its gist, never by its ID.
    fn covers(&self, entry: &LocatedDismissal<'_>, id: &str, claim: &Claim) -> bool {
        let dismissed = || Claim {
            places: entry.places.clone(),
            message: entry.dismissal.message.clone(),
            problem: String::new(),
            ..claim.clone()
        };
        if claim.places.is_empty() {
            false
        } else if self.is_loose {
            entry.key == id || claim.is_same_defect(&dismissed())
        } else if self.offline.contains_key(id) {
            entry.offline.is_some_and(|finding| finding.id == id)
                && entry.dismissal.covers_severity_of(claim)
        } else {
            entry.dismissal.covers_severity_of(claim) && claim.restates(&dismissed())
        }
    }
}

pub(crate) fn add(entries: &mut Vec<(String, Dismissal)>, id: &str, dismissal: Dismissal) {
    entries.retain(|(key, entry)| id_in(key) != id || !entry.is_of_same_finding(&dismissal));
    let mut key = id.to_owned();
    let mut number = 1;
    while entries.iter().any(|(taken, _)| *taken == key) {
        number += 1;
        key = format!("{id}-{number}");
    }
    entries.push((key, dismissal));
}

/// Removes the entries that cover this finding: only those under its ID, if there are any such.
/// If no entry covers it, the one whose key is the finding's ID is removed.
pub(crate) fn take_back(
    entries: &mut Vec<(String, Dismissal)>,
    finding: &Finding,
    briefing: &Briefing,
) {
    let (id, claim) = (finding.id.as_str(), Claim::from(finding));
    let dismissals = Dismissals::Exact(entries.clone());
    let in_force = dismissals.over(briefing);
    let mut covering: Vec<_> =
        in_force.entries.iter().filter(|entry| in_force.covers(entry, id, &claim)).collect();
    if covering.iter().any(|entry| id_in(entry.key) == id) {
        covering.retain(|entry| id_in(entry.key) == id);
    }
    if covering.is_empty() {
        entries.retain(|(key, _)| key != id);
    }
    for covered in covering {
        entries.retain(|(key, entry)| key != covered.key || entry != covered.dismissal);
    }
}
