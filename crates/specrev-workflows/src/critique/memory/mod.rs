//! What is remembered between critiques, most of it in the `.memory/` folder that specrev shares
//! with the product tree's own tools.

mod preferences;
mod recall;
pub(crate) mod related;
pub(crate) mod reuse;
pub(crate) mod snapshot;
pub(crate) mod store;
pub(crate) mod web_cache;

pub use self::preferences::Inherit;
pub(crate) use self::preferences::Preferences;
pub(crate) use self::recall::{CritiqueRecord, IndexEntry, Recalled};
pub(crate) use self::store::{CritiqueStore, MemoryReader, digest};
