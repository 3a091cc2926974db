//! How the report speaks: its language, level and register.
//!
//! [`Voice`] and its parts are stored with each critique, so their fields keep their names.

pub(crate) mod consent;

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_run::Question;

pub(crate) const HIGHEST_LEVEL: u8 = 9;
pub(crate) const FIRST_WITH_REGISTER: u8 = 7;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    En,
    Vi,
}

impl Lang {
    pub fn pick<T>(self, english: T, vietnamese: T) -> T {
        if self == Self::En { english } else { vietnamese }
    }
}

impl FromStr for Lang {
    type Err = &'static str;

    fn from_str(code: &str) -> Result<Self, Self::Err> {
        match code {
            "en" => Ok(Self::En),
            "vi" => Ok(Self::Vi),
            _ => Err("expected en or vi"),
        }
    }
}

/// How the harshest levels address the author, and how much they swear.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Register {
    pub gender: String,
    pub dialect: String,
    pub profanity: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Voice {
    pub level: u8,
    pub lang: Lang,
    pub register: Option<Register>,
    /// `concise`, `standard` or `verbose`.
    pub detail: String,
}

/// What each level sounds like, for a person who is choosing one.
const LEVELS: [&str; HIGHEST_LEVEL as usize] = [
    "encouraging",
    "plain and dry",
    "blunt, with some sarcasm",
    "heavily sarcastic",
    "harsh and theatrical, and may jab at the author",
    "mockery of the author's effort",
    "cold and confrontational about the author's competence",
    "street talk about the author's competence and working habits",
    "street talk about the author, with sustained swearing at the work",
];

fn describe(level: u8) -> &'static str {
    LEVELS[usize::from(level.clamp(1, HIGHEST_LEVEL)) - 1]
}

pub(crate) fn question() -> Question {
    Question {
        id: "level".to_owned(),
        question: "In what voice?".to_owned(),
        reason: "The level changes the wording, never the findings.".to_owned(),
        options: LEVELS.iter().zip(1..).map(|(words, level)| format!("{level}: {words}")).collect(),
    }
}
