//! IDs that are cited as before, but now name something else.

use foldhash::{HashMap, HashSet};

use super::index::ItemKey;
use super::{Item, Mention, Spec};
use crate::text;
use crate::text::words::{self, List};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shift {
    pub id: String,
    /// What the ID named before.
    pub was: String,
    /// The ID that this has now, unless it is gone.
    pub moved_to: Option<String>,
    /// What has the ID now, as an index into the new spec's items.
    pub item: usize,
    /// The citations that were not brought up to date, as indexes into the new spec's mentions.
    pub mentions: Vec<usize>,
}

/// An item whose statement differs from the one that has its ID in the other version.
struct ChangedItem<'a> {
    index: usize,
    item: &'a Item,
    words: Vec<String>,
}

fn changed<'a>(spec: &'a Spec, other: &Spec) -> Vec<ChangedItem<'a>> {
    let items = spec.items().iter().enumerate().filter(|(index, item)| {
        let Some(key) = item.key.as_ref().filter(|key| spec.find(key) == Some(*index)) else {
            return false;
        };
        other.find(key).is_none_or(|same| other.items()[same].statement != item.statement)
    });
    let words = |item: &Item| {
        let lower = text::lower(&item.statement);
        text::sorted_set(words::list(List::Stop).stems(&lower).into_iter().map(str::to_owned))
    };
    items.map(|(index, item)| ChangedItem { index, item, words: words(item) }).collect()
}

/// The candidate most like `wanted`, if its likeness is clearly above `to_beat`.
fn best<'a, 'b>(
    wanted: &ChangedItem<'_>,
    among: &'a [ChangedItem<'b>],
    to_beat: f64,
) -> Option<&'a ChangedItem<'b>> {
    // Insertions move things by a few places, so the neighbours are enough, and keep this linear.
    const NEIGHBOURS: usize = 100;
    const ALIKE: f64 = 0.6;
    let middle = among.partition_point(|other| other.index < wanted.index);
    let near = &among[middle.saturating_sub(NEIGHBOURS)..among.len().min(middle + NEIGHBOURS)];
    let others = near
        .iter()
        .filter(|other| other.item.key != wanted.item.key && other.item.kind == wanted.item.kind);
    let likeness = |other: &ChangedItem<'_>| {
        text::likeness(&wanted.words, &other.words)
            + f64::from(other.item.statement == wanted.item.statement)
    };
    let (score, found) =
        others.map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score >= ALIKE && score > to_beat + 0.2).then_some(found)
}

/// Identifies what cites an ID: the file, and the item or else the paragraph of the mention.
fn citer<'a>(spec: &'a Spec, mention: &Mention) -> (&'a str, &'a str) {
    let document = &spec.documents()[mention.document];
    let block = || document.text(&document.blocks[document.block_at(mention.text.start)]);
    let owner = mention.owner.map(|owner| &spec.items()[owner]);
    let written_id =
        owner.filter(|owner| owner.id_span.is_some()).and_then(|owner| owner.id.as_deref());
    (
        document.path(),
        written_id.or(owner.map(|owner| owner.statement.as_str())).unwrap_or_else(block),
    )
}

/// The cited IDs that have passed from one item to another between `old` and `new`.
/// An item that was only reworded, however much, keeps its ID.
pub fn shifted_ids(old: &Spec, new: &Spec) -> Vec<Shift> {
    let before = changed(old, new);
    let after = changed(new, old);
    let after_by_key: HashMap<_, _> = after.iter().map(|now| (&now.item.key, now)).collect();
    let cited_before: HashSet<_> = old.mentions().iter().map(|m| (citer(old, m), &m.key)).collect();
    let cited_now: HashSet<_> = new.mentions().iter().map(|m| (citer(new, m), &m.key)).collect();
    let mut by_key: HashMap<&ItemKey, Vec<usize>> = HashMap::default();
    for (index, mention) in new.mentions().iter().enumerate() {
        by_key.entry(&mention.key).or_default().push(index);
    }
    let shift = |then: &ChangedItem<'_>| {
        let key = then.item.key.as_ref()?;
        let now = after_by_key.get(&then.item.key)?;
        let kept = text::likeness(&then.words, &now.words);
        let moved = best(then, &after, kept);
        if moved.is_none() && best(now, &before, kept).is_none() {
            return None;
        }
        let is_stale = |&&index: &&usize| {
            let citer = citer(new, &new.mentions()[index]);
            let follows = moved
                .and_then(|moved| moved.item.key.as_ref())
                .is_some_and(|to| cited_now.contains(&(citer, to)));
            cited_before.contains(&(citer, key)) && !follows
        };
        let mentions: Vec<usize> = by_key.get(key)?.iter().filter(is_stale).copied().collect();
        if mentions.is_empty() {
            return None;
        }
        let was = then.item.statement.clone();
        let moved_to = moved.and_then(|moved| moved.item.id.clone());
        Some(Shift { id: now.item.id.clone()?, was, moved_to, item: now.index, mentions })
    };
    before.iter().filter_map(shift).collect()
}
