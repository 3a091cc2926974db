//! What a critique finds. Each lens makes [`LensRemark`]s, which are vetted and then merged into
//! the [`Point`]s of one [`Opinion`].
//!
//! These types are stored in `.memory/` or printed as JSON, so their fields keep their names.

mod opinion;
mod remark;
pub(crate) mod vetting;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::opinion::{Opinion, Point, Proposal, Words};
pub use self::remark::Grade;
pub(crate) use self::remark::{Dropped, LensRemark};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Lens {
    #[default]
    Product,
    Tech,
    Market,
    Craft,
}

impl Lens {
    pub const ALL: [Self; 4] = [Self::Product, Self::Tech, Self::Market, Self::Craft];

    pub fn name(self) -> &'static str {
        match self {
            Self::Product => "product",
            Self::Tech => "tech",
            Self::Market => "market",
            Self::Craft => "craft",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LensOutcome {
    pub lens: Lens,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

pub(crate) const LENS_ROLE: &str = "lens";
