//! Research for the market lens, and what must never leave the machine.

use super::*;

const PRICES: &str = "https://barn.example/prices";

fn researched(scene: &Scene) -> Value {
    let waiting = scene.hosted(&["--market"]);
    assert_eq!(each(&waiting["requests"], "role"), ["researcher"]);
    let pages =
        json!({"searched": true, "pages": [{"url": PRICES, "content": "A drill is 9 a day."}]});
    scene.answer(&waiting, "research", format!("I will search now.{pages}"))
}

#[test]
fn pages_are_cited_and_kept_for_fourteen_days() {
    let scene = Scene::new();
    assert_says(&researched(&scene)["requests"][0]["prompt"], "A drill is 9 a day.");
    let first_request =
        |args: &[&str]| scene.hosted(&[&["--market"], args].concat())["requests"][0].clone();
    assert_says(&first_request(&[])["prompt"], "A drill is 9 a day.");
    assert_eq!(first_request(&["--refresh-web"])["id"], "research");
    let unsearched = first_request(&["--refresh-web", "--no-web"]);
    assert_says(&unsearched["prompt"], "There is no web research");

    let mut cited = remark("PRD-HOLDS:5", "blocker", "Hire is cheaper.");
    cited["source"] = PRICES.into();
    scene.finds("market", [cited]);
    let report = scene.critique(&["--market"]);
    assert_eq!(report["web"], "cached");
    assert_says(scene.page(&report), &format!("<{PRICES}>"));

    let name = format!("web-cache/{}.json", &specrev_core::hash::of_bytes(PRICES)[..16]);
    let mut page = scene.memory(&name);
    page["fetched_at"] = "2020-01-01T00:00:00+00:00".into();
    scene.remember(&name, page);
    assert_eq!(first_request(&["--fresh"])["id"], "research");
}

#[test]
fn the_report_says_when_there_could_be_no_search() {
    let scene = Scene::new();
    let waiting = scene.hosted(&["--market"]);
    let remembered =
        json!({"searched": false, "pages": [{"url": PRICES, "content": "From memory."}]});
    let next = scene.answer(&waiting, "research", remembered);
    assert!(!next["requests"].to_string().contains("From memory"));
    let report = scene.answer(&waiting, "lens-market", json!({"findings": []}));
    assert_says(scene.page(&report), "no web research (the model had no way to search)");
    assert_eq!(scene.critique(&["--fresh"])["web"], "unavailable");
    assert!(!scene.new_calls().contains(&"research".to_owned()));
}

#[test]
fn a_private_address_is_in_no_request_report_or_journal() {
    let scene = Scene::new();
    researched(&scene);
    scene.finds(
        "product",
        [remark("BRD:10", "blocker", "A rival."), remark("BRD:14", "blocker", "A deck.")],
    );
    let printed = [scene.critique(&[]), scene.offline(&["--bundle"])]
        .map(|report| report.to_string())
        .concat();
    assert!(
        printed.contains("Quiet Co")
            && printed.contains("barn.example")
            && !printed.contains("quiet.example")
    );
    assert!(!scene.script.prompt("lens-market").contains("quiet.example"));
    assert_eq!(
        scene.sandbox.git(&["grep", "-l", "--no-index", "--no-exclude-standard", "quiet.example"]),
        BRD
    );
}

#[test]
fn a_coding_cli_is_given_a_search_for_the_research_alone() {
    assert_searches_once(&[]);
}

#[test]
fn a_stated_context_size_does_not_take_the_search_away() {
    assert_searches_once(&["--context-tokens", "100000"]);
}

fn assert_searches_once(flags: &[&str]) {
    let scene = Scene::new();
    let result = json!({"type": "result", "structured_output": {"searched": true, "pages": [], "findings": []}});
    let program = scene.sandbox.outside("bin/claude");
    crate::shed::executable(
        &program,
        &format!(
            "cat >/dev/null\ncase \"$*\" in *WebSearch*) echo web;; *) echo none;; esac >>\"$HOME/tools\"\necho '{result}'"
        ),
    );
    let arguments = [&["critique", "--market", "--model", "claude-cli"], flags].concat();
    scene.sandbox.run_json(&arguments).ended("clean", 0);
    assert_eq!(
        std::fs::read_to_string(scene.sandbox.outside("home/tools")).unwrap(),
        "web\nnone\n"
    );
}
