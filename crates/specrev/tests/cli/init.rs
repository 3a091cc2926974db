use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const EVERY_AGENT: [&str; 3] = ["init", "--agent", "claude,codex,cursor,gemini,antigravity"];
const SKILL: &str = ".claude/skills/spec-review/SKILL.md";

fn project() -> Sandbox {
    Sandbox::repository(&[
        (".kiro/specs/holds/requirements.md", "# Requirements\n"),
        (".kiro/specs/fees/requirements.md", "# Requirements\n"),
        ("go.mod", "module desk\n"),
    ])
}

fn action<'a>(report: &'a Value, file: &str) -> &'a Value {
    &report["files"].as_array().unwrap().iter().find(|one| one["file"] == file).unwrap()["action"]
}

#[test]
fn no_sections_are_suggested_for_feature_files() {
    let sandbox = Sandbox::repository(&[("features/holds.feature", "Feature: Holds\n")]);
    sandbox.run_json(&["init"]).ended("clean", 0);
    let config = sandbox.read("specrev.toml");
    assert!(config.contains("gherkin") && !config.contains("required-sections"), "{config}");
}

#[test]
fn the_config_names_the_dialect_and_every_example_in_it_is_valid() {
    let sandbox = project();
    let report = sandbox.run_json(&["init"]).ended("clean", 0);
    assert_eq!(
        report["dialects"],
        json!([{"dialect": "kiro", "specs": 2, "folder": ".kiro/specs"}])
    );
    let config = sandbox.read("specrev.toml");
    assert!(config.contains("# test-command = \"go test ./...\""), "{config}");

    let uncommented = config.lines().map(|line| match line.strip_prefix("# ") {
        Some(setting) if setting.contains(" = ") => setting,
        _ => line,
    });
    sandbox.write("specrev.toml", uncommented.collect::<Vec<_>>().join("\n"));
    assert_eq!(sandbox.run_json(&["check"]).json()["error"], Value::Null);
}

#[test]
fn a_dry_run_writes_nothing_and_a_second_run_changes_nothing() {
    let sandbox = project();
    let preview = sandbox.run(&[&EVERY_AGENT[..], &["--dry-run"]].concat());
    assert!(preview.stdout.contains("+[mcp_servers.specrev]"), "{}", preview.stdout);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

    sandbox.run_json(&EVERY_AGENT).ended("clean", 0);
    sandbox.commit("Set up");
    let again = sandbox.run_json(&EVERY_AGENT).ended("clean", 0);
    assert!(again["files"].as_array().unwrap().iter().all(|file| file["action"] == "unchanged"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn each_agent_gets_its_own_layout() {
    let sandbox = project();
    sandbox.run_json(&EVERY_AGENT).ended("clean", 0);
    for folder in [".claude", ".agents", ".cursor"] {
        let skill = sandbox.read(&format!("{folder}/skills/spec-review/SKILL.md"));
        assert!(skill.starts_with("---\nname: spec-review\ndescription: \""), "{skill}");
        assert!(skill.contains("fresh context"), "{skill}");
        assert_eq!(skill.contains("$ARGUMENTS"), folder == ".claude");
    }
    let command: toml::Table = sandbox.read(".gemini/commands/spec-review.toml").parse().unwrap();
    assert!(command["prompt"].as_str().unwrap().contains("{{args}}"));
    for file in
        [".mcp.json", ".cursor/mcp.json", ".gemini/settings.json", ".agents/mcp_config.json"]
    {
        let settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        assert_eq!(settings["mcpServers"]["specrev"]["args"][0], "mcp");
    }
}

#[test]
fn existing_settings_keep_their_bytes() {
    let sandbox = project();
    let own_entry = r#"{"mcpServers": {"specrev": {"command": "/opt/specrev"}}}"#;
    sandbox.write(".mcp.json", own_entry);
    sandbox.write(
        ".gemini/settings.json",
        "\u{feff}{\r\n\t// Dark\r\n\t\"theme\": \"night\"\r\n}\r\n",
    );
    sandbox.write(".codex/config.toml", "# Mine\n[mcp_servers.other]\ncommand = 'x'");
    sandbox.write("specrev.toml", "# Ours\n");
    sandbox.run_json(&EVERY_AGENT).ended("clean", 0);

    assert_eq!(sandbox.read(".mcp.json"), own_entry);
    assert_eq!(sandbox.read("specrev.toml"), "# Ours\n");
    let gemini = sandbox.read(".gemini/settings.json");
    let start = "\u{feff}{\r\n\t// Dark\r\n\t\"theme\": \"night\",\r\n\t\"mcpServers\": {\r\n";
    assert!(gemini.starts_with(start), "{gemini:?}");
    let start = "# Mine\n[mcp_servers.other]\ncommand = 'x'\n\n[mcp_servers.specrev]\n";
    assert!(sandbox.read(".codex/config.toml").starts_with(start));
}

#[test]
fn an_entry_gains_the_variables_and_the_time_limit_unless_it_has_its_own() {
    let codex =
        "[mcp_servers.specrev] # Ours\r\ncommand = 'mine'\r\ntool_timeout_sec = 9\r\n[tui]\r\n";
    let gemini = r#"{"mcpServers": {"specrev": {"command": "mine", "timeout": 9}}}"#;
    for (codex, gemini, limits) in [("", "", [14_400, 14_400_000]), (codex, gemini, [9, 9])] {
        let sandbox = project();
        sandbox.write(".codex/config.toml", codex);
        sandbox.write(".gemini/settings.json", gemini);
        sandbox.run_json(&EVERY_AGENT).ended("clean", 0);
        let codex: Value = toml::from_str(&sandbox.read(".codex/config.toml")).unwrap();
        let gemini: Value = serde_json::from_str(&sandbox.read(".gemini/settings.json")).unwrap();
        let (codex, gemini) = (&codex["mcp_servers"]["specrev"], &gemini["mcpServers"]["specrev"]);
        assert_eq!([&codex["tool_timeout_sec"], &gemini["timeout"]], limits);
        for name in
            ["SPECREV_MODEL", "OLLAMA_HOST", "OPENAI_BASE_URL", "XAI_API_KEY", "DATABASE_URL"]
        {
            assert!(codex["env_vars"].as_array().unwrap().contains(&json!(name)), "{name}");
            assert_eq!(gemini["env"][name], format!("${name}"));
        }
    }
}

#[test]
fn gemini_may_read_the_requests_although_git_ignores_them() {
    let sandbox = project();
    sandbox.write(".geminiignore", "logs/\r\n!.specrev/ ");
    sandbox.run_json(&["init", "--agent", "gemini"]).ended("clean", 0);
    assert_eq!(sandbox.read(".geminiignore"), "logs/\r\n!.specrev/ \r\n!.specrev/**\r\n");
}

#[test]
fn an_edited_skill_is_kept_unless_forced() {
    let sandbox = project();
    sandbox.run_json(&EVERY_AGENT).ended("clean", 0);
    let original = sandbox.read(SKILL);
    sandbox.write(SKILL, original.replace("Call", "Always call"));
    assert_eq!(action(&sandbox.run_json(&EVERY_AGENT).json(), SKILL), "keep");
    assert!(sandbox.read(SKILL).contains("Always call"));
    sandbox.run_json(&["init", "--agent", "claude", "--force"]).ended("clean", 0);
    assert_eq!(sandbox.read(SKILL), original);
}

#[test]
fn settings_that_cannot_be_merged_stop_every_write() {
    for (file, text) in [
        (".mcp.json", "{\"mcpServers\": "),
        (".mcp.json", "[]"),
        (".cursor/mcp.json", "{\"mcpServers\": 3}"),
        (".codex/config.toml", "mcp_servers = { other = {} }"),
        (".codex/config.toml", "mcp_servers.specrev.command = 'specrev'"),
        (".gemini", "a file"),
    ] {
        let sandbox = Sandbox::repository(&[(file, text)]);
        let report = sandbox.run_json(&EVERY_AGENT).ended("error", 2);
        assert!(report["error"].as_str().unwrap().contains(file), "{report}");
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_project() {
    let sandbox = project();
    symlink(sandbox.outside("home"), sandbox.path(".claude")).unwrap();
    sandbox.run_json(&EVERY_AGENT).ended("error", 2);
    assert!(!sandbox.outside("home/skills").exists());
}
