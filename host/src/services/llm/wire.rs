//! The vendors' formats: the body of a request, and what a successful reply holds.

use serde_json::{Value, json};

use super::exchange::{Ending, Question, Reply, RequestOptions, Sampling};
use super::provider::{Provider, ServedModel};
use super::setup::Effort;

/// A field that a request can do without.
pub struct OptionalField {
    /// A dot leads into an inner object.
    pub name: &'static str,
    /// The phrases by which a server rejects it.
    pub phrases: &'static [&'static str],
    /// Leaving it out changes the replies.
    pub is_noticeable: bool,
}

const fn technical(name: &'static str, phrases: &'static [&'static str]) -> OptionalField {
    OptionalField { name, phrases, is_noticeable: false }
}

const fn noticeable(name: &'static str, phrases: &'static [&'static str]) -> OptionalField {
    OptionalField { name, phrases, is_noticeable: true }
}

/// An error is blamed on the first of these that it mentions.
pub const OPTIONAL_FIELDS: [OptionalField; 13] = [
    technical("max_tokens", &["max_tokens"]),
    technical("max_completion_tokens", &["max_completion_tokens"]),
    technical("cache_prompt", &["cache_prompt"]),
    technical("seed", &["seed"]),
    noticeable("temperature", &["temperature"]),
    noticeable("top_p", &["top_p"]),
    noticeable("reasoning_effort", &["effort", "thinking"]),
    noticeable("output_config.effort", &["effort"]),
    noticeable("thinking", &["thinking"]),
    noticeable("think", &["think"]),
    // Gemini says no more than "invalid argument" of a schema that it cannot use.
    noticeable("response_format", &["response_format", "schema", "invalid argument"]),
    noticeable("output_config.format", &["output_config", "output format", "schema"]),
    noticeable("format", &["schema"]),
];

/// Whether `body` has this field and may lose it. Of the two limits on the reply, one must stay.
pub fn can_do_without(body: &Value, field: &str) -> bool {
    let has = |field: &str| body.pointer(&format!("/{}", field.replace('.', "/"))).is_some();
    if field.starts_with("max_") {
        has("max_tokens") && has("max_completion_tokens")
    } else {
        has(field)
    }
}

/// Takes a field out of a request, and also the inner object that this leaves empty.
pub fn leave_out(body: &mut Value, field: &str) {
    let Some(fields) = body.as_object_mut() else { return };
    if let Some((outer, inner)) = field.split_once('.') {
        let Some(object) = fields.get_mut(outer) else { return };
        leave_out(object, inner);
        if *object == json!({}) {
            fields.shift_remove(outer);
        }
    } else {
        fields.shift_remove(field);
    }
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

/// `is_custom` says that the server is not the vendor's, and only speaks the vendor's format.
pub fn body(
    model: &ServedModel,
    is_custom: bool,
    question: &Question,
    options: RequestOptions,
) -> Value {
    let mut body = match model.provider {
        Provider::Anthropic => anthropic_body(&model.name, question, options),
        Provider::Ollama => ollama_body(&model.name, question, options),
        Provider::OpenAi => openai_body(&model.name, question, "max_completion_tokens", options),
        Provider::Gemini => openai_body(&model.name, question, "max_tokens", options),
    };
    if question.schema.is_null() {
        for field in ["output_config.format", "format", "response_format"] {
            leave_out(&mut body, field);
        }
    }
    if model.provider == Provider::OpenAi && is_custom {
        // In this format Ollama knows only the older name of the limit. llama-server gives the same
        // reply for the same seed only with its cache off.
        body["max_tokens"] = options.most_written().into();
        body["seed"] = options.seed.into();
        body["cache_prompt"] = false.into();
    }
    add_sampling(&mut body, model.provider, options.sampling);
    body
}

fn add_sampling(body: &mut Value, provider: Provider, sampling: Sampling) {
    for (name, value) in [("temperature", sampling.temperature), ("top_p", sampling.top_p)] {
        if let Some(value) = value {
            let parent =
                if provider == Provider::Ollama { &mut body["options"] } else { &mut *body };
            parent[name] = value.into();
        }
    }
    let Some(effort) = sampling.effort else { return };
    match (provider, effort) {
        (Provider::Anthropic, Effort::None) => body["thinking"] = json!({"type": "disabled"}),
        (Provider::Anthropic, _) => body["output_config"]["effort"] = json!(effort),
        (Provider::Ollama, Effort::None) => body["think"] = false.into(),
        (Provider::Ollama, _) => body["think"] = json!(effort),
        (Provider::OpenAi | Provider::Gemini, _) => body["reasoning_effort"] = json!(effort),
    }
}

fn messages(Question { system, user, .. }: &Question) -> Value {
    json!([{"role": "system", "content": system}, {"role": "user", "content": user}])
}

fn anthropic_body(model: &str, question: &Question, options: RequestOptions) -> Value {
    let Question { system, user, schema } = question;
    json!({
        "model": model,
        "max_tokens": options.most_written(),
        "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": user}],
        "output_config": {"format": {"type": "json_schema", "schema": without_bounds(schema)}},
    })
}

fn ollama_body(model: &str, question: &Question, options: RequestOptions) -> Value {
    let context = options.context + options.reasoning_tokens;
    json!({
        "model": model,
        "messages": messages(question),
        "stream": false,
        "format": question.schema,
        // Without these two, Ollama silently drops the start of a long prompt.
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": context, "num_predict": options.most_written(), "seed": options.seed},
    })
}

/// Gemini takes this format too, with another name for the limit on the reply.
fn openai_body(
    model: &str,
    question: &Question,
    limit_field: &str,
    options: RequestOptions,
) -> Value {
    let schema = json!({"name": "reply", "strict": true, "schema": question.schema});
    json!({
        "model": model,
        "messages": messages(question),
        "response_format": {"type": "json_schema", "json_schema": schema},
        limit_field: options.most_written(),
    })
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

/// A message's content is a string, or a list of parts. Of those only the type `text` counts, which
/// leaves out the model's reasoning.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts
            .iter()
            .filter(|part| part["type"] == "text")
            .filter_map(|part| part["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

/// `None` if `json` is not a reply in the provider's format.
pub fn reply(provider: Provider, json: &Value) -> Option<Reply> {
    match provider {
        Provider::Anthropic => anthropic_reply(json),
        Provider::Ollama => ollama_reply(json),
        Provider::OpenAi | Provider::Gemini => openai_reply(json),
    }
}

fn anthropic_reply(json: &Value) -> Option<Reply> {
    let usage = |name: &str| json["usage"][name].as_u64();
    // `input_tokens` leaves out what was written to the cache or read from it.
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"];
    let cached = cached.into_iter().filter_map(usage).fold(0, u64::saturating_add);
    let ending = ending(&json["stop_reason"]);
    let content = json.get("content")?;
    let text =
        if ending == Ending::Refused { &json["stop_details"]["explanation"] } else { content };
    Some(Reply {
        text: text_of(text),
        ending,
        input_tokens: usage("input_tokens").map(|uncached| uncached.saturating_add(cached)),
        output_tokens: usage("output_tokens"),
        context: None,
    })
}

fn ollama_reply(json: &Value) -> Option<Reply> {
    Some(Reply {
        text: text_of(&json.get("message")?["content"]),
        ending: ending(&json["done_reason"]),
        input_tokens: json["prompt_eval_count"].as_u64(),
        output_tokens: json["eval_count"].as_u64(),
        context: None,
    })
}

fn openai_reply(json: &Value) -> Option<Reply> {
    let choice = json["choices"].get(0)?;
    let (text, ending) = match choice["message"]["refusal"].as_str() {
        Some(reason) if !reason.is_empty() => (reason.to_owned(), Ending::Refused),
        _ => (text_of(&choice["message"]["content"]), ending(&choice["finish_reason"])),
    };
    let usage = |name: &str| json["usage"][name].as_u64();
    let input_tokens = usage("prompt_tokens");
    // Gemini counts its reasoning only in the total.
    let beyond_input =
        usage("total_tokens").zip(input_tokens).map(|(total, input)| total.saturating_sub(input));
    let output_tokens = usage("completion_tokens").max(beyond_input);
    Some(Reply { text, ending, input_tokens, output_tokens, context: None })
}

/// What any vendor's reason for stopping means.
fn ending(reason: &Value) -> Ending {
    match reason.as_str().unwrap_or_default() {
        "length" | "max_tokens" | "model_context_window_exceeded" => Ending::CutOff,
        reason if reason == "refusal" || reason.starts_with("content_filter") => Ending::Refused,
        _ => Ending::Complete,
    }
}
