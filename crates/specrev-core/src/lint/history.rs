//! Whether a spec is a record of past work. The code has moved on since, so what it says of files
//! and of the order of its tasks is no longer worth correcting.

use super::Context;
use crate::spec::ItemKind;
use crate::text::{self, path};

/// The numbers that a name starts with: a feature's, a story's or a date.
fn position(name: &str) -> Vec<u64> {
    let numbers = name.split(['-', '.', '_']).map(|part| part[..text::digits(part)].parse().ok());
    numbers.map_while(|number| number).collect()
}

struct Neighbours {
    count: usize,
    latest: Vec<u64>,
}

/// A later spec stands beside it. Where the names give no order, all its tasks are done and it is
/// not the only one.
pub(crate) fn is_past_work(context: &Context<'_>) -> bool {
    let spec = context.spec;
    let folder = path::parent(spec.path());
    let neighbours = context.once_per_project(folder, |project| {
        let names = project.list(folder);
        let latest = names.iter().map(|name| position(name)).max().unwrap_or_default();
        Neighbours { count: names.len(), latest }
    });
    match position(path::name(spec.path())) {
        own if !own.is_empty() => own < neighbours.latest,
        _ => {
            spec.dialect().is_folder()
                && !folder.is_empty()
                && neighbours.count > 1
                && spec.of_kind(ItemKind::Task).all(|(_, task)| task.is_done)
        }
    }
}
