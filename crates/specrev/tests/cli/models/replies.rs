//! The ways in which small models really answer. None may yield a false `clean`, or show a
//! quotation that the spec does not hold.

use serde_json::{Value, json};

use super::Protocol::{Anthropic, Chat, Ollama, Responses};
use super::{Response, SPEC, Scene, clean};
use crate::sandbox::Outcome;

const RULE_AS_WRITTEN: &str =
    "A parcel stays in its locker for **three days**, and then\n  goes back to the depot.";
const RULE_AS_QUOTED: &str =
    "A parcel stays in its locker for three days, and then goes back to the depot.";
const CRITERION: &str = "A parcel left for a week can still be picked up from its locker.";

fn finding(quotes: &[&str]) -> Value {
    let evidence: Vec<_> = quotes.iter().map(|quote| json!({"file": "", "quote": quote})).collect();
    json!({"severity": "high", "title": "The two conflict", "problem": "Both cannot hold.", "evidence": evidence})
}

fn issues(quotes: &[&str]) -> String {
    json!({"verdict": "issues", "findings": [finding(quotes)]}).to_string()
}

/// The quotations that the report shows, each checked to be the file's own words.
#[track_caller]
fn quotations(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap();
    let related = findings.iter().filter_map(|finding| finding["related"].as_array()).flatten();
    let quotes: Vec<_> =
        findings.iter().chain(related).map(|at| at["quote"].as_str().unwrap()).collect();
    assert!(quotes.iter().all(|quote| SPEC.contains(quote)), "{quotes:?}");
    quotes
}

/// The reply is asked for again, with what was wrong, and a second like it ends the run.
#[track_caller]
fn assert_malformed(scene: Scene, complaint: &str) {
    let report = scene.fails(&[], "malformed", complaint, 2);
    assert!(scene.server.calls()[1].body.to_string().contains(complaint));
    assert_eq!(quotations(&report), [""; 0]);
}

#[test]
fn a_quotation_without_its_marks_and_line_breaks_is_shown_as_written() {
    let scene = Scene::new(
        Ollama,
        [Ollama.answer(&format!("{}\n\n", issues(&[CRITERION, RULE_AS_QUOTED])))],
    );
    let report = scene.review(&[]).ended("findings", 1);
    assert_eq!(quotations(&report), [CRITERION, RULE_AS_WRITTEN]);
}

#[test]
fn a_reworded_quotation_is_dropped_and_one_with_an_ellipsis_is_kept() {
    let answer =
        issues(&[&format!("...{CRITERION}"), "...Parcels remain in lockers for three days."]);
    let report = Scene::new(Ollama, [Ollama.answer(&answer)]).review(&[]).ended("findings", 1);
    assert_eq!(quotations(&report), [CRITERION.trim_end_matches('.')]);
    assert!(!report.to_string().contains("Parcels remain"));
}

#[test]
fn a_false_finding_on_real_sentences_falls_only_to_a_real_quotation() {
    let sides =
        ["L2. The pick-up code has six digits.", "L3. A locker opens only for its pick-up code."];
    for (skeptic_quotes, status, code) in
        [(sides[1], "clean", 0), ("Codes never clash.", "findings", 1)]
    {
        let ruling = json!({
            "finding": "f1", "ruling": "refuted", "reason": "They agree.", "severity": "low",
            "duplicate_of": "", "evidence": [{"file": "", "quote": skeptic_quotes}],
        });
        let skeptic = json!({"rulings": [ruling], "ranking": []}).to_string();
        let scene = Scene::new(Ollama, [issues(&sides), skeptic].map(|text| Ollama.answer(&text)));
        let review = ["review", "spec.md", "--thorough", "--reading", "contradiction"];
        quotations(&Outcome::of(&mut scene.command(&review)).ended(status, code));
    }
}

#[test]
fn several_objects_in_an_open_fence_are_not_an_answer() {
    let spliced =
        issues(&["L2. The pick-up code has six digits, and then goes back to the depot."]);
    let text = format!("```json\n{},{spliced},{{\"findings\":[{{\"title\":\"The", clean());
    assert_malformed(Scene::new(Chat, [Chat.cut_off(&text)]), "cut off");
    assert_malformed(Scene::new(Chat, [Chat.answer(&text)]), "never closed");
}

#[test]
fn an_answer_cut_inside_a_string_is_asked_for_again() {
    let whole = issues(&[CRITERION]);
    let cut = Chat.cut_off(&whole[..whole.len() - 20]);
    assert_malformed(Scene::new(Chat, [cut.clone()]), "cut off");
    let report = Scene::new(Chat, [cut, Chat.answer(&whole)]).review(&[]).ended("findings", 1);
    assert_eq!(quotations(&report), [CRITERION]);
}

#[test]
fn an_edit_that_drops_the_marks_leaves_them_in_place() {
    let edit = json!({"file": "", "old": format!("C1. {CRITERION}"), "new": format!("C1. {}", CRITERION.replace("a week", "two days"))});
    let decision = json!({"finding": "f1", "action": "apply", "reason": "L1 rules.", "summary": "Shorten the stay", "edits": [edit]});
    let answers = [issues(&[CRITERION]), json!({"decisions": [decision]}).to_string(), clean()];
    let scene = Scene::new(Chat, answers.map(|text| Chat.answer(&text)));
    Outcome::of(&mut scene.command(&["revise", "spec.md"])).ended("clean", 0);
    assert_eq!(scene.sandbox.read("spec.md"), SPEC.replace("a week", "two days"));
    assert_eq!(scene.sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_bare_array_is_no_answer_and_invented_ids_are_no_evidence() {
    let invented = ["C7.", "C8."];
    let stray = format!("<response>\n\n```json\n[{}]\n```", finding(&invented));
    assert_malformed(Scene::new(Ollama, [Ollama.answer(&stray)]), "not a JSON object");

    let scene = Scene::new(Ollama, [Ollama.answer(&issues(&invented))]);
    let report = scene.review(&[]).ended("inconclusive", 1);
    assert_eq!(quotations(&report), [""; 0]);
    assert!(!report.to_string().contains("C7."));
}

#[test]
fn the_prompts_placeholders_are_not_findings() {
    let dots = json!({"severity": "high", "title": "...", "problem": "...", "evidence": [{"quote": "..."}]});
    let text = json!({"verdict": "issues", "findings": vec![dots; 5]}).to_string();
    assert_malformed(Scene::new(Ollama, [Ollama.cut_off(&text[..text.len() - 30])]), "cut off");
    assert_malformed(Scene::new(Ollama, [Ollama.answer(&text)]), "neither a title nor a problem");

    let only_quoted = Scene::new(Ollama, [Ollama.answer(&issues(&["..."]))]);
    assert_eq!(quotations(&only_quoted.review(&[]).ended("inconclusive", 1)), [""; 0]);
}

#[test]
fn a_tool_call_written_as_text_is_not_an_answer() {
    let text = format!(
        "\n<tool_call>\n{{\"name\": \"report\", \"arguments\": {}}}\n</tool_call>",
        clean()
    );
    Scene::new(Anthropic, [Anthropic.answer(&text)]).fails(&[], "malformed", "answered badly", 2);
}

#[test]
fn an_overflow_error_is_reported_in_the_servers_words() {
    let error = json!({"code": 400, "type": "exceed_context_size_error", "message": "2000 tokens is too many"});
    let scene = Scene::new(Chat, [Response::json(400, json!({"error": error}))]);
    let words = "does not fit the context of `openai:small`: 2000 tokens is too many";
    scene.fails(&["--max-output-tokens", "900"], "dispatch-error", words, 1);
}

#[test]
fn an_answer_to_a_silently_cut_prompt_is_thrown_away() {
    for text in [clean(), issues(&["Lockers are heated in winter."])] {
        let native = json!({
            "message": {"content": text}, "done_reason": "stop", "prompt_eval_count": 512, "eval_count": 9,
        });
        let compatible = json!({
            "system_fingerprint": "fp_ollama",
            "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 512, "completion_tokens": 9},
        });
        for (protocol, body) in [(Ollama, native), (Chat, compatible)] {
            let scene = Scene::new(protocol, [Response::json(200, body)]);
            let report = scene.fails(&[], "dispatch-error", "kept only 512", 1);
            assert!(!report.to_string().contains("heated"));
        }
    }
}

#[test]
fn a_reply_that_reached_its_limit_is_cut_off_whatever_its_status() {
    let body = json!({
        "id": "r", "model": "m", "status": "completed", "max_output_tokens": 12,
        "output": [{"type": "message", "content": [{"type": "output_text", "text": clean()}]}],
        "usage": {"input_tokens": 900, "output_tokens": 12},
    });
    assert_malformed(Scene::new(Responses, [Response::json(200, body)]), "cut off");
}
