//! Finds specs on disk and reads them.

mod convert;
mod disk;
mod listing;
mod past;
mod resolve;
mod root;
mod search;
mod skip;
mod target;
mod walk;

pub use self::disk::Disk;
pub(crate) use self::disk::Overlay;
pub use self::past::Past;
pub(crate) use self::resolve::locate_unsaved;
pub use self::resolve::{locate, target_of};
pub use self::resolve::{resolve, resolve_if_any};
pub use self::root::project_root;
pub use self::search::{Filter, search, whole_specs};
pub use self::target::{Chosen, Target};
