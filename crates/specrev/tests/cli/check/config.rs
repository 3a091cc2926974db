//! `specrev.toml`.

use super::{DANGLING, each, project};

#[test]
fn sets_paths_severities_and_rules() {
    let config = "[check]\ninclude = [\"docs/\"]\nexclude = [\"drafts/\"]\nignore = [\"placeholder\"]\n[check.severity]\ndangling-reference = \"low\"\n";
    let text = format!("{DANGLING}\nLimit: TBD\n");
    let sandbox = project(&[
        ("specrev.toml", config),
        ("docs/README.md", &text),
        ("docs/drafts/b.md", &text),
        ("c.md", &text),
    ]);
    let report = sandbox.run_json(&["check"]).ended("findings", 0);
    assert_eq!(
        (each(&report, "findings", "file"), each(&report, "findings", "severity")),
        (vec!["docs/README.md"], vec!["low"])
    );
    sandbox.run_json(&["check", "--extend-select", "placeholder"]).ended("findings", 1);
    assert_eq!(
        each(&sandbox.run_json(&["check", "--isolated"]).json(), "specs", "path"),
        ["c.md", "docs/drafts/b.md"]
    );
}

#[test]
fn declares_id_families_and_words() {
    let sandbox = project(&[(
        "a.md",
        "- KG-40: Lend books.\n\n## Requirements\n\n- OPS-1: A.\n- OPS-2: B.\n\nSee KG-41 and OPS-3. Fines: ask Legal\n",
    )]);
    assert_eq!(each(&sandbox.run_json(&["check"]).json(), "findings", "quote"), ["OPS-3"]);
    sandbox.write("other.toml", "[ids]\nfamilies = { KG = \"requirement\" }\nforeign = [\"OPS\"]\n[words]\nplaceholders = [\"ask legal\"]\n");
    let report = sandbox.run_json(&["check", "--config", "other.toml"]).json();
    assert_eq!(each(&report, "findings", "quote"), ["KG-41", "ask Legal"]);
    assert_eq!(report["specs"][0]["counts"]["requirements"], 1);
}

#[test]
fn a_mistake_is_an_error_with_its_place() {
    let sandbox = project(&[("a.md", DANGLING)]);
    for (config, said) in [
        ("[check]\nselct = []\n", "line 2: unknown field `selct`"),
        ("[check]\nignore = [\"placeholdr\"]\n", "did you mean `placeholder`?"),
        ("[check\n", "line 1"),
    ] {
        sandbox.write("specrev.toml", config);
        let outcome = sandbox.run(&["check"]);
        assert!(outcome.code == 2 && outcome.stderr.contains(said), "{}", outcome.stderr);
    }
}
