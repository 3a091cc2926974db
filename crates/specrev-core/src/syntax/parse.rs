//! Turns a file's text into a [`Document`].

use super::builder::Builder;
use super::html::Html;
use super::prepare::{Prepared, prepare};
use super::{Block, BlockKind, Document, TooDeep};
use crate::text::{Source, Span, path};

pub(super) fn parse(source: Source) -> Result<Document, TooDeep> {
    let is_feature = path::is_feature(source.path());
    let frontmatter = if is_feature { 0..0 } else { frontmatter(source.text()) };
    let Prepared { text, lone_tags, callouts, tables, nested_fences } = match is_feature {
        true => Prepared { text: source.text().into(), ..Prepared::default() },
        false => prepare(&source, frontmatter.end),
    };
    let mut builder = Builder::new(&text, callouts, is_mdx(&source));
    let mut fault = None;
    if is_feature {
        fault = builder.read_feature(&source).err();
    } else {
        builder.read_file(frontmatter.end..text.len(), &tables);
    }
    if let Some(at) = builder.too_deep_at {
        return Err(TooDeep { file: source.path().to_owned(), line: source.line_of(at) });
    }
    builder.add_tags(lone_tags);
    builder.plain.mask_code();
    let Builder { plain, headings, mut blocks, links, html, .. } = builder;
    // Rules look at an item's first block, so a file that is only frontmatter gets an empty one.
    if blocks.is_empty() && !frontmatter.is_empty() {
        blocks.push(Block {
            kind: BlockKind::Html,
            span: frontmatter,
            text: 0..0,
            parent: None,
            heading: None,
            is_quoted: false,
        });
    }
    let Html { comments, tags, anchors } = html;
    Ok(Document {
        source,
        plain,
        headings,
        blocks,
        links,
        comments,
        tags,
        anchors,
        fault,
        nested_fences,
        derived: Default::default(),
    })
}

pub(super) fn is_mdx(source: &Source) -> bool {
    path::extension(source.path()).is_some_and(|it| it.eq_ignore_ascii_case("mdx"))
}

fn frontmatter(text: &str) -> Span {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else {
        return 0..0;
    };
    let mut end = first.len();
    let mut has_field = false;
    for line in lines {
        end += line.len();
        if line.trim_end() == first.trim_end() {
            return 0..end;
        }
        if !has_field && !line.trim().is_empty() && !line.starts_with('#') {
            let key = line.split_once([':', '=']).map(|(key, _)| key.trim());
            if key.is_none_or(|key| key.starts_with(['*', '-']) || key.len() > 40) {
                break;
            }
            has_field = true;
        }
    }
    0..0
}
