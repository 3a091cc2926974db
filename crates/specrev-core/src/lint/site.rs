//! The site generator or notebook that serves a file, since each has its own rules for links.

use super::Context;
use crate::spec::Project;
use crate::syntax::Document;
use crate::text::{self, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Generator {
    MkDocs,
    VitePress,
    Docusaurus,
    Myst,
    Obsidian,
    /// One that we know only to make anchors in its own way.
    Other,
}

const MARKERS: &[(&str, Generator)] = &[
    ("mkdocs.yml", Generator::MkDocs),
    ("mkdocs.yaml", Generator::MkDocs),
    (".vitepress", Generator::VitePress),
    (".vuepress", Generator::VitePress),
    ("docusaurus.config.js", Generator::Docusaurus),
    ("docusaurus.config.mjs", Generator::Docusaurus),
    ("docusaurus.config.ts", Generator::Docusaurus),
    ("conf.py", Generator::Myst),
    ("myst.yml", Generator::Myst),
    ("_toc.yml", Generator::Myst),
    (".obsidian", Generator::Obsidian),
    ("book.toml", Generator::Other),
    ("_quarto.yml", Generator::Other),
    ("_sidebar.md", Generator::Other),
    (".gitbook.yaml", Generator::Other),
];

#[derive(Debug, Clone)]
pub(crate) struct Site {
    pub generator: Generator,
    /// The folder that holds its pages.
    pub pages: String,
    /// A plugin writes pages while the site is built.
    pub generates_pages: bool,
}

fn site_in(project: &dyn Project, folder: &str) -> Option<Site> {
    let marker = |name: &str| path::join(folder, name);
    let &(name, generator) = MARKERS.iter().find(|(name, _)| project.exists(&marker(name)))?;
    let mut site = Site { generator, pages: folder.to_owned(), generates_pages: false };
    let settings = || project.source(&marker(name));
    match generator {
        Generator::MkDocs => {
            let settings = settings()?;
            // The file may hold Python's own tags, which a reader of YAML would refuse.
            let mut lines = settings.text().lines();
            let pages = lines.find_map(|line| line.strip_prefix("docs_dir:")?.split('#').next());
            site.pages =
                path::resolve(folder, pages.unwrap_or("docs").trim().trim_matches(['"', '\'']))?;
            let plugins =
                ["gen-files", "autoapi", "api-autonav", "monorepo", "multirepo", "hooks:"];
            site.generates_pages = text::contains_any(settings.text(), &plugins);
        }
        Generator::Myst if name == "conf.py" => {
            let settings = settings().filter(|settings| settings.text().contains("myst"))?;
            site.generates_pages = text::contains_any(settings.text(), &["autoapi", "autodoc2"]);
        }
        _ => {}
    }
    Some(site)
}

/// The site that serves a file.
pub(crate) fn of(context: &Context<'_>, file: &str) -> Option<Site> {
    path::ancestors(file).find_map(|folder| {
        let site = context.once_per_project(folder, |project| site_in(project, folder));
        Option::clone(&site).filter(|site| path::is_within(file, &site.pages))
    })
}

/// Whether the project has a site anywhere. It may take pages from outside its own folder.
pub(crate) fn is_in_project(context: &Context<'_>) -> bool {
    struct HasSite(bool);
    let has_site = context.once_per_project("", |project| {
        let mut markers = MARKERS.iter().flat_map(|(name, _)| project.named(name));
        HasSite(markers.any(|marker| site_in(project, path::parent(&marker)).is_some()))
    });
    has_site.0
}

impl Site {
    /// Whether a page takes in text from elsewhere, and so has headings that we cannot see.
    pub(crate) fn adds_headings_to(&self, page: &Document) -> bool {
        let marks: &[&str] = match self.generator {
            Generator::MkDocs => &["--8<--", "\n::: ", "{% include", "{%\n", "{!"],
            Generator::VitePress => &["<!--@include"],
            Generator::Docusaurus => &[".md'", ".md\"", ".mdx'", ".mdx\""],
            Generator::Myst => &["{include}", "{eval-rst}", "{auto"],
            Generator::Obsidian => &[],
            Generator::Other => &["{{#include", "{{< include"],
        };
        text::contains_any(page.source().text(), marks)
    }

    /// Whether any page of a MyST site has this label. Every page may link to it.
    pub(crate) fn has_label(&self, context: &Context<'_>, label: &str) -> bool {
        struct Labels(Vec<String>);
        if self.generator != Generator::Myst {
            return false;
        }
        let labels = context.once_per_project(&self.pages, |project| {
            let is_page = |file: &String| {
                path::is_within(file, &self.pages)
                    && matches!(path::extension(file), Some("md" | "rst"))
            };
            let pages =
                project.paths().into_iter().filter(is_page).filter_map(|it| project.source(&it));
            let in_page = |page: crate::text::Source| {
                page.text().lines().filter_map(label_in).map(str::to_lowercase).collect::<Vec<_>>()
            };
            Labels(text::sorted_set(pages.flat_map(in_page)))
        });
        labels.0.binary_search(&label.to_lowercase()).is_ok()
    }
}

/// The label in `(label)=`, `:label: name`, `:name: name` or `.. _label:`.
pub(crate) fn label_in(line: &str) -> Option<&str> {
    let line = line.trim();
    let between = |open: &str, close: &str| line.strip_prefix(open)?.strip_suffix(close);
    let forms = [("(", ")="), (":label: ", ""), (":name: ", ""), (".. _", ":")];
    forms.into_iter().find_map(|(open, close)| between(open, close))
}
