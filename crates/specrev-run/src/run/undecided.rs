//! Recognises a reply that puts a question off, such as "I don't know, I'll ask tomorrow".

use std::sync::LazyLock;

use regex::Regex;
use specrev_project::pattern;

/// Each is a whole clause, in lower case and without apostrophes.
const DEFERRALS: [&str; 9] = [
    "((i|we) )?((really|still) )?(do not|dont) (really )?know",
    "((i|we) have )?no (idea|clue)|idk|dunno",
    "((i am|im|we are|were) )?(not sure|unsure|undecided)",
    "((i|we) )?(cant|cannot) (say|tell|decide|answer)",
    "tbd|tbc|todo|to be (decided|determined|confirmed|discussed)|not (yet )?decided",
    "(ask (me )?(again )?)?(later|tomorrow|next week)",
    // "We will ask the member" may be a decision, so only a person's own promise counts.
    r"(ill|i will|let me|i need to|i have to|ill have to) (ask|check|confirm|think|discuss|talk|look into)( \w+){0,6}",
    r"((ill|i will|well|we will|will|let me) )(find out|get back|come back)( \w+){0,6}",
    "((ill|i will|well|we will|will) )(ask|check|decide)",
];

/// Whether every clause of a reply is a deferral or a courtesy. Any other reply may hold a
/// decision, and is for a model to judge.
pub fn decides_nothing(reply: &str) -> bool {
    static BREAK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"[,.;:!?\n…—–()]| - | (and|but|so) "));
    static COURTESY: LazyLock<Regex> =
        LazyLock::new(|| pattern("^(sorry|hm+|um+|well|honestly|thanks|good question)$"));
    static DEFERRAL: LazyLock<Regex> = LazyLock::new(|| {
        let when = "yet|now|right now|for now|offhand|this|that|later|tomorrow|next week";
        pattern(&format!("^({})( ({when}))*$", DEFERRALS.join("|")))
    });
    let plain = reply.to_lowercase().replace(['\'', '’', '*', '_'], "");
    let mut clauses = BREAK.split(&plain).map(specrev_core::single_spaced);
    clauses.all(|it| it.is_empty() || COURTESY.is_match(&it) || DEFERRAL.is_match(&it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_reply_that_is_all_deferral_decides_nothing() {
        for reply in [
            "I don't know, I'll ask tomorrow",
            "I don’t know yet. Let me check with legal!",
            "Sorry, no idea - will find out",
            "TBD",
            "later",
            "???",
            "We'll decide next week",
        ] {
            assert!(decides_nothing(reply), "{reply}");
        }
        for reply in [
            "I don't know, but let's say 30 days",
            "We will ask the member to confirm",
            "No",
            "Pending",
            "Charge it later",
            "2",
            "三十日",
        ] {
            assert!(!decides_nothing(reply), "{reply}");
        }
    }
}
