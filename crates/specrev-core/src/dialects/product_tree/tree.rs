//! The artifacts of a product tree, and the links between them.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Unreadable, Yaml, hashes};
use crate::syntax::Document;
use crate::text::{Span, path};

/// The type of an artifact. Journals store it, so its serialised names must not change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Product,
    Vision,
    Brd,
    Goal,
    Prd,
    Epic,
    Story,
    #[serde(rename = "document")]
    Other,
}

impl Kind {
    /// A stated `type` takes precedence over the file's place.
    fn of(file: &str, fields: &Yaml) -> Self {
        let folder = path::name(path::parent(file));
        let place = if super::FOLDERS.contains(&folder) { folder } else { path::name(file) };
        match fields.get("type").and_then(Yaml::text).unwrap_or(place) {
            "product" | "PRODUCT.md" => Self::Product,
            "vision" | "vision.md" => Self::Vision,
            "brd" | "brd.md" => Self::Brd,
            "goal" => Self::Goal,
            "prd" | "prds" => Self::Prd,
            "epic" | "epics" => Self::Epic,
            "story" | "stories" => Self::Story,
            _ => Self::Other,
        }
    }

    /// The key under which an artifact of this kind names its parent.
    pub(super) fn parent_key(self) -> Option<&'static str> {
        match self {
            Self::Prd => Some("brd_goals"),
            Self::Epic => Some("prd"),
            Self::Story => Some("epic"),
            _ => None,
        }
    }
}

/// An artifact: a file, or a goal in the BRD.
#[derive(Debug, Clone, Copy)]
pub struct Node<'a> {
    pub kind: Kind,
    pub fields: &'a Yaml,
    pub file: &'a Document,
    /// An index into the spec's documents.
    pub(super) document: usize,
    /// `None` for a goal in the BRD.
    pub body: Option<&'a str>,
}

impl<'a> Node<'a> {
    pub fn id(&self) -> Option<&'a str> {
        self.fields.get("id")?.text().filter(|id| !id.trim().is_empty())
    }

    /// Its name in messages.
    pub(super) fn name(&self) -> &'a str {
        self.id().unwrap_or(path::name(self.file.path()))
    }

    pub fn title(&self) -> String {
        let heading = || {
            // A goal has no body, and so no heading of its own.
            self.body?;
            let title =
                self.file.headings().iter().find(|heading| heading.level == 1)?.title.as_str();
            match title.rsplit_once('—').or_else(|| title.rsplit_once(" - ")) {
                Some((before_id, _)) if self.id().is_some_and(|id| title.ends_with(id)) => {
                    Some(before_id)
                }
                _ => Some(title),
            }
        };
        let title = self.fields.word("name").or(self.fields.word("title")).or_else(heading);
        title.unwrap_or_default().trim().to_owned()
    }

    pub fn span(&self) -> Span {
        self.body.map_or(self.fields.span.clone(), |_| 0..self.file.source().text().len())
    }

    /// Where a key is written or, if it is missing, where the artifact is named.
    pub(super) fn place_of(&self, key: &str) -> Span {
        let source = self.file.source();
        let first_line = || source.line_span(source.line_of(self.fields.span.start));
        self.fields.place_of(key).or_else(|| self.fields.place_of("id")).unwrap_or_else(first_line)
    }

    /// The values that name its parents.
    pub fn links(&self) -> &'a [Yaml] {
        match self.kind.parent_key() {
            Some(key) if self.kind == Kind::Prd => self.fields.list(key),
            Some(key) => self
                .fields
                .get(key)
                .filter(|link| !link.is_empty())
                .map_or(&[], std::slice::from_ref),
            None => &[],
        }
    }

    pub fn criteria(&self) -> impl Iterator<Item = &'a Yaml> + use<'a> {
        self.fields.list("acceptance_criteria").iter().filter(|criterion| !criterion.is_empty())
    }

    pub fn content_hash(&self) -> String {
        let field = |key| self.fields.get(key).map(Yaml::to_json).unwrap_or_default();
        let list = |key| self.fields.list(key).iter().map(Yaml::to_json).collect::<Vec<_>>();
        match self.body {
            Some(body) => hashes::content_hash(body, list("acceptance_criteria")),
            None => {
                let title = field("title");
                let status = field("status");
                let owner = field("owner");
                hashes::of_json(&serde_json::json!(["goal", title, status, list("metrics"), owner]))
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Tree<'a> {
    /// In reading order, with the BRD, which can be cited but has no links.
    pub artifacts: Vec<Node<'a>>,
    /// The files whose frontmatter cannot be read, by their place among the documents.
    pub unreadable: Vec<(usize, &'a Unreadable)>,
    /// The first node to have each ID.
    by_id: HashMap<&'a str, usize>,
}

impl<'a> Tree<'a> {
    pub fn of(documents: &'a [Document]) -> Self {
        let mut tree = Self::default();
        for (document, file) in documents.iter().enumerate() {
            match file.fields() {
                Ok(front) => {
                    let fields = &front.fields;
                    let body = Some(&file.source().text()[front.body..]);
                    let node =
                        Node { kind: Kind::of(file.path(), fields), fields, file, document, body };
                    tree.artifacts.push(node);
                    if node.kind == Kind::Brd {
                        for fields in fields.list("goals").iter().filter(|goal| goal.is_map()) {
                            tree.artifacts.push(Node {
                                kind: Kind::Goal,
                                fields,
                                body: None,
                                ..node
                            });
                        }
                    }
                }
                Err(unreadable) => tree.unreadable.push((document, unreadable)),
            }
        }
        for (index, node) in tree.artifacts.iter().enumerate() {
            if node.kind != Kind::Brd
                && let Some(id) = node.id()
            {
                tree.by_id.entry(id).or_insert(index);
            }
        }
        tree
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = &Node<'a>> {
        self.artifacts.iter().filter(|node| node.kind != Kind::Brd)
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Node<'a>> {
        self.artifacts.iter().filter(move |node| node.kind == kind)
    }

    /// Where the node with this ID stands among the artifacts.
    pub(super) fn position(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    /// The node that a value names.
    pub(super) fn target(&self, link: &Yaml) -> Option<&Node<'a>> {
        Some(&self.artifacts[self.position(link.scalar()?)?])
    }

    /// Each node with each of its parents.
    pub(super) fn edges(&self) -> impl Iterator<Item = (&Node<'a>, &Node<'a>)> {
        self.nodes().flat_map(move |node| {
            node.links().iter().filter_map(move |link| Some((node, self.target(link)?)))
        })
    }

    /// How many children of this kind each ID has.
    pub(super) fn child_counts(&self, kind: Kind) -> HashMap<&'a str, usize> {
        let mut counts = HashMap::default();
        for id in self.of_kind(kind).flat_map(Node::links).filter_map(Yaml::scalar) {
            *counts.entry(id).or_default() += 1;
        }
        counts
    }

    /// Each entry in the BRD's list of competitors, with the BRD.
    pub fn competitors(&self) -> impl Iterator<Item = (&Node<'a>, &'a Yaml)> {
        let listed = self
            .of_kind(Kind::Brd)
            .flat_map(|brd| brd.fields.list("competitors").iter().map(move |entry| (brd, entry)));
        listed.filter(|(_, entry)| entry.is_map())
    }
}
