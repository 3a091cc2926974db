//! Finds acceptance criteria: under a heading or label that announces them, in a table's column,
//! and in Gherkin.

use std::ops::Range;

use super::steps::{self, Form, Stretch};
use super::{Index, Unread, WrittenId, tasks};
use crate::spec::ItemKind;
use crate::syntax::{Block, BlockKind, Document, TextRange};
use crate::text;
use crate::text::words::{self, List};

/// What a heading or label announces as criteria.
struct Announced {
    blocks: Range<usize>,
    /// Where they start in the plain text, if that is in the label's own block.
    from: usize,
    /// The label names criteria in so many words, as "Done when" does not.
    is_plain: bool,
}

impl Index<'_> {
    /// Marks or adds the criteria among `blocks`, and returns their items in order.
    pub(crate) fn read_criteria(&mut self, document: usize, blocks: Range<usize>) -> Vec<usize> {
        let file = &self.documents[document];
        let mut found = Vec::new();
        let mut at = blocks.start;
        while at < blocks.end {
            let block = &file.blocks[at];
            // "Task 6: Verify the acceptance criteria" has steps below it.
            let is_task = || tasks::task_number(block, file.prose(block)).is_some();
            if let Some(announced) = announced(file, at).filter(|_| !is_task()) {
                found.extend(self.read_announced(document, at, &announced));
                at = announced.blocks.end.max(at + 1);
                continue;
            }
            match block.kind {
                BlockKind::Row { header } if header == at => {
                    found.extend(self.read_columns(document, header));
                }
                BlockKind::Code
                    if file.code_of(block).is_some_and(|code| steps::is_gherkin(code.0))
                        && !file.is_under(at, words::list(List::Sample))
                        && !self.is_in_criterion(document, block) =>
                {
                    found.extend(self.read_fenced(document, at));
                }
                _ => {}
            }
            at += 1;
        }
        found
    }

    /// Adds what reads as a scenario among `blocks`, although nothing announces it.
    pub(crate) fn read_scenarios(&mut self, document: usize, blocks: Range<usize>) -> Vec<usize> {
        let file = &self.documents[document];
        let mut found = Vec::new();
        for stretch in steps::stretches(file, blocks, 0, true) {
            let holds = |list| file.holds(&stretch.text, words::list(list));
            if stretch.form == Form::Code {
                found.extend(self.read_fenced(document, stretch.blocks.start));
            } else if stretch.form == Form::Scenario || holds(List::When) && holds(List::Then) {
                found.extend(self.criteria_of(document, &stretch));
            }
        }
        found
    }

    fn is_in_criterion(&self, document: usize, block: &Block) -> bool {
        let file = &self.documents[document];
        let headings = file.headings_over(block).map(|heading| heading.blocks.start);
        let mut holders = block.parent.into_iter().chain(headings);
        holders.any(|holder| {
            self.opened_by(document, holder)
                .is_some_and(|it| self.items[it].kind == ItemKind::Criterion)
        })
    }

    fn read_announced(
        &mut self,
        document: usize,
        label: usize,
        announced: &Announced,
    ) -> Vec<usize> {
        let file = &self.documents[document];
        let Announced { blocks, from, is_plain } = announced;
        let mut found = Vec::new();
        // Paragraphs beside a list only introduce it, and quotations are someone else's words.
        // But where there is nothing else, they are the criteria.
        for (takes_prose, takes_quotes) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let mut has_entry = false;
            for stretch in steps::stretches(file, blocks.clone(), *from, takes_quotes) {
                match stretch.form {
                    Form::Code => found.extend(self.read_fenced(document, stretch.blocks.start)),
                    Form::Break => {}
                    Form::Prose
                        if !takes_prose || file.all_text()[stretch.text.clone()].ends_with(':') => {
                    }
                    _ => {
                        has_entry = true;
                        found.extend(self.criteria_of(document, &stretch));
                    }
                }
            }
            if has_entry || !found.is_empty() {
                return found;
            }
        }
        let mut content = file.blocks[blocks.clone()].iter().filter(|it| it.text.start >= *from);
        if let Some(first) = content.find(|block| block.kind != BlockKind::Heading)
            && *is_plain
        {
            let span = file.own_span(&file.blocks[label]);
            self.unread.push(Unread {
                kind: ItemKind::Criterion,
                document,
                span,
                content: first.span.clone(),
            });
        }
        found
    }

    /// The criteria that a stretch is. There are several only where each line has an ID.
    fn criteria_of(&mut self, document: usize, stretch: &Stretch) -> Vec<usize> {
        let file = &self.documents[document];
        let Stretch { blocks, text, .. } = stretch;
        let is_whole = text.start <= file.blocks[blocks.start].text.start
            && text.end >= file.blocks[blocks.end - 1].text.end;
        let span = file.span_of(text.clone());
        let items: Vec<usize> = match self.opened_by(document, blocks.start) {
            Some(last) => {
                let is_in_block = |&item: &usize| {
                    let item = &self.items[item];
                    item.document == document && item.blocks.start == blocks.start
                };
                let is_in_stretch = |&item: &usize| {
                    let own = &self.items[item].span;
                    is_whole || own.start < span.end && span.start < own.end
                };
                (0..=last).rev().take_while(is_in_block).filter(is_in_stretch).collect()
            }
            None if is_whole => {
                self.add(ItemKind::Criterion, document, blocks.start, 0);
                vec![self.items.len() - 1]
            }
            None => Vec::new(),
        };
        if items.is_empty() {
            return vec![self.add_text(ItemKind::Criterion, document, text.clone())];
        }
        self.extend_to(items[0], blocks.end);
        for &item in &items {
            if self.items[item].kind == ItemKind::Other {
                self.items[item].kind = ItemKind::Criterion;
            }
        }
        items.into_iter().rev().filter(|&it| self.items[it].kind == ItemKind::Criterion).collect()
    }

    fn read_fenced(&mut self, document: usize, block: usize) -> Vec<usize> {
        let file = &self.documents[document];
        let mut found = Vec::new();
        for scenario in steps::fenced_scenarios(file, &file.blocks[block]) {
            let place = (document, block..block + 1, scenario.span);
            let item = self.add_part(ItemKind::Criterion, place, scenario.statement);
            if let Some(span) = scenario.id
                && let Some(id) = WrittenId::read(&file.source().text()[span.clone()])
            {
                let item = &mut self.items[item];
                (item.id, item.key) = (Some(id.whole.to_owned()), Some(id.key()));
                item.id_span = Some(span);
            }
            found.push(item);
        }
        found
    }

    /// Reads a table that has a column of criteria, a row of them, or a column for each step.
    fn read_columns(&mut self, document: usize, header: usize) -> Vec<usize> {
        let file = &self.documents[document];
        let is_in = |list, cell: &TextRange| {
            words::list(list).has(&text::label(&file.all_text()[cell.clone()]))
        };
        let titles: Vec<TextRange> = file.cells(&file.blocks[header]).collect();
        let column = titles.iter().position(|title| is_in(List::Criteria, title));
        let has_steps =
            [List::When, List::Then].iter().all(|&it| titles.iter().any(|title| is_in(it, title)));
        let is_pairs = titles.len() == 2 && column != Some(1);
        if !has_steps && !is_pairs && column.is_none() || file.is_restating(header) {
            return Vec::new();
        }
        let kind = file.blocks[header].kind;
        let mut found = Vec::new();
        for (at, row) in
            file.blocks.iter().enumerate().skip(header).take_while(|it| it.1.kind == kind)
        {
            let is_labelled =
                is_pairs && file.cell(row, 0).is_some_and(|it| is_in(List::Criteria, &it));
            let is_criterion = self
                .opened_by(document, at)
                .is_some_and(|it| self.items[it].kind == ItemKind::Criterion);
            if at > header && (has_steps || is_criterion) {
                let stretch =
                    Stretch { form: Form::Listed, blocks: at..at + 1, text: row.text.clone() };
                found.extend(self.criteria_of(document, &stretch));
                continue;
            }
            let column = if is_labelled { Some(1) } else { column.filter(|_| at > header) };
            let cell = column.and_then(|column| file.cell(row, column));
            if let Some(cell) = cell.filter(|cell| is_statement(&file.all_text()[cell.clone()])) {
                found.extend(self.read_cell(document, row, cell));
            }
        }
        found
    }

    /// A cell is one criterion, unless its lines have IDs or each start a scenario.
    fn read_cell(&mut self, document: usize, row: &Block, cell: TextRange) -> Vec<usize> {
        let file = &self.documents[document];
        let id_at = |at: usize| {
            let id = WrittenId::read(&file.all_prose()[at..])?;
            (file.bold_from(at).is_some()
                || file.all_prose()[at + id.whole.len()..].starts_with(':'))
            .then_some(id)
        };
        let opens = |&at: &usize| {
            id_at(at).is_some()
                || steps::Step::of(&file.all_prose()[at..cell.end]) == Some(steps::Step::Given)
                    && id_at(cell.start).is_none()
        };
        let later =
            file.lines(row).map(|line| line.start).filter(|at| cell.start < *at && *at < cell.end);
        let starts: Vec<usize> = std::iter::once(cell.start).chain(later.filter(opens)).collect();
        let ends = starts[1..].iter().copied().chain([cell.end]);
        let mut found = Vec::new();
        for (start, end) in starts.iter().copied().zip(ends) {
            let item = self.add_text(ItemKind::Criterion, document, start..end);
            if let Some(id) = id_at(start).filter(|_| self.items[item].id.is_none()) {
                let item = &mut self.items[item];
                item.statement =
                    text::after_separator(&item.statement[id.whole.len()..]).to_owned();
                (item.id, item.key) = (Some(id.whole.to_owned()), Some(id.key()));
                item.id_span = Some(file.span_of(start..start + id.whole.len()));
            }
            found.push(item);
        }
        found
    }
}

/// Whether some words say something, and do not only cite or count criteria.
fn is_statement(text: &str) -> bool {
    let is_word =
        |word: &&str| word.contains(char::is_alphabetic) && WrittenId::read(word).is_none();
    let words = text.split([' ', '/', ',']).filter(is_word);
    words.map(|word| 1 + word.chars().filter(|&c| text::is_unspaced(c)).count() / 2).sum::<usize>()
        >= 3
}

/// What the block at `index` announces as criteria.
fn announced(file: &Document, index: usize) -> Option<Announced> {
    const LONGEST_LABEL: usize = 60;
    let block = &file.blocks[index];
    let announcing = words::list(List::Criteria);
    let is_plain = |label: &str| !words::list(List::Done).has(label);
    if block.is_quoted || block.is_row() {
        return None;
    }
    if block.kind == BlockKind::Heading {
        let label = text::label(Some(file.prose(block)).filter(|it| it.len() <= LONGEST_LABEL)?);
        let is_title = block.heading == Some(0) && file.headings()[0].level == 1;
        let is_exact = announcing.has(&label);
        let is_named =
            || announcing.find_in(&label).into_iter().any(|it| &label[it] != "acceptance");
        let blocks = index + 1..file.extent(index).end;
        let is_plain = is_exact && is_plain(&label);
        return (is_exact || !is_title && is_named()).then_some(Announced {
            blocks,
            from: 0,
            is_plain,
        });
    }
    let (label, from) = file.lines(block).find_map(|line| {
        let words = file.all_prose()[line.clone()].trim_end();
        announcing.strip(words.trim_start_matches(|c: char| !c.is_alphabetic()))?;
        let (label, rest) = words.split_once(':').unwrap_or((words, ""));
        let label = text::label(Some(label).filter(|label| label.len() <= LONGEST_LABEL)?);
        let ends_block = line.end == block.text.end;
        let is_set_off = ends_block || words.contains(':') || file.bold_from(line.start).is_some();
        let from = if rest.is_empty() {
            line.end
        } else {
            line.start + words.len() - rest.trim_start().len()
        };
        let says_something = rest.is_empty()
            || is_statement(&file.all_text()[from..block.text.end]) && !file.is_restating(index);
        (announcing.has(&label) && is_set_off && says_something).then_some((label, from))
    })?;
    let has_own_text = from < block.text.end;
    let end = if block.is_item() {
        file.extent(index).end
    } else {
        listed_end(file, index, has_own_text)
    };
    Some(Announced {
        blocks: index + usize::from(!has_own_text)..end,
        from,
        is_plain: is_plain(&label),
    })
}

/// Where the criteria after a label end: at a heading, or a paragraph that is about something else.
fn listed_end(file: &Document, label: usize, has_own_text: bool) -> usize {
    let outer = file.blocks[label].parent;
    let form = |at: usize| {
        let block = file.blocks.get(at)?;
        Some(steps::form_of_line(file, &file.lines(block).next()?))
    };
    let is_marked_step = |at: usize| match form(at) {
        Some(Form::Step(step)) => {
            step == steps::Step::Given
                || file.bold_from(file.blocks[at].text.start).is_some()
                || !file.prose(&file.blocks[at]).chars().take(3).any(char::is_lowercase)
        }
        form => form == Some(Form::Title),
    };
    let mut end = label + 1;
    let mut is_first = !has_own_text;
    while let Some(next) = file.blocks.get(end).filter(|next| next.parent >= outer) {
        let is_label = file.bold_from(next.text.start).is_some() || file.text(next).ends_with(':');
        let belongs = match next.kind {
            _ if next.parent > outer => true,
            BlockKind::Item { .. } | BlockKind::Row { .. } | BlockKind::Html => true,
            BlockKind::Code => is_first || !steps::fenced_scenarios(file, next).is_empty(),
            BlockKind::Heading => {
                let is_deeper = next.heading.and_then(|it| file.headings()[it].parent)
                    == file.blocks[label].heading;
                if is_deeper && form(end) == Some(Form::Title) {
                    end = file.extent(end).end;
                    continue;
                }
                false
            }
            BlockKind::Paragraph => {
                is_marked_step(end)
                    || is_first && !is_label
                    || is_label
                        && is_marked_step(end + 1)
                        && words::list(List::Criteria).strip(file.prose(next)).is_none()
                    || is_first && file.blocks.get(end + 1).is_some_and(Block::is_item)
                    || WrittenId::read(file.prose(next))
                        .is_some_and(|id| id.family().starts_with("AC"))
            }
        };
        if !belongs {
            break;
        }
        is_first &= next.kind == BlockKind::Html;
        end += 1;
    }
    end
}

/// The outermost list items, table rows and scenario headings; failing those, the paragraphs.
pub(crate) fn entries(file: &Document, blocks: Range<usize>) -> Vec<usize> {
    let mut found = Vec::new();
    let mut at = blocks.start;
    while at < blocks.end {
        let block = &file.blocks[at];
        let is_entry = match block.kind {
            BlockKind::Item { .. } => !block.is_quoted,
            BlockKind::Row { header } => header != at,
            BlockKind::Heading => {
                let title = file.text(block);
                words::list(List::Scenario).strip(title).is_some()
                    || super::WrittenId::read(title).is_some_and(|id| id.family() == "AC")
            }
            _ => false,
        };
        if is_entry {
            found.push(at);
        }
        at = if is_entry { file.extent(at).end } else { at + 1 };
    }
    if found.is_empty() {
        let is_text = |&at: &usize| {
            file.blocks[at].kind == BlockKind::Paragraph && !file.blocks[at].text.is_empty()
        };
        found.extend(blocks.filter(is_text));
    }
    found
}
