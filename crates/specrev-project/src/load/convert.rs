//! The kinds of document that must be turned into Markdown before they can be read.

use specrev_core::path;

/// The command that converts a file, if its name says that it is such a document.
pub(super) fn command(file: &str) -> Option<String> {
    let pandoc = |from: &str| format!("pandoc {from} -t gfm -o spec.md");
    let quoted = shlex::try_quote(file).ok()?;
    Some(match path::extension(&file.to_lowercase())? {
        "docx" | "odt" | "rtf" | "epub" | "html" | "htm" | "xhtml" | "rst" | "org" | "tex"
        | "ipynb" | "textile" => pandoc(&quoted),
        "adoc" | "asciidoc" | "asc" => {
            format!("asciidoctor -b docbook -o - {quoted} | {}", pandoc("-f docbook"))
        }
        "doc" => {
            let converted = shlex::try_quote(path::name(file)).ok()?;
            format!("soffice --convert-to docx {quoted} && {}", pandoc(&format!("{converted}x")))
        }
        "pdf" => format!("pdftotext -layout {quoted} spec.md"),
        _ => return None,
    })
}

/// Whether a file that a search meets may be a spec in another format. HTML and PDF seldom are.
pub(super) fn may_be_spec(file: &str) -> bool {
    matches!(path::extension(file), Some("rst" | "adoc" | "asciidoc" | "docx" | "doc" | "odt"))
}
