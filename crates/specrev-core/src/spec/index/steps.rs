//! Cuts a stretch of a document into criteria, keeping the steps of one scenario together.

use std::ops::Range;

use super::WrittenId;
use crate::syntax::{Block, BlockKind, Document, TextRange};
use crate::text::words::{self, List};
use crate::text::{self, Span};

/// The keyword that opens a step of a scenario.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Given,
    When,
    Then,
    And,
}

impl Step {
    pub(crate) fn of(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"`\"(".contains(c));
        let lists = [
            (List::Given, Self::Given),
            (List::When, Self::When),
            (List::Then, Self::Then),
            (List::And, Self::And),
        ];
        lists.into_iter().find(|(list, _)| words::list(*list).strip(text).is_some()).map(|it| it.1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// A line that names the criterion which the lines after it spell out.
    Title,
    Step(Step),
    /// Steps that reach an outcome.
    Scenario,
    /// A list item, a table row, a scenario's heading or a paragraph with an ID.
    Listed,
    Prose,
    Code,
    /// Any other heading.
    Break,
}

/// Whole blocks, or some lines of a paragraph.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub form: Form,
    pub blocks: Range<usize>,
    pub text: TextRange,
}

impl Stretch {
    fn take_in(&mut self, later: &Self) {
        self.blocks.end = later.blocks.end;
        self.text.end = later.text.end.max(self.text.end);
    }

    fn has_outcome(&self, file: &Document) -> bool {
        file.holds(&self.text, words::list(List::Then))
            || file.holds(&self.text, words::list(List::Oblige))
    }
}

fn names_a_scenario(text: &str) -> bool {
    let rest =
        words::list(List::Scenario).strip(text.trim_start_matches(|c: char| !c.is_alphabetic()));
    rest.is_some_and(|rest| rest.contains(':') || text::digits(rest.trim_start()) > 0)
}

/// What a line of a paragraph opens. In prose, a wrapped line may start with "when" by chance.
pub(super) fn form_of_line(file: &Document, line: &TextRange) -> Form {
    let text = file.all_prose()[line.clone()].trim_end();
    let bold_end = file.bold_from(line.start);
    let is_title = bold_end.is_some_and(|end| end + 1 >= line.start + text.len())
        || text.ends_with(':')
        || !text.ends_with(['.', '。']);
    match (WrittenId::read(text), Step::of(text)) {
        (Some(id), _) if id.family().starts_with("AC") && is_title => Form::Title,
        (Some(id), _) if bold_end.is_some() || text[id.whole.len()..].starts_with(':') => {
            Form::Listed
        }
        _ if names_a_scenario(text) => Form::Title,
        _ if text::dotted_number(text).is_some_and(|it| text[it.len()..].starts_with(": ")) => {
            Form::Listed
        }
        (_, Some(step)) if bold_end.is_some() || !text.starts_with(char::is_lowercase) => {
            Form::Step(step)
        }
        _ => Form::Prose,
    }
}

/// The outermost blocks, with each paragraph cut where a line opens something. `from` is where
/// the text starts, if that is after a label in the first block.
fn pieces(file: &Document, blocks: Range<usize>, from: usize, takes_quotes: bool) -> Vec<Stretch> {
    let mut pieces: Vec<Stretch> = Vec::new();
    let mut at = blocks.start;
    while at < blocks.end {
        let block = &file.blocks[at];
        let words = file.prose(block);
        let is_cut = from > block.text.start;
        let form = match block.kind {
            _ if block.is_quoted && !takes_quotes => None,
            BlockKind::Paragraph | BlockKind::Item { .. } if is_cut || !block.is_item() => {
                add_lines(file, at, from, &mut pieces);
                None
            }
            BlockKind::Item { .. } if file.extent(at).len() == 1 && names_a_scenario(words) => {
                Some(Form::Title)
            }
            BlockKind::Item { .. } => Some(Step::of(words).map_or(Form::Listed, Form::Step)),
            BlockKind::Row { header } => (header != at).then_some(Form::Listed),
            BlockKind::Heading => {
                let is_criterion = words::list(List::Scenario).strip(words).is_some()
                    || WrittenId::read(words).is_some_and(|id| id.family() == "AC");
                Some(if is_criterion { Form::Listed } else { Form::Break })
            }
            BlockKind::Code => Some(Form::Code),
            _ => None,
        };
        let Some(form) = form else {
            at += 1;
            continue;
        };
        let blocks = if form == Form::Break { at..at + 1 } else { file.extent(at) };
        let text = block.text.start..file.blocks[blocks.end - 1].text.end;
        at = blocks.end;
        pieces.push(Stretch { form, blocks, text });
    }
    pieces
}

fn add_lines(file: &Document, at: usize, from: usize, pieces: &mut Vec<Stretch>) {
    let block = &file.blocks[at];
    let is_image =
        file.link_at(block.text.start).is_some_and(|it| it.is_image && it.text == block.text);
    let lines = file.lines(block).map(|line| line.start.max(from)..line.end);
    for text in lines.filter(|line| !line.is_empty() && !is_image) {
        let form = form_of_line(file, &text);
        match pieces.last_mut().filter(|last| last.blocks.start == at) {
            // What follows an ID in its paragraph is that item's own text.
            Some(last)
                if form == Form::Prose || last.form == Form::Listed && form != Form::Listed =>
            {
                last.text.end = text.end;
            }
            _ => pieces.push(Stretch { form, blocks: at..at + 1, text }),
        }
    }
}

/// The stretches of some blocks, with the steps of each scenario joined.
pub(super) fn stretches(
    file: &Document,
    blocks: Range<usize>,
    from: usize,
    takes_quotes: bool,
) -> Vec<Stretch> {
    let pieces = pieces(file, blocks, from, takes_quotes);
    let mut joined = Vec::new();
    let mut at = 0;
    while let Some(first) = pieces.get(at) {
        let rest = &pieces[at..];
        let (length, form) = match first.form {
            Form::Title => (titled_length(file, rest), Form::Listed),
            Form::Step(_) => match scenario_length(file, rest) {
                Some(length) => (length, Form::Scenario),
                None => unfinished_steps(file, rest),
            },
            form => (1, form),
        };
        let mut stretch = Stretch { form, ..first.clone() };
        stretch.take_in(&rest[length - 1]);
        joined.push(stretch);
        at += length;
    }
    joined
}

fn head<'a>(file: &'a Document, piece: &Stretch) -> &'a Block {
    &file.blocks[piece.blocks.start]
}

/// Steps that reach no outcome: one list item, or the rest of a paragraph.
fn unfinished_steps(file: &Document, pieces: &[Stretch]) -> (usize, Form) {
    let first = &pieces[0];
    if head(file, first).is_item() {
        return (1, Form::Listed);
    }
    let goes_on = |it: &&Stretch| it.blocks == first.blocks && it.form != Form::Step(Step::Given);
    let length = 1 + pieces[1..].iter().take_while(goes_on).count();
    (length, if file.bold_from(first.text.start).is_some() { Form::Listed } else { Form::Prose })
}

/// How many pieces a title and what it names take.
fn titled_length(file: &Document, pieces: &[Stretch]) -> usize {
    let title = head(file, &pieces[0]);
    let is_part = |(position, piece): &(usize, &Stretch)| match piece.form {
        Form::Step(_) | Form::Code => true,
        Form::Listed => {
            head(file, piece).is_item()
                && !title.is_item()
                && WrittenId::read(file.prose(head(file, piece))).is_none()
        }
        Form::Prose => *position == 0,
        _ => false,
    };
    1 + pieces[1..].iter().enumerate().take_while(is_part).count()
}

/// How many pieces the scenario that they start with takes, if it reaches an outcome.
fn scenario_length(file: &Document, pieces: &[Stretch]) -> Option<usize> {
    const MOST_STEPS: usize = 50;
    let Form::Step(opening @ (Step::Given | Step::When)) = pieces[0].form else { return None };
    let mut has_acted = false;
    let mut outcome = None;
    for (position, piece) in pieces.iter().enumerate().take(MOST_STEPS) {
        let Form::Step(step) = piece.form else { return None };
        let has_outcome = piece.has_outcome(file);
        // A whole scenario in one item does not finish the item before it.
        let starts_anew = step == Step::Given && (has_acted || has_outcome)
            || step == Step::When && has_acted && has_outcome;
        if position > 0 && starts_anew {
            return None;
        }
        has_acted |= step == Step::When;
        if step == Step::Then || has_outcome {
            outcome = Some(position);
            break;
        }
    }
    let mut length = outcome? + 1;
    // People cite a numbered item by its number, so it stays a criterion of its own.
    if length == 1 && head(file, &pieces[0]).number().is_some() {
        return Some(1);
    }
    let mut takes_list = false;
    while let Some(next) = pieces.get(length) {
        let last = &pieces[length - 1];
        takes_list |= !head(file, last).is_item()
            && (file.all_text()[last.text.clone()].trim_end().ends_with(':')
                || words::list(List::Then).has(&file.lower()[last.text.clone()]));
        let goes_on = match next.form {
            Form::Step(Step::Then | Step::And) => true,
            Form::Step(Step::When) => opening == Step::Given && next.blocks == last.blocks,
            Form::Listed | Form::Code => takes_list && head(file, next).kind != BlockKind::Heading,
            _ => false,
        };
        if !goes_on {
            break;
        }
        length += 1;
    }
    Some(length)
}

/// A scenario in a fenced block.
pub(super) struct FencedScenario {
    pub span: Span,
    pub statement: String,
    /// An ID in its tags, or at the start of its name.
    pub id: Option<Span>,
}

/// The scenarios of a block in Gherkin, or of one that holds bare steps.
pub(super) fn fenced_scenarios(file: &Document, block: &Block) -> Vec<FencedScenario> {
    let Some((language, lines)) = file.code_of(block) else { return Vec::new() };
    if !is_gherkin(language) && !matches!(language, "" | "text" | "txt" | "plaintext") {
        return Vec::new();
    }
    let source = file.source().text();
    let id_in = |line: &Span, rest: &str| {
        let id = WrittenId::read(rest).filter(|id| id.family().starts_with("AC"))?;
        Some(line.end - rest.len()..line.end - rest.len() + id.whole.len())
    };
    let mut all: Vec<FencedScenario> = Vec::new();
    let (mut is_open, mut is_named, mut has_outcome) = (false, false, false);
    let (mut is_background, mut is_quoted, mut tag) = (false, false, None);
    for line in lines {
        let words = &source[line.clone()];
        is_quoted ^= words.starts_with("\"\"\"");
        let step = Step::of(words).filter(|_| !is_quoted && !words.starts_with(['|', '#']));
        let is_title = !is_quoted && (names_a_scenario(words) || words.starts_with("Example:"));
        if words.is_empty() || words.starts_with('#') && !is_quoted {
            continue;
        } else if words.starts_with('@') && !is_quoted {
            tag = words.match_indices('@').find_map(|(at, _)| id_in(&line, &words[at + 1..]));
            continue;
        } else if !is_quoted && text::starts_with_any(words, &["Background:", "Rule:", "Feature:"])
        {
            (is_open, is_background) = (false, words.starts_with("Background"));
            continue;
        }
        let opens_steps = match step {
            Some(Step::Given) => !is_open || has_outcome && !is_named,
            Some(Step::When) => !is_open || has_outcome && !is_named && words.starts_with("WHEN"),
            _ => false,
        };
        if is_title || opens_steps && !is_background {
            let name = words.split_once(':').filter(|_| is_title).map(|(_, it)| it.trim_start());
            let id = tag.take().or_else(|| id_in(&line, name?));
            all.push(FencedScenario { span: line.clone(), statement: String::new(), id });
            (is_open, is_named, has_outcome, is_background) = (true, is_title, false, false);
        }
        if let Some(scenario) = all.last_mut().filter(|_| is_open) {
            has_outcome |=
                step == Some(Step::Then) || text::has_any_word(words, &["THEN", "SHALL"]);
            scenario.span.end = line.end;
            for word in words.split_whitespace() {
                scenario
                    .statement
                    .extend([if scenario.statement.is_empty() { "" } else { " " }, word]);
            }
        }
    }
    all
}

pub(super) fn is_gherkin(language: &str) -> bool {
    ["gherkin", "cucumber", "feature"].iter().any(|name| name.eq_ignore_ascii_case(language))
}
