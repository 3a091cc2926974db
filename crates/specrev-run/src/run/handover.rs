//! Requests on their way to a host. Each is also a file, so that an agent can pass it to a fresh
//! context without reading it.

use serde::Serialize;
use specrev_project::{Failure, files};

use super::Run;
use crate::model::Request;
use crate::prompt;

#[derive(Debug, Clone, Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub request: Request,
    /// The same request as one text, ready to be given to a model.
    pub file: String,
}

impl Run<'_> {
    pub(super) fn hand_over(&self, requests: Vec<Request>) -> Result<Vec<Waiting>, Failure> {
        let folder = self.journal.folder().join("requests");
        let save = |request: Request| {
            let name = request.id.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
            let path = folder.join(format!("{name}.md"));
            if !path.exists() {
                let schema = (!request.schema.is_null()).then(|| request.schema.to_string());
                let (system, prompt) = (&request.system, &request.prompt);
                let facts =
                    serde_json::json!({"system": system, "prompt": prompt, "schema": schema});
                let text = prompt::render(include_str!("../../prompts/run/request.md"), &facts)?;
                files::write(&path, text.as_bytes())?;
            }
            let file = path.strip_prefix(self.cwd).unwrap_or(&path).display().to_string();
            Ok(Waiting { request, file })
        };
        requests.into_iter().map(save).collect()
    }
}
