//! From a scope to a judgement, calling a model only for what the last one no longer covers.

use specrev_project::Failure;
use specrev_run::{Halt, Run};

use super::consolidation::{self, Consolidation};
use super::floor::floor;
use super::lenses::{self, Lens, LensOutcome, Reading};
use super::memory::{self, Home};
use super::opinion::Opinion;
use super::recall::Recalled;
use super::remark::Remark;
use super::research::{self, Page, Web};
use super::reuse::{Record, Reuse};
use super::scope::Scope;
use super::subject::digest;
use super::voice::Voice;
use super::{Detail, Options, context, wording};

pub(super) struct Judge<'a> {
    pub scope: &'a Scope<'a>,
    pub recalled: &'a Recalled,
    pub home: &'a Home,
    pub options: &'a Options,
    pub lenses: &'a [Lens],
    pub voice: &'a Voice,
}

impl Judge<'_> {
    /// The judgement, and the lenses' findings behind it.
    pub(super) fn run(
        &self,
        run: &mut Run<'_>,
        detail: &mut Detail,
    ) -> Result<(Record, Vec<Remark>), Halt> {
        let Self { scope, recalled, voice, .. } = *self;
        let mut remarks = recalled.remarks.clone().unwrap_or_default();
        let mut record = match (&recalled.record, detail.reuse) {
            (Some(record), Reuse::Full) => return Ok((record.clone(), remarks)),
            (Some(record), Reuse::ConsolidateOnly) => {
                Record { voice: voice.clone(), ..record.clone() }
            }
            (None, Reuse::Full | Reuse::ConsolidateOnly) => {
                // Another tool's findings have not met this floor.
                remarks.retain_mut(|remark| floor(remark, scope).is_ok());
                self.record(
                    &remarks,
                    self.lenses.iter().map(|&lens| LensOutcome { lens, error: None }).collect(),
                    Vec::new(),
                )
            }
            (_, Reuse::None | Reuse::Relens) => self.read(run, &mut remarks, detail)?,
        };
        let consolidation = Consolidation { scope, recalled, remarks: &remarks };
        if detail.reuse == Reuse::Full {
            return Ok((Record { opinion: consolidation.unjudged(), ..record }, remarks));
        }
        run.require_models(&[consolidation::ROLE])?;
        let (mut opinion, failure) = if record.opinion.is_voiced {
            wording::revoice(run, &record.opinion, &remarks, scope, voice)?
        } else {
            consolidation.run(run, voice, &mut detail.dropped)?
        };
        if let Some(Failure { message, .. }) = failure {
            detail.notes.push(voice.lang.pick(
                format!("Consolidation failed, so the findings are in the lenses' own words: {message}."),
                format!("Bước tổng hợp bị lỗi nên các phát hiện giữ nguyên lời của từng lăng kính: {message}."),
            ));
        } else if !opinion.points.is_empty() {
            opinion = self.polished(run, opinion, detail)?;
        }
        if detail.reuse != Reuse::ConsolidateOnly {
            context::mark_repeats(&mut opinion.points, scope, recalled);
        }
        // The judgement that is being reworded is no earlier critique, but it knew of them.
        for earlier in &record.opinion.points {
            let same = opinion.points.iter_mut().filter(|point| point.evidence == earlier.evidence);
            same.for_each(|point| point.repeat_of.clone_from(&earlier.repeat_of));
        }
        record.opinion = opinion;
        Ok((record, remarks))
    }

    fn record(&self, remarks: &[Remark], lenses: Vec<LensOutcome>, caveats: Vec<String>) -> Record {
        Record {
            version: memory::VERSION,
            report: String::new(),
            lens_findings_hash: digest(&remarks),
            text_hashes: self.scope.text_hashes(),
            context_hash: String::new(),
            lenses,
            voice: self.voice.clone(),
            opinion: Opinion::default(),
            caveats,
        }
    }

    fn read(
        &self,
        run: &mut Run<'_>,
        remarks: &mut Vec<Remark>,
        detail: &mut Detail,
    ) -> Result<Record, Halt> {
        let Self { scope, recalled, voice: &Voice { lang, .. }, .. } = *self;
        run.require_models(&[lenses::ROLE, consolidation::ROLE])?;
        let mut caveats = Vec::new();
        let pages = if self.lenses.contains(&Lens::Market) {
            self.research(run, &mut caveats, detail)?
        } else {
            Vec::new()
        };
        let read = Reading { scope, recalled, pages: &pages, lang }.run(
            run,
            self.lenses,
            &mut detail.dropped,
        )?;
        if let parts @ 2.. = read.parts {
            caveats.push(lang.pick(
                format!("The spec is too long for the model, so it was read in {parts} parts."),
                format!("Đặc tả quá dài so với mô hình nên được đọc thành {parts} phần."),
            ));
        }
        if let dropped @ 1.. = detail.dropped.len() {
            caveats.push(lang.pick(
                format!("Findings dropped for lack of a real citation, a reason, a fix or anything new: {dropped}."),
                format!("Số phát hiện bị loại vì thiếu dẫn chứng thật, lý do, cách sửa hoặc không có gì mới: {dropped}."),
            ));
        }
        *remarks = read.remarks;
        Ok(self.record(remarks, read.outcomes, caveats))
    }

    fn research(
        &self,
        run: &mut Run<'_>,
        caveats: &mut Vec<String>,
        detail: &mut Detail,
    ) -> Result<Vec<Page>, Halt> {
        let Self { scope, recalled, options, voice: &Voice { lang, .. }, .. } = *self;
        let (web, found) = match &recalled.pages[..] {
            _ if options.no_web => (Web::Off, Err("`--no-web`".to_owned())),
            [_, ..] if !options.refresh_web => (Web::Cached, Ok(recalled.pages.clone())),
            _ => match research::search(run, scope.subject, self.home, recalled.now(), lang)? {
                Ok(pages) => (Web::Searched, Ok(pages)),
                Err(reason) => (Web::Unavailable, Err(reason)),
            },
        };
        detail.web = Some(web);
        Ok(found.unwrap_or_else(|reason| {
            let ungrounded = lang.pick(
                " No competitor is listed either, so it has nothing to ground a comparison on.",
                " Đặc tả cũng không liệt kê đối thủ nào nên không có cơ sở để so sánh.",
            );
            let unsearched = lang.pick(
                "The market lens had no web research",
                "Lăng kính thị trường không có dữ liệu từ web",
            );
            caveats.push(format!(
                "{unsearched} ({reason}).{}",
                if scope.subject.competitors.is_empty() { ungrounded } else { "" }
            ));
            Vec::new()
        }))
    }

    fn polished(
        &self,
        run: &mut Run<'_>,
        opinion: Opinion,
        detail: &mut Detail,
    ) -> Result<Opinion, Halt> {
        Ok(wording::polish(run, &opinion, self.scope, self.voice, self.home)?.unwrap_or_else(
            |reason| {
                let discarded = self
                    .voice
                    .lang
                    .pick("The polish was discarded", "Bản trau chuốt không được dùng");
                detail.notes.push(format!("{discarded}: {reason}."));
                opinion
            },
        ))
    }
}
