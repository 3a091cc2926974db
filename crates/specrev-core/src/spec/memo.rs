//! Values that are worked out once and then shared, such as what several rules need of a spec.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

type Slot = Arc<OnceLock<Arc<dyn Any + Send + Sync>>>;

/// Values by their type and a key. They are valid only while the files behind them do not change.
#[derive(Debug, Default)]
pub struct Memo(Mutex<HashMap<(TypeId, String), Slot>>);

impl Memo {
    /// Threads that ask for the same value wait for the first. `make` may ask for other values.
    pub(crate) fn get<T: Any + Send + Sync>(&self, key: &str, make: impl FnOnce() -> T) -> Arc<T> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry((TypeId::of::<T>(), key.to_owned())).or_default().clone();
        drop(slots);
        let value = slot.get_or_init(|| Arc::new(make())).clone();
        value.downcast().expect("the type is part of the key")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_made_once_for_its_type_and_key() {
        let memo = Memo::default();
        assert_eq!(*memo.get("a", || *memo.get("b", || 1) + 1), 2);
        assert_eq!([*memo.get("a", || 0), *memo.get("b", || 0)], [2, 1]);
        assert_eq!(*memo.get("a", || "text"), "text");
    }
}
