//! The report as a Markdown file, in English or Vietnamese. All that comes from a spec or a model
//! is escaped here, before it reaches the template.

use serde_json::{Value, json};
use specrev_project::Failure;
use specrev_run::prompt::{self, one_line};

use super::markdown::{code, escaped};
use crate::critique::findings::{Grade, Lens, LensOutcome, Point};
use crate::critique::memory::related::Inherited;
use crate::critique::memory::{CritiqueRecord, store};
use crate::critique::plan::CritiquePlan;
use crate::critique::spec::ALL;
use crate::critique::voice::Lang;

/// How many points are listed first, ahead of the sections for the lenses.
const TOP: usize = 3;

impl Lang {
    /// How many findings there are of each grade.
    pub fn tally(self, points: &[Point]) -> String {
        let count = |grade| points.iter().filter(|point| point.severity == grade).count();
        Grade::ALL.map(|grade| format!("{} {}", self.grade(grade), count(grade))).join(" · ")
    }

    fn grade(self, grade: Grade) -> &'static str {
        match (self, grade) {
            (Self::En, _) => grade.name(),
            (Self::Vi, Grade::Blocker) => "chí mạng",
            (Self::Vi, Grade::Major) => "nặng",
            (Self::Vi, Grade::Minor) => "nhẹ",
        }
    }

    fn lens(self, lens: Lens) -> &'static str {
        match lens {
            Lens::Product => self.pick("Product", "Sản phẩm"),
            Lens::Tech => self.pick("Tech", "Kỹ thuật"),
            Lens::Market => self.pick("Market", "Thị trường"),
            Lens::Craft => self.pick("Craft", "Câu chữ"),
        }
    }

    pub fn top_heading(self) -> &'static str {
        self.pick("Top 3: fix now", "Top 3: sửa ngay")
    }
}

pub(super) fn render(
    plan: &CritiquePlan<'_>,
    record: &CritiqueRecord,
    notes: &[String],
) -> Result<String, Failure> {
    let (lang, points) = (record.voice.lang, &record.opinion.points);
    let hashes = plan.scope.content_hashes().into_iter().map(|(id, hash)| (yaml_scalar(&id), hash));
    let children =
        plan.rollup.iter().map(|child| (code(&child.id), child.blockers, child.dec_worthy));
    let facts = json!({
        "yaml_scope": yaml_scalar(&plan.scope.id),
        "scope": escaped(&plan.scope.id),
        "voice": record.voice,
        "hashes": hashes.collect::<Vec<_>>(),
        "lens_findings_hash": record.lens_findings_hash,
        "bundle_version": store::BUNDLE_VERSION,
        "generator": store::OWN,
        "tally": lang.tally(points),
        "notes": notes.iter().map(|note| escaped(note)).collect::<Value>(),
        "verdict": escaped(&record.opinion.verdict),
        "top_heading": lang.top_heading(),
        "top": TOP,
        "points": points.iter().map(|point| point_facts(point, lang)).collect::<Value>(),
        "lenses": record.lenses.iter().map(|lens| lens_facts(lens, points, lang)).collect::<Value>(),
        "children": children.collect::<Vec<_>>(),
        "inherited": plan.inherited.iter().map(|risk| inherited_facts(risk, lang)).collect::<Value>(),
    });
    prompt::render(include_str!("../../../templates/critique.md.jinja"), &facts)
}

/// An ID for the frontmatter, in quotes unless YAML is sure to read it as text.
fn yaml_scalar(id: &str) -> String {
    let is_plain = id.starts_with(|c: char| c.is_ascii_uppercase())
        && id.len() > 2
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if is_plain || id == ALL { id.to_owned() } else { json!(id).to_string() }
}

fn point_facts(point: &Point, lang: Lang) -> Value {
    let title = escaped(point.words.title.trim_end_matches('.')).replace('*', "\\*");
    let evidence = code(&point.evidence);
    let link = |url: &String| format!("<{}>", one_line(url).replace(['<', '>', ' '], ""));
    let see_also = point.also.iter().map(|other| code(other)).chain(point.sources.iter().map(link));
    let decision = point.decision.as_ref().map(|proposal| {
        let contradicts = proposal.contradicts.as_deref().map(code);
        json!({"title": escaped(&proposal.title), "contradicts": contradicts})
    });
    json!({
        "headline": format!("**{title}** ({}, {evidence})", lang.grade(point.severity)),
        "evidence": evidence,
        "critique": escaped(&point.words.critique),
        "why": escaped(&point.words.why_it_dies),
        "fix": escaped(&point.words.fix),
        "see_also": see_also.collect::<Value>(),
        "repeat_of": point.repeat_of.as_deref().map(code),
        "decision": decision,
    })
}

/// Each point is given in full once: at the top, or else under the first lens that raised it.
fn lens_facts(LensOutcome { lens, error }: &LensOutcome, points: &[Point], lang: Lang) -> Value {
    let (mut own, mut elsewhere) = (Vec::new(), Vec::new());
    for (point, rank) in points.iter().zip(1..).filter(|(point, _)| point.lenses.contains(lens)) {
        if rank <= TOP {
            elsewhere.push(format!("{} (top {rank})", code(&point.evidence)));
        } else if point.lenses[0] != *lens {
            elsewhere.push(format!("{} ({})", code(&point.evidence), lang.lens(point.lenses[0])));
        } else {
            own.push(point_facts(point, lang));
        }
    }
    json!({
        "name": lens.name(),
        "heading": lang.lens(*lens),
        "error": error.as_deref().map(escaped),
        "own": own,
        "elsewhere": elsewhere,
    })
}

fn inherited_facts(risk: &Inherited, lang: Lang) -> Value {
    let grade = Grade::ALL.into_iter().find(|grade| grade.name() == risk.severity);
    json!({
        "evidence": code(&risk.evidence),
        "grade": grade.map_or("?", |grade| lang.grade(grade)),
        "scope": code(&risk.from),
        "has_changed": risk.has_changed,
        "why": escaped(&risk.why),
        "fix": escaped(&risk.fix),
    })
}
