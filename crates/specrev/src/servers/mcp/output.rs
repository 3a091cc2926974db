//! A command's JSON report, shortened so that it takes little of an agent's context.

use std::collections::BTreeMap;

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use specrev_core::Severity;
use specrev_project::{Status, outbound};
use specrev_run::Waiting;

/// The longest that any list may be, except the list of requests.
const MOST_LISTED: usize = 50;

const NEXT: &str = "For each request not yet in hand: if its role is `user`, ask the user; \
    otherwise have a fresh context (a subagent) follow its `file`, or its `parts` if it has any, \
    and write the answer to its `answer_file`. Then call `answer`. If you cannot read files, call \
    `resume` with `inline`.";
const NEXT_WITHOUT_INLINE: &str = "Your client cuts long results, so only the requests that fit \
    have their `prompt`. Answer those, and call `answer` with `inline` to get more. A request that \
    never has its `prompt` can be read only from its files: if you cannot read them, stop and tell \
    the user.";

/// How the clients that show their model only part of a long result begin their names.
const CUTTING_CLIENTS: [&str; 3] = ["claude-code", "codex", "gemini-cli"];
/// Codex shows 10,000 tokens of a result, and Gemini CLI 40,000 characters.
const LONGEST_UNCUT_BYTES: usize = 36_000;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Output {
    command: String,
    /// Only `clean`, `pass` and `approved` are a pass. `waiting` has `requests`.
    status: String,
    /// What `answer` and `resume` take.
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// The way out of `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requests: Vec<OutputRequest>,
    /// What to do now.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
    specs: Vec<OutputSpec>,
    /// Worst first.
    findings: Vec<OutputFinding>,
    /// For each list that was cut short, how many entries were left off.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    omitted: BTreeMap<String, usize>,
    /// The command's own fields, as `--output-format json` prints them.
    #[serde(flatten)]
    detail: Map<String, Value>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OutputSpec {
    path: String,
    dialect: String,
    counts: BTreeMap<String, usize>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OutputFinding {
    id: String,
    rule: String,
    severity: Severity,
    message: String,
    help: String,
    #[serde(flatten)]
    place: OutputLocation,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    related: Vec<OutputLocation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    question: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OutputLocation {
    file: String,
    line: usize,
    end_line: usize,
    quote: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OutputRequest {
    id: String,
    role: String,
    /// Holds the whole request.
    file: String,
    /// The same in pieces, if it is longer than a file tool shows at once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<String>,
    /// A good place for the answer.
    #[serde(default)]
    answer_file: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    system: Option<String>,
    /// Given for the role `user`, and with `inline`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schema: Option<Map<String, Value>>,
}

/// With `inline`, each request keeps its text.
pub(super) fn result(report: Value, inline: bool) -> CallToolResult {
    let report = outbound::mask_json(report);
    let status = Status::deserialize(&report["status"]).unwrap_or(Status::Error);
    let output = Output::deserialize(&report).map(|output| output.abridged(status, inline));
    let value = output.and_then(serde_json::to_value).unwrap_or(report);
    if status.exit_code() == Status::Error.exit_code() {
        CallToolResult::structured_error(value)
    } else {
        CallToolResult::structured(value)
    }
}

/// Leaves out the text of any request that this client would show only in part.
pub(super) fn fit_to_client(result: CallToolResult, client: Option<&str>) -> CallToolResult {
    let cuts = client.is_some_and(|name| CUTTING_CLIENTS.iter().any(|it| name.starts_with(it)));
    let fits = |report: &Value| report.to_string().len() <= LONGEST_UNCUT_BYTES;
    let Some(whole) = &result.structured_content else { return result };
    let Some(requests) = whole["requests"].as_array() else { return result };
    if !cuts || fits(whole) || requests.iter().all(|request| request["system"].is_null()) {
        return result;
    }
    let without_text = |request: &Value| {
        let mut fields = request.as_object().cloned().unwrap_or_default();
        if request["role"] != "user" {
            fields.retain(|name, _| !["system", "prompt", "schema"].contains(&name.as_str()));
        }
        Value::Object(fields)
    };
    let mut report = whole.clone();
    report["next"] = NEXT_WITHOUT_INLINE.into();
    report["requests"] = requests.iter().map(without_text).collect();
    for (index, request) in requests.iter().enumerate() {
        report["requests"][index] = request.clone();
        if !fits(&report) {
            report["requests"][index] = without_text(request);
        }
    }
    CallToolResult::structured(report)
}

impl Output {
    fn abridged(mut self, status: Status, inline: bool) -> Self {
        if status == Status::Waiting {
            self.next = Some(NEXT.to_owned());
            self.findings.clear();
            self.detail.retain(|name, _| name == "version");
        }
        for request in &mut self.requests {
            request.answer_file = Waiting::answer_file(&request.file);
            let parts = Waiting::part_files(request.file.as_ref());
            request.parts = parts.iter().map(|part| part.display().to_string()).collect();
            if !inline {
                request.system = None;
                request.schema = None;
                if request.role != "user" {
                    request.prompt = None;
                }
            }
        }
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        shorten("specs", &mut self.specs, &mut self.omitted);
        shorten("findings", &mut self.findings, &mut self.omitted);
        for (name, value) in self.detail.iter_mut().filter(|(name, _)| *name != "rules") {
            if let Some(list) = value.as_array_mut() {
                // Covered criteria go last, so that they are the ones left off.
                list.sort_by_key(|entry| entry["status"] == "covered");
                shorten(name, list, &mut self.omitted);
            }
        }
        self
    }
}

fn shorten<T>(name: &str, list: &mut Vec<T>, omitted: &mut BTreeMap<String, usize>) {
    if list.len() > MOST_LISTED {
        omitted.insert(name.to_owned(), list.len() - MOST_LISTED);
        list.truncate(MOST_LISTED);
    }
}
