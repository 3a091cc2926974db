//! The records that other tools read, written from what a workflow has found.

pub(crate) mod wannabuild;
