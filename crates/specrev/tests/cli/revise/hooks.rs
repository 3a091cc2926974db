//! Whose text a round's commit holds when hooks and people are at work too.

use crate::sandbox::Sandbox;
use crate::shed::*;

const FORMAT: &str = "case $(cat docs/*) in *Formatted.*) ;; *) for f in docs/*; do echo Formatted. >>\"$f\"; done; fixed=1;; esac";

fn two_fixes(shed: Shed) -> Shed {
    shed.round(1, &[fee("high")], &[apply("f1", "a fee", "one euro")]);
    shed.round(2, &[retention("high")], &[apply("f1", "for ever", "for a year")]).then_clean();
    shed
}

/// Shell code for what a person does in the project, once, while a hook is running.
fn meanwhile(shed: &Shed, code: &str) -> String {
    let (done, project) = (shed.sandbox.outside("done"), shed.sandbox.path(""));
    let (done, project) = (done.display(), project.display());
    format!("[ -f '{done}' ] || (: >'{done}'; cd '{project}'; {code})")
}

fn save(shed: &Shed) -> String {
    meanwhile(shed, &format!("echo Mine. >>'{PATH}'"))
}

/// Leaves a person's text in git's index alone.
fn stage_only() -> String {
    format!(
        "blob=$(echo Mine. | git hash-object -w --stdin); git update-index --cacheinfo \"100644,$blob,{PATH}\""
    )
}

fn staged(shed: &Shed) -> String {
    shed.sandbox.git(&["show", &format!(":{PATH}")])
}

#[track_caller]
fn assert_only_on_disk(shed: &Shed) {
    assert!(shed.spec().contains("Mine.") && shed.spec().contains("one euro"));
    assert!(!shed.sandbox.git(&["log", "--all", "-p"]).contains("Mine."));
    assert_eq!(shed.sandbox.git(&["diff", "--cached", "--name-only"]), "");
    assert_eq!(shed.sandbox.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_save_during_a_hook_is_never_committed() {
    let formatter = format!("{FORMAT}; git add docs");
    for (name, then, commits) in [
        ("pre-commit", "", 1),
        ("pre-commit", "git add docs", 0),
        ("pre-commit", &formatter, 0),
        ("commit-msg", "", 1),
        ("post-commit", "", 1),
    ] {
        let shed = two_fixes(Shed::new());
        shed.hook(name, &format!("{}\n{then}", save(&shed)));
        let report = shed.run("revise", &[]).ended("spec-changed", 2);
        assert_only_on_disk(&shed);
        let reported = report["commits"].as_array().unwrap().len();
        assert_eq!((shed.log().len(), reported), (commits, commits), "{name}: {then}");

        assert_says(&report["help"], "commit the spec yourself, and run the command again");
        shed.sandbox.commit("Mine");
        shed.model.answer("r1-reviewer", clean());
        shed.run("revise", &[]).ended("clean", 0);
    }
}

#[test]
fn a_save_during_a_failing_hook_is_left_for_its_owner_to_commit() {
    let shed = two_fixes(Shed::new());
    shed.hook("pre-commit", &format!("{}\n{FORMAT}; [ -z \"$fixed\" ]", save(&shed)));
    let report = shed.run("revise", &[]).ended("commit-failed", 2);
    assert_says(&report["help"], "commit it yourself");
    let resume = || shed.sandbox.run_json(&["resume", report["run"].as_str().unwrap()]);
    resume().ended("spec-changed", 2);
    assert_only_on_disk(&shed);

    shed.sandbox.write("notes.txt", "more\n");
    shed.sandbox.commit("Mine");
    resume().ended("clean", 0);
    assert!(shed.spec().contains("Mine.") && shed.spec().contains("kept for a year"));
}

#[test]
fn resume_commits_what_a_hook_fixed_before_it_failed() {
    for keeps_hook in [true, false] {
        let shed = two_fixes(Shed::new());
        // The hook's tool is one that git ignores.
        shed.sandbox.write(".git/info/exclude", "tools/\n");
        shed.sandbox.write("tools/format", format!("{FORMAT}; [ -z \"$fixed\" ]"));
        shed.hook("pre-commit", ". tools/format");
        assert_says(&shed.run("revise", &[]).ended("commit-failed", 2)["help"], "specrev resume");
        if !keeps_hook {
            shed.hook("pre-commit", "");
        }
        shed.sandbox.run_json(&["resume"]).ended("clean", 0);
        assert!(shed.model.prompt("r2-reviewer").contains("Formatted."));
        assert_says(shed.sandbox.git(&["show", &format!("HEAD~:{PATH}")]), "Formatted.");
        assert_eq!((shed.log().len(), shed.model.calls().len()), (2, 5));
        assert_eq!(shed.sandbox.git(&["status", "--porcelain"]), "");
        assert!(shed.sandbox.path("tools/format").exists());
    }
}

#[test]
fn a_hooks_fix_that_the_journal_lacks_is_recognised() {
    let shed = two_fixes(Shed::new());
    shed.hook("pre-commit", "exit 1");
    shed.run("revise", &[]).ended("commit-failed", 2);
    // As a kill just after the hook would leave things.
    shed.hook("pre-commit", &format!("{FORMAT}; [ -z \"$fixed\" ]"));
    shed.sandbox.write(PATH, format!("{}Formatted.\n", shed.spec()));
    shed.sandbox.run_json(&["resume"]).ended("clean", 0);
    assert_eq!(shed.log().len(), 2);
}

#[test]
fn a_hook_may_fix_the_first_commit_of_a_repository() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "-b", "main"]);
    sandbox.write(PATH, format!("\u{feff}{}", SPEC.replace('\n', "\r\n")));
    let shed = two_fixes(Shed::around(sandbox));
    shed.hook("pre-commit", &format!("{FORMAT}; [ -z \"$fixed\" ]"));
    shed.run("revise", &[]).ended("commit-failed", 2);
    assert_eq!(shed.sandbox.git(&["status", "--porcelain"]), "?? docs/");
    let report = shed.sandbox.run_json(&["resume"]).ended("clean", 0);
    assert_eq!(each(&report["commits"], "hash").len(), 3);
}

#[test]
fn text_that_is_only_staged_stops_the_run_until_it_is_unstaged() {
    for (during_call, hook) in [(true, ""), (true, "exit 1"), (false, "")] {
        let shed = two_fixes(Shed::new());
        shed.hook("pre-commit", hook);
        if during_call {
            shed.model.during("r1-author", &stage_only());
        } else {
            let code = format!("unset GIT_INDEX_FILE; {}", stage_only());
            shed.hook("post-commit", &meanwhile(&shed, &code));
        }
        let report = shed.run("revise", &[]).ended("precondition-failed", 2);
        assert_eq!(staged(&shed), "Mine.");

        assert_says(&report["help"], "git restore --staged");
        shed.sandbox.git(&["restore", "--staged", PATH]);
        shed.hook("pre-commit", "");
        shed.sandbox.run_json(&["resume"]).ended("clean", 0);
        assert_eq!(shed.log().len(), 2);
    }
}

#[test]
fn what_is_staged_after_a_failed_commit_is_kept_unless_it_is_the_round() {
    let shed = two_fixes(Shed::new());
    shed.hook("pre-commit", "exit 1");
    shed.run("revise", &[]).ended("commit-failed", 2);
    let round = shed.spec();
    shed.sandbox.write(PATH, "Mine.\n");
    shed.sandbox.git(&["add", PATH]);
    shed.sandbox.write(PATH, round);
    shed.sandbox.run_json(&["resume"]).ended("precondition-failed", 2);
    assert_eq!(staged(&shed), "Mine.");

    shed.sandbox.git(&["add", PATH]);
    shed.hook("pre-commit", "");
    shed.sandbox.run_json(&["resume"]).ended("clean", 0);
}

#[test]
fn undoing_a_commit_of_other_files_keeps_what_is_staged() {
    let shed = two_fixes(Shed::new());
    shed.model.during("r1-author", "echo Mine. >late.txt; git add late.txt; : >late.txt");
    shed.hook("pre-commit", "echo more >>notes.txt; git add notes.txt");
    let report = shed.run("revise", &[]).ended("commit-failed", 2);
    let undo = report["help"].as_str().unwrap().split('`').nth(1).unwrap();
    shed.sandbox.git(&undo.split(' ').skip(1).collect::<Vec<_>>());
    assert_eq!(shed.sandbox.git(&["show", ":late.txt"]), "Mine.");
}
