//! Tells a family of IDs from words that only look like one, such as `P1`, `C4` and `SHA-256`.

use super::WrittenId;
use crate::spec::ItemKind;
use crate::text;

/// What a prefix names wherever specs are written.
pub(super) fn usual_kind(family: &str) -> Option<ItemKind> {
    Some(match family.split(['-', '_']).next()? {
        "FR" | "NFR" | "REQ" | "RF" | "RNF" | "BR" | "SR" | "UR" => ItemKind::Requirement,
        "AC" => ItemKind::Criterion,
        "SC" => ItemKind::Outcome,
        "US" | "HU" => ItemKind::Story,
        "TASK" => ItemKind::Task,
        "CHK" => ItemKind::Other,
        _ => return None,
    })
}

/// Whether the IDs of one family, which open lines that are laid out alike, number those lines.
/// Numbering counts up and seldom repeats. A priority recurs, and a standard's number is its own.
pub(super) fn is_numbering(ids: &[WrittenId<'_>]) -> bool {
    let first = &ids[0];
    let is_padded = text::digits(first.number) > 1 && first.number.starts_with('0');
    if usual_kind(first.family()).is_some() || is_padded {
        return true;
    }
    let leading = |id: &WrittenId<'_>| id.number[..text::digits(id.number)].parse::<u32>().ok();
    let numbers = text::sorted_set(ids.iter().filter_map(leading));
    let distinct = text::sorted_set(ids.iter().map(|id| id.number)).len();
    let repeats = ids.len() - distinct;
    let counts_up = numbers.windows(2).any(|pair| pair[0] + 1 == pair[1])
        || numbers.len() >= 3 && numbers.iter().all(|number| number % 10 == 0)
        || numbers.len() < distinct;
    if first.prefix.contains(['-', '_', '.']) {
        counts_up || numbers == [1]
    } else {
        counts_up && (repeats == 0 || repeats * 4 <= distinct && numbers[0] > 0)
    }
}
