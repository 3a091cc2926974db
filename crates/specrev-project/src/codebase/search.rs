//! Searches files for a regular expression.

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};

use super::Codebase;

/// What a model searches for.
#[derive(Debug)]
pub struct Pattern(Regex);

impl Pattern {
    /// Text that is no regular expression is taken literally. Case counts only if it has a capital.
    /// `None` if it is blank, or too large.
    pub fn new(text: &str) -> Option<Self> {
        const MOST_BYTES: usize = 4_000_000;
        if text.trim().is_empty() {
            return None;
        }
        let build = |source: &str| {
            let mut builder = RegexBuilder::new(source);
            builder.case_insensitive(!text.contains(char::is_uppercase));
            builder.multi_line(true).crlf(true).size_limit(MOST_BYTES).build()
        };
        build(text).or_else(|_| build(&regex::escape(text))).ok().map(Self)
    }
}

#[derive(Debug)]
pub struct FileHits<'a> {
    pub file: &'a str,
    /// The lines on which a match starts, counted from 1.
    pub lines: Vec<usize>,
}

impl Codebase {
    /// The files with a match, in the order given. Secrets are masked before the search, so that no
    /// series of patterns can spell one out.
    pub fn search<'a>(&self, pattern: &Pattern, files: &[&'a str]) -> Vec<FileHits<'a>> {
        let hits = |&file: &&'a str| {
            let source = self.source(file).ok()?;
            let found = pattern.0.find_iter(source.text());
            let mut lines: Vec<usize> = found.map(|found| source.line_of(found.start())).collect();
            lines.dedup();
            (!lines.is_empty()).then_some(FileHits { file, lines })
        };
        files.par_iter().filter_map(hits).collect()
    }
}
