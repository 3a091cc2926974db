//! Records that other tools read, written from the results of a run.

pub(crate) mod hora;
pub(crate) mod wannabuild;
