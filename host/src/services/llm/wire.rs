//! The vendors' formats: the body of a request, and what a successful reply holds.

use serde_json::{Value, json};

use super::exchange::{Ending, Question, Reply};
use super::provider::{ModelName, Provider};

/// What a request holds beside the question.
#[derive(Clone, Copy)]
pub struct Terms {
    pub reply_tokens: u64,
    pub context: u64,
    pub temperature: Option<f64>,
    pub seed: u32,
}

/// The fields that a request can do without, each with the words by which a server objects to it.
/// Either limit on the reply may go only while the other is there.
pub const DISPENSABLE: [(&str, &[&str]); 8] = [
    ("max_tokens", &["max_tokens"]),
    ("max_completion_tokens", &["max_completion_tokens"]),
    ("cache_prompt", &["cache_prompt"]),
    ("seed", &["seed"]),
    ("temperature", &["temperature"]),
    ("response_format", &["response_format", "schema"]),
    ("output_config", &["output_config", "output format", "schema"]),
    ("format", &["schema"]),
];

pub fn can_do_without(body: &Value, field: &str) -> bool {
    let has = |field: &str| body.get(field).is_some();
    has(field) && (!field.starts_with("max_") || has("max_tokens") && has("max_completion_tokens"))
}

pub fn headers(provider: Provider, key: Option<&str>) -> Vec<(&'static str, String)> {
    let mut headers = vec![("content-type", "application/json".to_owned())];
    if provider == Provider::Anthropic {
        headers.push(("anthropic-version", "2023-06-01".into()));
        headers.extend(key.map(|key| ("x-api-key", key.into())));
    } else {
        headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))));
    }
    headers
}

pub fn body(model: &ModelName, is_custom: bool, question: &Question, terms: Terms) -> Value {
    let Question { system, user, schema } = question;
    let user = json!({"role": "user", "content": user});
    let messages = json!([{"role": "system", "content": system}, user]);
    let mut body = match model.provider {
        Provider::Anthropic => json!({
            "model": model.name,
            "max_tokens": terms.reply_tokens,
            "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
            "messages": [user],
            "output_config": {"format": {"type": "json_schema", "schema": without_bounds(schema)}},
        }),
        Provider::Ollama => json!({
            "model": model.name,
            "messages": messages,
            "stream": false,
            "format": schema,
            // Otherwise it drops the start of a long prompt, and says nothing.
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": terms.context, "num_predict": terms.reply_tokens, "seed": terms.seed},
        }),
        Provider::OpenAi | Provider::Gemini => json!({
            "model": model.name,
            "messages": messages,
            "response_format": {"type": "json_schema", "json_schema": {"name": "reply", "strict": true, "schema": schema}},
        }),
    };
    match model.provider {
        Provider::OpenAi => body["max_completion_tokens"] = terms.reply_tokens.into(),
        Provider::Gemini => body["max_tokens"] = terms.reply_tokens.into(),
        Provider::Anthropic | Provider::Ollama => {}
    }
    if let Some(fields) = body.as_object_mut().filter(|_| schema.is_null()) {
        fields.retain(|field, _| {
            !["output_config", "format", "response_format"].contains(&field.as_str())
        });
    }
    if model.provider == Provider::OpenAi && is_custom {
        // Ollama knows only the older limit, and llama-server repeats itself only without its cache.
        body["max_tokens"] = terms.reply_tokens.into();
        body["seed"] = terms.seed.into();
        body["cache_prompt"] = false.into();
    }
    if let Some(temperature) = terms.temperature {
        let options =
            if model.provider == Provider::Ollama { &mut body["options"] } else { &mut body };
        options["temperature"] = temperature.into();
    }
    body
}

/// Anthropic takes no numeric bounds, and no bound on a list but that it is not empty.
fn without_bounds(schema: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(without_bounds).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter_map(|(key, value)| {
                let value = match (key.as_str(), value.as_f64()) {
                    ("minItems", Some(least)) => u8::from(least > 0.0).into(),
                    ("maxItems" | "minimum" | "maximum", Some(_)) => return None,
                    _ => without_bounds(value),
                };
                Some((key.clone(), value))
            });
            Value::Object(kept.collect())
        }
        other => other.clone(),
    }
}

/// A string, or a list of parts of which those of the type `text` count. Reasoning has another type.
fn text_of(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten().filter(|part| part["type"] == "text");
    content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str())).collect()
}

/// `None` if it is not a reply in the provider's format.
pub fn reply(provider: Provider, json: &Value) -> Option<Reply> {
    let usage = |name: &str| json["usage"][name].as_u64();
    let (text, reason, input_tokens, output_tokens) = match provider {
        Provider::Anthropic => {
            let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"];
            let input = usage("input_tokens")
                .map(|fresh| cached.into_iter().filter_map(usage).fold(fresh, u64::saturating_add));
            (
                text_of(json.get("content")?),
                json["stop_reason"].as_str(),
                input,
                usage("output_tokens"),
            )
        }
        Provider::Ollama => (
            text_of(&json.get("message")?["content"]),
            json["done_reason"].as_str(),
            json["prompt_eval_count"].as_u64(),
            json["eval_count"].as_u64(),
        ),
        Provider::OpenAi | Provider::Gemini => {
            let choice = json["choices"].get(0)?;
            let (text, reason) = match choice["message"]["refusal"]
                .as_str()
                .filter(|why| !why.is_empty())
            {
                Some(why) => (why.to_owned(), Some("refusal")),
                None => (text_of(&choice["message"]["content"]), choice["finish_reason"].as_str()),
            };
            // Gemini counts its reasoning only in the total.
            let rest = usage("total_tokens")
                .zip(usage("prompt_tokens"))
                .map(|(all, input)| all.saturating_sub(input));
            (text, reason, usage("prompt_tokens"), usage("completion_tokens").max(rest))
        }
    };
    let ending = match reason.unwrap_or_default() {
        "length" | "max_tokens" | "model_context_window_exceeded" => Ending::CutOff,
        reason if reason == "refusal" || reason.starts_with("content_filter") => Ending::Refused,
        _ => Ending::Complete,
    };
    Some(Reply { text, ending, input_tokens, output_tokens, context: None })
}
