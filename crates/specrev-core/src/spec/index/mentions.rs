//! Finds references to IDs, with their ranges and shorthand.

use foldhash::HashSet;

use super::id::between;
use super::{Index, ItemKey, WrittenId};
use crate::syntax::TextRange;
use crate::text;

/// What follows a mark that makes a range of the IDs on its two sides.
fn after_range_mark(text: &str) -> Option<&str> {
    const MARKS: [&str; 13] =
        ["-", "–", "...", "..", "…", "~", "〜", " – ", " - ", " ~ ", " through ", " to ", " .. "];
    MARKS.iter().find_map(|mark| text.strip_prefix(mark))
}

impl Index<'_> {
    /// Reads the mentions of every written family that the spec defines. Call it last.
    pub(crate) fn read_mentions(&mut self) {
        let keys = self.items.iter().filter_map(|item| item.key.as_ref());
        let families: HashSet<&str> =
            keys.map(ItemKey::family).chain(self.families.own.keys().map(String::as_str)).collect();
        let is_written = |family: &&str| family.starts_with(|c: char| c.is_ascii_uppercase());
        let families: HashSet<String> =
            families.into_iter().filter(is_written).map(str::to_owned).collect();
        if families.is_empty() {
            return;
        }
        let mut is_initial = [false; 256];
        for family in &families {
            is_initial[usize::from(family.as_bytes()[0])] = true;
        }
        for (document, file) in self.documents.iter().enumerate() {
            let prose = file.all_prose();
            let mut done = 0;
            for (at, byte) in prose.bytes().enumerate() {
                if !is_initial[usize::from(byte)] || at < done {
                    continue;
                }
                let before = &prose[..at];
                let is_inside = before.ends_with(text::is_word_char)
                    || before
                        .strip_suffix('-')
                        .is_some_and(|b| b.ends_with(|c: char| c.is_ascii_alphanumeric()));
                if !is_inside
                    && let Some(id) = WrittenId::read(&prose[at..])
                    && families.contains(id.family())
                {
                    done = self.read_run(document, at, id);
                }
            }
        }
    }

    /// Reads `FR-001`, and any `–009` or `/012` after it. Returns where that ends.
    fn read_run(&mut self, document: usize, start: usize, first: WrittenId<'_>) -> usize {
        let prose = self.documents[document].all_prose();
        let mut end = start + first.whole.len();
        let mut previous = first.number;
        self.mention(document, start..end, first.whole.to_owned(), first.key());
        if let Some(rest) = prose[end..].strip_prefix("/AC").filter(|rest| text::digits(rest) > 0) {
            let position = &rest[..text::digits(rest)];
            let end = prose.len() - rest.len() + text::digits(rest);
            let key = ItemKey::part_of(&first.key(), position);
            self.mention(document, start..end, prose[start..end].to_owned(), key);
            return end;
        }
        loop {
            let ranged = after_range_mark(&prose[end..]);
            let Some(rest) = ranged.or_else(|| prose[end..].strip_prefix('/')) else { return end };
            let at = prose.len() - rest.len();
            let is_tight = !prose[end..at].contains(' ');
            let in_full = WrittenId::read(rest).filter(|id| id.family() == first.family());
            let is_alike = |number: &&str| {
                let is_padded =
                    previous.starts_with('0') && text::digits(number) == text::digits(previous);
                (is_padded || is_tight && !previous.starts_with('0'))
                    && number.contains('.') == previous.contains('.')
            };
            let (number, length) = match (in_full, text::dotted_number(rest).filter(is_alike)) {
                (Some(id), _) => (id.number, id.whole.len()),
                (None, Some(number)) => (number, number.len()),
                (None, None) => return end,
            };
            end = at + length;
            if ranged.is_some() {
                self.mention_between(
                    document,
                    start..end,
                    (first.prefix, first.family()),
                    previous,
                    number,
                );
            }
            let id = format!("{}{number}", first.prefix);
            let key = ItemKey::numbered(first.family(), number);
            self.mention(document, at..end, id, key);
            previous = number;
        }
    }

    fn mention_between(
        &mut self,
        document: usize,
        range: TextRange,
        (prefix, family): (&str, &str),
        first: &str,
        last: &str,
    ) {
        for number in between(first, last) {
            let key = ItemKey::numbered(family, &number);
            self.mention(document, range.clone(), format!("{prefix}{number}"), key).is_implied =
                true;
        }
    }

    /// Reads a list of bare numbers such as `1.1, 2.1-2.4 and 3` that starts at `at`, as mentions
    /// of `family`. Stops at the first word that is not part of it, and returns where.
    pub(crate) fn read_numbers(&mut self, document: usize, mut at: usize, family: &str) -> usize {
        let prose = self.documents[document].all_prose();
        let mut range_start: Option<(usize, &str)> = None;
        while let Some(number) = text::dotted_number(&prose[at..]) {
            let end = at + number.len();
            if let Some((start, first)) = range_start {
                // `2.1-4` is short for `2.1-2.4`.
                let stem = match first.rfind('.') {
                    Some(dot) if !number.contains('.') => &first[..=dot],
                    _ => "",
                };
                let last = format!("{stem}{number}");
                self.mention_between(document, start..end, ("", family), first, &last);
                self.mention(document, at..end, last.clone(), ItemKey::numbered(family, &last));
            } else {
                self.mention(
                    document,
                    at..end,
                    number.to_owned(),
                    ItemKey::numbered(family, number),
                );
            }
            let mut rest = &prose[end..];
            let ranged = after_range_mark(rest).filter(|rest| text::digits(rest) > 0);
            range_start = ranged.map(|_| (at, number));
            if let Some(note) = rest.trim_start_matches(' ').strip_prefix('(') {
                let close = note.find([')', '\n']).filter(|&close| note[close..].starts_with(')'));
                rest = close.map_or(rest, |close| &note[close + 1..]);
            }
            let joined = rest.trim_start_matches([',', '、', '،', '/', '&', '・', ' ']);
            let joined = joined.strip_prefix("and ").unwrap_or(joined);
            let is_joined = !rest[..rest.len() - joined.len()].trim().is_empty();
            let is_alike = text::dotted_number(joined).is_some_and(|next| {
                let ends_entry =
                    !joined[next.len()..].trim_start_matches(' ').starts_with(char::is_alphabetic);
                next.contains('.') && number.contains('.') || ends_entry
            });
            match ranged {
                Some(next) => at = prose.len() - next.len(),
                None if is_joined && is_alike => at = prose.len() - joined.len(),
                None => return end,
            }
        }
        at
    }
}
