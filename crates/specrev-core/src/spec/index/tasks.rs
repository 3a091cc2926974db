//! Tasks that are known by a bare number, and the labels that cite such numbers.

use std::ops::Range;

use super::{Index, ItemKey, Unread, number_after};
use crate::spec::ItemKind;
use crate::syntax::{Block, BlockKind};
use crate::text;
use crate::text::words::{self, List};

/// The family of `2.1` in `- [ ] 2.1 Text` and in `Task 2.1`.
pub(crate) const TASK: &str = "task";

/// Where a task's number stands in its text. In `- [ ] 3. Text` it is not a list marker.
pub(super) fn task_number(block: &Block, title: &str) -> Option<Range<usize>> {
    let named = || {
        let range = lettered(title).or_else(|| number_after(words::list(List::Task), title))?;
        let rest = title[range.end..].trim_start_matches(' ');
        // "Task 3 notes" and "Tasks 3-5" are about tasks.
        let is_set_off = rest.is_empty()
            || rest.starts_with([':', '.', '—', '–', '(', '['])
            || rest.starts_with("- ");
        (is_set_off && !title.starts_with("Tasks")).then_some(range)
    };
    if block.kind == BlockKind::Heading {
        return named();
    }
    block.checkbox()?;
    let bare = text::dotted_number(title)
        .filter(|n| n.contains('.') || title[n.len()..].starts_with(['.', ')', '*']));
    bare.map(|number| 0..number.len()).or_else(named)
}

/// Where the number stands in `Task A: …`, `Task B2: …` and `Task 4A: …`.
fn lettered(title: &str) -> Option<Range<usize>> {
    const WORD: &str = "Task ";
    let number = title.strip_prefix(WORD)?.split([' ', ':']).next()?;
    let letters = number.bytes().filter(u8::is_ascii_uppercase).count();
    (letters == 1
        && number.len() <= 3
        && number.bytes().filter(u8::is_ascii_digit).count() + 1 == number.len())
    .then_some(WORD.len()..WORD.len() + number.len())
}

impl Index<'_> {
    /// Has "Task 2" mean the second task of its own document.
    pub(crate) fn number_tasks_by_document(&mut self) {
        self.has_tasks_by_document = true;
    }

    fn task_family(&self, document: usize) -> String {
        match self.has_tasks_by_document && document > 0 {
            true => format!("{TASK}#{document}"),
            false => TASK.to_owned(),
        }
    }

    /// Reads a document's numbered tasks, and returns how many there are.
    pub(crate) fn read_numbered_tasks(&mut self, document: usize) -> usize {
        let file = &self.documents[document];
        let numbered = file.blocks.iter().enumerate().filter(|(_, block)| !block.is_quoted);
        let mut found: Vec<_> = numbered
            .filter_map(|(at, block)| Some((at, task_number(block, file.prose(block))?)))
            .collect();
        let number =
            |(at, range): &(usize, Range<usize>)| &file.prose(&file.blocks[*at])[range.clone()];
        // A checkbox with the number of a task's heading only repeats that task.
        let is_heading =
            |task: &&(usize, Range<usize>)| file.blocks[task.0].kind == BlockKind::Heading;
        let headed: foldhash::HashSet<&str> = found.iter().filter(is_heading).map(number).collect();
        found.retain(|task| is_heading(&task) || !headed.contains(number(task)));
        // Numbers that start again in each section cannot serve as IDs.
        let firsts: Vec<_> = found
            .iter()
            .filter(|task| number(task) == "1")
            .map(|task| file.text(&file.blocks[task.0]))
            .collect();
        let restarts = firsts.iter().any(|text| *text != firsts[0])
            && found.iter().filter(|task| number(task) == "2").count() > 1;
        let mut parent: Option<(usize, &str)> = None;
        for task in &found {
            let position = self.items.len();
            let number = number(task);
            if restarts {
                self.add(ItemKind::Task, document, task.0, task.1.end);
                continue;
            }
            let key = ItemKey::numbered(&self.task_family(document), number);
            let item = self.define(ItemKind::Task, (document, task.0), task.1.clone(), key);
            // Subtasks are often not indented, so their parent is taken from their number.
            match number.split_once('.') {
                Some((stem, _)) => {
                    item.parent = parent.filter(|parent| parent.1 == stem).map(|parent| parent.0)
                }
                None => parent = Some((position, number)),
            }
        }
        if !found.is_empty() && !restarts {
            self.read_task_citations(document);
        }
        found.len()
    }

    /// Adds every checkbox that is no item yet as a task without an ID.
    pub(crate) fn read_unnumbered_tasks(&mut self, document: usize) {
        for (at, block) in self.documents[document].blocks.iter().enumerate() {
            if block.checkbox().is_some() && self.opened_by(document, at).is_none() {
                self.add(ItemKind::Task, document, at, 0);
            }
        }
    }

    /// Reads a file that is there to list tasks, and has none yet: as its checkboxes, its numbered
    /// items, its numbered headings, its rows or its bullets, whichever it has first.
    pub(crate) fn read_task_file(&mut self, document: usize) {
        let file = &self.documents[document];
        let has_tasks = |index: &Self| {
            index.items.iter().any(|item| item.document == document && item.kind == ItemKind::Task)
        };
        if has_tasks(self) {
            return;
        }
        self.read_unnumbered_tasks(document);
        let forms: [fn(usize, &Block, &str) -> bool; 4] = [
            |_, block, _| block.number().is_some(),
            |_, block, words| {
                block.kind == BlockKind::Heading && text::dotted_number(words).is_some()
            },
            |at, block, _| matches!(block.kind, BlockKind::Row { header } if header != at),
            |_, block, _| block.is_item(),
        ];
        for is_task in forms {
            if has_tasks(self) {
                return;
            }
            let outermost = file.blocks.iter().enumerate().filter(|(_, it)| it.parent.is_none());
            let tasks: Vec<_> =
                outermost.filter(|(at, it)| is_task(*at, it, file.prose(it))).collect();
            let numbers: Option<Vec<u32>> = tasks.iter().map(|(_, block)| block.number()).collect();
            let are_ids = numbers.is_some_and(|numbers| numbers.is_sorted_by(|a, b| a < b));
            for (at, block) in tasks {
                let item = match self.opened_by(document, at) {
                    Some(item) => &mut self.items[item],
                    None => self.add(ItemKind::Task, document, at, 0),
                };
                item.kind = ItemKind::Task;
                if let Some(number) = block.number().filter(|_| are_ids && item.id.is_none()) {
                    item.key = Some(ItemKey::numbered(TASK, &number.to_string()));
                    item.id = Some(number.to_string());
                }
            }
        }
        let content = file.blocks.iter().find(|block| block.kind != BlockKind::Heading);
        if let Some(content) = content.filter(|_| !has_tasks(self)) {
            let (span, content) = (file.opening(), content.span.clone());
            self.unread.push(Unread { kind: ItemKind::Task, document, span, content });
        }
    }

    fn read_task_citations(&mut self, document: usize) {
        let family = self.task_family(document);
        self.read_labelled(document, List::Task, &family);
        let file = &self.documents[document];
        let prose = file.all_prose();
        for label in file.find(words::list(List::Depends)) {
            let rest = prose[label.end..].trim_start_matches([':', ' ', '_']);
            let is_task = text::dotted_number(rest).is_some_and(|number| {
                let after = rest[number.len()..].trim_start_matches('_');
                let is_alone =
                    after.starts_with([')', ',', '\n', '\t', ';']) || after.starts_with(" and ");
                prose[label.end..].starts_with(':') && (is_alone || number.contains('.'))
                    || is_alone && number.contains('.')
            });
            if is_task {
                self.read_numbers(document, prose.len() - rest.len(), &family);
            }
        }
    }

    /// Reads the numbers after each word of a list, as in `Requirements: 2.1, 2.2`, as mentions.
    pub(crate) fn read_labelled(&mut self, document: usize, list: List, family: &str) {
        let file = &self.documents[document];
        let prose = file.all_prose();
        for label in
            file.find(words::list(list)).into_iter().filter(|label| !file.is_code(label.start))
        {
            let rest = prose[label.end..].trim_start_matches([':', ' ', '_', '*', '#']);
            let Some(number) = text::dotted_number(rest) else { continue };
            let after = rest[number.len()..].trim_start_matches(' ');
            let has_colon = prose[label.end..prose.len() - rest.len()].contains(':');
            // The numbers in "Total tasks: 24" and "the requirement 3 times" are counts, not IDs.
            let is_count = !number.contains('.')
                && (has_colon && list == List::Task
                    || after.starts_with(['+', '/'])
                    || after.starts_with(char::is_alphabetic)
                        && (has_colon || !prose[label.clone()].starts_with(char::is_uppercase)));
            if !is_count && words::list(List::Unit).strip(after).is_none() {
                self.read_numbers(document, prose.len() - rest.len(), family);
            }
        }
    }
}
