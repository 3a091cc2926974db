//! A report whose command is known only at run time.

use specrev_project::Report;

use super::{Outline, Part};
use crate::options::Global;

pub(crate) trait AnyReport {
    /// As [`super::emit`].
    fn emit(self: Box<Self>, global: &Global) -> u8;
    fn json(self: Box<Self>) -> serde_json::Value;
}

impl<D: Part, R: Part> AnyReport for Report<D, R>
where
    Self: Outline,
{
    fn emit(self: Box<Self>, global: &Global) -> u8 {
        super::emit(*self, global)
    }

    fn json(self: Box<Self>) -> serde_json::Value {
        to_json(*self)
    }
}

pub(crate) fn to_json<D: Part, R: Part>(report: Report<D, R>) -> serde_json::Value
where
    Report<D, R>: Outline,
{
    serde_json::json!(super::for_user(report))
}
