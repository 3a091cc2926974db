//! What no edit may do, whatever the author says.

use std::sync::LazyLock;

use regex::Regex;
use specrev_core::{Finding, Severity, Source, Spec, UnitKind, shifted_ids};
use specrev_project::check::{Offline, offline};
use specrev_project::config::Config;
use specrev_project::{Failure, outbound, pattern};
use specrev_run::prompt::one_line;

use super::section::Section;
use super::{LoopKind, Revise, review_note};

static DEFERRAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u:\b)(TODO|TBD|TBC|FIXME|(?i-u:to be (determined|decided|defined|confirmed)))(?-u:\b)",
    )
});

pub(super) struct Guard<'a> {
    pub revise: &'a Revise,
    config: &'a Config,
    section: Option<&'a Section>,
    /// The spec with the edits that have been admitted.
    sources: Vec<Source>,
    /// The offline pass over `sources`, once it has been needed.
    checked: Option<Offline>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(
        revise: &'a Revise,
        config: &'a Config,
        section: Option<&'a Section>,
        sources: Vec<Source>,
    ) -> Self {
        Self { revise, config, section, sources, checked: None }
    }

    pub(super) fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Takes `after` as the spec, or says in words for the author why it may not be.
    pub(super) fn admit(&mut self, after: Vec<Source>) -> Result<Result<(), String>, Failure> {
        if let Some(objection) = self.objection_to_text(&after) {
            return Ok(Err(objection));
        }
        let target = &self.revise.target;
        let old = match &mut self.checked {
            Some(checked) => checked,
            empty => empty.insert(offline(target, self.sources.clone(), self.config)?),
        };
        let new = match offline(target, after.clone(), self.config) {
            Ok(new) => new,
            Err(failure) => return Ok(Err(failure.message)),
        };
        let keeps_everything = self.revise.options.kind == LoopKind::Passes;
        let objection = (keeps_everything
            .then(|| deferral(&self.sources, &after).or_else(|| deletion(&old.spec, &new.spec)))
            .flatten())
        .or_else(|| new_directive(&old.spec, &new.spec))
        .or_else(|| shifted_id(&old.spec, &new.spec))
        .or_else(|| new_high_finding(old, &new));
        if let Some(objection) = objection {
            return Ok(Err(one_line(&objection)));
        }
        (self.sources, self.checked) = (after, Some(new));
        Ok(Ok(()))
    }

    /// What can be told without parsing.
    fn objection_to_text(&self, after: &[Source]) -> Option<String> {
        let before = &self.sources;
        if let Some(section) =
            self.section.filter(|section| !section.holds_the_change(before, after))
        {
            return Some(format!("the edit reaches outside the section \"{}\"", section.title));
        }
        if review_note::count(before) != review_note::count(after) {
            return Some("review notes are not yours to add or remove".to_owned());
        }
        // The author has seen only masks. A replay finds the secrets behind them in the spec.
        let touches_secret = |(old, new): (&Source, &Source)| {
            old != new && outbound::secrets(old.text()) != outbound::secrets(new.text())
        };
        before.iter().zip(after).any(touches_secret).then(|| {
            "the edit adds or removes a secret; keep each `withheld-…` as it is, or ask".to_owned()
        })
    }
}

fn new_directive(old: &Spec, new: &Spec) -> Option<String> {
    let (old, new) = (old.directives(), new.directives());
    let count = |list: &[String], wanted: &String| {
        list.iter().filter(|directive| *directive == wanted).count()
    };
    let is_added = new.iter().any(|directive| count(&new, directive) > count(&old, directive));
    is_added.then(|| "the edit adds a suppression or an exemption; fix the text instead".to_owned())
}

fn shifted_id(old: &Spec, new: &Spec) -> Option<String> {
    let shift = shifted_ids(old, new).into_iter().next()?;
    Some(format!(
        "the edit moves `{}`, which is cited, to another requirement; keep each ID with its text",
        shift.id
    ))
}

/// A finding that only moved or was reworded is not new.
fn new_high_finding(old: &Offline, new: &Offline) -> Option<String> {
    let highs = |offline: &'_ Offline| -> Vec<Finding> {
        offline
            .findings
            .iter()
            .filter(|finding| finding.severity >= Severity::High)
            .cloned()
            .collect()
    };
    let mut unmatched = highs(old);
    let added = highs(new).into_iter().find(|finding| {
        let is_it = |known: &Finding| {
            known.id == finding.id
                || (&known.rule, &known.message) == (&finding.rule, &finding.message)
        };
        unmatched.iter().position(is_it).map(|index| unmatched.remove(index)).is_none()
    })?;
    Some(format!("the edit adds a finding of `{}`: {}", added.rule, added.message))
}

fn deferral(before: &[Source], after: &[Source]) -> Option<String> {
    let count = |sources: &[Source]| {
        sources.iter().map(|source| DEFERRAL.find_iter(source.text()).count()).sum::<usize>()
    };
    (count(after) > count(before))
        .then(|| "the edit adds a TODO or the like; decide it now, or ask".to_owned())
}

fn deletion(old: &Spec, new: &Spec) -> Option<String> {
    let refusal = |what: &str| {
        format!("the edit deletes {what}, and nothing may be deleted; correct it in place")
    };
    let has = |id: &String| new.items().iter().any(|item| item.id.as_ref() == Some(id));
    let mut written_ids = old
        .items()
        .iter()
        .filter(|item| item.id_span.is_some())
        .filter_map(|item| item.id.as_ref());
    if let Some(id) = written_ids.find(|id| !has(id)) {
        return Some(refusal(&format!("`{id}`")));
    }
    let (old_units, new_units) = (old.units(), new.units());
    let kinds = [
        (UnitKind::Heading, "a heading"),
        (UnitKind::Requirement, "a requirement"),
        (UnitKind::ListItem, "a list item"),
        (UnitKind::TableRow, "a table row"),
    ];
    for (kind, name) in kinds {
        let [before, after] = [&old_units, &new_units]
            .map(|units| units.iter().filter(|unit| unit.kind == kind).count());
        if after < before {
            return Some(refusal(name));
        }
    }
    // A requirement in plain prose is no unit. It shows as a sentence gone with nothing in its place.
    let sentences = |spec: &Spec| -> Vec<String> {
        let sources = spec.documents().iter().map(|document| document.source());
        sources
            .flat_map(|source| {
                review_note::sentences(source.text()).map(one_line).collect::<Vec<_>>()
            })
            .collect()
    };
    let (before, after) = (sentences(old), sentences(new));
    (after.len() < before.len() && after.iter().all(|sentence| before.contains(sentence)))
        .then(|| refusal("a sentence"))
}
