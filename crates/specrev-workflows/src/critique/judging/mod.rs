//! From a plan to a judgement. The stages are [`research`], [`lenses`], [`consolidation`] and
//! [`wording`], and each is skipped if the last critique still covers it.

mod consolidation;
mod lenses;
mod research;
mod wording;

use specrev_project::Failure;
use specrev_run::{Ask, Halt, OnFailure, Run};

pub(super) use self::research::WebUse;
use super::findings::vetting::vet;
use super::findings::{Dropped, Lens, LensOutcome, LensRemark, Opinion};
use super::memory::reuse::Reuse;
use super::memory::{CritiqueRecord, digest, related, store};
use super::plan::CritiquePlan;

pub(super) struct Judgement {
    pub record: CritiqueRecord,
    /// The lenses' remarks, into which the record's points index.
    pub remarks: Vec<LensRemark>,
}

/// What happened on the way to a judgement. It is reported even if none is reached.
#[derive(Default)]
pub(super) struct JudgingLog {
    pub web: Option<WebUse>,
    pub dropped: Vec<Dropped>,
    pub notes: Vec<String>,
}

pub(super) fn judge(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    log: &mut JudgingLog,
) -> Result<Judgement, Halt> {
    let reuse = plan.reuse.extent;
    let mut judgement =
        if reuse.needs_lenses() { read_spec(run, plan, log)? } else { reused(plan) };
    if reuse != Reuse::Full {
        judgement.record.opinion = voiced_opinion(run, plan, &judgement, log)?;
    }
    judgement.record.report = plan.reuse.report.clone().unwrap_or_default();
    log.notes.extend_from_slice(&judgement.record.caveats);
    if let count @ 1.. = plan.scope.check_findings().len() {
        log.notes.push(plan.voice.lang.pick(
            format!("Findings of `specrev check`, which are not counted here: {count}."),
            format!("Số phát hiện của `specrev check`, không tính ở đây: {count}."),
        ));
    }
    Ok(judgement)
}

impl Judgement {
    /// One that has remarks, and no opinion yet.
    fn new(plan: &CritiquePlan<'_>, remarks: Vec<LensRemark>, lenses: Vec<LensOutcome>) -> Self {
        let record = CritiqueRecord {
            version: store::VERSION,
            report: String::new(),
            lens_findings_hash: digest(&remarks),
            text_hashes: plan.scope.text_hashes(),
            context_hash: String::new(),
            code_hash: plan.code.borrow().survey.hash.clone(),
            lenses,
            voice: plan.voice.clone(),
            opinion: Opinion::default(),
            caveats: Vec::new(),
        };
        Self { record, remarks }
    }
}

/// The last judgement of the scope, whether specrev or another tool made it.
fn reused(plan: &CritiquePlan<'_>) -> Judgement {
    let mut remarks = plan.recalled.remarks.clone().unwrap_or_default();
    if let Some(record) = &plan.recalled.record {
        let record = CritiqueRecord { voice: plan.voice.clone(), ..record.clone() };
        return Judgement { record, remarks };
    }
    // Another tool's remarks have not been vetted yet.
    remarks.retain_mut(|remark| vet(remark, &plan.scope).is_ok());
    let outcomes = plan.lenses.iter().map(|&lens| LensOutcome { lens, error: None });
    let mut judgement = Judgement::new(plan, remarks, outcomes.collect());
    if plan.reuse.extent == Reuse::Full {
        judgement.record.opinion = consolidation::without_model(plan, &judgement.remarks);
    }
    judgement
}

fn read_spec(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    log: &mut JudgingLog,
) -> Result<Judgement, Halt> {
    let lang = plan.voice.lang;
    run.require_models(&[lenses::ROLE, consolidation::ROLE])?;
    let (mut pages, mut caveats) = (Vec::new(), Vec::new());
    if plan.lenses.contains(&Lens::Market) {
        let (web, found) = research::pages(run, plan)?;
        log.web = Some(web);
        match found {
            Ok(found) => pages = found,
            Err(reason) => caveats.push(research::caveat(plan, &reason)),
        }
    }
    let reading = lenses::read(run, plan, &pages)?;
    if let parts @ 2.. = reading.parts {
        caveats.push(lang.pick(
            format!("The spec is too long for the model, so it was read in {parts} parts."),
            format!("Đặc tả quá dài so với mô hình nên được đọc thành {parts} phần."),
        ));
    }
    if let dropped @ 1.. = reading.dropped.len() {
        caveats.push(lang.pick(
            format!("Findings dropped for lack of a real citation, a reason, a fix or anything new: {dropped}."),
            format!("Số phát hiện bị loại vì thiếu dẫn chứng thật, lý do, cách sửa hoặc không có gì mới: {dropped}."),
        ));
    }
    log.dropped = reading.dropped;
    let mut judgement = Judgement::new(plan, reading.remarks, reading.outcomes);
    judgement.record.caveats = caveats;
    Ok(judgement)
}

/// Consolidates the remarks, or rewords an opinion that was already formed, and polishes the result.
fn voiced_opinion(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    Judgement { record, remarks }: &Judgement,
    log: &mut JudgingLog,
) -> Result<Opinion, Halt> {
    let lang = plan.voice.lang;
    run.require_models(&[consolidation::ROLE])?;
    let (mut opinion, failure) = if record.opinion.is_voiced {
        wording::revoice(run, plan, &record.opinion, remarks)?
    } else {
        consolidation::consolidate(run, plan, remarks, &mut log.dropped)?
    };
    if let Some(Failure { message, .. }) = failure {
        log.notes.push(lang.pick(
            format!("Consolidation failed, so the findings are in the lenses' own words: {message}."),
            format!("Bước tổng hợp bị lỗi nên các phát hiện giữ nguyên lời của từng lăng kính: {message}."),
        ));
    } else if !opinion.points.is_empty() {
        match wording::polish(run, plan, &opinion)? {
            Ok(polished) => opinion = polished,
            Err(reason) => log.notes.push(lang.pick(
                format!("The polish was discarded: {reason}."),
                format!("Bản trau chuốt không được dùng: {reason}."),
            )),
        }
    }
    for point in &mut opinion.points {
        if plan.reuse.extent.needs_lenses() {
            point.repeat_of = related::repeat_of(point, &plan.scope, &plan.recalled);
        } else if let Some(earlier) =
            record.opinion.points.iter().rfind(|it| it.evidence == point.evidence)
        {
            // Rewording a point does not make it a repeat, but a point that was one stays one.
            point.repeat_of.clone_from(&earlier.repeat_of);
        }
    }
    Ok(opinion)
}

/// Asks one request that the critique can do without, so its failure does not halt the run.
fn ask_optional<T>(run: &mut Run<'_>, ask: Ask<'_, T>) -> Result<Result<T, Failure>, Halt> {
    Ok(run.ask(&[ask], OnFailure::Continue)?.swap_remove(0))
}
