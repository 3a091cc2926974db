//! The stage 7 table of `_stages.md`. Only cells that a review wrote are ever written again.

use specrev_core::{Document, Heading, Source, Span};

use super::file;
use super::recorded::RecordedFinding;

const HEADER: &str = "| # | Finding | Sends back to | Result |\n|---|---|---|---|\n";

/// What a review writes under `Result`. Anything else there is a person's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RowResult {
    Open,
    Asked,
    Fixed,
    Dismissed,
    Refuted,
}

impl RowResult {
    const ALL: [Self; 5] = [Self::Open, Self::Asked, Self::Fixed, Self::Dismissed, Self::Refuted];

    fn words(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Asked => "asked (see the question log)",
            Self::Fixed => "fixed (not found again)",
            Self::Dismissed => "dismissed (see specrev.lock)",
            Self::Refuted => "refuted (by a later review)",
        }
    }
}

/// The number of columns, and the position of each one that a review writes.
#[derive(Debug, Clone, Copy)]
struct Columns {
    count: usize,
    number: Option<usize>,
    finding: usize,
    destination: usize,
    result: usize,
}

#[derive(Default)]
struct Row {
    number: String,
    destination: String,
    result: String,
    /// Whether this review reported its finding.
    is_found: bool,
    /// Empty for a new row.
    cells: Vec<Span>,
    /// The finding, and where its comment is. `None` for a person's row.
    recorded: Option<(RecordedFinding, Span)>,
}

pub(super) struct StageTable {
    text: String,
    version: String,
    columns: Columns,
    /// Where its last line ends, if the file has the table.
    end: Option<usize>,
    rows: Vec<Row>,
}

/// The trimmed cells of the line that starts at `offset`.
fn cells(line: &str, offset: usize) -> Vec<Span> {
    let (mut cells, mut start, mut is_escaped) = (Vec::new(), 0, false);
    for (at, c) in line.char_indices().chain([(line.len(), '|')]) {
        if c == '|' && (!is_escaped || at == line.len()) {
            let cell = &line[start..at];
            let from = offset + start + cell.len() - cell.trim_start().len();
            let is_margin = cell.trim().is_empty() && (start == 0 || at == line.len());
            if !is_margin {
                cells.push(from..from + cell.trim().len());
            }
            start = at + 1;
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    cells
}

impl Columns {
    const USUAL: Self = Self { count: 4, number: Some(0), finding: 1, destination: 2, result: 3 };

    fn of(header: &str) -> Option<Self> {
        let titles: Vec<String> =
            cells(header, 0).into_iter().map(|cell| header[cell].to_lowercase()).collect();
        let find = |names: &[&str]| {
            titles.iter().position(|title| names.iter().any(|name| title.contains(name)))
        };
        let finding = find(&["finding", "指摘", "所見"])?;
        let destination = find(&["back", "stage", "戻"])?;
        let result = find(&["result", "結果"])?;
        if finding == destination || destination == result || result == finding {
            return None;
        }
        let number = find(&["#", "no", "番号"]).filter(|&column| column == 0 && column != finding);
        Some(Self { count: titles.len(), number, finding, destination, result })
    }
}

impl Row {
    fn read(text: &str, cells: Vec<Span>, columns: Columns, position: usize) -> Self {
        let cell = |column: usize| cells.get(column).map_or("", |cell| &text[cell.clone()]);
        let finding = cell(columns.finding);
        let title = finding.rsplit_once(" (at ").map_or(finding, |(title, _)| title);
        let start = cells.get(columns.finding).map_or(0, |cell| cell.start);
        Self {
            number: columns.number.map_or(position.to_string(), |column| cell(column).to_owned()),
            destination: cell(columns.destination).to_owned(),
            result: cell(columns.result).to_owned(),
            is_found: false,
            recorded: RecordedFinding::read(finding, title)
                .map(|(recorded, comment)| (recorded, start + comment.start..start + comment.end)),
            cells,
        }
    }

    fn is_answered(&self) -> bool {
        RowResult::ALL.iter().all(|kind| kind.words() != self.result)
    }

    fn result_opens_with(&self, words: &[&str]) -> bool {
        let result = self.result.trim_start_matches(['*', '_']).to_lowercase();
        words.iter().any(|word| result.starts_with(word))
    }

    fn is_settled(&self) -> bool {
        const OPEN: &[&str] = &["open", "pending", "todo", "tbd", "not fixed", "in progress", "未"];
        let mut after_q = self.destination.split('Q').skip(1);
        let is_question = after_q.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let is_open = !self.result.contains(char::is_alphanumeric) || self.result_opens_with(OPEN);
        is_question || !is_open
    }
}

impl StageTable {
    pub(super) fn read(text: &str, version: &str) -> Self {
        let mut table = Self {
            text: text.to_owned(),
            version: version.to_owned(),
            columns: Columns::USUAL,
            end: None,
            rows: Vec::new(),
        };
        let source = Source::new("", text);
        let lines: Vec<Span> =
            (1..=source.line_of(text.len())).map(|line| source.line_span(line)).collect();
        let is_delimiter =
            |line: &str| line.contains('-') && line.chars().all(|c| "|-: \t".contains(c));
        let line = |index: usize| &text[lines[index].clone()];
        let delimiters = (1..lines.len()).filter(|&index| is_delimiter(line(index)));
        let mut tables = delimiters.filter_map(|at| Some((at, Columns::of(line(at - 1))?)));
        // A file may keep a table for each time that the stage ran. The last is the live one.
        let Some((at, columns)) = tables.next_back() else { return table };
        table.end = Some(lines[at].end);
        for index in (at + 1..lines.len()).take_while(|&index| line(index).contains('|')) {
            let cells = cells(line(index), lines[index].start);
            let finding = cells.get(columns.finding).map_or("", |cell| &text[cell.clone()]);
            if finding.contains(char::is_alphanumeric) {
                table.rows.push(Row::read(text, cells, columns, table.rows.len() + 1));
            }
            table.end = Some(lines[index].end);
        }
        Self { columns, ..table }
    }

    /// The rows that a review wrote.
    pub(super) fn recorded_findings(&self) -> Vec<(usize, RecordedFinding)> {
        let recorded = self.rows.iter().enumerate().filter(|(_, row)| !row.cells.is_empty());
        recorded.filter_map(|(index, row)| Some((index, row.recorded.clone()?.0))).collect()
    }

    pub(super) fn is_answered(&self, row: usize) -> bool {
        self.rows[row].is_answered()
    }

    /// Records a finding that counts, in its row if it has one.
    pub(super) fn record(
        &mut self,
        row: Option<usize>,
        recorded: &RecordedFinding,
        destination: String,
        kind: RowResult,
    ) {
        let result = kind.words().to_owned();
        let Some(row) = row.map(|row| &mut self.rows[row]) else {
            let numbers = self.rows.iter().filter_map(|row| row.number.parse::<u32>().ok());
            let number = (u64::from(numbers.max().unwrap_or(0)) + 1).to_string();
            let recorded = Some((recorded.clone(), 0..0));
            self.rows.push(Row { number, destination, result, recorded, ..Row::default() });
            return;
        };
        row.is_found = true;
        if row.is_answered() {
            return;
        }
        if let Some((old, _)) = &mut row.recorded
            && old.text_hash != recorded.text_hash
        {
            *old = recorded.clone();
        }
        // A person may have sent it to another stage, and a question once asked stays one.
        let is_asked = row.destination.contains('Q');
        if kind == RowResult::Asked && !is_asked || row.destination.is_empty() {
            row.destination = destination;
        }
        row.result = if is_asked { RowResult::Asked.words().to_owned() } else { result };
    }

    /// Gives a row its result, unless it has one already.
    pub(super) fn close(&mut self, row: usize, kind: RowResult) {
        let row = &mut self.rows[row];
        if [RowResult::Open, RowResult::Asked].iter().any(|live| live.words() == row.result) {
            kind.words().clone_into(&mut row.result);
        }
    }

    /// What in the table keeps the stage from being complete.
    pub(super) fn outstanding(&self) -> Vec<String> {
        let listed = |what: &str, applies: &dyn Fn(&Row) -> bool| {
            let rows = self.rows.iter().filter(|row| applies(row));
            let numbers: Vec<&str> = rows.map(|row| row.number.as_str()).collect();
            let rows = if numbers.len() == 1 { "row" } else { "rows" };
            (!numbers.is_empty()).then(|| format!("{what}: {rows} {}", numbers.join(", ")))
        };
        let open = listed("still open", &|row| !row.is_settled());
        let found_again = listed("marked fixed but found again", &|row| {
            row.is_found && row.result_opens_with(&["fixed", "修正"])
        });
        open.into_iter().chain(found_again).collect()
    }

    pub(super) fn text(self) -> String {
        let (mut text, columns) = (self.text.clone(), self.columns);
        let ending = file::line_ending(&text);
        let new: Vec<String> =
            self.rows.iter().filter(|row| row.cells.is_empty()).map(|row| self.line(row)).collect();
        if !new.is_empty() {
            match self.end {
                Some(end) => text.insert_str(end, &format!("{ending}{}", new.join(ending))),
                None => text = self.with_new_table(&format!("{HEADER}{}\n", new.join("\n"))),
            }
        }
        let mut edits = Vec::new();
        let complete = self.rows.iter().filter(|row| row.cells.len() >= columns.count);
        for row in complete.filter(|row| !row.is_answered()) {
            let Some((recorded, comment)) = &row.recorded else { continue };
            edits.push((comment.clone(), recorded.comment()));
            edits.push((row.cells[columns.destination].clone(), row.destination.clone()));
            edits.push((row.cells[columns.result].clone(), row.result.clone()));
        }
        edits.sort_by_key(|(span, _)| span.start);
        for (span, words) in edits.into_iter().rev() {
            text.replace_range(span, &words);
        }
        text
    }

    fn line(&self, row: &Row) -> String {
        let mut cells = vec![String::new(); self.columns.count];
        if let Some(column) = self.columns.number {
            cells[column].clone_from(&row.number);
        }
        if let Some((recorded, _)) = &row.recorded {
            cells[self.columns.finding] =
                format!("{} (at {}) {}", recorded.title, recorded.place, recorded.comment());
        }
        cells[self.columns.destination].clone_from(&row.destination);
        cells[self.columns.result].clone_from(&row.result);
        format!("| {} |", cells.join(" | "))
    }

    /// The text with `table` at the end of the stage's section, or else in a new section.
    fn with_new_table(&self, table: &str) -> String {
        let document = Document::parse(Source::new("", &self.text)).ok();
        let is_stage_seven = |heading: &&Heading| {
            let title = heading.title.to_lowercase().replace(' ', "");
            (title.contains("stage7") || title.contains("ステージ7"))
                && (title.contains("review") || title.contains("レビュー"))
        };
        let mut headings = document.iter().flat_map(Document::headings);
        let end = headings.find(is_stage_seven).map(|heading| heading.section.end);
        let (before, after) = self.text.split_at(end.unwrap_or(self.text.len()));
        let mut text = if self.text.is_empty() {
            format!("# Stages — {}\n", self.version)
        } else {
            before.to_owned()
        };
        let heading = if end.is_some() { "" } else { "## Stage 7 — review\n\n" };
        let gap = if after.is_empty() { "" } else { "\n" };
        file::append(&mut text, &format!("{heading}{table}{gap}"));
        text + after
    }
}
