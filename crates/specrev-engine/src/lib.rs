//! The workflows behind each command. Nothing here touches the terminal.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

pub mod check;
pub mod config;
pub mod critique;
mod diff;
pub mod dismissal;
pub mod editor;
pub mod eval;
mod failure;
mod files;
#[doc(hidden)]
pub mod fuzzing;
pub mod gate;
mod git;
pub mod init;
pub mod interrupt;
pub mod load;
mod lockfile;
pub mod model;
pub mod outbound;
mod parts;
mod process;
mod prompt;
mod reading;
mod report;
pub mod review;
pub mod revise;
pub mod run;
mod snapshot;
mod state;
mod status;
mod stored;
pub mod trace;

pub use failure::Failure;
pub use reading::Claim;
pub use report::{Report, SpecSummary};
pub use status::Status;
