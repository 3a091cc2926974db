//! What every run's report shows around the command's own part: an estimate, requests and spending.

use specrev_project::outbound::Withheld;
use specrev_project::{NextStep, Status};
use specrev_run::model::Usage;
use specrev_run::{Estimate, Range, RunReport, USER_ROLE, Waiting};

use crate::render::{Block, Outline, Wording, abbreviated, next_step, spend};

/// A model command's own part of the report. It is left out of an estimate, and while waiting.
pub(crate) trait Body: Sized {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>>;

    fn wording(_: &RunReport<Self>) -> Wording {
        Wording::WITH_IDS
    }

    /// For a run that has ended without a failure. `run` is its name, which is empty if it had
    /// nothing to keep.
    fn next_steps(_: &RunReport<Self>, _run: &str) -> Vec<NextStep> {
        Vec::new()
    }
}

impl<Detail: Body> Outline for RunReport<Detail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        let info = &self.run;
        let withheld = files("Withheld from the model", &info.withheld);
        if let Some(estimate) = &info.estimate {
            return describe_estimate(estimate).into_iter().chain(withheld).collect();
        }
        let mut blocks = match self.status {
            Status::Waiting => describe_requests(&info.requests),
            _ => Detail::body(self, verbose),
        };
        blocks.splice(..0, withheld);
        blocks.extend(info.model_notes.iter().map(|note| Block::Field("Note", note.clone())));
        let spent = format!("{}, {:.0} s", spend(&info.usage), info.usage.seconds);
        blocks.extend(info.name.iter().map(|run| Block::Field("Run", format!("{run} ({spent})"))));
        blocks
    }

    fn wording(&self) -> Wording {
        Detail::wording(self)
    }

    fn next_steps(&self) -> Vec<NextStep> {
        match &self.run.name {
            Some(run) if self.status == Status::Waiting => ways_to_answer(run, &self.run.requests),
            run if self.error.is_none() && self.status != Status::Estimate => {
                Detail::next_steps(self, run.as_deref().unwrap_or_default())
            }
            // A failure's help says what to do.
            _ => Vec::new(),
        }
    }
}

/// A line for each file that a model did not see whole, with the reason.
fn files(label: &'static str, files: &[Withheld]) -> Option<Block<'static>> {
    let lines: Vec<String> =
        files.iter().map(|one| format!("{} ({})", one.file, one.reason)).collect();
    (!lines.is_empty()).then(|| Block::Field(label, lines.join("\n")))
}

fn is_question(waiting: &&Waiting) -> bool {
    waiting.request.role == USER_ROLE
}

fn describe_requests(requests: &[Waiting]) -> Vec<Block<'static>> {
    let mut blocks = Vec::new();
    for Waiting { request, .. } in requests.iter().filter(is_question) {
        blocks.push(Block::Heading(format!("Question {}", request.id)));
        blocks.extend([Block::Question(request.prompt.clone()), Block::Paragraph(String::new())]);
    }
    blocks.push(Block::Field("Status", Status::Waiting.to_string()));
    let row = |Waiting { request, file }: &Waiting| {
        vec![request.id.clone(), request.role.clone(), file.clone()]
    };
    let rows = requests.iter().map(row).collect();
    blocks.push(Block::Table { header: vec!["ID", "Role", "Request"], rows });
    blocks
}

fn ways_to_answer(run: &str, requests: &[Waiting]) -> Vec<NextStep> {
    let (questions, others): (Vec<_>, Vec<_>) = requests.iter().partition(is_question);
    let mut steps = Vec::new();
    if let Some(first) = others.first() {
        let purpose = "Have a fresh context answer each request, and give each answer";
        steps.push(next_step(purpose, &["answer", run, &first.request.id, "FILE"]));
    }
    if let Some(Waiting { request, .. }) = questions.first() {
        let answer = format!("{}=TEXT", request.id);
        steps.push(next_step(
            "Answer, with a number or in words",
            &["resume", run, "--answer", &answer],
        ));
        steps.push(next_step("Or leave it for later", &["resume", run, "--later", &request.id]));
    }
    steps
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
