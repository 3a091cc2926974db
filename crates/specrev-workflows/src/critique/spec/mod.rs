//! What is critiqued: the artifacts of a product tree, or the files of any other spec.
//!
//! [`CritiquedSpec`] and its parts are stored in the journal, so their fields keep their names.

mod citation;
mod scope;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_core::product_tree::{self, Kind, Node, Tree, Yaml};
use specrev_core::{Document, Finding, Source, path};
use specrev_project::config::Config;
use specrev_project::load::{Disk, Target};
use specrev_project::{Failure, SpecSummary, check, files, outbound};

pub(crate) use self::citation::parse_citation;
pub(crate) use self::scope::{ALL, Scope, reachable};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Artifact {
    /// What a citation names. Outside a tree, the file's path within the spec.
    pub id: String,
    pub kind: Kind,
    pub title: String,
    pub file: String,
    pub parents: Vec<String>,
    pub frontmatter: Value,
    /// `None` for a goal.
    pub body: Option<String>,
    pub criteria: Vec<String>,
    pub hashes: Hashes,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Hashes {
    pub body: Option<String>,
    pub content: String,
    /// The hash of all its text. The other two, which the product tree's format defines, leave
    /// out most of the frontmatter.
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Competitor {
    pub id: String,
    pub name: String,
    pub url: Option<String>,
    pub threat: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CritiquedSpec {
    pub is_tree: bool,
    pub summary: SpecSummary,
    /// In reading order, each ID once.
    pub artifacts: Vec<Artifact>,
    pub sources: Vec<Source>,
    pub competitors: Vec<Competitor>,
    /// What `check` reports.
    pub structural: Vec<Finding>,
    /// Each file that is left out, with the reason.
    pub left_out: Vec<(String, String)>,
}

/// The name of the file that holds the owner's decisions, in the spec's [`folder`].
pub(crate) const DECISIONS: &str = "decisions.md";

/// The folder in which files may be kept beside the spec.
pub(crate) fn folder(target: &Target) -> &str {
    let is_file = target.files.contains(&target.path);
    let is_frozen = target.dialect.is_frozen(&target.path, &Disk::new(&target.root));
    if is_file || is_frozen { path::parent(&target.path) } else { &target.path }
}

/// The files that can be read, and each of the others with the reason that it cannot.
pub(crate) fn documents(target: &Target) -> (Vec<Document>, Vec<(String, String)>) {
    let (mut documents, mut left_out) = (Vec::new(), Vec::new());
    let decisions = path::join(folder(target), DECISIONS);
    // Recording a decision must not count as a change to the spec.
    for file in target.files.iter().filter(|file| **file != decisions || target.path == **file) {
        match files::read(&target.root, file).and_then(|source| target.parse_file(source)) {
            Ok(document) => documents.push(document),
            Err(failure) => left_out.push((file.clone(), failure.message)),
        }
    }
    (documents, left_out)
}

pub(crate) fn is_tree(target: &Target) -> bool {
    target.dialect.name() == product_tree::NAME
}

/// Each file or node that has an ID, in order. One that is repeated is there twice.
pub(crate) fn artifacts(target: &Target, documents: &[Document]) -> Vec<Artifact> {
    if is_tree(target) {
        return Tree::of(documents).artifacts.iter().filter_map(Artifact::of_node).collect();
    }
    let written = documents.iter().filter(|file| !file.source().text().trim().is_empty());
    written.map(|file| Artifact::of_file(file, &target.path)).collect()
}

impl Artifact {
    fn of_node(node: &Node<'_>) -> Option<Self> {
        let id = node.id().or((node.kind == Kind::Brd).then_some("BRD"))?;
        let words = |value: &Yaml| value.scalar().map(str::to_owned);
        Some(Self {
            id: id.to_owned(),
            kind: node.kind,
            title: node.title(),
            file: node.file.path().to_owned(),
            parents: node.links().iter().filter_map(words).collect(),
            frontmatter: node.fields.to_json(),
            body: node.body.map(str::to_owned),
            criteria: node.criteria().filter_map(words).collect(),
            hashes: Hashes {
                body: node.body.map(product_tree::body_hash),
                content: node.content_hash(),
                text: product_tree::body_hash(&node.file.source().text()[node.span()]),
            },
        })
    }

    fn of_file(file: &Document, spec: &str) -> Self {
        let text = file.source().text();
        let id = if file.path() == spec {
            path::name(spec)
        } else {
            path::below(file.path(), spec).unwrap_or(file.path())
        };
        let hash = product_tree::body_hash(text);
        Self {
            id: id.to_owned(),
            kind: Kind::Other,
            title: file.headings().first().map(|heading| heading.title.clone()).unwrap_or_default(),
            file: file.path().to_owned(),
            parents: Vec::new(),
            frontmatter: file.fields().map_or(json!({}), |front| front.fields.to_json()),
            body: Some(text.to_owned()),
            criteria: Vec::new(),
            hashes: Hashes {
                body: Some(hash.clone()),
                content: product_tree::content_hash(text, Vec::new()),
                text: hash,
            },
        }
    }

    /// Whether it declares that it is in Vietnamese or, if it declares nothing, is written in it.
    fn is_vietnamese(&self) -> bool {
        if let Some(declared) = self.frontmatter["lang"].as_str() {
            return declared == "vi";
        }
        let text = self.body.as_ref().unwrap_or(&self.title);
        let own_letters = text.chars().filter(|c| {
            matches!(c, 'đ' | 'ơ' | 'ư' | '\u{1ea0}'..='\u{1ef9}' | '\u{31b}' | '\u{323}')
        });
        own_letters.count() * 30 > text.chars().filter(|c| c.is_alphabetic()).count()
    }

    pub(crate) fn is_approved(&self) -> bool {
        self.frontmatter["status"] == "approved"
    }
}

impl CritiquedSpec {
    pub(crate) fn read(target: &Target, config: &Config) -> Result<Self, Failure> {
        let (written, mut left_out) = documents(target);
        if written.is_empty() {
            // A spec that cannot be read is an error, not an empty spec.
            target.load(config)?;
        }
        let sources: Vec<Source> = written.iter().map(|file| file.source().clone()).collect();
        // A scope reaches beyond the file that names it.
        let whole = Target { named: None, ..target.clone() };
        let check::Offline { spec, findings, summary } = check::offline(&whole, sources, config)?;
        let sources: Vec<_> = spec.documents().iter().map(|file| file.source().clone()).collect();

        let mut shown = Vec::new();
        let mut first_files = BTreeMap::new();
        for artifact in artifacts(target, spec.documents()) {
            let Artifact { id, file, .. } = &artifact;
            if let Some(first) = first_files.get(id) {
                left_out.push((file.clone(), format!("`{id}` is also the ID in `{first}`")));
            } else {
                first_files.insert(id.clone(), file.clone());
                shown.push(artifact);
            }
        }

        let tree = if is_tree(target) { Tree::of(spec.documents()) } else { Tree::default() };
        for (document, unreadable) in &tree.unreadable {
            left_out.push((sources[*document].path().to_owned(), unreadable.reason.clone()));
        }
        for node in &tree.artifacts {
            if node.id().is_none() && !matches!(node.kind, Kind::Brd | Kind::Goal) {
                left_out.push((node.file.path().to_owned(), "it has no `id`".to_owned()));
            }
        }
        let competitor = |(_, entry): (_, &Yaml)| {
            let word = |key| entry.word(key).map(str::to_owned);
            Some(Competitor {
                name: word("name").or(word("id"))?,
                id: word("id").unwrap_or_default(),
                url: word("url").filter(|url| is_public(url)),
                threat: word("threat"),
            })
        };
        Ok(Self {
            is_tree: is_tree(target),
            summary,
            artifacts: shown,
            competitors: tree.competitors().filter_map(competitor).collect(),
            sources,
            structural: findings,
            left_out,
        })
    }

    pub(crate) fn artifact(&self, id: &str) -> Option<&Artifact> {
        self.artifacts.iter().find(|artifact| artifact.id == id)
    }

    pub(crate) fn source(&self, artifact: &Artifact) -> Option<&Source> {
        self.sources.iter().find(|source| source.path() == artifact.file)
    }

    /// The artifacts that name this one as a parent. The goals are the children of the BRD.
    pub(crate) fn children(&self, id: &str) -> impl Iterator<Item = &Artifact> {
        let is_brd = self.artifact(id).is_some_and(|artifact| artifact.kind == Kind::Brd);
        self.artifacts.iter().filter(move |artifact| {
            artifact.parents.iter().any(|parent| parent == id)
                || is_brd && artifact.kind == Kind::Goal
        })
    }

    pub(crate) fn parents(&self, id: &str) -> Vec<&str> {
        let parents = self.artifact(id).into_iter().flat_map(|artifact| &artifact.parents);
        parents.map(String::as_str).collect()
    }

    /// The text with `<n>: ` before each line.
    pub(crate) fn numbered(&self, artifact: &Artifact) -> String {
        let Some(source) = self.source(artifact) else { return String::new() };
        let lines = 1..=source.line_of(source.text().trim_end().len());
        let numbered = |line| format!("{line}: {}", &source.text()[source.line_span(line)]);
        lines.map(numbered).collect::<Vec<_>>().join("\n")
    }
}

/// Whether an address may be shown and looked up.
pub(crate) fn is_public(url: &str) -> bool {
    url.contains('.')
        && !url.contains(char::is_whitespace)
        && !url.to_lowercase().starts_with("private:")
        && !outbound::mask(url).contains("withheld")
}
