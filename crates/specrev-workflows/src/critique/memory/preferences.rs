//! `preferences.yaml`, which is only ever read. A bad value falls back to its default.

use serde::{Deserialize, Serialize};
use specrev_core::product_tree::Yaml;

use super::MemoryReader;
use crate::critique::voice::{FIRST_WITH_REGISTER, HIGHEST_LEVEL, Lang, Register, Voice};

const FILE: &str = "preferences.yaml";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inherit {
    Off,
    /// The closest critiqued ancestor on each branch, and the last critique of everything.
    Nearest,
    Deep,
}

/// Stored in the journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Preferences {
    pub level: u8,
    pub drift_threshold: usize,
    pub detail: String,
    pub inherit: Inherit,
    pub rollup: bool,
    pub register: Register,
    pub lang: Option<Lang>,
}

impl Preferences {
    pub(crate) fn voice(&self, level: u8, lang: Lang) -> Voice {
        let register = (level >= FIRST_WITH_REGISTER).then(|| self.register.clone());
        Voice { level, lang, register, detail: self.detail.clone() }
    }

    pub(crate) fn read(reader: &mut MemoryReader<'_>, is_tree: bool) -> Self {
        let fields = reader
            .parsed(FILE, |source| {
                Yaml::parse(source, 0..source.text().len()).map_err(|error| error.reason)
            })
            .flatten();
        let word = |key: &str| {
            fields.as_ref().and_then(|fields| fields.word(key)).unwrap_or_default().to_lowercase()
        };
        // The first of the allowed words is the default.
        let choice = |key: &str, allowed: &[&str]| {
            let word = word(key);
            if allowed.contains(&&*word) { word } else { allowed[0].to_owned() }
        };
        let is_off = |key: &str| matches!(&*word(key), "off" | "false" | "no");
        let level =
            word("critique_level").parse().ok().filter(|level| (1..=HIGHEST_LEVEL).contains(level));
        let profanity = if is_off("critique_profanity") {
            "off".to_owned()
        } else {
            choice("critique_profanity", &["strong", "abbrev"])
        };
        let inherit = if is_off("critique_inherit") {
            Inherit::Off
        } else if word("critique_inherit_depth") == "deep" {
            Inherit::Deep
        } else {
            Inherit::Nearest
        };
        Self {
            level: level.unwrap_or(if is_tree { 5 } else { 3 }),
            drift_threshold: word("critique_drift_threshold")
                .parse()
                .ok()
                .filter(|count| *count > 0)
                .unwrap_or(3),
            detail: choice("critique_detail_level", &["standard", "concise", "verbose"]),
            inherit,
            rollup: !is_off("critique_rollup"),
            register: Register {
                gender: choice("critique_address_gender", &["m", "f"]),
                dialect: choice("critique_dialect", &["bac", "trung", "nam"]),
                profanity,
            },
            lang: word("lang").parse().ok(),
        }
    }
}
