//! The commands that ask a model, one folder each, and `judge`, which they share. Nothing here
//! touches the terminal.
//!
//! This crate serves the `specrev` program; its items are not a stable API.

pub mod critique;
pub mod dismiss;
pub mod eval;
mod exports;
#[doc(hidden)]
pub mod fuzzing;
pub mod gate;
pub mod init;
mod judge;
pub mod mutate;
pub mod review;
pub mod revise;
pub mod suggest;

pub use judge::sweep::{SLIP, SweepReport};
pub use judge::{Access, Claim, CodeReport, CodeStatus, Extent, WhatWasRead};
