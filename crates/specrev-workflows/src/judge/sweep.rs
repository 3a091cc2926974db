//! The sweep: a second reader, who goes through a list of the spec's statements one by one.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::{Checkpoint, Finding, Severity, Source};
use specrev_project::config::Config;
use specrev_project::load::Target;
use specrev_project::{Failure, check};
use specrev_run::prompt::{enclose, one_line};
use specrev_run::{Ask, Run};

use super::{Briefing, Remark, ReviewerAnswer, Room, Verdict, render, with_ids};

pub(crate) const ROLE: &str = "proofreader";
/// The name of this reading, and so the rule of its findings.
pub const SLIP: &str = "slip";
/// With more, neighbouring lines share an entry, so that the answer stays within a model's limit.
const MOST_ENTRIES: usize = 90;
const MOST_LEADS: usize = 25;

/// The statements to account for, a line of the prompt each. Stored in journals.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Sweep {
    entries: Vec<String>,
}

/// How much of its list the sweep accounted for.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SweepReport {
    /// None are listed if the spec was read in parts.
    pub listed: usize,
    pub unaccounted: Vec<String>,
}

impl SweepReport {
    /// What the user should know, if the sweep passed over something.
    pub(crate) fn note(&self) -> Option<String> {
        let (left, all) = (self.unaccounted.len(), self.listed);
        (left > 0).then(|| format!("The sweep did not account for {left} of its {all} entries."))
    }
}

// A doc comment on these two would become part of the schema that the model is sent.
#[derive(Deserialize, JsonSchema)]
#[serde(bound = "Extra: DeserializeOwned")]
struct SweepAnswer<Extra> {
    #[serde(default)]
    accounts: Vec<Account>,
    findings: Vec<Remark<Extra>>,
}

#[derive(Deserialize, JsonSchema)]
struct Account {
    entry: String,
    #[serde(default)]
    note: String,
}

impl Sweep {
    /// `None` if the config turns it off.
    pub(crate) fn of(
        run: &mut Run<'_>,
        target: &Target,
        briefing: &Briefing,
        config: &Config,
    ) -> Result<Option<Self>, Failure> {
        run.step("sweep", || {
            if config.review.sweep == Some(false) {
                return Ok(None);
            }
            let spec = target.parse(briefing.sources.clone(), &config.settings())?;
            let mut lines = spec.checklist();
            lines.retain(|Checkpoint { line, .. }| {
                target.is_editable(&line.file)
                    || briefing.focus.is_none() && briefing.borrows(&line.file)
            });
            let per_entry = lines.len().div_ceil(MOST_ENTRIES).max(1);
            let has_one_file = briefing.sources.len() == 1;
            let lines = lines.chunks(per_entry).map(|it| entry(it, has_one_file));
            let mut leads = check::leads(target, &spec, config);
            leads.retain(|it| target.is_editable(&it.location.file));
            leads.sort_by_key(|it| Reverse(it.severity));
            let leads = leads.iter().take(MOST_LEADS).map(|it| lead(it, &briefing.sources));
            Ok(Some(Self { entries: lines.chain(leads).collect() }))
        })
    }

    /// A request for each part of the spec. `guidance` is what else the workflow tells its readers.
    pub(crate) fn asks<'a, Extra: DeserializeOwned + JsonSchema + 'static>(
        &'a self,
        run: &mut Run<'_>,
        id: &str,
        briefing: &Briefing,
        guidance: &str,
        fields: &[&str],
    ) -> Result<Vec<Ask<'a, ReviewerAnswer<Extra>>>, Failure> {
        let room = Room::of(run, ROLE)?;
        let prompts = |entries: &[String]| {
            let lines: Vec<String> =
                (1..).zip(entries).map(|(at, it)| format!("e{at} {it}")).collect();
            let list = (!lines.is_empty()).then(|| enclose("list", "entries", &lines.join("\n")));
            let facts = json!({
                "list": list,
                "guidance": guidance,
                "has_code": briefing.code.is_read(),
                "has_tasks": entries.iter().any(|entry| entry.contains("(task")),
            });
            let task = render(include_str!("../../prompts/judge/sweep.md"), &facts)?;
            briefing.whole(room, &[task]).map(|all| all.concat())
        };
        // A part holds only some of the lines, so its reader gets no list of them all.
        let (entries, prompts) = match prompts(&self.entries) {
            Ok(whole) if whole.len() == 1 => (&self.entries[..], whole),
            _ => (&[][..], prompts(&[])?),
        };
        let ask = |(id, prompt)| {
            Ask::json(id, ROLE, prompt)
                .without_fields("findings", super::reviewer::unused_fields(fields))
                .and_then(move |answer: SweepAnswer<Extra>| answer.checked(entries))
        };
        Ok(with_ids(id, prompts).map(ask).collect())
    }
}

impl<Extra: DeserializeOwned + JsonSchema + 'static> SweepAnswer<Extra> {
    fn checked(self, entries: &[String]) -> Result<ReviewerAnswer<Extra>, String> {
        let Self { accounts, mut findings } = self;
        let is_accounted = |number: usize| {
            let is_it = |account: &Account| {
                account.entry.trim().trim_start_matches(['e', 'E']).parse() == Ok(number)
            };
            accounts.iter().any(|account| is_it(account) && !account.note.trim().is_empty())
        };
        let left = (1..).zip(entries).filter(|(number, _)| !is_accounted(*number));
        let unaccounted = left.map(|(_, entry)| entry.clone()).collect();
        findings.retain(|remark| remark.severity > Severity::Info);
        let verdict = if findings.is_empty() { Verdict::Clean } else { Verdict::Issues };
        let sweep = Some(SweepReport { listed: entries.len(), unaccounted });
        ReviewerAnswer { findings, verdict, sweep }.checked()
    }
}

/// The spec is shown without line numbers, so a line is known by its first words.
fn first_words(line: &str) -> String {
    const MOST_BYTES: usize = 70;
    // Half a secret would not be recognised, so the line is masked before it is cut.
    let text = one_line(&specrev_project::outbound::mask(line));
    text[..text.floor_char_boundary(MOST_BYTES)].to_owned()
}

/// What an offline rule suspects, and where.
fn lead(finding: &Finding, sources: &[Source]) -> String {
    let place = &finding.location;
    let source = sources.iter().find(|source| source.path() == place.file);
    let line = source.map_or(&*place.quote, |it| &it.text()[it.line_span(place.line)]);
    let suspicion = one_line(&finding.message);
    format!("{}: (a rule suspects, often wrongly: {suspicion}) {}", place.file, first_words(line))
}

/// Each line's kinds and first words.
fn entry(lines: &[Checkpoint], has_one_file: bool) -> String {
    let described = |Checkpoint { line, kinds }: &Checkpoint| {
        format!("({}) {}", kinds.join(", "), first_words(&line.quote))
    };
    let all = match lines {
        [first, _, _, .., last] => format!("from {} to {}", described(first), described(last)),
        few => few.iter().map(described).collect::<Vec<_>>().join(" | "),
    };
    if has_one_file { all } else { format!("{}: {all}", lines[0].line.file) }
}
