//! The shop's own JSON on an order. It is carried as written, so its numbers keep every digit.

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;
use utoipa::openapi::RefOr;
use utoipa::openapi::schema::{ObjectBuilder, Schema, SchemaType, Type};
use utoipa::{PartialSchema, ToSchema};

use super::limits::METADATA_BYTES;

/// Any JSON of up to 1 KiB.
#[derive(Clone, Debug, Serialize)]
pub struct Metadata(Box<RawValue>);

impl Metadata {
    pub fn as_str(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for Metadata {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = without_spaces(Box::<RawValue>::deserialize(deserializer)?.get());
        if json.len() > METADATA_BYTES {
            return Err(de::Error::custom(format_args!("must not be longer than {METADATA_BYTES} bytes")));
        }
        RawValue::from_string(json).map(Self).map_err(de::Error::custom)
    }
}

/// Null is left out: an optional field is `oneOf` this and null, which a value must not match both of.
impl PartialSchema for Metadata {
    fn schema() -> RefOr<Schema> {
        let types = SchemaType::from_iter([Type::Object, Type::Array, Type::String, Type::Number, Type::Boolean]);
        ObjectBuilder::new().schema_type(types).description(Some("Any JSON of up to 1 KiB.")).into()
    }
}

impl ToSchema for Metadata {}

/// Layout counts neither against the limit nor as a difference, and an event must stay on one line.
fn without_spaces(json: &str) -> String {
    let (mut quoted, mut escaped) = (false, false);
    let keep = |&c: &char| {
        quoted ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        quoted || !c.is_ascii_whitespace()
    };
    json.chars().filter(keep).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_goes_but_text_and_digits_stay() {
        let metadata: Metadata =
            serde_json::from_str("{\r\n \"a \\\" b\\\\\": [ 12345678901234567890123 ]\n}").unwrap();
        assert_eq!(metadata.as_str(), r#"{"a \" b\\":[12345678901234567890123]}"#);
    }
}
