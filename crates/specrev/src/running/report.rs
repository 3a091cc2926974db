//! What every run's report shows around the command's own part: an estimate, requests and spending.

use specrev_project::Status;
use specrev_project::outbound::Withheld;
use specrev_run::model::Usage;
use specrev_run::{Estimate, Range, RunReport, Waiting};

use crate::render::{self, Block, Outline};

/// A model command's own part of the report. It is left out of an estimate, and while waiting.
pub(crate) trait Body: Sized {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>>;
}

impl<Detail: Body> Outline for RunReport<Detail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        let info = &self.run;
        let withheld = files("Withheld from the model", &info.withheld);
        if let Some(estimate) = &info.estimate {
            return describe_estimate(estimate).into_iter().chain(withheld).collect();
        }
        let mut blocks = match &info.name {
            Some(run) if self.status == Status::Waiting => describe_requests(run, &info.requests),
            _ => Detail::body(self, verbose),
        };
        blocks.splice(..0, withheld);
        let spent = format!("{}, {:.0} s", spend(&info.usage), info.usage.seconds);
        blocks.extend(info.name.iter().map(|run| Block::Field("Run", format!("{run} ({spent})"))));
        blocks
    }
}

/// A line for each file that a model did not see whole, with the reason.
fn files(label: &'static str, files: &[Withheld]) -> Option<Block<'static>> {
    let lines: Vec<String> =
        files.iter().map(|one| format!("{} ({})", one.file, one.reason)).collect();
    (!lines.is_empty()).then(|| Block::Field(label, lines.join("\n")))
}

fn describe_requests(run: &str, requests: &[Waiting]) -> Vec<Block<'static>> {
    let row = |Waiting { request, file }: &Waiting| {
        vec![request.id.clone(), request.role.clone(), file.clone()]
    };
    vec![
        Block::Field("Status", Status::Waiting.to_string()),
        Block::Table {
            header: vec!["ID", "Role", "Request"],
            rows: requests.iter().map(row).collect(),
        },
        Block::Paragraph(format!(
            "Answer each request in a fresh context (one for the role `user` is the user's to \
             answer), then run `specrev answer {run} ID FILE`."
        )),
    ]
}

fn describe_estimate(estimate: &Estimate) -> Vec<Block<'static>> {
    let range = |Range { least, most }: Range<u64>| {
        if least == most {
            abbreviated(least)
        } else {
            format!("{} to {}", abbreviated(least), abbreviated(most))
        }
    };
    let reused = match estimate.reused {
        0 => String::new(),
        reused => format!(", and {reused} answered by an earlier run"),
    };
    let mut blocks = vec![
        Block::Field("Calls", format!("{}{reused}", range(estimate.calls))),
        Block::Field("Tokens in", range(estimate.tokens_in)),
        Block::Field("Tokens out", format!("{} (a guess)", range(estimate.tokens_out))),
    ];
    let cost = |cost: Range<f64>| format!("{:.2} to {:.2}", cost.least, cost.most);
    blocks.extend(estimate.cost.map(|range| Block::Field("Cost", cost(range))));
    blocks.push(Block::Paragraph("This is an estimate. Nothing was spent.".to_owned()));
    blocks
}

/// A line of progress: the stage, and what has been spent so far.
pub(crate) fn progress_line(stage: &str, usage: &Usage) -> String {
    format!("{stage} · {}", spend(usage))
}

/// Such as `7 calls, 41k tokens in (30k cached), 5210 out, cost 0.14`.
pub(crate) fn spend(usage: &Usage) -> String {
    let mut text = render::counted(usage.calls as usize, "calls");
    if usage.reused > 0 {
        text += &format!(", {} reused", usage.reused);
    }
    if usage.calls > 0 {
        let about = if usage.tokens_estimated { "about " } else { "" };
        text += &format!(", {about}{} tokens in", abbreviated(usage.tokens_in));
        if usage.tokens_cached > 0 {
            text += &format!(" ({} cached)", abbreviated(usage.tokens_cached));
        }
        text += &format!(", {} out", abbreviated(usage.tokens_out));
    }
    text + &usage.cost.map(|cost| format!(", cost {cost:.2}")).unwrap_or_default()
}

/// Such as `5210`, `41k` or `1.2M`.
fn abbreviated(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{}k", (count + 500) / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
