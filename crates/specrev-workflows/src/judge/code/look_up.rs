//! One search, reading or listing that a model asks for, and its result as text.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::{Source, path};
use specrev_project::codebase::{self, Codebase, Pattern};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{enclose, one_line};

pub(super) const MOST_AT_ONCE: usize = 12;
const NO_FILE: &str = "No such file or folder, or it is withheld.";

// A doc comment here would become part of the schema that the model is sent.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(super) struct LookUp {
    #[serde(default)]
    why: String,
    kind: Kind,
    #[serde(default)]
    path: String,
    #[serde(default)]
    pattern: String,
    #[serde(default)]
    line: usize,
    #[serde(default)]
    last_line: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Search,
    Files,
    Read,
    List,
}

/// What one turn's look-ups gave. Stored in journals.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Results {
    pub text: String,
    /// The files of which `text` holds a line.
    pub files: BTreeSet<String>,
    pub count: usize,
}

/// A line of a result, and the file whose text it holds.
type Line<'a> = (String, Option<&'a str>);

/// Together the results take at most so many tokens. The short ones are given whole, and the rest
/// share what is left.
pub(super) fn run_all(look_ups: &[LookUp], codebase: &Codebase, mut tokens: u64) -> Results {
    /// For the tags around a result and the note at its end.
    const OVERHEAD: u64 = 90;
    let taken = &look_ups[..look_ups.len().min(MOST_AT_ONCE)];
    let mut pages: Vec<_> = taken.iter().map(|it| it.lines(codebase)).enumerate().collect();
    pages.sort_by_cached_key(|(_, page)| page.as_ref().map_or(0, Page::tokens));

    let mut results = Results { count: taken.len(), ..Results::default() };
    let mut texts = vec![String::new(); taken.len()];
    for ((at, page), left) in pages.into_iter().zip((1..=taken.len() as u64).rev()) {
        let title = taken[at].title();
        let room = (tokens / left).saturating_sub(OVERHEAD + estimate_tokens(&title));
        let (text, files) = page.map_or_else(|reason| (reason, Vec::new()), |it| it.within(room));
        results.files.extend(files.into_iter().map(str::to_owned));
        texts[at] = enclose("code", &title, &text);
        tokens = tokens.saturating_sub(estimate_tokens(&texts[at]));
    }
    results.text = texts.concat();
    if look_ups.len() > taken.len() {
        results.text += &format!("Only the first {MOST_AT_ONCE} look-ups were run.\n");
    }
    results
}

/// A stretch of a result's lines, which are counted from 1.
struct Page<'a> {
    first: usize,
    lines: Vec<Line<'a>>,
    total: usize,
}

impl<'a> Page<'a> {
    fn tokens(&self) -> u64 {
        self.lines.iter().map(|(line, _)| estimate_tokens(line) + 1).sum()
    }

    /// As many of its lines as fit, with a note of where it ends, and the files that they quote.
    fn within(self, mut tokens: u64) -> (String, Vec<&'a str>) {
        let Self { first: mut next, lines, total } = self;
        let (mut text, mut files) = (String::new(), Vec::new());
        for (line, file) in lines {
            let Some(rest) = tokens.checked_sub(estimate_tokens(&line) + 1) else { break };
            tokens = rest;
            text += &format!("{line}\n");
            files.extend(file);
            next += 1;
        }
        if next <= total {
            text += &format!("[{total} in all. For more, ask again with `line` {next}.]");
        } else {
            text += &format!("[The end: {total} in all.]");
        }
        (text, files)
    }
}

impl LookUp {
    /// The model keeps nothing between turns, so a result repeats what it was asked for, and why.
    fn title(&self) -> String {
        let Self { why, kind, path, pattern, .. } = self;
        let place = if path.trim().is_empty() { "the project" } else { path };
        let within = if pattern.trim().is_empty() { "" } else { "in" };
        shortened(&one_line(&format!("{kind:?} {pattern} {within} {place}: {why}")))
    }

    fn lines<'a>(&self, codebase: &'a Codebase) -> Result<Page<'a>, String> {
        let mut files = codebase.select(&self.path);
        if files.is_empty() {
            return Err(NO_FILE.to_owned());
        }
        let pattern = Pattern::new(&self.pattern);
        match (self.kind, &files[..]) {
            (Kind::Read, &[file]) => return self.read(codebase, file, pattern.as_ref()),
            (Kind::Read | Kind::List, _) => {
                return Ok(self.page(&entries(&files), |it| (it.clone(), None)));
            }
            (Kind::Search | Kind::Files, _) => {}
        }
        let pattern = pattern.ok_or("A search needs a short `pattern`.")?;
        files.sort_by_key(|file| (!codebase::is_code(file), file.to_lowercase().contains("test")));
        let hits = codebase.search(&pattern, &files);
        if hits.is_empty() {
            return Err(format!("No match in {} files.", files.len()));
        }
        if self.kind == Kind::Files {
            return Ok(self.page(&hits, |it| (format!("{} ({})", it.file, it.lines.len()), None)));
        }
        let places = hits.iter().flat_map(|it| it.lines.iter().map(|&line| (it.file, line)));
        let mut open: Option<Source> = None;
        Ok(self.page(&places.collect::<Vec<_>>(), |&(file, line)| {
            if open.as_ref().is_none_or(|source| source.path() != file) {
                open = codebase.source(file).ok();
            }
            let text = open.as_ref().map(|source| line_of(source, line)).unwrap_or_default();
            (format!("{file}:{line}: {}", text.trim_start()), Some(file))
        }))
    }

    fn page<'a, T>(&self, all: &[T], show: impl FnMut(&T) -> Line<'a>) -> Page<'a> {
        const MOST_LINES: usize = 80;
        let first = self.line.max(1);
        let lines = all.iter().skip(first - 1).take(MOST_LINES).map(show).collect();
        Page { first, lines, total: all.len() }
    }

    /// With a pattern, it starts just above the first match from `line` on.
    fn read<'a>(
        &self,
        codebase: &Codebase,
        file: &'a str,
        pattern: Option<&Pattern>,
    ) -> Result<Page<'a>, String> {
        const USUAL_LINES: usize = 220;
        const MOST_LINES: usize = 1500;
        const LINES_ABOVE: usize = 6;
        let source = codebase.source(file).map_err(|why| format!("It is not shown, as {why}."))?;
        let hits = pattern.map(|pattern| codebase.search(pattern, &[file])).unwrap_or_default();
        let found = hits.iter().flat_map(|it| &it.lines).find(|&&line| line >= self.line);
        let first = found.map_or(self.line, |line| line.saturating_sub(LINES_ABOVE)).max(1);
        let total = source.line_of(source.text().trim_end().len());
        let numbered = |line| (format!("{line}: {}", line_of(&source, line)), Some(file));
        let last = if self.last_line >= first {
            self.last_line
        } else {
            first.saturating_add(USUAL_LINES - 1)
        };
        let lines = (first..=last.min(total)).take(MOST_LINES).map(numbered).collect();
        Ok(Page { first, lines, total })
    }
}

/// The files, or if there are many, what lies directly in the folder that holds them all.
fn entries(files: &[&str]) -> Vec<String> {
    const MOST_FILES: usize = 60;
    let holds_all = |folder: &&str| files.iter().all(|file| path::below(file, folder).is_some());
    let top = path::ancestors(files[0]).find(holds_all).unwrap_or_default();
    let entry = |file: &&str| match path::below(file, top).and_then(|rest| rest.split_once('/')) {
        Some((folder, _)) if files.len() > MOST_FILES => path::join(top, folder) + "/",
        _ => (*file).to_owned(),
    };
    let all: Vec<String> = files.iter().map(entry).collect();
    let counted = |same: &[String]| match same {
        [file] if !file.ends_with('/') => file.clone(),
        _ => format!("{} ({} files)", same[0], same.len()),
    };
    all.chunk_by(|one, next| one == next).map(counted).collect()
}

pub(super) fn line_of(source: &Source, line: usize) -> String {
    shortened(source.text()[source.line_span(line)].trim_end())
}

fn shortened(text: &str) -> String {
    const LONGEST: usize = 240;
    let end = text.floor_char_boundary(LONGEST);
    if end < text.len() { format!("{}…", &text[..end]) } else { text.to_owned() }
}
