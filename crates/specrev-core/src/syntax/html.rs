//! What rules need of HTML: comments, tags and the anchors they name.

use crate::text::Span;

#[derive(Debug, Clone)]
pub(crate) struct Tag {
    pub name: String,
    pub span: Span,
    pub is_closing: bool,
    /// Nothing else stands on its line.
    pub is_alone: bool,
}

const ELEMENTS: &str = "a abbr article aside audio b blockquote body br button caption center \
    cite code col colgroup dd del details div dl dt em figcaption figure font footer form g h1 h2 \
    h3 h4 h5 h6 head header hr html i iframe img input ins kbd label li link main mark meta nav \
    ol option p path picture pre q s samp script section select small source span strike strong \
    style sub summary sup svg table tbody td textarea tfoot th thead title tr tt u ul var video";

impl Tag {
    /// Reads the tag that `text` starts with, which stands at `at`.
    pub(super) fn read(text: &str, at: usize) -> Option<Self> {
        let inside = text.strip_prefix('<')?;
        let end = inside.find(['>', '<']).filter(|&end| inside.as_bytes()[end] == b'>')?;
        let rest = inside[..end].strip_prefix('/').unwrap_or(&inside[..end]);
        let name = rest.split(|c: char| c.is_whitespace()).next()?.trim_end_matches('/');
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_:".contains(&b));
        is_name.then(|| Self {
            name: name.to_owned(),
            span: at..at + end + 2,
            is_closing: inside.starts_with('/'),
            is_alone: false,
        })
    }

    pub(crate) fn is_html(&self) -> bool {
        ELEMENTS.split(' ').any(|element| element.eq_ignore_ascii_case(&self.name))
    }
}

#[derive(Debug, Default)]
pub(super) struct Html {
    pub comments: Vec<Span>,
    pub tags: Vec<Tag>,
    pub anchors: Vec<String>,
}

impl Html {
    /// Takes in the comment that `text` starts with, which stands at `at`. Returns where it ends.
    pub(super) fn add_comment(&mut self, text: &str, at: usize) -> usize {
        let end = at + text.find("-->").map_or(text.len(), |end| end + 3);
        self.comments.push(at..end);
        end
    }

    pub(super) fn add_tag(&mut self, source: &str, tag: Tag) {
        let text = &source[tag.span.clone()];
        self.anchors.extend(["id", "name"].iter().filter_map(|name| attribute(text, name)));
        self.tags.push(tag);
    }

    /// Takes in a piece of HTML, and says whether it holds more than comments.
    pub(super) fn scan(&mut self, source: &str, span: Span) -> bool {
        let mut has_content = false;
        let mut at = span.start;
        while let Some(skipped) = source[at..span.end].find('<') {
            has_content |= !source[at..at + skipped].trim().is_empty();
            at += skipped;
            let rest = &source[at..span.end];
            if rest.starts_with("<!--") {
                at = self.add_comment(rest, at);
                continue;
            }
            has_content = true;
            match Tag::read(rest, at) {
                Some(tag) => {
                    at = tag.span.end;
                    self.add_tag(source, tag);
                }
                None => at += 1,
            }
        }
        has_content || !source[at..span.end].trim().is_empty()
    }
}

/// The IDs in what stands between the braces of `{: .note #rule }`.
pub(crate) fn attribute_ids(attributes: &str) -> impl Iterator<Item = &str> {
    attributes.split([' ', ':']).filter_map(|word| word.strip_prefix('#'))
}

pub(super) fn attribute(tag: &str, name: &str) -> Option<String> {
    tag.match_indices(name).find_map(|(at, _)| {
        tag[..at].strip_suffix(char::is_whitespace)?;
        let value = tag[at + name.len()..].trim_start().strip_prefix('=')?.trim_start();
        let quoted = value.strip_prefix(['"', '\'', '“', '‘']);
        let value = match quoted {
            Some(quoted) => quoted.split(['"', '\'', '”', '’']).next(),
            None => value.split([' ', '>', '/']).next(),
        };
        value.map(str::to_owned)
    })
}
