//! The four lenses: what each is sent, and which of its findings are kept.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_project::{Failure, Status};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{self, Prompt, enclose, one_line};
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::consolidation::check_finding_lines;
use crate::critique::findings::vetting::vet;
use crate::critique::findings::{Dropped, LENS_ROLE, Lens, LensOutcome, LensRemark};
use crate::critique::memory::web_cache::WebPage;
use crate::critique::plan::CritiquePlan;
use crate::critique::spec::{Artifact, Scope};
use crate::judge::parts::{self, Piece};
use crate::judge::{Code, Inquiry, Room};

pub(super) const ROLE: &str = LENS_ROLE;
pub(super) const SYSTEM: &str = include_str!("../../../prompts/critique/system.md");

#[derive(Debug, Deserialize, JsonSchema)]
struct LensAnswer {
    findings: Vec<LensRemark>,
}

#[derive(Default)]
pub(super) struct LensReading {
    pub remarks: Vec<LensRemark>,
    pub dropped: Vec<Dropped>,
    pub outcomes: Vec<LensOutcome>,
    /// Into how many parts the spec had to be split.
    pub parts: usize,
}

pub(super) fn read(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    pages: &[WebPage],
) -> Result<LensReading, Halt> {
    let CritiquePlan { scope, lenses, .. } = plan;
    let limit = run.prompt_limit(ROLE)?.unwrap_or(u64::MAX);
    let shown = within(limit / 5, pages.iter().map(|it| enclose("page", &it.url, &it.content)));
    let tasks = lenses.iter().map(|lens| task(plan, &shown, *lens));
    let tasks = tasks.collect::<Result<Vec<String>, Failure>>()?;
    let task_tokens = tasks.iter().map(|task| estimate_tokens(task)).max().unwrap_or(0);
    let briefs = briefs(plan, limit, task_tokens)?;
    let (mut code, room) = (plan.code.borrow_mut(), Room::of(run, ROLE)?);
    let mut inquiries = Vec::new();
    for (&lens, task) in lenses.iter().zip(&tasks) {
        for (brief, part) in briefs.iter().zip(1..) {
            let suffix = if briefs.len() > 1 { format!("-{part}") } else { String::new() };
            let id = format!("lens-{}{suffix}", lens.name());
            let mut prompt = Prompt::new(SYSTEM, brief, task);
            let may_look = lens == Lens::Tech
                && briefs.len() == 1
                && code.has_room(room, prompt.tokens() * 5 / 4);
            let mut unused = vec!["code", "absent"];
            if may_look {
                let leads = code.survey.shown(room.left_beside(prompt.tokens()) / 4)?;
                let facts =
                    json!({"leads": leads, "access": code.instructions(true, "its `code`")?});
                prompt.text +=
                    &prompt::render(include_str!("../../../prompts/critique/code.md"), &facts)?;
                unused.clear();
            }
            let ask = Ask::<LensAnswer>::json(id, ROLE, prompt).without_fields("findings", unused);
            inquiries.push(Inquiry { ask, may_look });
        }
    }
    run.stage("Reading through each lens");
    let mut answers = code.ask(run, room, inquiries, OnFailure::HaltIfAllFail)?.into_iter();
    let mut reading = LensReading { parts: briefs.len(), ..LensReading::default() };
    for &lens in lenses {
        let (mut remarks, mut error) = (Vec::new(), None);
        for answer in answers.by_ref().take(briefs.len()) {
            match answer {
                Ok(answer) => remarks.extend(answer.findings),
                Err(failure) => error = Some(failure.message),
            }
        }
        remarks.iter_mut().for_each(|remark| remark.lens = lens);
        if lens == Lens::Tech && code.survey.is_read() {
            remarks = borne_out(run, &mut code, remarks, &mut reading.dropped)?;
        }
        for mut remark in remarks {
            match vet(&mut remark, scope).and_then(|()| vet_source(&mut remark, scope, pages)) {
                Ok(()) => reading.remarks.push(remark),
                Err(reason) => reading.dropped.push(remark.dropped(reason)),
            }
        }
        reading.outcomes.push(LensOutcome { lens, error });
    }
    Ok(reading)
}

/// Drops the remarks that the code contradicts. The others say where in the code their proof is.
fn borne_out(
    run: &mut Run<'_>,
    code: &mut Code,
    remarks: Vec<LensRemark>,
    dropped: &mut Vec<Dropped>,
) -> Result<Vec<LensRemark>, Failure> {
    let claimed: Vec<_> = remarks.iter().map(|it| (&it.code[..], &it.absent[..])).collect();
    let checked = code.verify(run, "lens-tech", &claimed)?;
    let mut kept = Vec::new();
    for (mut remark, evidence) in remarks.into_iter().zip(checked) {
        if evidence.doubt.is_some() {
            dropped.push(remark.dropped("the code does not bear it out"));
            continue;
        }
        let quotations = evidence
            .cited
            .iter()
            .map(|it| format!("{}:{}: {}", it.file, it.line, one_line(&it.quote)));
        let proofs: Vec<String> =
            quotations.chain(evidence.searches.iter().map(ToString::to_string)).collect();
        if !proofs.is_empty() {
            remark.critique += &format!(" [{}]", proofs.join("; "));
        }
        kept.push(remark);
    }
    Ok(kept)
}

fn task(plan: &CritiquePlan<'_>, pages: &[String], lens: Lens) -> Result<String, Failure> {
    let template = match lens {
        Lens::Product => include_str!("../../../prompts/critique/lenses/product.md"),
        Lens::Tech => include_str!("../../../prompts/critique/lenses/tech.md"),
        Lens::Market => include_str!("../../../prompts/critique/lenses/market.md"),
        Lens::Craft => include_str!("../../../prompts/critique/lenses/craft.md"),
    };
    let facts = json!({"competitors": plan.scope.spec.competitors, "pages": pages});
    let language = plan.voice.lang.pick("English", "Vietnamese");
    let facts = json!({"lens": prompt::render(template, &facts)?, "language": language});
    prompt::render(include_str!("../../../prompts/critique/lens.md"), &facts)
}

/// The start of each lens's request: one, or one for each part of a spec that is too long.
fn briefs(plan: &CritiquePlan<'_>, limit: u64, task_tokens: u64) -> Result<Vec<String>, Failure> {
    const SCHEMA_TOKENS: u64 = 400;
    const LEAST_ROOM: u64 = 400;
    let CritiquePlan { scope, recalled, .. } = plan;
    // A goal's lines are those of the BRD, which is always shown.
    let files = scope.shown().filter(|artifact| artifact.body.is_some());
    let piece = |it: &Artifact| Piece::new("artifact", &it.id, &scope.spec.numbered(it));
    let pieces: Vec<Piece> = files.map(piece).collect();
    let outline = |artifacts: &[&Artifact]| within(limit / 10, artifacts.iter().map(outline_line));
    let verdicts =
        recalled.verdicts.iter().map(|it| format!("{} {}: {}", it.id, it.check, it.verdict));
    let decisions =
        recalled.decisions.iter().map(|(id, title)| one_line(&format!("{id}: {title}")));
    let mut facts = json!({
        "today": recalled.now().strftime("%F").to_string(),
        "is_tree": scope.spec.is_tree,
        "scope": scope.id,
        "targets": outline(&scope.targets),
        "context": outline(&scope.context),
        "structural": within(limit / 16, check_finding_lines(scope)),
        "verdicts": within((limit / 16).min(6000), verdicts.map(|line| one_line(&line))),
        "decisions": within(limit / 32, decisions),
        "part": "10 of 10",
        "text": "",
    });
    let render =
        |facts: &_| prompt::render(include_str!("../../../prompts/critique/brief.md"), facts);
    let taken =
        estimate_tokens(&render(&facts)?) + estimate_tokens(SYSTEM) + task_tokens + SCHEMA_TOKENS;
    let needed = taken + LEAST_ROOM;
    if limit < needed {
        let message = format!(
            "the model takes a prompt of about {limit} tokens, and even a part of the spec needs {needed}"
        );
        let help = "give the model a longer context, or choose another";
        return Err(Failure::new(Status::DispatchError, message, help));
    }
    let parts = parts::pack(&pieces, limit - taken);
    let brief = |(part, number): (&parts::Part, usize)| {
        facts["part"] = (parts.len() > 1).then(|| format!("{number} of {}", parts.len())).into();
        facts["text"] = part.text.as_str().into();
        render(&facts)
    };
    parts.iter().zip(1..).map(brief).collect()
}

fn outline_line(Artifact { id, title, parents, .. }: &&Artifact) -> String {
    let under =
        if parents.is_empty() { String::new() } else { format!(" (under {})", parents.join(", ")) };
    one_line(&format!("{id}: {title}{under}"))
}

/// A remark's source must be an address that the lens was shown. Other text is removed.
fn vet_source(
    remark: &mut LensRemark,
    scope: &Scope<'_>,
    pages: &[WebPage],
) -> Result<(), &'static str> {
    let address = remark.source.trim().trim_end_matches('/');
    let is_in_spec = || scope.spec.sources.iter().any(|source| source.text().contains(address));
    if !address.contains("://") {
        remark.source.clear();
    } else if !pages.iter().any(|page| page.url.trim_end_matches('/') == address) && !is_in_spec() {
        return Err("it rests on a page that nobody fetched");
    }
    Ok(())
}

/// The texts, up to the first that would take them over so many tokens.
fn within(tokens: u64, texts: impl Iterator<Item = String>) -> Vec<String> {
    let (mut fitting, mut used) = (Vec::new(), 0);
    for text in texts {
        used += estimate_tokens(&text);
        if used > tokens {
            break;
        }
        fitting.push(text);
    }
    fitting
}
