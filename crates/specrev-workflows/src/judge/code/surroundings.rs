//! The code around a change: who calls what it touches, and what it calls.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use specrev_core::{Source, path};
use specrev_project::codebase::{self, Codebase, Pattern, Usage};
use specrev_project::pattern;
use specrev_trace::suite::is_test_path;

use super::leads::Lead;
use super::look_up::line_of;
use crate::judge::parts::Piece;

/// Of each kind.
const MOST_NAMES: usize = 60;
/// A name in more files than this is too common to be matched by its spelling.
const MOST_USERS: usize = 25;
const MOST_CALLERS: usize = 4;
const LINES_AROUND_A_CALL: usize = 2;
const MOST_DEFINITION_LINES: usize = 16;

/// What a change touches, and calls. Names are in the order of their first mention.
#[derive(Default)]
struct Names {
    touched: Vec<String>,
    called: Vec<String>,
    /// The lines of today's files that the diffs show.
    shown: HashMap<String, HashSet<usize>>,
}

/// The most useful first: one caller of each name, then the definitions, then further callers.
pub(super) fn of(diffs: &[Piece], codebase: &Codebase) -> Vec<Lead> {
    let mut names = Names::default();
    for diff in diffs.iter().filter(|diff| codebase::is_code(&diff.file)) {
        names.read(diff, codebase.source(&diff.file).ok().as_ref());
    }
    let Names { mut touched, mut called, mut shown } = names;
    called.retain(|name| !touched.contains(name));
    touched.truncate(MOST_NAMES);
    called.truncate(MOST_NAMES);
    let words: Vec<&str> = touched.iter().chain(&called).map(String::as_str).collect();
    let mut usages = codebase.usage(&words);
    let of_called = usages.split_off(touched.len());

    let (mut first, mut further) = (Vec::new(), Vec::new());
    for (name, usage) in touched.iter().zip(&usages) {
        let mut callers = callers(name, usage, codebase, &mut shown).into_iter();
        first.extend(callers.next());
        further.extend(callers);
    }
    for (name, usage) in called.iter().zip(of_called) {
        if let [only] = &usage.definitions[..]
            && !is_test_path(only.file)
            && let Ok(source) = codebase.source(only.file)
        {
            let lines = only.line..=end_of_definition(&source, only.line);
            first.extend(excerpt(
                &format!("{name} is defined"),
                &source,
                only.line,
                lines,
                &mut shown,
            ));
        }
    }
    first.extend(further);
    first
}

impl Names {
    fn read(&mut self, diff: &Piece, today: Option<&Source>) {
        static HUNK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@@ -\S+ \+(\d+)"));
        static CALL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\b([A-Za-z_]\w{3,})!?\(|\b([A-Z][a-z]+[A-Z]\w*)\b"));
        let (mut line, is_test) = (0, is_test_path(&diff.file));
        let note = |names: &mut Vec<String>, name: &str| {
            if !is_test
                && name.len() > 2
                && names.len() < MOST_NAMES * 4
                && names.iter().all(|known| known != name)
            {
                names.push(name.to_owned());
            }
        };
        let shown = self.shown.entry(diff.file.clone()).or_default();
        let mut was_changed = false;
        for text in diff.text.lines() {
            if let Some(hunk) = HUNK.captures(text) {
                line = hunk[1].parse().unwrap_or(0);
                continue;
            }
            let Some((sign, code)) = text.split_at_checked(1).filter(|_| line > 0) else {
                continue;
            };
            let is_changed = matches!(sign, "+" | "-");
            if is_changed {
                let around = || today.and_then(|source| enclosing(source, line, indent(code)));
                let name = codebase::defined_name(code)
                    .or_else(|| if was_changed { None } else { around() });
                name.into_iter().for_each(|name| note(&mut self.touched, name));
            }
            if sign == "+" {
                let calls = CALL.captures_iter(code).filter_map(|call| call.get(1).or(call.get(2)));
                calls.for_each(|name| note(&mut self.called, name.as_str()));
            }
            if matches!(sign, "+" | " ") {
                shown.insert(line);
                line += 1;
            }
            was_changed = is_changed && !code.trim().is_empty();
        }
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn text_of(source: &Source, line: usize) -> &str {
    &source.text()[source.line_span(line)]
}

/// The name of the definition that holds a line of this indent.
fn enclosing(source: &Source, line: usize, mut depth: usize) -> Option<&str> {
    const MOST_LINES_ABOVE: usize = 500;
    let last = source.line_of(source.text().len());
    for above in (1..line.min(last + 1)).rev().take(MOST_LINES_ABOVE).map(|it| text_of(source, it))
    {
        // The end of a long signature stands as far left as its start.
        if !above.trim().is_empty() && indent(above) < depth && !above.trim_start().starts_with(')')
        {
            if let Some(name) = codebase::defined_name(above) {
                return Some(name);
            }
            depth = indent(above);
        }
    }
    None
}

fn end_of_definition(source: &Source, first: usize) -> usize {
    let depth = indent(text_of(source, first));
    let last =
        source.line_of(source.text().trim_end().len()).min(first + MOST_DEFINITION_LINES - 1);
    let is_outside = |&line: &usize| {
        let text = text_of(source, line);
        !text.trim().is_empty()
            && indent(text) <= depth
            && !text.trim_start().starts_with([')', '}'])
    };
    (first + 1..=last).find(is_outside).map_or(last, |line| line - 1)
}

fn callers(
    name: &str,
    usage: &Usage<'_>,
    codebase: &Codebase,
    shown: &mut HashMap<String, HashSet<usize>>,
) -> Vec<Lead> {
    /// Imports, comments, examples in doc strings, and lists of names.
    static NO_USE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^\s*((pub )?use |import |from |export \{|//|#|\*|>>>|["']?\w+["']?,$)"#)
    });
    let files: Vec<&str> = usage.files.iter().copied().filter(|file| !is_test_path(file)).collect();
    let is_distinct = usage.definitions.len() <= 2 && files.len() <= MOST_USERS;
    let Some(word) =
        Pattern::new(&format!(r"(?-i)\b{}\b", regex::escape(name))).filter(|_| is_distinct)
    else {
        return Vec::new();
    };
    let mut uses = Vec::new();
    for hits in codebase.search(&word, &files) {
        let Ok(source) = codebase.source(hits.file) else { continue };
        let source = Rc::new(source);
        for (rank, line) in hits.lines.into_iter().enumerate() {
            let text = text_of(&source, line).trim_end();
            if !NO_USE.is_match(text) && codebase::defined_name(text) != Some(name) {
                let is_call =
                    ["(", " {", "::", "."].iter().any(|it| text.contains(&format!("{name}{it}")));
                // An example in a package's own documentation is the least likely to matter.
                let is_reexport =
                    matches!(path::name(hits.file), "__init__.py" | "index.ts" | "index.js");
                uses.push(((!is_call, is_reexport, rank), Rc::clone(&source), line));
            }
        }
    }
    uses.sort_by_key(|(order, ..)| *order);
    let lead = |(_, source, line): (_, Rc<Source>, usize)| {
        let last = source.line_of(source.text().trim_end().len());
        let lines =
            line.saturating_sub(LINES_AROUND_A_CALL).max(1)..=last.min(line + LINES_AROUND_A_CALL);
        excerpt(&format!("{name} is used"), &source, line, lines, shown)
    };
    uses.into_iter().filter_map(lead).take(MOST_CALLERS).collect()
}

/// `None` if the reader has seen the line that matters.
fn excerpt(
    title: &str,
    source: &Source,
    line: usize,
    lines: std::ops::RangeInclusive<usize>,
    shown: &mut HashMap<String, HashSet<usize>>,
) -> Option<Lead> {
    let shown = shown.entry(source.path().to_owned()).or_default();
    if shown.contains(&line) {
        return None;
    }
    shown.extend(lines.clone());
    let code: Vec<String> = lines.map(|line| line_of(source, line)).collect();
    let text = format!("{title} at {}:{line}\n{}\n", source.path(), code.join("\n").trim_end());
    Some(Lead { text, quotes: Some(source.path().to_owned()) })
}
