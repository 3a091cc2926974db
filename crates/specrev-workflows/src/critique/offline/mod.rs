//! The forms of `critique` that need no model.

pub(super) mod bundle;
pub(super) mod drift;
