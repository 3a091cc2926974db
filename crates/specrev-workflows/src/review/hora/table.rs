//! The stage 7 table of `_stages.md`. Only cells that a review wrote are ever written again.

use specrev_core::{Document, Source, Span};

use super::mark::Sighting;
use super::record;

const HEADER: &str = "| # | Finding | Sends back to | Result |\n|---|---|---|---|\n";

/// What a review writes under `Result`. Anything else there is a person's answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Open,
    Asked,
    Fixed,
    Dismissed,
    Refuted,
}

impl Outcome {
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
    is_found: bool,
    /// Empty for a new row.
    cells: Vec<Span>,
    /// With where its mark stands. `None` for a person's row.
    sighting: Option<(Sighting, Span)>,
}

pub(super) struct Table {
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
            cells.extend((!is_margin).then(|| from..from + cell.trim().len()));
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
        let (finding, destination, result) = (
            find(&["finding", "指摘", "所見"])?,
            find(&["back", "stage", "戻"])?,
            find(&["result", "結果"])?,
        );
        let number = find(&["#", "no", "番号"]).filter(|&column| column == 0 && finding != 0);
        (finding != destination && destination != result && result != finding).then_some(Self {
            count: titles.len(),
            number,
            finding,
            destination,
            result,
        })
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
            sighting: Sighting::read(finding, title)
                .map(|(sighting, mark)| (sighting, start + mark.start..start + mark.end)),
            cells,
        }
    }

    fn is_answered(&self) -> bool {
        Outcome::ALL.iter().all(|outcome| outcome.words() != self.result)
    }

    fn result_opens_with(&self, words: &[&str]) -> bool {
        let result = self.result.trim_start_matches(['*', '_']).to_lowercase();
        words.iter().any(|word| result.starts_with(word))
    }

    fn is_settled(&self) -> bool {
        let is_question = self
            .destination
            .split('Q')
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let is_open = !self.result.contains(char::is_alphanumeric)
            || self.result_opens_with(&[
                "open",
                "pending",
                "todo",
                "tbd",
                "not fixed",
                "in progress",
                "未",
            ]);
        is_question || !is_open
    }
}

impl Table {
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
        let is_rule = |line: &str| line.contains('-') && line.chars().all(|c| "|-: \t".contains(c));
        let headers =
            lines.windows(2).enumerate().filter(|(_, pair)| is_rule(&text[pair[1].clone()]));
        let mut headers =
            headers.filter_map(|(line, pair)| Some((line, Columns::of(&text[pair[0].clone()])?)));
        // A file may keep a table for each time that the stage ran. The last is the live one.
        let Some((header, columns)) = headers.next_back() else { return table };
        table.end = Some(lines[header + 1].end);
        for line in
            lines[header + 2..].iter().take_while(|line| text[(*line).clone()].contains('|'))
        {
            let row = Row::read(
                text,
                cells(&text[line.clone()], line.start),
                columns,
                table.rows.len() + 1,
            );
            let is_filler = row
                .cells
                .get(columns.finding)
                .is_none_or(|cell| !text[cell.clone()].contains(char::is_alphanumeric));
            table.rows.extend((!is_filler).then_some(row));
            table.end = Some(line.end);
        }
        Self { columns, ..table }
    }

    /// The rows that a review wrote.
    pub(super) fn sightings(&self) -> Vec<(usize, Sighting)> {
        let recorded = self.rows.iter().enumerate().filter(|(_, row)| !row.cells.is_empty());
        recorded.filter_map(|(index, row)| Some((index, row.sighting.clone()?.0))).collect()
    }

    pub(super) fn is_answered(&self, row: usize) -> bool {
        self.rows[row].is_answered()
    }

    /// Records a finding that stands, in its row if it has one.
    pub(super) fn found(
        &mut self,
        row: Option<usize>,
        sighting: &Sighting,
        destination: String,
        outcome: Outcome,
    ) {
        let result = outcome.words().to_owned();
        let Some(row) = row.map(|row| &mut self.rows[row]) else {
            let numbers = self.rows.iter().filter_map(|row| row.number.parse::<u32>().ok());
            let number = (u64::from(numbers.max().unwrap_or(0)) + 1).to_string();
            return self.rows.push(Row {
                number,
                destination,
                result,
                sighting: Some((sighting.clone(), 0..0)),
                ..Row::default()
            });
        };
        row.is_found = true;
        if row.is_answered() {
            return;
        }
        if let Some((old, _)) =
            row.sighting.as_mut().filter(|(old, _)| old.text_hash != sighting.text_hash)
        {
            *old = sighting.clone();
        }
        // A person may have sent it to another stage, and a question once asked stays one.
        let is_asked = row.destination.contains('Q');
        if outcome == Outcome::Asked && !is_asked || row.destination.is_empty() {
            row.destination = destination;
        }
        row.result = if is_asked { Outcome::Asked.words().to_owned() } else { result };
    }

    pub(super) fn settle(&mut self, row: usize, outcome: Outcome) {
        let row = &mut self.rows[row];
        if [Outcome::Open, Outcome::Asked].iter().any(|live| live.words() == row.result) {
            outcome.words().clone_into(&mut row.result);
        }
    }

    /// What in the table keeps the stage from being complete.
    pub(super) fn outstanding(&self) -> Vec<String> {
        let said = |what: &str, is_so: &dyn Fn(&Row) -> bool| {
            let numbers: Vec<&str> =
                self.rows.iter().filter(|row| is_so(row)).map(|row| row.number.as_str()).collect();
            let rows = if numbers.len() == 1 { "row" } else { "rows" };
            (!numbers.is_empty()).then(|| format!("{what}: {rows} {}", numbers.join(", ")))
        };
        let open = said("still open", &|row| !row.is_settled());
        let back = said("marked fixed but found again", &|row| {
            row.is_found && row.result_opens_with(&["fixed", "修正"])
        });
        open.into_iter().chain(back).collect()
    }

    pub(super) fn text(self) -> String {
        let (mut text, columns) = (self.text.clone(), self.columns);
        let ending = record::line_ending(&text);
        let new: Vec<String> =
            self.rows.iter().filter(|row| row.cells.is_empty()).map(|row| self.line(row)).collect();
        match self.end {
            _ if new.is_empty() => {}
            Some(end) => text.insert_str(end, &format!("{ending}{}", new.join(ending))),
            None => text = self.with_new_table(&format!("{HEADER}{}\n", new.join("\n"))),
        }
        let mut edits = Vec::new();
        for row in
            self.rows.iter().filter(|row| row.cells.len() >= columns.count && !row.is_answered())
        {
            let Some((sighting, mark)) = &row.sighting else { continue };
            edits.push((mark.clone(), sighting.mark()));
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
        if let Some((sighting, _)) = &row.sighting {
            cells[self.columns.finding] =
                format!("{} (at {}) {}", sighting.title, sighting.place, sighting.mark());
        }
        cells[self.columns.destination].clone_from(&row.destination);
        cells[self.columns.result].clone_from(&row.result);
        format!("| {} |", cells.join(" | "))
    }

    /// At the end of the stage's section, or else in a new one.
    fn with_new_table(&self, table: &str) -> String {
        let document = Document::parse(Source::new("", &self.text)).ok();
        let is_ours = |heading: &&specrev_core::Heading| {
            let title = heading.title.to_lowercase().replace(' ', "");
            (title.contains("stage7") || title.contains("ステージ7"))
                && (title.contains("review") || title.contains("レビュー"))
        };
        let end = document
            .iter()
            .flat_map(Document::headings)
            .find(is_ours)
            .map(|heading| heading.section.end);
        let (before, after) = self.text.split_at(end.unwrap_or(self.text.len()));
        let mut text = if self.text.is_empty() {
            format!("# Stages — {}\n", self.version)
        } else {
            before.to_owned()
        };
        let heading = if end.is_some() { "" } else { "## Stage 7 — review\n\n" };
        record::append(
            &mut text,
            &format!("{heading}{table}{}", if after.is_empty() { "" } else { "\n" }),
        );
        text + after
    }
}
