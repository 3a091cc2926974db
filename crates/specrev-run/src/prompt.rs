//! Renders prompt templates. Text from a spec is only ever a value, never a template.

use std::borrow::Cow;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use regex::Regex;
use serde::Serialize;
use specrev_core::{Source, hash};
use specrev_project::{Failure, Status, outbound};

use crate::model::estimate_tokens;

#[derive(Debug, Clone)]
pub struct Prompt {
    pub system: String,
    pub text: String,
    /// How many bytes at the start of `text` other requests have too.
    pub shared_prefix: usize,
}

impl Prompt {
    /// What several requests share, usually the spec, goes first so that providers can cache it.
    pub fn new(system: &str, shared: &str, own: &str) -> Self {
        let system = system.trim_end().to_owned();
        Self { system, text: format!("{shared}\n{own}"), shared_prefix: shared.len() }
    }

    pub fn tokens(&self) -> u64 {
        estimate_tokens(&self.system) + estimate_tokens(&self.text)
    }
}

/// Whether a character overrides the direction of text, and so can disguise what a line says.
pub fn turns_text(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn render(template: &str, facts: &impl Serialize) -> Result<String, Failure> {
    render_with(&[], template, facts)
}

/// `includes` are the templates that this one may `{% include %}`, each after its name.
pub fn render_with(
    includes: &[(&str, &str)],
    template: &str,
    facts: &impl Serialize,
) -> Result<String, Failure> {
    let attempt = || {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?;
        environment.set_syntax(syntax);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("oneline", |text: &str| one_line(text));
        for (name, shared) in includes {
            environment.add_template(name, shared)?;
        }
        environment.render_str(template, Serde(facts))
    };
    attempt().map_err(|error: minijinja::Error| {
        let message = format!("a prompt cannot be rendered: {error}");
        Failure::new(Status::TemplateBug, message, "this is a fault in specrev; please report it")
    })
}

/// Untrusted text between tags that it cannot close, as they hold the text's own hash.
pub fn enclose(kind: &str, name: &str, text: &str) -> String {
    // With 96 bits, nobody can find a text that holds its own tag.
    const HASH_DIGITS: usize = 24;
    // The hash of a secret is withheld with it.
    let text = outbound::mask(&text.replace("\r\n", "\n"));
    let tag = format!("{kind}-{}", &hash::of_bytes(&text)[..HASH_DIGITS]);
    format!("<{tag} name={}>\n{}\n</{tag}>\n", serde_json::Value::from(name), text.trim_end())
}

pub fn enclose_files<'a>(kind: &str, files: impl IntoIterator<Item = &'a Source>) -> String {
    files.into_iter().map(|file| enclose(kind, file.path(), &without_images(file.text()))).collect()
}

/// A document without the bytes of its embedded pictures, which a model cannot see in any case.
pub fn without_images(text: &str) -> Cow<'_, str> {
    static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
        specrev_project::pattern(
            r"(data:image/[a-z.+-]+;base64,)[A-Za-z0-9+/=]{100}[A-Za-z0-9+/=]*",
        )
    });
    IMAGE.replace_all(text, "${1}…")
}

/// Any text as one line, with no control character left in it.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
