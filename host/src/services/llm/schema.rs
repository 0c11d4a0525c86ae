//! The pieces of a JSON schema, in the strict form that every provider takes.

use serde_json::{Map, Value, json};

/// `string`, `integer` or `number`.
pub fn plain(kind: &str) -> Value {
    json!({"type": kind})
}

pub fn text_like(pattern: &str) -> Value {
    json!({"type": "string", "pattern": pattern})
}

pub fn integer_within(least: usize, greatest: usize) -> Value {
    json!({"type": "integer", "minimum": least, "maximum": greatest})
}

pub fn list(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub fn list_of_one_to(count: usize, item: Value) -> Value {
    json!({"type": "array", "items": item, "minItems": 1, "maxItems": count})
}

pub fn list_of_exactly(count: usize, item: Value) -> Value {
    json!({"type": "array", "items": item, "minItems": count, "maxItems": count})
}

/// Every member is required, and a model writes them in this order.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let members: Map<_, _> =
        members.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let names: Vec<_> = members.keys().collect();
    json!({"type": "object", "properties": members, "required": names, "additionalProperties": false})
}

pub fn any_of(options: impl Iterator<Item = Value>) -> Value {
    json!({"anyOf": options.collect::<Vec<_>>()})
}
