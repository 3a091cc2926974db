//! `preferences.yaml`, which is only ever read. A bad value falls back to its default.

use serde::{Deserialize, Serialize};
use specrev_core::product_tree::Yaml;

use super::memory::Reader;
use super::voice::{HIGHEST_LEVEL, Lang, Register};

const FILE: &str = "preferences.yaml";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Inherit {
    Off,
    /// The closest critiqued ancestor on each branch, and the last critique of everything.
    Nearest,
    Deep,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Preferences {
    pub level: u8,
    pub drift_threshold: usize,
    pub detail: String,
    pub inherit: Inherit,
    pub rollup: bool,
    pub register: Register,
    pub lang: Option<Lang>,
}

impl Preferences {
    pub(super) fn read(reader: &mut Reader<'_>, is_tree: bool) -> Self {
        let fields = reader
            .parsed(FILE, |source| {
                Yaml::parse(source, 0..source.text().len()).map_err(|error| error.reason)
            })
            .flatten();
        let word = |key: &str| {
            fields.as_ref().and_then(|fields| fields.word(key)).unwrap_or_default().to_lowercase()
        };
        let choice = |key: &str, allowed: &[&str]| {
            Some(word(key))
                .filter(|word| allowed.contains(&&**word))
                .unwrap_or(allowed[0].to_owned())
        };
        let is_off = |key: &str| matches!(&*word(key), "off" | "false" | "no");
        let level =
            word("critique_level").parse().ok().filter(|level| (1..=HIGHEST_LEVEL).contains(level));
        let profanity = if is_off("critique_profanity") {
            "off".to_owned()
        } else {
            choice("critique_profanity", &["strong", "abbrev"])
        };
        Self {
            level: level.unwrap_or(if is_tree { 5 } else { 3 }),
            drift_threshold: word("critique_drift_threshold")
                .parse()
                .ok()
                .filter(|count| *count > 0)
                .unwrap_or(3),
            detail: choice("critique_detail_level", &["standard", "concise", "verbose"]),
            inherit: match &*word("critique_inherit_depth") {
                _ if is_off("critique_inherit") => Inherit::Off,
                "deep" => Inherit::Deep,
                _ => Inherit::Nearest,
            },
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
