//! The HTML and XML templates. Every value that they print is escaped here, and nowhere else.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, UndefinedBehavior, Value, escape_formatter};
use specrev_project::markdown::code_spans;

use super::escape::for_terminal;

const TEMPLATES: [(&str, &str); 7] = [
    ("findings.html", include_str!("findings.html")),
    ("junit.xml", include_str!("junit.xml")),
    ("page.html", include_str!("page.html")),
    ("parts.html", include_str!("parts.html")),
    ("source.html", include_str!("source.html")),
    ("style.css", include_str!("style.css")),
    ("tables.html", include_str!("tables.html")),
];

pub(super) fn render(name: &str, values: Value) -> String {
    let rendered = environment().and_then(|all| all.get_template(name)?.render(values));
    rendered.expect("the built-in templates are valid")
}

fn environment() -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("code_spans", |text: &str| {
        Value::from(Serde(Vec::from_iter(code_spans(text))))
    });
    environment.set_formatter(|out, state, value| match value.as_str() {
        // Only what a macro returns is marked as safe, and its values have been through here.
        Some(text) if !value.is_safe() => {
            // XML forbids these two characters.
            let text = for_terminal(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
            escape_formatter(out, state, &text.into())
        }
        _ => escape_formatter(out, state, value),
    });
    for (name, template) in TEMPLATES {
        environment.add_template(name, template)?;
    }
    Ok(environment)
}
