//! What specrev keeps between runs: `.specrev/`, `specrev.lock` and other records.

pub mod lockfile;
pub mod records;
pub mod state;
pub mod version;
