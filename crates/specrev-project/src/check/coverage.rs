//! Which tasks cite which requirements, for the reports that show it.

use serde::Serialize;
use specrev_core::Spec;

use crate::load::Target;

#[derive(Debug, Clone, Serialize)]
pub struct Coverage {
    pub spec: String,
    pub items: Vec<CoveredItem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct CoveredItem {
    pub id: String,
    pub statement: String,
    pub tasks: Vec<String>,
    /// It has tasks, and all are ticked.
    pub is_done: bool,
}

/// `None` for a spec whose tasks cite nothing.
pub(super) fn of(target: &Target, spec: &Spec) -> Option<Coverage> {
    let items = spec.coverage().into_iter().map(|covered| {
        let item = &spec.items()[covered.item];
        let tasks = || covered.tasks.iter().map(|&task| &spec.items()[task]);
        CoveredItem {
            id: item.id.clone().unwrap_or_default(),
            statement: item.statement.clone(),
            tasks: tasks()
                .map(|task| task.id.clone().unwrap_or_else(|| "(no number)".to_owned()))
                .collect(),
            is_done: !covered.tasks.is_empty() && tasks().all(|task| task.is_done),
        }
    });
    let items: Vec<_> = items.collect();
    (!items.is_empty()).then(|| Coverage { spec: target.path.clone(), items })
}
