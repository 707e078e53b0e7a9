//! Holds calls against GitHub's OpenAPI description, if `GITHUB_OPENAPI` names that file.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

use super::PREFIX;
use crate::{Request, violations};

static DESCRIPTION: LazyLock<Option<Value>> = LazyLock::new(|| {
    let file = std::fs::read(std::env::var_os("GITHUB_OPENAPI")?).unwrap();
    Some(serde_json::from_slice(&file).unwrap())
});

/// What is wrong with the route, the method, the query or the body.
pub fn fault_of_request(request: &Request) -> Option<String> {
    DESCRIPTION.as_ref()?;
    let Some((_, operation)) = operation_of(request) else {
        return Some("there is no such operation".into());
    };
    for (name, text) in request.query() {
        let mut parameters = operation["parameters"].as_array().into_iter().flatten().map(resolved);
        let Some(parameter) = parameters.find(|it| it["in"] == "query" && it["name"] == *name)
        else {
            return Some(format!("there is no parameter {name}"));
        };
        let value = match text.parse::<u64>() {
            Ok(number) if parameter["schema"]["type"] == "integer" => json!(number),
            _ if parameter["schema"]["type"] == "boolean" => {
                text.parse().map_or(json!(text), Value::Bool)
            }
            _ => json!(text),
        };
        if let Some(fault) = fault(&parameter["schema"], &value, true) {
            return Some(format!("{name}: {fault}"));
        }
    }
    match (json_schema(&operation["requestBody"]), request.body.is_empty()) {
        (None, false) => Some("the operation takes no body".into()),
        (_, true) if operation["requestBody"]["required"] != true => None,
        (schema, _) => fault(schema?, &request.json, true),
    }
}

/// What is wrong with a success. It may leave out fields, but has no others and no other types.
pub fn fault_of_answer(request: &Request, status: u16, body: &Value) -> Option<String> {
    if status >= 300 {
        return None;
    }
    let (_, operation) = operation_of(request)?;
    match operation["responses"].get(status.to_string()) {
        Some(response) => fault(json_schema(response)?, body, false),
        None => Some(format!("the operation never answers with {status}")),
    }
}

/// The id and the description of the operation. A fixed segment goes before a variable one.
pub fn operation_of(request: &Request) -> Option<(&'static str, &'static Value)> {
    let route = request.route().strip_prefix(PREFIX)?;
    let fits = |template: &str| {
        // Only a file's path and a ref have slashes.
        let has_slashes = template.ends_with("/{path}") || template.ends_with("/ref/{ref}");
        let most = if has_slashes { template.split('/').count() } else { 99 };
        let (wanted, given) = (template.split('/'), route.splitn(most, '/'));
        wanted.clone().count() == given.clone().count()
            && wanted.zip(given).all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
    };
    let paths = DESCRIPTION.as_ref()?["paths"].as_object()?.iter();
    let (_, path) = paths.filter(|it| fits(it.0)).min_by_key(|it| it.0.matches('{').count())?;
    let operation = path.get(request.method.to_lowercase())?;
    Some((operation["operationId"].as_str()?, operation))
}

fn json_schema(holder: &'static Value) -> Option<&'static Value> {
    resolved(holder).pointer("/content/application~1json/schema")
}

fn resolved(value: &'static Value) -> &'static Value {
    match value["$ref"].as_str() {
        Some(name) => resolved(DESCRIPTION.as_ref().unwrap().pointer(&name[1..]).unwrap()),
        None => value,
    }
}

fn fault(schema: &'static Value, value: &Value, is_whole: bool) -> Option<String> {
    violations(converted(schema, &[value], is_whole), value)
        .or_else(|| unknown_field(&[schema], value))
}

/// OpenAPI 3.0's dialect as JSON Schema, cut down to the fields that `values` have.
fn converted(schema: &'static Value, values: &[&Value], is_whole: bool) -> Value {
    let schema = resolved(schema);
    let mut result = Map::new();
    for (keyword, part) in schema.as_object().unwrap() {
        let (keyword, part) = match keyword.as_str() {
            "properties" => {
                let fields = part.as_object().unwrap().iter().filter_map(|(name, field)| {
                    let values: Vec<_> = values.iter().filter_map(|it| it.get(name)).collect();
                    (!values.is_empty()).then(|| (name, converted(field, &values, is_whole)))
                });
                ("properties", fields.collect())
            }
            "items" => {
                let items: Vec<_> =
                    values.iter().filter_map(|it| it.as_array()).flatten().collect();
                ("items", converted(part, &items, is_whole))
            }
            keyword @ ("allOf" | "anyOf" | "oneOf") => {
                let parts = part.as_array().unwrap().iter();
                // With fields left out, more than one choice may fit.
                let keyword = if keyword == "oneOf" && !is_whole { "anyOf" } else { keyword };
                (keyword, parts.map(|it| converted(it, values, is_whole)).collect())
            }
            "required" if !is_whole => continue,
            keyword @ ("type" | "enum" | "format" | "required" | "pattern" | "minimum"
            | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems") => {
                (keyword, part.clone())
            }
            _ => continue,
        };
        result.insert(keyword.into(), part);
    }
    match schema["nullable"].as_bool() {
        Some(true) => json!({ "anyOf": [{ "type": "null" }, result] }),
        _ => result.into(),
    }
}

/// The description allows any further field, so a misspelt one would pass.
fn unknown_field(schemas: &[&'static Value], value: &Value) -> Option<String> {
    let schemas: Vec<_> = schemas.iter().flat_map(|schema| choices(schema)).collect();
    let below = |pointer: &str| -> Vec<_> {
        schemas.iter().filter_map(|schema| schema.pointer(pointer)).collect()
    };
    match value {
        Value::Array(items) => items.iter().find_map(|item| unknown_field(&below("/items"), item)),
        Value::Object(fields) => {
            fields.iter().find_map(|(name, field)| match below(&format!("/properties/{name}")) {
                schemas if schemas.is_empty() => Some(format!("there is no field {name}")),
                schemas => unknown_field(&schemas, field),
            })
        }
        _ => None,
    }
}

fn choices(schema: &'static Value) -> Vec<&'static Value> {
    let schema = resolved(schema);
    let parts = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|it| schema[it].as_array());
    parts.flatten().flat_map(choices).chain([schema]).collect()
}
