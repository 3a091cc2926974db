//! A search passes over what git ignores.

use std::fs;
use std::path::Path;

use super::{DANGLING, SOUND, each, project};
use crate::sandbox::{Outcome, Sandbox, write_creating_folders};

const PATTERNS: [(&str, &str); 3] = [
    (".gitignore", "draft-*.md\n/top.md\nold/\n!old/kept.md\n[unclosed\n"),
    ("docs/.gitignore", "!draft-kept.md\r\ndeep/*\r\n!deep/kept.md\r\n!own-kept.md\r\n"),
    ("docs/api/.gitignore", "*.md\n!/spec.md\n"),
];

const FILES: [&str; 15] = [
    "top.md",
    "spec.md",
    "draft-a.md",
    "own-a.md",
    "excluded.md",
    "old/kept.md",
    "docs/top.md",
    "docs/draft-a.md",
    "docs/draft-kept.md",
    "docs/own-kept.md",
    "docs/excluded.md",
    "docs/deep/a.md",
    "docs/deep/kept.md",
    "docs/api/spec.md",
    "docs/api/v2/spec.md",
];

fn checked_in(sandbox: &Sandbox, folder: &Path) -> Vec<String> {
    let mut check = sandbox.specrev(&["check", "--output-format", "json"]);
    let report = Outcome::of(check.current_dir(folder)).ended("clean", 0);
    each(&report, "specs", "path").into_iter().map(str::to_owned).collect()
}

#[test]
fn it_agrees_with_git_from_any_folder_of_any_work_tree() {
    let sandbox = Sandbox::repository(&PATTERNS);
    sandbox.write(".git/info/exclude", "excluded.md\n");
    write_creating_folders(&sandbox.outside("home/.config/git/ignore"), b"own-*.md\n");
    // Above the repository, and so of no effect.
    fs::write(sandbox.outside(".gitignore"), "spec.md\n").unwrap();
    sandbox.git(&["worktree", "add", "-q", "../linked"]);

    for top in [sandbox.path(""), sandbox.outside("linked")] {
        FILES.iter().for_each(|file| write_creating_folders(&top.join(file), SOUND.as_bytes()));
        assert_eq!(checked_in(&sandbox, &top).len(), 6);
        for folder in ["", "docs", "docs/api"].map(|folder| top.join(folder)) {
            let place = folder.to_str().unwrap();
            let listed = sandbox.git(&["-C", place, "ls-files", "-o", "--exclude-standard"]);
            assert_eq!(checked_in(&sandbox, &folder), listed.lines().collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_wide_tree_is_searched_whole_and_a_looping_link_is_not_followed() {
    let sandbox = project(&[(".gitignore", "b.md\n")]);
    for area in 0..40 {
        sandbox.write(&format!("area{area}/notes/a.md"), SOUND);
        sandbox.write(&format!("area{area}/notes/b.md"), DANGLING);
    }
    std::os::unix::fs::symlink("..", sandbox.path("area0/up")).unwrap();
    assert_eq!(checked_in(&sandbox, &sandbox.path("")).len(), 40);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_unicode_hides_nothing() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::new();
    let file = sandbox.path("").join(OsStr::from_bytes(b"pr\xeat/caf\xe9.md"));
    write_creating_folders(&file, DANGLING.as_bytes());
    let report = sandbox.run_json(&["check"]).ended("findings", 1);
    assert_eq!(each(&report, "findings", "file"), ["pr\u{fffd}t/caf\u{fffd}.md"]);
}
