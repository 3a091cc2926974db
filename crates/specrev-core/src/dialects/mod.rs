//! The ways in which specs are laid out. Each dialect keeps its reader and its rules together, and
//! [`crate::registry`] lists them.

pub(crate) mod bmad;
pub(crate) mod conductor;
pub(crate) mod design;
pub(crate) mod gherkin;
pub(crate) mod gsd;
pub(crate) mod hora;
pub(crate) mod kiro;
pub(crate) mod openspec;
pub(crate) mod plain;
pub mod product_tree;
pub(crate) mod spec_kit;
pub(crate) mod wannabuild;
