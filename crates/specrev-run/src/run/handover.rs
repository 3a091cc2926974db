//! Requests on their way to a host. Each is also a file, so that an agent can pass it to a fresh
//! context without reading it.
//!
//! An agent's file tool shows only so much of a file, so a long request is also written in parts.
//! Each part ends in a mark, and an answer that repeats them all shows that none was missed.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use specrev_core::hash;
use specrev_project::{Failure, Status, files};

use super::Run;
use crate::model::{Request, estimate_tokens};
use crate::prompt;

/// Codex shows 10,000 tokens of a tool's output, and Gemini CLI 40,000 characters.
const PART_TOKENS: u64 = 9000;
/// Gemini CLI and Claude Code show 2,000 lines of a file.
const PART_LINES: usize = 1800;
/// Gemini CLI cuts a line at 2,000 UTF-16 units.
const LINE_UNITS: usize = 1900;
const MARK_DIGITS: usize = 6;
const ANSWER_ENDING: &str = ".answer.json";

#[derive(Debug, Clone, Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub request: Request,
    /// The same request as one text, ready to be given to a model.
    pub file: String,
}

impl Waiting {
    /// Where an agent is told to write its answer to the request in `file`.
    pub fn answer_file(file: &str) -> String {
        format!("{}{ANSWER_ENDING}", file.trim_end_matches(".md"))
    }

    /// The parts of the request in `file`, in order. A request that can be read at once has none.
    pub fn part_files(file: &Path) -> Vec<PathBuf> {
        (1..).map(|number| part_file(file, number)).take_while(|part| part.is_file()).collect()
    }

    /// Refuses an answer from a request's own answer file unless it holds the mark of each part.
    /// An answer from elsewhere may have been made from the request's fields, which have no marks.
    pub fn require_read_whole(answer_file: &Path, answer: &str) -> Result<(), Failure> {
        let name = answer_file.to_string_lossy();
        let Some(stem) = name.strip_suffix(ANSWER_ENDING) else { return Ok(()) };
        let mut unread = Vec::new();
        for part in Self::part_files(Path::new(&format!("{stem}.md"))) {
            let text = files::read_text(&part)?;
            if text.split_whitespace().next_back().is_some_and(|mark| !answer.contains(mark)) {
                unread.push(file_name(&part));
            }
        }
        if unread.is_empty() {
            return Ok(());
        }
        let unread = unread.join(", ");
        let message =
            format!("the request was not read whole: the answer lacks the mark of {unread}");
        let help =
            "have a fresh context read each of the request's parts to its end, and answer again";
        Err(Failure::new(Status::Error, message, help))
    }
}

impl Run<'_> {
    pub(super) fn hand_over(&self, requests: Vec<Request>) -> Result<Vec<Waiting>, Failure> {
        let folder = self.journal.folder().join("requests");
        let save = |request: Request| {
            let name = request.id.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
            let path = folder.join(format!("{name}.md"));
            let parts = render(&request, &path)?;
            if parts.len() > 1 {
                for (part, number) in parts.iter().zip(1..) {
                    write_if_changed(&part_file(&path, number), part)?;
                }
            }
            write_if_changed(&path, &parts.concat())?;
            let file = path.strip_prefix(self.cwd).unwrap_or(&path).display().to_string();
            Ok(Waiting { request, file })
        };
        requests.into_iter().map(save).collect()
    }
}

fn write_if_changed(path: &Path, text: &str) -> Result<(), Failure> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    files::write(path, text.as_bytes())
}

fn part_file(file: &Path, number: usize) -> PathBuf {
    file.with_extension(format!("part-{number}.md"))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The text of each part. Joined, they are the request's `file`.
fn render(request: &Request, file: &Path) -> Result<Vec<String>, Failure> {
    let schema = match &request.schema {
        schema if schema.is_null() => None,
        schema if schema.to_string().len() <= LINE_UNITS => Some(schema.to_string()),
        schema => Some(format!("{schema:#}")),
    };
    let facts = json!({"system": request.system, "prompt": request.prompt, "schema": schema});
    let mut parts = split(&prompt::render(include_str!("../../prompts/run/request.md"), &facts)?);
    let count = parts.len();
    if count > 1 {
        let facts = json!({
            "count": count,
            "first": file_name(&part_file(file, 1)),
            "last": file_name(&part_file(file, count)),
            "is_json": schema.is_some(),
        });
        parts[0]
            .insert_str(0, &prompt::render(include_str!("../../prompts/run/parts.md"), &facts)?);
        for (part, number) in parts.iter_mut().zip(1..) {
            let mark = &hash::of_bytes(&*part)[..MARK_DIGITS];
            *part += &format!("=== End of part {number} of {count}. Its mark is m{mark}\n");
        }
    }
    Ok(parts)
}

/// Pieces that each of the agents' file tools shows whole.
fn split(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let (mut part, mut lines, mut tokens) = (String::new(), 0, 0);
    for line in text.lines().flat_map(wrap) {
        let size = estimate_tokens(line) + 1;
        if lines == PART_LINES || tokens + size > PART_TOKENS {
            parts.push(std::mem::take(&mut part));
            (lines, tokens) = (0, 0);
        }
        part.extend([line, "\n"]);
        lines += 1;
        tokens += size;
    }
    parts.push(part);
    parts
}

/// Breaks a long line, at a space if it has one. A quotation is found however its lines are wrapped.
fn wrap(mut line: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    loop {
        let mut units = 0;
        let past_limit = line.find(|c: char| {
            units += c.len_utf16();
            units > LINE_UNITS
        });
        let Some(end) = past_limit else { break };
        let (piece, rest) = line.split_at(line[..end].rfind(' ').map_or(end, |space| space + 1));
        pieces.push(piece);
        line = rest;
    }
    pieces.push(line);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_fits_the_file_tools_and_no_text_is_lost() {
        for unit in ["word ", "x\n", "期限", "😀", "a long line of prose that goes on and on.\n"]
        {
            let text = unit.repeat(30_000);
            let parts = split(&text);
            assert!(parts.len() > 1, "{unit}");
            for part in &parts {
                assert!(part.len() < 38_000 && part.lines().count() < 1900, "{unit}");
                assert!(part.lines().all(|line| line.encode_utf16().count() < 2000), "{unit}");
            }
            assert_eq!(parts.concat().replace('\n', ""), text.replace('\n', ""));
        }
    }
}
