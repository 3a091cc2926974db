//! `critique`, on a small product tree and a scripted model.

mod bundle;
mod context;
mod decisions;
mod drift;
mod findings;
mod reuse;
mod voice;
mod web;

use std::cell::Cell;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::script::Script;
use crate::shed::{assert_says, each};

const BRD: &str = "docs/product/brd.md";
const PRD: &str = "docs/product/prds/holds.md";
const STORY: &str = "docs/product/stories/place.md";
const REGISTER: &str = "docs/product/decisions.md";

const TREE: [(&str, &str); 7] = [
    (
        "docs/product/PRODUCT.md",
        "---\nid: PRODUCT\nname: Shed\none_line_description: A tool library.\n---\n",
    ),
    ("docs/product/vision.md", "---\nid: VISION\n---\n# Vision\n\nNobody should buy a drill.\n"),
    (
        BRD,
        "---\nid: BRD\ngoals:\n  - id: BRD-G1\n    title: Fewer wasted trips\n    status: approved\n    metrics: [trips]\n\
         competitors:\n  - {id: COMP-HIRE, name: Hire Barn, url: \"https://barn.example\"}\n  \
         - {id: COMP-QUIET, name: Quiet Co, url: \"private:https://quiet.example/deck\"}\n---\n\
         # Goals\n\nTheir deck is at quiet.example/deck.\n",
    ),
    (
        PRD,
        "---\nid: PRD-HOLDS\nbrd_goals: [BRD-G1]\nstatus: approved\nmetrics: [holds-placed]\n---\n\
         # Holds — PRD PRD-HOLDS\n\nMembers reserve a tool online.\n",
    ),
    ("docs/product/prds/repairs.md", "---\nid: PRD-REPAIRS\nbrd_goals: [BRD-G1]\n---\n# Repairs\n"),
    ("docs/product/epics/desk.md", "---\nid: PRD-HOLDS-E1\nprd: PRD-HOLDS\n---\n# The desk\n"),
    (
        STORY,
        "---\nid: PRD-HOLDS-E1-S1\nepic: PRD-HOLDS-E1\nacceptance_criteria:\n  - The tool is marked as held.\n---\n# Place a hold\n",
    ),
];

const LENSES: [&str; 4] = ["lens-craft", "lens-market", "lens-product", "lens-tech"];

struct Scene {
    sandbox: Sandbox,
    script: Script,
    calls_seen: Cell<usize>,
}

fn remark(evidence: &str, severity: &str, critique: &str) -> Value {
    json!({"evidence": evidence, "severity": severity, "critique": critique, "why_it_dies": format!("It hurts at {severity} scale."), "fix": "Count loans."})
}

fn worded(title: &str, more: Value) -> Value {
    let mut finding = json!({"title": title, "critique": format!("{title}, said with feeling."), "why_it_dies": "Shelves lock up.", "fix": "Count the loans."});
    finding.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    finding
}

/// A rewording of the scene's one finding.
fn reworded(title: &str) -> Value {
    json!({"verdict": "Not yet.", "findings": [worded(title, json!({"id": "f1", "evidence": "PRD-HOLDS:5", "severity": "blocker"}))]})
}

impl Scene {
    /// The product lens finds one blocker, in the PRD's metric.
    fn new() -> Self {
        let scene = Self::of(&TREE);
        scene.finds("product", [remark("PRD-HOLDS:5", "blocker", "The metric counts holds.")]);
        scene.consolidates(json!({}));
        scene.script.answer("revoice", reworded("Revoiced")).answer("polish", reworded("Polished"));
        scene
    }

    fn of(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::repository(files);
        let script = Script::new(&sandbox);
        script
            .answer("lens", json!({"findings": []}))
            .answer("consolidate", json!({"findings": []}));
        Self { sandbox, script, calls_seen: Cell::new(0) }
    }

    fn finds(&self, lens: &str, remarks: impl IntoIterator<Item = Value>) {
        self.script.answer(
            &format!("lens-{lens}"),
            json!({"findings": remarks.into_iter().collect::<Vec<_>>()}),
        );
    }

    fn consolidates(&self, mut more: Value) {
        (more["from"], more["severity"]) = (json!(["f1"]), json!("blocker"));
        self.script.answer(
            "consolidate",
            json!({"verdict": "Not yet.", "findings": [worded("Consolidated", more)]}),
        );
    }

    #[track_caller]
    fn critique(&self, args: &[&str]) -> Value {
        let outcome =
            self.sandbox.run_json(&[&["critique", "--model", &self.script.model], args].concat());
        assert_eq!(outcome.code, 0, "{}", outcome.stdout);
        outcome.json()
    }

    #[track_caller]
    fn offline(&self, args: &[&str]) -> Value {
        let outcome = self.sandbox.run_json(&[&["critique"], args].concat());
        assert_eq!(outcome.code, 0, "{}", outcome.stdout);
        outcome.json()
    }

    #[track_caller]
    fn hosted(&self, args: &[&str]) -> Value {
        self.sandbox
            .run_json(&[&["critique", "--model", "host"], args].concat())
            .ended("waiting", 3)
    }

    fn answer(&self, waiting: &Value, id: &str, answer: impl ToString) -> Value {
        self.sandbox.answer(waiting, id, answer).json()
    }

    /// The calls since this was last asked, sorted.
    fn new_calls(&self) -> Vec<String> {
        let mut calls = self.script.calls();
        let mut new = calls.split_off(self.calls_seen.replace(calls.len()));
        new.sort();
        new
    }

    fn page(&self, report: &Value) -> String {
        self.sandbox.read(report["report"].as_str().unwrap())
    }

    fn memory(&self, name: &str) -> Value {
        serde_json::from_str(&self.sandbox.read(&format!("docs/product/.memory/{name}"))).unwrap()
    }

    fn remember(&self, name: &str, text: impl ToString) {
        self.sandbox.write(&format!("docs/product/.memory/{name}"), text.to_string());
    }
}
