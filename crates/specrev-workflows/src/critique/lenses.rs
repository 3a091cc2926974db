//! The four lenses: what each is sent, and which of its findings are kept.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::{Failure, Status};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{self, Prompt, enclose, one_line};
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::floor::floor;
use super::recall::Recalled;
use super::remark::{Dropped, Remark};
use super::research::Page;
use super::scope::Scope;
use super::voice::Lang;
use crate::judge::parts::{self, Piece};

pub(super) const ROLE: &str = "lens";
pub(super) const SYSTEM: &str = include_str!("../../prompts/critique/system.md");

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Lens {
    #[default]
    Product,
    Tech,
    Market,
    Craft,
}

impl Lens {
    pub const ALL: [Self; 4] = [Self::Product, Self::Tech, Self::Market, Self::Craft];

    pub fn name(self) -> &'static str {
        match self {
            Self::Product => "product",
            Self::Tech => "tech",
            Self::Market => "market",
            Self::Craft => "craft",
        }
    }

    fn template(self) -> &'static str {
        match self {
            Self::Product => include_str!("../../prompts/critique/lenses/product.md"),
            Self::Tech => include_str!("../../prompts/critique/lenses/tech.md"),
            Self::Market => include_str!("../../prompts/critique/lenses/market.md"),
            Self::Craft => include_str!("../../prompts/critique/lenses/craft.md"),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LensOutcome {
    pub lens: Lens,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Answer {
    findings: Vec<Remark>,
}

pub(super) struct Reading<'a> {
    pub scope: &'a Scope<'a>,
    pub recalled: &'a Recalled,
    pub pages: &'a [Page],
    pub lang: Lang,
}

pub(super) struct Read {
    pub remarks: Vec<Remark>,
    pub outcomes: Vec<LensOutcome>,
    pub parts: usize,
}

impl Reading<'_> {
    pub(super) fn run(
        &self,
        run: &mut Run<'_>,
        lenses: &[Lens],
        dropped: &mut Vec<Dropped>,
    ) -> Result<Read, Halt> {
        let limit = run.prompt_limit(ROLE)?.unwrap_or(u64::MAX);
        let tasks: Vec<String> =
            lenses.iter().map(|lens| self.task(*lens, limit)).collect::<Result<_, _>>()?;
        let briefs =
            self.briefs(limit, tasks.iter().map(|task| estimate_tokens(task)).max().unwrap_or(0))?;
        let mut asks = Vec::new();
        for (lens, task) in lenses.iter().zip(&tasks) {
            for (brief, part) in briefs.iter().zip(1..) {
                let suffix = if briefs.len() > 1 { format!("-{part}") } else { String::new() };
                asks.push(Ask::<Answer>::json(
                    format!("lens-{}{suffix}", lens.name()),
                    ROLE,
                    Prompt::new(SYSTEM, brief, task),
                ));
            }
        }
        run.stage("Reading through each lens");
        let mut answers = run.ask(&asks, OnFailure::HaltIfAllFail)?.into_iter();
        let mut read = Read { remarks: Vec::new(), outcomes: Vec::new(), parts: briefs.len() };
        for &lens in lenses {
            let mut error = None;
            for answer in answers.by_ref().take(briefs.len()) {
                let findings = answer
                    .map(|answer| answer.findings)
                    .inspect_err(|failure| error = Some(failure.message.clone()));
                for mut remark in findings.unwrap_or_default() {
                    remark.lens = lens;
                    match floor(&mut remark, self.scope).and_then(|()| self.vet_source(&mut remark))
                    {
                        Ok(()) => read.remarks.push(remark),
                        Err(reason) => dropped.push(remark.dropped(reason)),
                    }
                }
            }
            read.outcomes.push(LensOutcome { lens, error });
        }
        Ok(read)
    }

    fn task(&self, lens: Lens, limit: u64) -> Result<String, Failure> {
        let pages = within(
            limit / 5,
            self.pages.iter().map(|page| enclose("page", &page.url, &page.content)),
        );
        let facts = json!({"competitors": self.scope.subject.competitors, "pages": pages});
        let facts = json!({"lens": prompt::render(lens.template(), &facts)?, "language": self.lang.pick("English", "Vietnamese")});
        prompt::render(include_str!("../../prompts/critique/lens.md"), &facts)
    }

    /// The start of each lens's request: one, or one for each part of a spec that is too long.
    fn briefs(&self, limit: u64, task_tokens: u64) -> Result<Vec<String>, Failure> {
        const SCHEMA_TOKENS: u64 = 400;
        const LEAST_ROOM: u64 = 400;
        let Self { scope, recalled, .. } = self;
        // A goal's lines are those of the BRD, which is always shown.
        let files = scope.shown().filter(|artifact| artifact.body.is_some());
        let pieces: Vec<Piece> = files
            .map(|artifact| {
                Piece::new("artifact", &artifact.id, &scope.subject.numbered(artifact).join("\n"))
            })
            .collect();
        let outline = |artifacts: &[&super::subject::Artifact]| {
            let line = |it: &&super::subject::Artifact| {
                let under = if it.parents.is_empty() {
                    String::new()
                } else {
                    format!(" (under {})", it.parents.join(", "))
                };
                one_line(&format!("{}: {}{under}", it.id, it.title))
            };
            within(limit / 10, artifacts.iter().map(line))
        };
        let verdicts = recalled
            .verdicts
            .iter()
            .map(|it| one_line(&format!("{} {}: {}", it.id, it.check, it.verdict)));
        let mut facts = json!({
            "today": recalled.now().strftime("%F").to_string(),
            "is_tree": scope.subject.is_tree,
            "scope": scope.id,
            "targets": outline(&scope.targets),
            "context": outline(&scope.context),
            "structural": within(limit / 16, super::consolidation::structural_lines(scope)),
            "verdicts": within((limit / 16).min(6000), verdicts),
            "decisions": within(limit / 32, recalled.decisions.iter().map(|(id, title)| one_line(&format!("{id}: {title}")))),
            "part": "10 of 10",
            "text": "",
        });
        let render =
            |facts: &_| prompt::render(include_str!("../../prompts/critique/brief.md"), facts);
        let taken = estimate_tokens(&render(&facts)?)
            + estimate_tokens(SYSTEM)
            + task_tokens
            + SCHEMA_TOKENS;
        let room = limit.checked_sub(taken).filter(|room| *room >= LEAST_ROOM).ok_or_else(|| {
            let message = format!("the model takes a prompt of about {limit} tokens, and even a part of the spec needs {}", taken + LEAST_ROOM);
            Failure::new(Status::DispatchError, message, "give the model a longer context, or choose another")
        })?;
        let parts = parts::pack(&pieces, room);
        let brief = |(part, number): (&parts::Part, usize)| {
            facts["part"] =
                (parts.len() > 1).then(|| format!("{number} of {}", parts.len())).into();
            facts["text"] = part.text.as_str().into();
            render(&facts)
        };
        parts.iter().zip(1..).map(brief).collect()
    }

    /// An address must be one that the lens was shown. Anything else is no source.
    fn vet_source(&self, remark: &mut Remark) -> Result<(), &'static str> {
        let address = remark.source.trim().trim_end_matches('/');
        let is_in_spec =
            || self.scope.subject.sources.iter().any(|source| source.text().contains(address));
        if !address.contains("://") {
            remark.source.clear();
        } else if !self.pages.iter().any(|page| page.url.trim_end_matches('/') == address)
            && !is_in_spec()
        {
            return Err("it rests on a page that nobody fetched");
        }
        Ok(())
    }
}

/// As many of these as fit in so many tokens.
fn within(tokens: u64, texts: impl Iterator<Item = String>) -> Vec<String> {
    let fitting = texts.scan(tokens, |left, text| {
        *left = left.checked_sub(estimate_tokens(&text))?;
        Some(text)
    });
    fitting.collect()
}
