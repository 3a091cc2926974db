//! One shape of JSON Schema that every provider's strict mode accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

/// Closed objects with every property required, plain string enums, and no references or bounds.
///
/// An answer type uses an empty string or list where Rust would use an `Option`.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    portable(&settings.into_generator().into_root_schema_for::<T>().to_value())
}

fn portable(schema: &Value) -> Value {
    let mut kept = Map::new();
    for key in ["type", "description", "enum"] {
        if let Some(value) = schema.get(key) {
            kept.insert(key.into(), value.clone());
        }
    }
    if let Some(variants) = schema["oneOf"].as_array() {
        let names = variants.iter().flat_map(|variant| {
            variant["enum"].as_array().into_iter().flatten().chain(variant.get("const"))
        });
        kept.insert("type".into(), json!("string"));
        kept.insert("enum".into(), names.cloned().collect());
    }
    if let Some(items) = schema.get("items") {
        kept.insert("items".into(), portable(items));
    }
    if let Some(properties) = schema["properties"].as_object() {
        let portable_properties = properties.iter().map(|(name, of)| (name.clone(), portable(of)));
        kept.insert("properties".into(), Value::Object(portable_properties.collect()));
        kept.insert("required".into(), properties.keys().cloned().collect());
        kept.insert("additionalProperties".into(), json!(false));
    }
    Value::Object(kept)
}

#[cfg(test)]
mod tests {
    use serde::Serialize;

    use super::*;

    #[derive(Serialize, JsonSchema)]
    struct Outer {
        /// Some.
        #[serde(default)]
        inner: Vec<Inner>,
    }

    #[derive(Serialize, JsonSchema)]
    struct Inner {
        count: u32,
        side: Side,
    }

    #[derive(Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    #[expect(dead_code)]
    enum Side {
        Left,
        /// Documented variants become `oneOf` by default.
        Right,
    }

    #[test]
    fn holds_only_what_strict_modes_accept() {
        let inner = json!({
            "type": "object",
            "properties": {
                "count": {"type": "integer"},
                "side": {"type": "string", "enum": ["left", "right"]},
            },
            "required": ["count", "side"],
            "additionalProperties": false,
        });
        let outer = json!({
            "type": "object",
            "properties": {"inner": {"type": "array", "description": "Some.", "items": inner}},
            "required": ["inner"],
            "additionalProperties": false,
        });
        assert_eq!(of::<Outer>(), outer);
    }
}
