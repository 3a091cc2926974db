//! The user's own config, and how it and the flags settle which model has each role.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::Path;
use std::{fs, io};

use serde::Deserialize;
use specrev_project::{Failure, Status, files};

use super::backends::{address_from_environment, address_of, is_server};
use super::choice::ROLES;
use super::{Effort, Model, Models, Prices};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    model: Option<String>,
    roles: BTreeMap<String, String>,
    models: BTreeMap<String, Settings>,
}

/// A `[models.NAME]` table, or the flags of the same names.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table with `model`"
)]
pub struct Settings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub key_variable: Option<String>,
    pub effort: Option<Effort>,
    pub context_tokens: Option<NonZeroU64>,
    pub max_output_tokens: Option<NonZeroU64>,
    pub parallel_calls: Option<NonZeroUsize>,
    pub call_timeout: Option<NonZeroU64>,
    pub prices: Option<Prices>,
}

impl UserConfig {
    /// A file that is not there is an empty config.
    pub fn load(path: &Path) -> Result<Self, Failure> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(|error| Failure::io("read", path, &error))?,
        };
        let (text, _) = files::decode(path.display(), &bytes)?;
        Self::parse(&text).map_err(|problem| {
            let help = "correct it; keys belong in the environment, never in this file";
            Failure::new(Status::Error, format!("`{}`: {problem}", path.display()), help)
        })
    }

    /// The errors never show a line of the file, in case someone pasted a key there.
    fn parse(text: &str) -> Result<Self, String> {
        let config: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            format!("line {}: {}", before.matches('\n').count() + 1, error.message())
        })?;
        for (name, settings) in &config.models {
            settings.validate().map_err(|problem| format!("[models.{name}] {problem}"))?;
        }
        Ok(config)
    }

    /// The models for a new run.
    ///
    /// A model named by the flags takes every role that they give to no other: whoever asks for a
    /// local model must not find that the config sent part of the work to a hosted one.
    pub fn resolve(&self, flags: &Settings, roles: &[(String, String)]) -> Result<Models, Failure> {
        let mut models = Models::default();
        if flags.model.is_none() {
            models.default = self.model.as_deref().map(|name| self.model_named(name));
            let by_role =
                self.roles.iter().map(|(role, name)| (role.clone(), self.model_named(name)));
            models.by_role = by_role.collect();
        }
        self.change(models, flags, roles)
    }

    /// `models`, changed as the flags say.
    pub fn change(
        &self,
        mut models: Models,
        flags: &Settings,
        roles: &[(String, String)],
    ) -> Result<Models, Failure> {
        if let Some(name) = &flags.model {
            models = Models { default: Some(self.model_named(name)), ..Models::default() };
        }
        models
            .by_role
            .extend(roles.iter().map(|(role, name)| (role.clone(), self.model_named(name))));
        if let Some(role) = models.by_role.keys().find(|role| !ROLES.contains(&role.as_str())) {
            let help = format!("the roles are {}", ROLES.join(", "));
            return Err(Failure::new(Status::NoModel, format!("there is no role `{role}`"), help));
        }

        // `--base-url` applies to one provider only, so that another's key is never sent there.
        let provider = |model: &Model| model.provider().to_owned();
        let first_server = models.all().map(provider).find(|provider| is_server(provider));
        if flags.base_url.is_some() && first_server.is_none() && models.all().next().is_some() {
            let help = "name a model as `openai:NAME` or `ollama:NAME`, or leave the flag out";
            let message = "`--base-url` fits none of the models";
            return Err(Failure::new(Status::NoModel, message, help));
        }
        for model in models.default.iter_mut().chain(models.by_role.values_mut()) {
            if Some(provider(model)) == first_server {
                model.base_url = flags.base_url.clone().or(model.base_url.take());
            }
            flags.apply_to(model);
            address_of(model)?;
        }
        Ok(models)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.models.keys().map(String::as_str)
    }

    /// The config's model of this name, or else the one that the name spells out.
    pub(super) fn model_named(&self, name: &str) -> Model {
        let name = name.trim();
        let settings = self.models.get(name).cloned().unwrap_or_default();
        let name = settings.model.as_deref().unwrap_or(name).to_owned();
        let mut model = Model { name, ..Model::default() };
        settings.apply_to(&mut model);
        model.base_url = settings.base_url.or_else(|| address_from_environment(model.provider()));
        Model { key_variable: settings.key_variable, prices: settings.prices, ..model }
    }
}

impl Settings {
    fn validate(&self) -> Result<(), &'static str> {
        let is_variable = |name: &String| {
            !name.is_empty() && name.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
        };
        let prices = self.prices.iter().flat_map(|of| [Some(of.input), of.cached, Some(of.output)]);
        if self.model.is_none() {
            Err("needs `model`, such as \"ollama:qwen3\"")
        } else if !self.key_variable.iter().all(is_variable) {
            Err("needs the name of a variable in `key-variable`, in capitals, and not the key")
        } else if !prices.flatten().all(|price| price.is_finite() && price >= 0.0) {
            Err("needs prices of zero or more")
        } else {
            Ok(())
        }
    }

    /// Applies the effort and the limits, which suit a model of any provider.
    fn apply_to(&self, model: &mut Model) {
        let number = |set: Option<NonZeroU64>, or: Option<u64>| set.map(NonZeroU64::get).or(or);
        model.effort = self.effort.or(model.effort);
        model.context_tokens = number(self.context_tokens, model.context_tokens);
        model.max_output_tokens = number(self.max_output_tokens, model.max_output_tokens);
        model.timeout_seconds = number(self.call_timeout, model.timeout_seconds);
        model.parallel_calls = self.parallel_calls.map(NonZeroUsize::get).or(model.parallel_calls);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = r#"
        model = "work"
        roles.author = "gemini:small"
        [models.work]
        model = "groq:large"
        effort = "high"
        parallel-calls = 2
        prices = { input = 3, output = 15.5 }
    "#;

    fn resolve(flags: Settings, roles: &[(&str, &str)]) -> Models {
        let roles: Vec<_> = roles.iter().map(|&(role, name)| (role.into(), name.into())).collect();
        UserConfig::parse(CONFIG).unwrap().resolve(&flags, &roles).unwrap()
    }

    #[test]
    fn flags_change_a_named_model_and_leave_the_rest_of_it() {
        let models = resolve(Settings { effort: Some(Effort::Low), ..Settings::default() }, &[]);
        let expected = Model {
            name: "groq:large".into(),
            effort: Some(Effort::Low),
            parallel_calls: Some(2),
            prices: Some(Prices { input: 3.0, cached: None, output: 15.5 }),
            ..Model::default()
        };
        assert_eq!(models.for_role("reviewer"), Ok(&expected));
        assert_eq!(models.for_role("author").unwrap().name, "gemini:small");
    }

    #[test]
    fn the_model_flag_sets_the_configs_roles_aside() {
        let flags = Settings { model: Some("host".into()), ..Settings::default() };
        let models = resolve(flags, &[("skeptic", "work")]);
        assert_eq!(models.for_role("author").unwrap().name, "host");
        assert_eq!(models.for_role("skeptic").unwrap().name, "groq:large");
    }

    #[test]
    fn an_address_goes_to_one_provider_only() {
        let flags = Settings { base_url: Some("http://gpu/v1".into()), ..Settings::default() };
        let models = resolve(flags, &[("skeptic", "groq:tiny")]);
        let address = |role| models.for_role(role).unwrap().base_url.as_deref();
        assert_eq!([address("reviewer"), address("skeptic")], [Some("http://gpu/v1"); 2]);
        assert_eq!(address("author"), None);
    }

    #[test]
    fn says_what_is_wrong_without_showing_a_pasted_key() {
        for (table, problem) in [
            ("api-key = 'sk-hush'", "line 2: unknown field `api-key`"),
            ("model = 'host'\nkey-variable = 'sk-hush'", "and not the key"),
            ("effort = 'high'", "[models.m] needs `model`"),
            ("model = 'host'\nparallel-calls = 0", "line 3: invalid value"),
            ("model = 'host'\nprices = { input = -1, output = nan }", "zero or more"),
        ] {
            let error = UserConfig::parse(&format!("[models.m]\n{table}")).unwrap_err();
            assert!(error.contains(problem) && !error.contains("hush"), "{error}");
        }
    }
}
