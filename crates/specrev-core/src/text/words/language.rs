//! Which language a document is written in.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::{FILES, Lists, Words, key};
use crate::text::{self, is_unspaced, scan};

/// What a document is mostly written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Language(pub(super) usize);

impl Language {
    pub(crate) const ENGLISH: Self = Self(0);
    const JAPANESE: Self = Self(2);
    const CHINESE: Self = Self(5);
    pub(super) const OTHER: Self = Self(6);

    /// By script, and among Latin scripts by the commonest words.
    pub(crate) fn of(lower: &str) -> Self {
        const SAMPLE: usize = 6000;
        let sample = &lower[..lower.floor_char_boundary(SAMPLE)];
        let mut foreign = Vec::with_capacity(scan::count(sample, |byte| byte >= 0xc0));
        foreign.extend(text::beyond_ascii(sample).map(|(_, c)| c));
        let count = |is: fn(char) -> bool| foreign.iter().filter(|&&c| is(c)).count();
        if !foreign.is_empty() {
            let latin = scan::count(sample, |byte| (byte | 0x20).wrapping_sub(b'a') < 26);
            let unspaced = count(is_unspaced);
            if unspaced * 15 > latin {
                let is_japanese = count(|c| matches!(c, '\u{3041}'..='\u{30ff}')) * 10 > unspaced;
                return if is_japanese { Self::JAPANESE } else { Self::CHINESE };
            } else if count(|c| {
                matches!(c, '\u{370}'..='\u{1dff}' | '\u{ac00}'..='\u{d7af}') && c.is_alphabetic()
            }) * 3
                > latin
            {
                return Self::OTHER;
            }
        }
        // Most documents settle the matter here.
        let articles = scan::occurrences(sample, scan::needle!(" the ")).count();
        if articles * 400 > sample.len()
            || articles >= 3 && !foreign.iter().any(|c| c.is_alphabetic())
        {
            return Self::ENGLISH;
        }
        static COMMON: LazyLock<HashMap<&str, Vec<usize>>> = LazyLock::new(|| {
            let mut common: HashMap<&str, Vec<usize>> = HashMap::default();
            for (language, (_, file)) in FILES.iter().enumerate() {
                let words = file.lines().filter_map(|line| line.strip_prefix("stop = "));
                words
                    .flat_map(|line| line.split(" | "))
                    .for_each(|word| common.entry(word).or_default().push(language));
            }
            common
        });
        // English has a head start: a few lines with no common word at all are taken for it.
        let mut scores = [2, 0, 0, 0, 0, 0, 0];
        let mut start = 0;
        let ends = scan::places(sample, |_, byte| byte.is(b' ') | byte.is(b'\n'));
        let words = ends
            .chain([sample.len()])
            .map(|end| &sample[std::mem::replace(&mut start, end + 1)..end]);
        for languages in words.filter_map(|word| COMMON.get(word)) {
            languages.iter().for_each(|&language| scores[language] += 1);
        }
        Self((0..scores.len()).rev().max_by_key(|&language| scores[language]).unwrap_or(0))
    }

    pub(crate) fn has_wording(self) -> bool {
        self != Self::OTHER
    }

    /// A list in this language and in English, whose keywords turn up inside any other.
    #[inline(always)]
    pub(crate) fn list(self, name: &str) -> Words {
        self.lists().pick(key(name))
    }

    fn lists(self) -> &'static Lists {
        static LISTS: [OnceLock<Lists>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
        let files = &[FILES[0], FILES[self.0]][..if self == Self::ENGLISH { 1 } else { 2 }];
        LISTS[self.0].get_or_init(|| Lists::read(files))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_languages_apart() {
        let name = |text: &str| FILES[Language::of(text).0].0;
        assert_eq!(name("the hold is kept for a week"), "English");
        assert_eq!(
            name("el sistema debe guardar la reserva de los socios y las multas"),
            "Spanish"
        );
        assert_eq!(name("o sistema deve guardar uma reserva do sócio e os livros"), "Portuguese");
        assert_eq!(name("hệ thống phải giữ sách cho các thành viên"), "Vietnamese");
        assert_eq!(name("when 予約がある場合、本を取り置く"), "Japanese");
        assert_eq!(name("系统必须保留图书"), "Chinese");
        assert_eq!(name("die vormerkung ist nicht mit der karte und ein buch"), "other");
        assert_eq!(name("система хранит книгу"), "other");
    }
}
