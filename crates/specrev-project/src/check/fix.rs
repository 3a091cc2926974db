//! `--fix` and `--diff`.

use specrev_core::edit::{self, Splice};
use specrev_core::{Checked, Settings, Severity, Source, Spec};

use super::{FixMode, Options};
use crate::Failure;
use crate::files::{self, Rewrite};
use crate::load::Target;
use crate::snapshot::diff;

pub(super) struct Fixed {
    pub spec: Spec,
    pub checked: Checked,
    pub count: usize,
}

/// Fixes in memory and checks again, since one fix can uncover another. `None` if none was made.
pub(super) fn repeatedly(
    target: &Target,
    settings: &Settings,
    spec: &Spec,
    checked: &Checked,
    check: impl Fn(&Spec) -> Checked,
) -> Option<Fixed> {
    const MOST_ROUNDS: usize = 10;
    let serious = |checked: &Checked| {
        checked.findings.iter().filter(|f| f.severity >= Severity::High).count()
    };
    let mut latest: Option<Fixed> = None;
    for _ in 0..MOST_ROUNDS {
        let (spec, checked, done) =
            latest.as_ref().map_or((spec, checked, 0), |f| (&f.spec, &f.checked, f.count));
        let mut count = done;
        let sources = spec.documents().iter().map(|document| {
            let own = checked.fixes.iter().filter(|fix| fix.file == document.path());
            let (source, made) = apply(document.source(), own.map(|fix| &fix.splice).collect());
            count += made;
            source
        });
        let sources = sources.collect();
        if count == done {
            break;
        }
        let Ok(next) = target.parse(sources, settings) else { break };
        let after = check(&next);
        if next.items().len() < spec.items().len() || serious(&after) > serious(checked) {
            break;
        }
        latest = Some(Fixed { spec: next, checked: after, count });
    }
    latest
}

/// The file after those splices that neither overlap nor are refused, and how many those were.
fn apply(source: &Source, mut splices: Vec<&Splice>) -> (Source, usize) {
    splices.sort_by_key(|splice| splice.span.start);
    splices.dedup_by(|later, earlier| later.span.start < earlier.span.end);
    edit::apply_all(source, &splices)
}

/// Where the fixes went.
pub(super) enum Delivery {
    Diff(String),
    /// To the files, or to the text from standard input, which is then given here.
    Applied {
        input: Option<String>,
    },
}

/// Saves the fixes, or describes them.
pub(super) fn deliver(
    target: &Target,
    before: &Spec,
    after: &Spec,
    options: &Options,
) -> Result<Delivery, Failure> {
    let pairs = before.documents().iter().zip(after.documents());
    let changed: Vec<_> = pairs
        .map(|(old, new)| (old.source(), new.source()))
        .filter(|(old, new)| old != new)
        .map(|(old, new)| (target.root.join(old.path()), old, new))
        .collect();
    if options.fix == FixMode::Diff {
        let diffs = changed
            .iter()
            .map(|(_, old, new)| diff::unified(&target.shown(old.path()), old.text(), new.text()));
        return Ok(Delivery::Diff(diffs.collect()));
    }
    if options.input.is_some() {
        let input = changed.first().map(|(_, _, new)| new.text().to_owned());
        return Ok(Delivery::Applied { input });
    }
    let rewrites = changed.iter().map(|(path, old, new)| Rewrite {
        path,
        before: old.text(),
        after: new.text(),
    });
    files::rewrite_all(&rewrites.collect::<Vec<_>>())?;
    Ok(Delivery::Applied { input: None })
}
