//! `--bundle`: all that a critique starts from, as one JSON object in the format's shape.

use serde_json::{Value, json};
use specrev_core::product_tree::Kind;
use specrev_core::{Finding, Severity};
use specrev_project::Failure;

use super::memory::{Home, Reader};
use super::recall::Recalled;
use super::scope::{self, Scope};
use super::subject::Artifact;
use super::voice::Voice;
use super::{Critique, Opening, reuse};

pub(super) const VERSION: u32 = 2;

/// What `--bundle` prints when there is none.
pub fn no_bundle(error: &str, scope: Option<&str>) -> Value {
    json!({"error": error, "scope": scope.unwrap_or(scope::ALL)})
}

impl Critique {
    /// Calls no model and writes nothing.
    pub fn bundle(&self, is_fresh: bool) -> Result<Value, Failure> {
        self.target.admit(&self.options.config)?;
        let Opening { subject, preferences, .. } = self.open()?;
        let typed = scope::named(&subject, &self.target, self.scope.as_deref())?;
        let scope = Scope::of(&subject, &typed).ok_or_else(|| scope::unknown(&subject, &typed))?;
        let home = Home::of(&self.target);
        home.require_replaceable(&scope.id)?;
        let recalled = Recalled::read(&self.target, &scope, Reader::new(&home));
        let voice = Voice::new(
            self.options.level.unwrap_or(preferences.level),
            self.language(&scope, &preferences),
            &preferences,
        );
        let (inherited, rollup) = self.context(&scope, &recalled, &preferences);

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
            let artifact = subject.artifacts.iter().rfind(|it| {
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
            "bundle_version": VERSION,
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
            "source_files": scope.shown().map(|it| (&it.id, subject.numbered(it).join("\n"))).collect::<Value>(),
            "structural_findings": scope.structural().iter().map(structural).collect::<Vec<_>>(),
            "cached_verdicts": recalled.verdicts,
            "competitors": subject.competitors,
            "prior_reports": reports.collect::<Vec<_>>(),
            "drift_threshold": preferences.drift_threshold,
            "provenance": reuse::decide(&scope, &recalled, &self.lenses(), &voice, is_fresh || self.options.refreshes_web()),
            "inherited_context": inherited,
            "descendant_rollup": rollup,
            "parse_errors": subject.left_out.iter().map(|(file, error)| json!({"file": self.target.shown(file), "error": error})).collect::<Vec<_>>(),
        }))
    }
}
