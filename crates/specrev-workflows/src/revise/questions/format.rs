//! The questions file as it is written. It is plain Markdown, all of it visible, as comments and
//! front matter do not survive a mail or a word processor.

use serde::{Deserialize, Serialize};
use specrev_core::Severity;
use specrev_core::quote::Matcher;
use specrev_project::markdown::{self, Destination};
use specrev_project::outbound;
use specrev_run::prompt::{one_line, turns_text};

use crate::judge::{Claim, CodeEvidence, Evidence, Extras, locate};

pub(super) const VERSION: u64 = 1;
pub(super) const INTRODUCTION: &str = "# Questions for the spec's owner

For each question, put an x in one box, like this: `[x]`. Or write your own decision after the word
Answer. Leave a question as it is if you cannot decide it yet. Then send this file back, or commit it.

To write the answers into the spec, run `specrev revise --answers` on it (specrev questions, format 1).
";
pub(super) const END: &str = "End of the questions.";
pub(super) const LATER: &str = "I cannot say yet";

/// One question. Stored in journals.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The spec's path in the project.
    pub spec: String,
    pub severity: Severity,
    pub question: String,
    pub reason: String,
    pub quotes: Vec<Quote>,
    pub options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Quote {
    /// Its file, unless that is the spec itself. This and the section are not read back.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub file: String,
    pub section: String,
    pub words: String,
}

impl Entry {
    /// The question as a claim, with those of its quotations that are in this text.
    pub(crate) fn claim_in(&self, matcher: &Matcher<'_>) -> Claim {
        let evidence = |Quote { words, .. }: &Quote| {
            let spellings = [words.clone(), unescaped(words)].map(|it| outbound::restore(&it));
            let quote = spellings.into_iter().find(|it| !matcher.find("", it).is_empty())?;
            Some(Evidence { file: String::new(), quote })
        };
        Claim {
            rule: "question".to_owned(),
            severity: self.severity,
            message: self.question.clone(),
            problem: self.reason.clone(),
            help: String::new(),
            question: self.question.clone(),
            places: locate(matcher, &self.quotes.iter().filter_map(evidence).collect::<Vec<_>>()),
            rebuts: String::new(),
            from_change: false,
            outside: CodeEvidence::default(),
            extras: Extras::new(),
        }
    }

    /// Its ID is three checksums: of the question, the reason and the options. They show where
    /// those end and a person's own words begin, however the file has been re-wrapped.
    pub(super) fn render(&self, number: usize) -> String {
        let (question, reason) = (safe(&self.question), safe(&self.reason));
        let options = self.options.iter().map(|option| safe(option.trim_matches(['*', '_'])));
        let options: Vec<String> = options.chain([LATER.to_owned()]).collect();
        let id = [&question, &reason, &options.join(" ")].map(|it| Checksum::of(it)).concat();
        let mut text = format!("## Question {number} ({id}): {question}\n\n");
        text += &format!("Spec: {} (severity: {})\n\n", safe(&self.spec), self.severity);
        for Quote { file, section, words } in &self.quotes {
            text += "The spec says";
            for (word, place) in [("in", file), ("under", section)] {
                if !place.is_empty() {
                    text += &format!(", {word} “{}”", safe(place));
                }
            }
            text += &format!(":\n\n> “{}”\n\n", safe(words));
        }
        text += &format!("Why it matters: {reason}\n\n");
        text.extend(options.iter().map(|option| format!("- [ ] {option}\n")));
        text + "\nAnswer:\n\n\n"
    }
}

fn safe(text: &str) -> String {
    markdown::escape(&one_line(&outbound::mask(text)).replace(turns_text, ""), Destination::File)
}

/// Without the backslashes that Markdown puts before punctuation.
pub(super) fn unescaped(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text.chars().peekable());
    while let Some(c) = rest.next() {
        let escaped = if c == '\\' { rest.next_if(char::is_ascii_punctuation) } else { None };
        plain.push(escaped.unwrap_or(c));
    }
    plain
}

/// Four hex digits over a text's letters and digits, by FNV-1a. Files hold it, so it must not change.
#[derive(Clone, Copy)]
pub(super) struct Checksum(u32);

impl Checksum {
    pub(super) const EMPTY: Self = Self(0x811c_9dc5);

    pub(super) fn of(text: &str) -> String {
        text.chars().fold(Self::EMPTY, Self::and).digits()
    }

    pub(super) fn and(self, c: char) -> Self {
        let counted = c.to_lowercase().filter(|c| c.is_alphanumeric());
        Self(counted.fold(self.0, |sum, c| (sum ^ u32::from(c)).wrapping_mul(0x0100_0193)))
    }

    pub(super) fn digits(self) -> String {
        format!("{:04x}", (self.0 >> 16) ^ (self.0 & 0xffff))
    }
}
