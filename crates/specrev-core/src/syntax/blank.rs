//! A document of which only a part is in force.

use super::Document;
use crate::text::Source;

impl Document {
    /// The same file with spaces for the bytes at these offsets, so that all else keeps its place.
    pub(crate) fn blanked(self, offsets: impl Iterator<Item = usize>) -> Self {
        let mut bytes = self.source().text().as_bytes().to_vec();
        for at in offsets {
            if !matches!(bytes[at], b'\n' | b'\r') {
                bytes[at] = b' ';
            }
        }
        let text = String::from_utf8(bytes).ok();
        text.and_then(|text| Self::parse(Source::new(self.path(), text)).ok()).unwrap_or(self)
    }
}
