use foldhash::{HashMap, HashSet};

use crate::lint::{Context, Rule, Severity};
use crate::spec::facts;
use crate::syntax::{Document, TextRange};
use crate::text;
use crate::text::words::List;

pub(super) const RULE: Rule = Rule {
    name: "term-drift",
    severity: Severity::Low,
    is_default: false,
    summary: "Near-identical names for one thing",
    explanation: "A reader, or a search, takes them for two things. The rule reports a compound name \
        that is spelt once or twice with its words in another order or with a slip of one letter, \
        and a glossary's term written with other joints in its own file. `hold_id` beside `holdId` is left alone, as \
        layers have their own conventions.",
    bad: "Set `max_hold_days`. The sweep reads `max_hold_days` and compares it with `hold_max_days`.\n",
    good: "Set `max_hold_days`. The sweep reads `max_hold_days` each night.\n",
    run,
    ..Rule::BASE
};

/// A compound name's first place, and how often it is used.
struct Usage {
    document: usize,
    first: TextRange,
    count: usize,
}

/// The names in camel case or with an underscore.
fn compounds(text: &str) -> impl Iterator<Item = TextRange> {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let bytes = text.as_bytes();
    let is_joint = move |&at: &usize| {
        bytes[at] == b'_'
            || bytes[at].is_ascii_uppercase() && at > 0 && bytes[at - 1].is_ascii_lowercase()
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        loop {
            let at = (end..bytes.len()).find(is_joint)?;
            let start = at - bytes[..at].iter().rev().take_while(is_name).count();
            end = at + bytes[at..].iter().take_while(is_name).count();
            let word = &text[start..end];
            let is_compound = (8..=60).contains(&word.len())
                && !word.bytes().any(|byte| byte.is_ascii_digit())
                && parts(word.trim_matches('_')).nth(1).is_some();
            if is_compound {
                return Some(start..end);
            }
        }
    })
}

/// The words of an ASCII name, as they are typed.
fn parts(name: &str) -> impl Iterator<Item = &[u8]> {
    let is_one_word = |a: &u8, b: &u8| !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
    name.as_bytes().split(|&byte| byte == b'_').flat_map(move |joined| {
        joined.chunk_by(is_one_word).chain(joined.is_empty().then_some(joined))
    })
}

/// Pairs of a hash and a name. Names that share all their words but one share a hash.
fn by_shared_words<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(u64, &'a str)> {
    // The order of the hashes decides which name is reported, so a library's hash, which may
    // change between its releases, will not do.
    let hash = |part: &[u8]| {
        let small = part.iter().map(|byte| u64::from(byte.to_ascii_lowercase()));
        small.fold(1, |hash: u64, byte| {
            (hash.rotate_left(23) ^ byte).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        })
    };
    let mut groups = Vec::new();
    let mut hashes = Vec::new();
    for name in names {
        hashes.clear();
        hashes.extend(parts(name).map(hash));
        let all = hashes.iter().fold(0, |sum: u64, &hash| sum.wrapping_add(hash));
        groups.extend(hashes.iter().map(|&left_out| (all.wrapping_sub(left_out), name)));
    }
    text::sorted_set(groups)
}

/// Snake, camel, Pascal and so on.
fn style(name: &str) -> (bool, bool, bool) {
    (name.contains('_'), name.starts_with(char::is_uppercase), name.contains(char::is_lowercase))
}

fn run(context: &mut Context<'_>) {
    let mut names: HashMap<&str, Usage> = HashMap::default();
    let mut glossary = HashSet::default();
    for (document, file) in context.documents() {
        let text = file.all_text();
        glossary.extend(facts::entries_under(file, List::Glossary).map(|(name, _)| &text[name]));
        for first in compounds(text) {
            names
                .entry(&text[first.clone()])
                .or_insert(Usage { document, first, count: 0 })
                .count += 1;
        }
    }
    // Names are compared only within small groups, to keep this linear.
    let groups = by_shared_words(names.keys().copied());
    let mut reported = HashSet::default();
    for group in groups.chunk_by(|a, b| a.0 == b.0).filter(|group| (2..=30).contains(&group.len()))
    {
        let members: Vec<_> =
            group.iter().map(|&(_, name)| (name, &names[name], glossary.contains(name))).collect();
        let loose = members.iter().filter(|(.., is_term)| !is_term);
        for (&(odd, rare, _), &(usual, common, is_term)) in
            loose.flat_map(|odd| members.iter().map(move |usual| (odd, usual)))
        {
            let is_rarer = is_term || rare.count <= 2 && common.count >= rare.count * 2;
            let file = &context.spec.documents()[rare.document];
            // In code, a design or a task, it names the class that is built for the term.
            let stands_for_term =
                is_term && rare.document == common.document && !file.is_code(rare.first.start);
            if is_rarer
                && is_variant(odd, usual, stands_for_term)
                && !is_a_files_name(file, rare.first.clone())
                && !context.is_allowed(file, rare.first.clone())
                && reported.insert(odd)
            {
                let span = context.spec.documents()[common.document].span_of(common.first.clone());
                let related = context.location(common.document, span);
                let message = format!("`{odd}` is nearly `{usual}`");
                context
                    .report(rare.document, file.span_of(rare.first.clone()), message)
                    .help("use one name, or make the difference plain")
                    .related([related]);
            }
        }
    }
}

/// Two files may have names that are nearly alike.
fn is_a_files_name(file: &Document, name: TextRange) -> bool {
    file.all_text()[..name.start].ends_with('/')
}

fn is_variant(odd: &str, usual: &str, is_term: bool) -> bool {
    if !is_term && odd.len().abs_diff(usual.len()) > 1 {
        return false;
    }
    let lower = |part| String::from_utf8_lossy(part).to_ascii_lowercase();
    let [odd_parts, usual_parts] =
        [odd, usual].map(|name| parts(name).map(lower).collect::<Vec<_>>());
    if odd_parts == usual_parts {
        return is_term
            && usual.contains('_')
            && odd.starts_with(char::is_uppercase)
            && odd.contains(char::is_lowercase);
    } else if style(odd) != style(usual) || odd_parts.len() != usual_parts.len() {
        return false;
    }
    let differing: Vec<_> =
        odd_parts.iter().zip(&usual_parts).filter(|(one, other)| one != other).collect();
    match differing[..] {
        // `loaded` beside `loader`, and `export` beside `import`, are different words.
        [(one, other)] => {
            one.len().min(other.len()) >= 5
                && one[..2] == other[..2]
                && one.ends_with(&other[other.len() - 1..])
                && strsim::osa_distance(one, other) == 1
        }
        // `toLoanFromHold` is not `toHoldFromLoan`.
        _ => {
            odd_parts.len() >= 3
                && !odd_parts.iter().any(|part| {
                    ["to", "from", "by", "per", "of", "in", "for"].contains(&part.as_str())
                })
                && text::sorted_set(odd_parts) == text::sorted_set(usual_parts)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn finds_slips_and_respellings() {
        check(&RULE, "`HoldReceipt`, `HoldReceipt` and `«HoldReciept»`.");
        check(
            &RULE,
            "## Glossary\n- **Hold_Service**: sets books aside\n## Rules\nTHE «HoldService» SHALL wait. The class is `HoldService`.",
        );
    }

    #[test]
    fn conventions_and_real_differences_are_not_drift() {
        check(
            &RULE,
            "`member_id`, `member_id`, `memberId`, `member_ids`; `FileLoader`, `FileLoader`, `FileLoaded`; `json_to_yaml`, `json_to_yaml`, `yaml_to_json`.",
        );
        check(
            &RULE,
            "=== .kiro/specs/a/requirements.md\n## Glossary\n- **Hold_Service**: sets books aside\n=== .kiro/specs/a/tasks.md\n- [ ] 1. Write the HoldService class",
        );
    }
}
