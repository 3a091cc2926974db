//! What an edit did to a spec's text.

use specrev_core::{Location, Source};
use specrev_project::outbound;
use specrev_project::snapshot::diff;

pub(crate) struct SpecEdit {
    /// The changed lines alone, under each file's name.
    pub diff: String,
    /// The lines of the new text that are new, or stand beside a deletion.
    pub written: Vec<Location>,
    /// The same for the old text.
    pub removed: Vec<Location>,
    /// In bytes: of the lines that went or of those that came, whichever is more.
    pub size: usize,
}

impl SpecEdit {
    /// `None` unless both have the same files.
    pub(crate) fn between(before: &[Source], after: &[Source]) -> Option<Self> {
        if !before.iter().map(Source::path).eq(after.iter().map(Source::path)) {
            return None;
        }
        let (mut text, mut written, mut removed) = (String::new(), Vec::new(), Vec::new());
        let (mut came, mut went) = (0, 0);
        for (old, new) in before.iter().zip(after) {
            // Git may have changed the line endings.
            let [was, is] = [old, new].map(|file| file.text().replace("\r\n", "\n"));
            // A hunk may show only part of what marks a secret.
            outbound::remember(&was);
            let hunks = diff::hunks(&was, &is, 0);
            if !hunks.is_empty() {
                text += &format!("In {}:\n{hunks}", new.path());
            }
            let bytes =
                |sign| hunks.lines().filter(|it| it.starts_with(sign)).map(str::len).sum::<usize>();
            came += bytes('+');
            went += bytes('-');
            written
                .extend(diff::touched_lines(&was, &is).map(|at| new.location(new.line_span(at))));
            removed
                .extend(diff::touched_lines(&is, &was).map(|at| old.location(old.line_span(at))));
        }
        Some(Self { diff: text, written, removed, size: came.max(went) })
    }
}
