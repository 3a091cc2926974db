//! What no edit may do, whatever the author says.

use std::sync::LazyLock;

use regex::Regex;
use specrev_core::{Finding, Severity, Source, Spec, UnitKind, shifted_ids};
use specrev_project::check::{Offline, offline};
use specrev_project::{Failure, outbound, pattern};
use specrev_run::prompt::one_line;

use crate::revise::LoopKind;
use crate::revise::draft::{Draft, review_note, sentences};

static DEFERRAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u:\b)(TODO|TBD|TBC|FIXME|(?i-u:to be (determined|decided|defined|confirmed)))(?-u:\b)",
    )
});

pub(super) struct EditGuard<'a> {
    draft: &'a Draft<'a>,
    /// The draft with the edits that have been admitted.
    pub sources: Vec<Source>,
    /// Whether the edits carry out the owner's answers, which may be to drop something.
    has_answers: bool,
    /// The offline pass over `sources`, once it has been needed.
    checked: Option<Offline>,
}

impl<'a> EditGuard<'a> {
    pub(super) fn new(draft: &'a Draft<'a>, has_answers: bool) -> Self {
        Self { draft, has_answers, sources: draft.sources().to_vec(), checked: None }
    }

    /// Takes `after` as the spec, or says in words for the author why it may not be.
    pub(super) fn admit(&mut self, after: Vec<Source>) -> Result<Result<(), String>, Failure> {
        if let Some(objection) = self.objection_to_text(&after) {
            return Ok(Err(objection));
        }
        let Draft { revise, config, .. } = self.draft;
        let old = match &mut self.checked {
            Some(checked) => checked,
            empty => empty.insert(offline(&revise.target, self.sources.clone(), config)?),
        };
        let new = match offline(&revise.target, after.clone(), config) {
            Ok(new) => new,
            Err(failure) => return Ok(Err(failure.message)),
        };
        let objection = match revise.options.kind {
            _ if self.has_answers => deferral(&self.sources, &after),
            LoopKind::Debate => None,
            LoopKind::Passes => {
                deferral(&self.sources, &after).or_else(|| deletion(&old.spec, &new.spec))
            }
        };
        let objection = objection
            .or_else(|| new_directive(&old.spec, &new.spec))
            .or_else(|| shifted_id(&old.spec, &new.spec))
            .or_else(|| new_high_finding(old, &new));
        if let Some(objection) = objection {
            return Ok(Err(one_line(&objection)));
        }
        self.sources = after;
        self.checked = Some(new);
        Ok(Ok(()))
    }

    /// The objections that need no offline pass.
    fn objection_to_text(&self, after: &[Source]) -> Option<String> {
        let before = &self.sources;
        if let Some(section) = &self.draft.section
            && !section.holds_all_changes(before, after)
        {
            return Some(format!("the edit reaches outside the section \"{}\"", section.title));
        }
        if review_note::count(before) != review_note::count(after) {
            return Some("review notes are not yours to add or remove".to_owned());
        }
        // The journal holds only masks, and a replay reads the secrets from the spec, so they must stay.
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
    let is_high = |finding: &&Finding| finding.severity >= Severity::High;
    let mut unmatched: Vec<&Finding> = old.findings.iter().filter(is_high).collect();
    for Finding { id, rule, message, .. } in new.findings.iter().filter(is_high) {
        let is_same =
            |old: &&Finding| old.id == *id || old.rule == *rule && old.message == *message;
        let Some(index) = unmatched.iter().position(is_same) else {
            return Some(format!("the edit adds a finding of `{rule}`: {message}"));
        };
        unmatched.remove(index);
    }
    None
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
    let with_written_id = old.items().iter().filter(|item| item.id_span.is_some());
    if let Some(id) = with_written_id.filter_map(|item| item.id.as_ref()).find(|id| !has(id)) {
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
    // A requirement in plain prose is no unit, so look for a sentence that nothing replaced.
    let [before, after] = [old, new].map(|spec| {
        let texts = spec.documents().iter().map(|document| document.source().text());
        texts.flat_map(sentences).map(one_line).collect::<Vec<_>>()
    });
    (after.len() < before.len() && after.iter().all(|sentence| before.contains(sentence)))
        .then(|| refusal("a sentence"))
}
