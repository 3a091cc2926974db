//! Which language a document is written in.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::{List, Phrases, Words, list};
use crate::text::{self, is_unspaced};

/// What a document is mostly written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    English,
    Spanish,
    Japanese,
    Portuguese,
    Vietnamese,
    Chinese,
    /// Any language that has words for a spec's structure at most, and none for its wording.
    Other,
}

impl Language {
    pub(super) const ALL: [Self; 7] = [
        Self::English,
        Self::Spanish,
        Self::Japanese,
        Self::Portuguese,
        Self::Vietnamese,
        Self::Chinese,
        Self::Other,
    ];

    pub(super) fn file(self) -> &'static str {
        match self {
            Self::English => include_str!("../../../words/en.txt"),
            Self::Spanish => include_str!("../../../words/es.txt"),
            Self::Japanese => include_str!("../../../words/ja.txt"),
            Self::Portuguese => include_str!("../../../words/pt.txt"),
            Self::Vietnamese => include_str!("../../../words/vi.txt"),
            Self::Chinese => include_str!("../../../words/zh.txt"),
            Self::Other => include_str!("../../../words/other.txt"),
        }
    }

    /// Judges the start of a lower-case text by its script, and then by its commonest words.
    pub(crate) fn of(lower: &str) -> Self {
        const SAMPLE: usize = 6000;
        let sample = &lower[..lower.floor_char_boundary(SAMPLE)];
        let foreign: Vec<char> = text::beyond_ascii(sample).map(|(_, c)| c).collect();
        let count = |is: fn(char) -> bool| foreign.iter().filter(|&&c| is(c)).count();
        let latin = sample.bytes().filter(u8::is_ascii_alphabetic).count();
        let unspaced = count(is_unspaced);
        if unspaced * 15 > latin {
            let kana = count(|c| matches!(c, '\u{3041}'..='\u{30ff}'));
            return if kana * 10 > unspaced { Self::Japanese } else { Self::Chinese };
        }
        let other_script = count(|c| {
            matches!(c, '\u{370}'..='\u{1dff}' | '\u{ac00}'..='\u{d7af}') && c.is_alphabetic()
        });
        if other_script * 3 > latin {
            return Self::Other;
        }
        let articles = text::occurrences(sample, " the ").count();
        if articles * 400 > sample.len() || articles >= 3 && count(char::is_alphabetic) == 0 {
            return Self::English;
        }
        // A few lines with no common word at all are taken for English.
        Self::by_common_words(sample, 2)
    }

    /// The language of one lower-case sentence in a file of this language.
    pub(crate) fn of_sentence(self, lower: &str) -> Self {
        let foreign = text::beyond_ascii(lower).filter(|(_, c)| c.is_alphabetic()).count();
        match Self::by_common_words(lower, 0) {
            Self::English if foreign > 1 => Self::Other,
            Self::English if !Self::English.list(List::Stop).occurs_in(lower) => self,
            language => language,
        }
    }

    fn by_common_words(sample: &str, head_start_of_english: usize) -> Self {
        static COMMON: LazyLock<HashMap<&str, Vec<Language>>> = LazyLock::new(|| {
            let mut common: HashMap<&str, Vec<Language>> = HashMap::default();
            for language in Language::ALL {
                let lines = language.file().lines().filter_map(|line| line.strip_prefix("stop = "));
                for word in lines.flat_map(|line| line.split(" | ")) {
                    common.entry(word).or_default().push(language);
                }
            }
            common
        });
        let mut scores = [0; Self::ALL.len()];
        scores[Self::English as usize] = head_start_of_english;
        for &language in sample.split([' ', '\n']).filter_map(|word| COMMON.get(word)).flatten() {
            scores[language as usize] += 1;
        }
        let best = Self::ALL.into_iter().rev().max_by_key(|&language| scores[language as usize]);
        best.unwrap_or(Self::English)
    }

    pub(crate) fn has_wording(self) -> bool {
        self != Self::Other
    }

    /// A list in this language and in English, whose keywords turn up inside any other.
    pub(crate) fn list(self, name: List) -> Words {
        static LISTS: [OnceLock<HashMap<List, Phrases>>; Language::ALL.len()] =
            [const { OnceLock::new() }; _];
        let lists = LISTS[self as usize].get_or_init(|| match self {
            Self::English => list::read(&[self]),
            _ => list::read(&[Self::English, self]),
        });
        Words::pick(lists, name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_languages_apart() {
        assert_eq!(Language::of("the hold is kept for a week"), Language::English);
        assert_eq!(
            Language::of("el sistema debe guardar la reserva de los socios y las multas"),
            Language::Spanish
        );
        assert_eq!(
            Language::of("o sistema deve guardar uma reserva do sócio e os livros"),
            Language::Portuguese
        );
        assert_eq!(Language::of("hệ thống phải giữ sách cho các thành viên"), Language::Vietnamese);
        assert_eq!(Language::of("when 予約がある場合、本を取り置く"), Language::Japanese);
        assert_eq!(Language::of("系统必须保留图书"), Language::Chinese);
        assert_eq!(
            Language::of("die vormerkung ist nicht mit der karte und ein buch"),
            Language::Other
        );
        assert_eq!(Language::of("система хранит книгу"), Language::Other);
    }
}
