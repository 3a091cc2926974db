//! The hosted APIs.

use genai::adapter::AdapterKind;

use crate::model::backends::http::Address;
use crate::model::backends::variable;

#[derive(Debug)]
pub(super) struct Vendor {
    /// What stands before the colon in `--model`.
    pub provider: &'static str,
    pub key_variables: &'static [&'static str],
    pub protocol: AdapterKind,
    pub address: &'static str,
    pub address_from_environment: fn() -> Option<String>,
}

const OPENAI: Vendor = Vendor {
    provider: "openai",
    key_variables: &["OPENAI_API_KEY"],
    protocol: AdapterKind::OpenAIResp,
    address: "https://api.openai.com/v1",
    address_from_environment: || variable("OPENAI_BASE_URL"),
};

pub(super) const VENDORS: &[Vendor] = &[
    Vendor {
        provider: "anthropic",
        key_variables: &["ANTHROPIC_API_KEY"],
        protocol: AdapterKind::Anthropic,
        address: "https://api.anthropic.com/v1",
        address_from_environment: || variable("ANTHROPIC_BASE_URL"),
    },
    OPENAI,
    // With a base URL `openai` means Chat Completions; this name keeps to the Responses API.
    Vendor { provider: "openai-responses", ..OPENAI },
    Vendor {
        provider: "gemini",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        protocol: AdapterKind::Gemini,
        address: "https://generativelanguage.googleapis.com/v1beta",
        address_from_environment: || None,
    },
    Vendor {
        provider: "openrouter",
        key_variables: &["OPENROUTER_API_KEY"],
        protocol: AdapterKind::OpenRouter,
        address: "https://openrouter.ai/api/v1",
        address_from_environment: || None,
    },
    Vendor {
        provider: "deepseek",
        key_variables: &["DEEPSEEK_API_KEY"],
        protocol: AdapterKind::DeepSeek,
        address: "https://api.deepseek.com/v1",
        address_from_environment: || None,
    },
    Vendor {
        provider: "groq",
        key_variables: &["GROQ_API_KEY"],
        protocol: AdapterKind::Groq,
        address: "https://api.groq.com/openai/v1",
        address_from_environment: || None,
    },
    Vendor {
        provider: "mistral",
        key_variables: &["MISTRAL_API_KEY"],
        protocol: AdapterKind::Mistral,
        address: "https://api.mistral.ai/v1",
        address_from_environment: || None,
    },
    Vendor {
        provider: "xai",
        key_variables: &["XAI_API_KEY"],
        protocol: AdapterKind::Xai,
        address: "https://api.x.ai/v1",
        address_from_environment: || None,
    },
];

impl Vendor {
    pub(super) fn is_own_address(&self, address: &Address) -> bool {
        Address::parse(self.address).is_ok_and(|own| own.host() == address.host())
    }

    /// The API's base below a user's address. Anthropic's own tools take it without the version.
    pub(super) fn base_below(&self, address: Address) -> Address {
        match self.protocol {
            AdapterKind::Anthropic => address.without("/messages").ending_in("v1"),
            AdapterKind::Gemini if address.is_bare_host() => address.ending_in("v1beta"),
            _ if address.is_bare_host() => address.ending_in("v1"),
            _ => address,
        }
    }
}
