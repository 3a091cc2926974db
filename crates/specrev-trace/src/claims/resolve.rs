//! Which criteria a reference claims, or why it claims none.

use specrev_core::{Finding, Location, Severity};

use super::index::{AddressIndex, ItemRef};
use super::text::Reference;

const LIST_HELP: &str = "`specrev trace --list` prints each criterion's address";
/// The cause of every claim that fits several specs.
const NAMES_NO_SPEC: &str = "it names no spec";

/// Why a claim counts for no criterion.
pub(super) struct BadClaim {
    rule: &'static str,
    severity: Severity,
    message: String,
    help: String,
    /// Claims with the same cause are reported as one.
    cause: Option<String>,
}

impl AddressIndex<'_> {
    /// The items of traced specs that a reference claims. One to another spec claims none, and is
    /// no mistake. `hint` names a spec for a reference that names none itself.
    pub(super) fn resolve<'r>(
        &self,
        reference: &Reference<'r>,
        hint: Option<&str>,
    ) -> Vec<Result<&'r ItemRef, BadClaim>> {
        let is_traced = |entry: &&ItemRef| self.is_traced(entry.spec);
        let first_traced = reference.entries.iter().find(is_traced);
        if first_traced.is_none() && !reference.is_marked {
            return Vec::new();
        }
        let mut candidates: Vec<&ItemRef> = reference.entries.iter().collect();
        // `Feature: Late fees` is a title; `Feature: late-fees` is a name, and must be right.
        let hint = hint.filter(|hint| !hint.contains(' ') || !self.specs_named(hint).is_empty());
        if let Some(name) = reference.qualifier.as_deref().or(hint) {
            let specs = self.specs_named(name);
            if specs.is_empty() {
                let help = self.qualifying_help(first_traced.map_or(0, |entry| entry.spec));
                let unknown = BadClaim::unknown(format!("no spec is called `{name}`"), help);
                return vec![Err(BadClaim { cause: Some(name.to_owned()), ..unknown })];
            } else if !specs.iter().any(|&spec| self.is_traced(spec)) {
                return Vec::new();
            }
            candidates.retain(|entry| specs.contains(&entry.spec));
            if candidates.len() > 1 && candidates.iter().any(|it| self.came_from(it, name)) {
                candidates.retain(|entry| self.came_from(entry, name));
            }
        }
        if candidates.is_empty() && reference.is_marked {
            let message = "no criterion has this address".to_owned();
            return vec![Err(BadClaim::unknown(message, LIST_HELP.to_owned()))];
        }
        let by_spec = candidates.chunk_by(|one, next| one.spec == next.spec);
        let traced = by_spec.filter(|own| self.is_traced(own[0].spec));
        traced.filter_map(|own| self.resolve_in_spec(reference, own, &candidates)).collect()
    }

    /// `own` are the candidates in one spec.
    fn resolve_in_spec<'r>(
        &self,
        reference: &Reference,
        own: &[&'r ItemRef],
        candidates: &[&ItemRef],
    ) -> Option<Result<&'r ItemRef, BadClaim>> {
        let entry = own[0];
        if own.len() > 1 {
            let (path, count) = (self.specs[entry.spec].path(), own.len());
            let message =
                format!("`{path}` has {count} items with this address, so the claim earns nothing");
            let cause = format!("{}/{}", entry.spec, entry.item);
            return Some(Err(BadClaim::ambiguous(message, LIST_HELP.to_owned(), cause)));
        } else if entry.criteria.is_empty() && !reference.is_marked {
            return None;
        }
        let is_rival =
            |other: &&&ItemRef| other.spec != entry.spec && !self.are_one_scenario(entry, other);
        if let Some(rival) = candidates.iter().find(is_rival) {
            let [one, other] = [entry, rival].map(|it| self.specs[it.spec].path());
            let message =
                format!("`{one}` and `{other}` both have this address, so the claim earns nothing");
            let help = self.qualifying_help(entry.spec);
            return Some(Err(BadClaim::ambiguous(message, help, NAMES_NO_SPEC.to_owned())));
        }
        if entry.criteria.is_empty() {
            let example = self.criteria[entry.spec].first().map_or("", |criterion| &criterion.id);
            let help = format!(
                "claim a criterion such as `{example}`, or add this ID's family to `families` under `[trace]`"
            );
            let message = "this is in the spec, but is not one of its criteria".to_owned();
            return Some(Err(BadClaim {
                severity: Severity::Low,
                ..BadClaim::unknown(message, help)
            }));
        }
        Some(Ok(entry))
    }

    fn qualifying_help(&self, spec: usize) -> String {
        let name = self.qualifier(spec);
        format!(
            "say which spec is meant: write `{name}#` before the address, or `Feature: {name}` at the top of the file"
        )
    }
}

impl BadClaim {
    fn unknown(message: String, help: String) -> Self {
        Self { rule: "unknown-criterion", severity: Severity::Medium, message, help, cause: None }
    }

    fn ambiguous(message: String, help: String, cause: String) -> Self {
        Self {
            rule: "ambiguous-claim",
            severity: Severity::Medium,
            message,
            help,
            cause: Some(cause),
        }
    }
}

/// One finding for each cause. It stands at the first claim, and shows the first in a few more files.
pub(super) fn findings(mut claims: Vec<(Location, BadClaim)>) -> Vec<Finding> {
    const MOST_RELATED: usize = 4;
    // A comment on a group is read once for each of its tests.
    claims.sort_by_cached_key(|(place, _)| (place.file.clone(), place.span.start));
    claims.dedup_by(|one, other| one.0 == other.0 && one.1.rule == other.1.rule);
    let mut groups: Vec<(BadClaim, Vec<Location>)> = Vec::new();
    let mut by_cause = std::collections::HashMap::new();
    for (place, claim) in claims {
        let next = groups.len();
        let at = claim
            .cause
            .clone()
            .map_or(next, |cause| *by_cause.entry((claim.rule, cause)).or_insert(next));
        match groups.get_mut(at) {
            Some((_, places)) => places.push(place),
            None => groups.push((claim, vec![place])),
        }
    }
    let finding = |(claim, mut places): (BadClaim, Vec<Location>)| {
        let (BadClaim { rule, severity, mut message, help, .. }, count) = (claim, places.len());
        places.dedup_by(|one, other| one.file == other.file);
        match (count, places.len()) {
            (1, _) => {}
            (_, 1) => message += &format!("; {count} claims in this file have the same fault"),
            (_, files) => {
                message += &format!("; {count} claims in {files} files have the same fault")
            }
        }
        let first = places.remove(0);
        places.truncate(MOST_RELATED);
        Finding { help, related: places, ..Finding::new(rule, severity, first, message) }
    };
    groups.into_iter().map(finding).collect()
}
