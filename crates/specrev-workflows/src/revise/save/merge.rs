//! Carries a change over to a text that has been edited meanwhile.

use specrev_core::Source;
use specrev_project::process::{Git, complaint};
use specrev_project::{Failure, Status, files};

/// `now` with the change from `before` to `after`, or else the file in which the two edits meet.
pub(crate) fn three_ways(
    before: &[Source],
    after: &[Source],
    now: &[Source],
) -> Result<Result<Vec<Source>, String>, Failure> {
    let mut merged = now.to_vec();
    for (old, new) in before.iter().zip(after).filter(|(old, new)| old != new) {
        let Some(file) = merged.iter_mut().find(|file| file.path() == old.path()) else {
            return Ok(Err(old.path().to_owned()));
        };
        if file == old {
            *file = new.clone();
        } else if let Some(text) = by_git(file, old, new)? {
            *file = Source::new(old.path(), text);
        } else {
            return Ok(Err(old.path().to_owned()));
        }
    }
    Ok(Ok(merged))
}

fn by_git(now: &Source, before: &Source, after: &Source) -> Result<Option<String>, Failure> {
    let scratch = files::scratch_folder()?;
    // A checkout may have changed every line's ending.
    let is_converted = now.line_ending_at(0) != before.line_ending_at(0);
    for (name, file) in [("now", now), ("before", before), ("after", after)] {
        let mut text = file.text().to_owned();
        if is_converted && name != "now" {
            text = now.with_line_endings_at(0, &text);
        }
        files::write(&scratch.path().join(name), text.as_bytes())?;
    }
    let output =
        Git::at(scratch.path()).output(&["merge-file", "--stdout", "now", "before", "after"])?;
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned())),
        // The number of conflicts.
        Some(1..=127) => Ok(None),
        _ => {
            let message = format!("`git merge-file` failed: {}", complaint(&output));
            Err(Failure::new(Status::Error, message, "put right what git reports"))
        }
    }
}
