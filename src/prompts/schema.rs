//! Generates the JSON Schemas of tool arguments and structured responses.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

pub fn generate_schema<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify_schema(&mut schema);
    schema
}

/// Removes keywords that use tokens without informing a model, and removes `null` alternatives, because some clients
/// reject a list of types.
fn simplify_schema(schema: &mut Value) {
    if let Some([value_schema, null_schema]) = schema["anyOf"].as_array().map(Vec::as_slice)
        && null_schema["type"] == "null"
    {
        *schema = value_schema.clone();
    }
    if *schema == true {
        *schema = serde_json::json!({});
    }
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "title" | "format" | "default"));
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(type_names)) = keywords.get_mut("type") {
        type_names.retain(|type_name| !type_name.is_null() && type_name != "null");
        if let [type_name] = type_names.as_slice() {
            let type_name = type_name.clone();
            keywords.insert("type".into(), type_name);
        }
    }
    for keyword in ["properties", "$defs"] {
        if let Some(Value::Object(subschemas)) = keywords.get_mut(keyword) {
            for subschema in subschemas.values_mut() {
                simplify_schema(subschema);
            }
        }
    }
    if let Some(item_schema) = keywords.get_mut("items") {
        simplify_schema(item_schema);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn null_alternatives_and_annotations_are_removed_but_property_names_are_kept() {
        let mut schema = json!({
            "title": "Arguments",
            "properties": {
                "title": { "type": ["string", "null"], "default": null },
                "counts": { "anyOf": [{ "items": { "type": "integer", "format": "uint" } }, { "type": "null" }] },
            },
        });
        simplify_schema(&mut schema);
        let properties = json!({ "title": { "type": "string" }, "counts": { "items": { "type": "integer" } } });
        assert_eq!(schema, json!({ "properties": properties }));
    }
}
