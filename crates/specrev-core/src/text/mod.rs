//! Text before it has any structure: files, paths, words and quotations.

pub mod encoding;
pub mod hash;
pub mod mask;
pub mod path;
mod prose;
pub mod quote;
mod source;
mod tokens;
pub(crate) mod words;

pub(crate) use self::prose::*;
pub use self::prose::{excerpt, single_spaced};
pub use self::source::{Location, Source, Span};
pub(crate) use self::tokens::*;
