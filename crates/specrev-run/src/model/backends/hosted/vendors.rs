//! The hosted APIs.

use genai::adapter::AdapterKind::{
    self, Anthropic, DeepSeek, Gemini, Groq, Mistral, OpenAIResp, OpenRouter, Xai,
};

use crate::model::backends::AddressVariable;
use crate::model::backends::http::Address;

pub(super) struct Vendor {
    /// What stands before the colon in `--model`.
    pub provider: &'static str,
    pub key_variables: &'static [&'static str],
    pub protocol: AdapterKind,
    pub address: &'static str,
    pub address_variable: Option<AddressVariable>,
}

const OPENAI: Vendor = Vendor {
    address_variable: Some(AddressVariable::url("OPENAI_BASE_URL")),
    ..Vendor::new("openai", &["OPENAI_API_KEY"], OpenAIResp, "https://api.openai.com/v1")
};

pub(super) const VENDORS: &[Vendor] = &[
    Vendor {
        address_variable: Some(AddressVariable::url("ANTHROPIC_BASE_URL")),
        ..Vendor::new(
            "anthropic",
            &["ANTHROPIC_API_KEY"],
            Anthropic,
            "https://api.anthropic.com/v1",
        )
    },
    OPENAI,
    // With a base URL `openai` means Chat Completions; this name keeps to the Responses API.
    Vendor { provider: "openai-responses", ..OPENAI },
    Vendor::new(
        "gemini",
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        Gemini,
        "https://generativelanguage.googleapis.com/v1beta",
    ),
    Vendor::new("openrouter", &["OPENROUTER_API_KEY"], OpenRouter, "https://openrouter.ai/api/v1"),
    Vendor::new("deepseek", &["DEEPSEEK_API_KEY"], DeepSeek, "https://api.deepseek.com/v1"),
    Vendor::new("groq", &["GROQ_API_KEY"], Groq, "https://api.groq.com/openai/v1"),
    Vendor::new("mistral", &["MISTRAL_API_KEY"], Mistral, "https://api.mistral.ai/v1"),
    Vendor::new("xai", &["XAI_API_KEY"], Xai, "https://api.x.ai/v1"),
];

impl Vendor {
    const fn new(
        provider: &'static str,
        key_variables: &'static [&'static str],
        protocol: AdapterKind,
        address: &'static str,
    ) -> Self {
        Self { provider, key_variables, protocol, address, address_variable: None }
    }

    pub(super) fn is_own_address(&self, address: &Address) -> bool {
        Address::parse(self.address).is_ok_and(|own| own.host() == address.host())
    }

    /// The API's base below a user's address. Anthropic's own tools take it without the version.
    pub(super) fn base_below(&self, address: Address) -> Address {
        match self.protocol {
            Anthropic => address.without("/messages").ending_in("v1"),
            Gemini if address.is_bare_host() => address.ending_in("v1beta"),
            _ if address.is_bare_host() => address.ending_in("v1"),
            _ => address,
        }
    }
}
