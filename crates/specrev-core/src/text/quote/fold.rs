//! Text without the differences that quotations may have, and where each byte came from.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::text::Span;

/// How much is ignored. Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// White space and wrapping.
    Spacing,
    /// Markdown marks, curly quotes, dashes and the way accents are composed.
    Marks,
    Case,
}

#[derive(Debug, Default)]
pub(crate) struct Folded {
    pub text: String,
    /// For each byte of `text`, the character it came from. A space has an empty span.
    pub origins: Vec<Span>,
}

impl Folded {
    pub(crate) fn new(text: &str, level: Level) -> Self {
        let mut folded = Self::default();
        let mut after_space = false;
        let mut in_line_prefix = true;
        let mut skip_until = 0;
        for (at, c) in text.char_indices() {
            in_line_prefix = matches!(c, '\n' | '\r') || in_line_prefix && " \t>".contains(c);
            if at < skip_until {
                continue;
            }
            let origin = at..at + c.len_utf8();
            if c.is_whitespace() || in_line_prefix {
                after_space = true;
                continue;
            }
            if level == Level::Spacing {
                folded.push(c, origin, &mut after_space);
                continue;
            }
            match classify(c, &text[..at], &text[origin.end..]) {
                CharClass::Separator => after_space = true,
                CharClass::Mark { trailing_bytes } => skip_until = origin.end + trailing_bytes,
                CharClass::Content(c) => decompose_compatible(c, |part| {
                    let part = if level == Level::Case { lower(part) } else { part };
                    folded.push(part, origin.clone(), &mut after_space);
                }),
            }
        }
        folded
    }

    /// A space matters only between two words; unspaced scripts may be wrapped anywhere.
    fn push(&mut self, c: char, origin: Span, after_space: &mut bool) {
        if *after_space && is_word(c) && self.text.ends_with(is_word) {
            self.text.push(' ');
            self.origins.push(origin.start..origin.start);
        }
        *after_space = false;
        self.text.push(c);
        self.origins.resize(self.text.len(), origin);
    }

    /// The original bytes behind `range`, unless it would split one original character.
    pub(crate) fn origin_of(&self, range: Span) -> Option<Span> {
        let first = &self.origins[range.start];
        let last = &self.origins[range.end - 1];
        let before = range.start.checked_sub(1).map(|at| &self.origins[at]);
        let splits = before == Some(first) || self.origins.get(range.end) == Some(last);
        (!splits).then_some(first.start..last.end)
    }
}

enum CharClass {
    Content(char),
    /// Stands between words as a space would.
    Separator,
    Mark {
        trailing_bytes: usize,
    },
}

fn classify(c: char, before: &str, after: &str) -> CharClass {
    let is_edge = |neighbour: Option<char>| neighbour.is_none_or(|n| n.is_whitespace() || n == c);
    let stands_alone = || is_edge(before.chars().next_back()) && is_edge(after.chars().next());
    match c {
        ']' => CharClass::Mark { trailing_bytes: link_destination_length(after) },
        '*' | '_' | '`' | '~' | '\\' | '[' => CharClass::Mark { trailing_bytes: 0 },
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{fe0f}' | '\u{feff}' => {
            CharClass::Mark { trailing_bytes: 0 }
        }
        '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' => {
            let is_minus = after.starts_with(|n: char| n.is_ascii_digit())
                && !before.ends_with(|p: char| p.is_alphanumeric() || p == '-');
            if is_minus { CharClass::Content('-') } else { CharClass::Separator }
        }
        '|' | '•' => CharClass::Separator,
        '#' | '>' | '+' if stands_alone() => CharClass::Separator,
        '"' | '‘' | '’' | '‚' | '“' | '”' | '„' | '«' | '»' => {
            CharClass::Content('\'')
        }
        _ => CharClass::Content(c),
    }
}

fn link_destination_length(after_bracket: &str) -> usize {
    const LONGEST: usize = 2048;
    if !after_bracket.starts_with('(') {
        return 0;
    }
    let end = after_bracket.bytes().take(LONGEST).position(|byte| b")\n".contains(&byte));
    end.filter(|&end| after_bracket.as_bytes()[end] == b')').map_or(0, |end| end + 1)
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// Whether `c` belongs to a word of a script that sets its words apart with spaces.
pub(crate) fn is_word(c: char) -> bool {
    let is_unspaced = matches!(c,
        '\u{0e00}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{d7ff}'
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ffdc}' | '\u{20000}'..);
    !is_unspaced && (c.is_alphanumeric() || is_combining_mark(c))
}
