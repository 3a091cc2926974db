//! `--bundle`: all that a critique starts from, as the JSON that the product tree's tools read.

use serde_json::{Value, json};
use specrev_core::product_tree::Kind;
use specrev_core::{Finding, Severity};
use specrev_project::Failure;

use crate::critique::memory::{CritiqueStore, Recalled, store};
use crate::critique::plan::{CritiquePlan, Loaded};
use crate::critique::spec::{ALL, Artifact};
use crate::critique::{Critique, choose};
use crate::judge::Code;

/// What `--bundle` prints when there is none.
pub fn no_bundle(error: &str, scope: Option<&str>) -> Value {
    json!({"error": error, "scope": scope.unwrap_or(ALL)})
}

impl Critique {
    /// Calls no model and writes nothing.
    pub fn bundle(&self, is_fresh: bool) -> Result<Value, Failure> {
        self.target.admit(&self.options.config)?;
        let Loaded { spec, preferences, .. } = self.load()?;
        let typed = self.typed_scope(&spec)?;
        let choices = self.choices(choose::find_scope(&spec, &typed)?, &preferences);
        let store = CritiqueStore::open(&self.target)?;
        store.require_replaceable(&choices.scope.id)?;
        let recalled = Recalled::read(&self.target, &choices.scope, &store);
        let is_fresh = is_fresh || self.options.refreshes_web();
        let CritiquePlan { scope, voice, recalled, reuse, inherited, rollup, .. } =
            CritiquePlan::new(
                &self.options,
                &preferences,
                choices,
                store,
                recalled,
                Code::off(),
                is_fresh,
            );

        let entry = |artifact: &Artifact, role: &str| {
            let Artifact { id, kind, title, frontmatter, body, criteria, .. } = artifact;
            json!({"id": id, "type": kind, "role": role, "verbosity": "full", "title": title, "frontmatter": frontmatter, "body": body, "ac": criteria})
        };
        let above = |kind| {
            scope.context.iter().filter(move |it| it.kind == kind).map(|it| entry(it, "ancestor"))
        };
        let digest = scope
            .context
            .iter()
            .map(|it| entry(it, "ancestor"))
            .chain(scope.targets.iter().map(|it| entry(it, "target")));
        let structural = |finding: &&Finding| {
            let artifact = spec.artifacts.iter().rfind(|it| {
                it.file == finding.location.file
                    && (it.body.is_some() || finding.message.contains(&format!("`{}`", it.id)))
            });
            json!({
                "check": finding.rule.replace('-', "_"),
                "severity": if finding.severity >= Severity::High { "error" } else { "warn" },
                "artifact_id": artifact.map(|artifact| &artifact.id),
                "file": self.target.shown(&finding.location.file),
                "line": finding.location.line,
                "detail": finding.message,
            })
        };
        let reports = recalled.reports.iter().map(|report| {
            let stated = |key: &str| &report.frontmatter[key];
            json!({"path": self.target.shown(&report.path), "scope": stated("critique_scope"), "level": stated("level"), "lang": stated("lang")})
        });
        Ok(json!({
            "bundle_version": store::BUNDLE_VERSION,
            "scope": scope.id,
            "lang": voice.lang,
            "target_ids": scope.targets.iter().map(|artifact| &artifact.id).collect::<Vec<_>>(),
            "ancestry": {
                "vision": above(Kind::Vision).next(),
                "brd_goals": above(Kind::Goal).collect::<Vec<_>>(),
                "prd": above(Kind::Prd).next(),
                "epic": above(Kind::Epic).next(),
            },
            "digest": digest.collect::<Vec<_>>(),
            "source_files": scope.shown().map(|it| (&it.id, spec.numbered(it))).collect::<Value>(),
            "structural_findings": scope.check_findings().iter().map(structural).collect::<Vec<_>>(),
            "cached_verdicts": recalled.verdicts,
            "competitors": spec.competitors,
            "prior_reports": reports.collect::<Vec<_>>(),
            "drift_threshold": preferences.drift_threshold,
            "provenance": reuse,
            "inherited_context": inherited,
            "descendant_rollup": rollup,
            "parse_errors": spec.left_out.iter().map(|(file, error)| json!({"file": self.target.shown(file), "error": error})).collect::<Vec<_>>(),
        }))
    }
}
