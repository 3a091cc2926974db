//! Reads a questions file after people have been at it: in an editor, a word processor or a mail.
//!
//! Whatever specrev did not write is the person's answer. Where that cannot be told, the question is
//! held back and its line is named.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use specrev_core::Severity;
use specrev_project::store::version;
use specrev_project::{Failure, Status, pattern};
use specrev_run::decides_nothing;
use specrev_run::prompt::one_line;

use super::format::{Checksum, END, Entry, INTRODUCTION, LATER, Quote, VERSION, unescaped};

#[derive(Debug, Default)]
pub(crate) struct Parsed {
    pub blocks: Vec<Block>,
    /// Each with its line. A question that has one has no answer.
    pub problems: Vec<(usize, String)>,
    /// What else the user should know, each with its line.
    pub notes: Vec<(usize, String)>,
    /// The line that ends the questions.
    pub end: Option<usize>,
    version: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Block {
    /// Counted from 1.
    pub lines: Range<usize>,
    pub number: usize,
    pub id: String,
    pub entry: Entry,
    /// `None` unless something is decided.
    pub answer: Option<String>,
    /// Whether anybody has written in it, if only to put it off.
    pub is_touched: bool,
}

impl Parsed {
    /// Fails for a file in a later format, or one that is no questions file.
    pub(crate) fn require_usable(&self, file: &str) -> Result<(), Failure> {
        version::refuse_later(format_args!("`{file}`"), self.version, VERSION)?;
        if self.version.is_none() && self.blocks.is_empty() && self.problems.is_empty() {
            let message = format!("`{file}` is not a file of questions");
            let help = "name one that `specrev questions` wrote, saved as Markdown or plain text";
            return Err(Failure::new(Status::Error, message, help));
        }
        Ok(())
    }
}

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^[#*_ ]*question *([0-9]{0,6}) *\\?\(([0-9a-f]{12})\\?\)[*_ ]*[:：.]?(.*)$")
});
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^[#*_ ]*(spec|why it matters|answer|the spec says(?:, (?:in|under))?)[*_ ]*(?:[:：]|\\?[“\x22]|$)[*_]*(.*)$",
    )
});
static OPTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\\?[-*+•–]|[0-9]+\\?[.)])? *(?:\\?\[([^\]]{0,5}?)\\?\]|([☐☑☒✅✔✓])\x{fe0f}?) *(.*)$",
    )
});
static SPEC: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(.*?) *\\?\(severity: *(\w+)\\?\)(.*)$"));
static LEAD_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(says|[”\x22])[*_]*[:：][*_]*$"));
static FORMAT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)specrev\W+questions\W+format\W+([0-9]{1,9})"));

const LOST_HEADING: &str = "a question here has lost its first line, `## Question N (ID): …`";

/// Any text can be read. It never fails, and takes time in step with the text's length.
pub(crate) fn parse(text: &str) -> Parsed {
    let version = FORMAT.captures(text).and_then(|found| found[1].parse().ok());
    let mut parsed = Parsed { version, ..Parsed::default() };
    let ours = letters(INTRODUCTION);
    let mut open: Option<RawBlock> = None;
    let (mut is_in_conflict, mut has_noted, mut last) = (false, false, 0);
    for (number, raw) in (1..).zip(lines(text)) {
        last = number;
        // A mail reply puts `>` before each line, which also marks the spec's own words.
        let line = one_line(&raw.replace(['\u{feff}', '\u{200b}'], ""));
        let line = line.trim_start_matches(['>', ' ']);
        if raw.starts_with("<<<<<<<") {
            is_in_conflict = true;
            let cause = "this is a marker of a merge conflict; keep the right answer, and remove the markers";
            parsed.problems.push((number, cause.to_owned()));
        }
        if let Some(found) = HEADING.captures(line) {
            parsed.close(open.take(), number);
            has_noted = false;
            open = Some(RawBlock {
                line: number,
                number: found[1].parse().unwrap_or_default(),
                id: found[2].to_lowercase(),
                question: found[3].trim().to_owned(),
                field: Field::Question,
                ..RawBlock::default()
            });
        } else if line.len() < 2 * END.len() && letters(line) == letters(END) {
            parsed.close(open.take(), number);
            parsed.end = Some(number);
        } else if let Some(block) = &mut open {
            block.take(number, line);
        } else if label(line).is_some_and(|(name, _)| name == "why it matters") {
            parsed.problems.push((number, LOST_HEADING.to_owned()));
        } else if !has_noted && !ours.contains(&letters(line)) {
            has_noted = true;
            parsed.notes.push((
                number,
                "the text here is outside every question, and was not read".to_owned(),
            ));
        }
        if is_in_conflict && let Some(block) = &mut open {
            block.is_held = true;
        }
        is_in_conflict &= !raw.starts_with(">>>>>>>");
    }
    parsed.close(open, last + 1);
    parsed.merge_copies();
    parsed.problems.sort();
    parsed
}

/// Each line with its ending, which may be a lone carriage return.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(if text.contains('\n') { '\n' } else { '\r' })
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn label(line: &str) -> Option<(String, &str)> {
    let found = LABEL.captures(line)?;
    Some((found[1].to_lowercase(), found.get(2)?.as_str().trim()))
}

/// What the next line continues.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Field {
    Question,
    Spec,
    /// The line that leads to a quotation, until its colon.
    Lead,
    BeforeQuote,
    Quote,
    Reason,
    Option,
    #[default]
    Words,
}

#[derive(Default)]
struct RawBlock {
    line: usize,
    number: usize,
    id: String,
    question: String,
    spec: Option<String>,
    quotes: Vec<String>,
    reason: Option<String>,
    options: Vec<RawOption>,
    /// The person's own.
    words: Vec<String>,
    field: Field,
    is_past_label: bool,
    problem: Option<(usize, String)>,
    /// A problem that is reported elsewhere reaches into it.
    is_held: bool,
}

struct RawOption {
    line: usize,
    is_ticked: bool,
    text: String,
}

impl RawBlock {
    fn take(&mut self, number: usize, line: &str) {
        let is_ours = !self.is_past_label;
        match label(line) {
            Some((name, _)) if name == "why it matters" && self.reason.is_some() => {
                self.complain(
                    number,
                    format!("{LOST_HEADING}, so it and the one before it were not read"),
                );
            }
            Some((name, rest)) if name == "answer" => {
                self.is_past_label = true;
                self.field = Field::Words;
                self.words.push(rest.to_owned());
            }
            Some((name, rest)) if is_ours && name == "why it matters" => {
                self.reason = Some(rest.to_owned());
                self.field = Field::Reason;
            }
            Some((name, rest)) if is_ours && name == "spec" && self.spec.is_none() => {
                self.spec = Some(String::new());
                self.field = Field::Spec;
                self.go_on(rest);
            }
            Some((name, _))
                if is_ours && name.starts_with("the spec says") && self.reason.is_none() =>
            {
                self.field = Field::Lead;
                self.go_on(line);
            }
            _ => match OPTION.captures(line) {
                Some(found) if is_ours && self.field != Field::Quote => {
                    let mark = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
                    self.take_option(number, &unescaped(mark).trim().to_lowercase(), &found[3]);
                }
                _ if line.contains(char::is_alphanumeric) => self.go_on(line),
                _ if matches!(self.field, Field::Lead | Field::BeforeQuote) => {
                    self.field = Field::BeforeQuote
                }
                _ if line.is_empty() => self.field = Field::Words,
                // A rule across the page, or a dash that wrapping has left alone on its line.
                _ => {}
            },
        }
    }

    fn take_option(&mut self, line: usize, mark: &str, text: &str) {
        const TICKS: [&str; 16] =
            ["x", "xx", "×", "✗", "✘", "✓", "✔", "√", "☑", "☒", "✅", "*", "+", "v", "y", "yes"];
        let is_bold = text.len() > 4 && text.starts_with("**") && text.ends_with("**");
        let is_ticked = TICKS.contains(&mark.trim_end_matches('\u{fe0f}'));
        if !is_ticked && !["", "☐", "_"].contains(&mark) {
            self.complain(
                line,
                format!("it is not clear whether `[{mark}]` is a tick; write `[x]` or `[ ]`"),
            );
        }
        let text = if is_bold { text.trim_matches('*') } else { text }.to_owned();
        self.options.push(RawOption { line, is_ticked: is_ticked || is_bold, text });
        self.field = Field::Option;
    }

    fn go_on(&mut self, line: &str) {
        let append =
            |text: Option<&mut String>| text.into_iter().for_each(|it| it.extend([" ", line]));
        match self.field {
            Field::Question => append(Some(&mut self.question)),
            Field::Spec => append(self.spec.as_mut()),
            Field::Lead if LEAD_END.is_match(line) => self.field = Field::BeforeQuote,
            Field::Lead => {}
            Field::BeforeQuote | Field::Quote => {
                if self.field == Field::BeforeQuote {
                    self.quotes.push(String::new());
                }
                append(self.quotes.last_mut());
                self.field = if line.ends_with(['”', '"']) { Field::Words } else { Field::Quote };
            }
            Field::Reason => append(self.reason.as_mut()),
            Field::Option => append(self.options.last_mut().map(|it| &mut it.text)),
            Field::Words => self.words.push(line.to_owned()),
        }
    }

    fn complain(&mut self, line: usize, cause: String) {
        self.problem.get_or_insert((line, cause));
    }

    /// Moves what a person added to the end of one of our texts to their own words.
    fn split_off_additions(&mut self) -> bool {
        let (question, reason, options) = (&self.id[..4], &self.id[4..8], &self.id[8..]);
        let mut added = Vec::new();
        added.extend(split_off(&mut self.question, Checksum::EMPTY, question));
        added.extend(self.reason.as_mut().and_then(|it| split_off(it, Checksum::EMPTY, reason)));
        let mut are_options_whole = false;
        if let Some((last, others)) = self.options.split_last_mut() {
            let before =
                others.iter().flat_map(|it| it.text.chars()).fold(Checksum::EMPTY, Checksum::and);
            let addition = split_off(&mut last.text, before, options);
            are_options_whole = addition.is_some();
            added.extend(addition);
        }
        self.words.splice(..0, added);
        are_options_whole
    }

    /// The decision, if there is one, and whether anybody has written here at all.
    fn answer(&mut self, are_options_whole: bool) -> (Option<String>, bool) {
        let words = one_line(&unescaped(&self.words.join(" ")));
        let is_later = |option: &&RawOption| letters(&option.text).starts_with(&letters(LATER));
        let (later, real): (Vec<_>, Vec<_>) = self.options.iter().partition(is_later);
        let mut ticked: Vec<&RawOption> = real.iter().copied().filter(|it| it.is_ticked).collect();
        let is_put_off = later.iter().any(|option| option.is_ticked);
        let has_words = words.contains(char::is_alphanumeric);
        let is_changed = !are_options_whole && !self.options.is_empty();
        let is_touched = has_words || is_put_off || is_changed || !ticked.is_empty();
        let is_silent = ticked.is_empty() && !has_words && !is_put_off;
        if is_silent && is_changed && real.len() == 1 && self.is_past_label {
            // They deleted the options that they do not want.
            ticked.clone_from(&real);
        }
        let problem = match ticked[..] {
            [first, ..] if is_put_off => Some((
                first.line,
                "an option is ticked, and so is `I cannot say yet`; leave one tick",
            )),
            [_, second, ..] if !has_words => Some((
                second.line,
                "several options are ticked; leave one tick, or explain after `Answer:`",
            )),
            [] if is_silent && is_changed => Some((
                self.options[0].line,
                "these options were edited, but none is ticked; tick one, or write after `Answer:`",
            )),
            [] if self.options.is_empty()
                && letters(&words).contains(&letters(LATER))
                && !decides_nothing(&words) =>
            {
                Some((
                    self.line,
                    "this question's options have lost their boxes; delete them, and write after `Answer:`",
                ))
            }
            _ => None,
        };
        let mut parts: Vec<String> = ticked.iter().map(|it| unescaped(it.text.trim())).collect();
        let is_undecided =
            is_put_off || has_words && decides_nothing(&words) || !has_words && parts.is_empty();
        parts.extend(has_words.then_some(words));
        if let Some((line, cause)) = problem {
            self.complain(line, cause.to_owned());
        }
        ((!is_undecided).then(|| parts.join("; ")), is_touched)
    }
}

/// Cuts `text` after the part that has this checksum, and returns the rest. `None` if no part has.
fn split_off(text: &mut String, start: Checksum, digits: &str) -> Option<String> {
    /// Ours are shorter, and each further word is a further chance of a false match.
    const MOST_BYTES: usize = 4_000;
    if text.chars().fold(start, Checksum::and).digits() == digits {
        return Some(String::new());
    }
    let mut sum = start;
    let end = text.char_indices().take_while(|(at, _)| *at < MOST_BYTES).find(|&(_, c)| {
        let is_end = c == ' ' && sum.digits() == digits;
        sum = sum.and(c);
        is_end
    });
    end.map(|(at, _)| at).map(|at| text.split_off(at))
}

impl Parsed {
    fn close(&mut self, block: Option<RawBlock>, next_line: usize) {
        let Some(mut raw) = block else { return };
        let named = raw.spec.take().unwrap_or_default();
        let (mut spec, mut severity) = (named.as_str(), Severity::Medium);
        if let Some(found) = SPEC.captures(&named) {
            spec = found.get(1).map_or("", |it| it.as_str());
            severity = found[2].parse().unwrap_or(severity);
            raw.words.insert(0, found[3].to_owned());
        }
        let are_options_whole = raw.split_off_additions();
        let (mut answer, is_touched) = raw.answer(are_options_whole);
        let spec = unescaped(spec.trim_matches([' ', '`']));
        if spec.is_empty() {
            raw.complain(raw.line, "this question has lost its line `Spec: …`".to_owned());
        } else if raw.quotes.is_empty() {
            raw.complain(
                raw.line,
                "this question has lost the spec's words, after `The spec says:`".to_owned(),
            );
        }
        if raw.reason.is_none() && !raw.is_past_label {
            raw.complain(
                raw.line,
                "this question is cut short; write `Answer:` before its answer".to_owned(),
            );
        }
        if raw.is_held || raw.problem.is_some() {
            answer = None;
        } else if is_touched && answer.is_none() {
            self.notes.push((raw.line, "this question was put off, and stays open".to_owned()));
        }
        self.problems.extend(raw.problem.filter(|_| !raw.is_held));
        let quote = |words: &String| {
            let words = words.trim().trim_start_matches('\\');
            let words = words.strip_prefix(['“', '"']).unwrap_or(words);
            let words = words.strip_suffix(['”', '"']).unwrap_or(words).to_owned();
            Quote { file: String::new(), section: String::new(), words }
        };
        let options = raw.options.iter().map(|option| unescaped(option.text.trim()));
        let entry = Entry {
            spec,
            severity,
            question: unescaped(raw.question.trim_matches([' ', '*'])),
            reason: unescaped(raw.reason.unwrap_or_default().trim()),
            quotes: raw.quotes.iter().map(quote).collect(),
            options: options.filter(|option| option != LATER).collect(),
        };
        let RawBlock { line, number, id, .. } = raw;
        self.blocks.push(Block { lines: line..next_line, number, id, entry, answer, is_touched });
    }

    /// A mail thread repeats the questions. One answer counts once, and two that differ not at all.
    fn merge_copies(&mut self) {
        let mut first: HashMap<(String, String), (usize, String)> = HashMap::new();
        for index in 0..self.blocks.len() {
            let block = &mut self.blocks[index];
            let Some(answer) = block.answer.clone() else { continue };
            let key = (block.entry.spec.clone(), block.id.clone());
            let (earlier, known) = first.entry(key).or_insert_with(|| (index, answer.clone()));
            if *earlier == index {
                continue;
            }
            block.answer = None;
            if letters(known) != letters(&answer) {
                let (line, other) = (block.lines.start, &mut self.blocks[*earlier]);
                other.answer = None;
                let cause = format!(
                    "this question has another answer at line {}; delete one",
                    other.lines.start
                );
                self.problems.push((line, cause));
            }
        }
    }
}
