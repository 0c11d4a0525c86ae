//! Reads a server's error, in any vendor's format, and decides whether it is worth a retry.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

/// In characters. A proxy may answer with a whole page of HTML.
const LONGEST_MESSAGE: usize = 500;
/// How OpenAI, Anthropic, Gemini, Ollama, llama-server and vLLM say that a prompt is too long.
const TOO_LONG: [&str; 8] = [
    "exceed_context_size",
    "context length",
    "context_length_exceeded",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];

pub struct ServerError {
    pub status: u16,
    pub message: String,
    /// The message with the error's type, code and parameter, in lower case.
    lowercase_text: String,
    details: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The same request would fail again.
    Permanent,
    Transient,
    /// A local server is still reading its model, which can take minutes.
    Loading,
    /// The vendor has more requests than it can serve. That too can last for minutes.
    Overloaded,
    TooLong,
}

impl ServerError {
    /// The error in a response, or `None` if it is a success. `json` is the parsed `body`, or null.
    pub fn find(status: u16, body: &str, json: &Value) -> Option<Self> {
        // Gemini wraps its error in a list.
        let json = json.get(0).unwrap_or(json);
        let places = [&json["error"], &json["choices"][0]["error"]];
        let error = places.into_iter().find(|error| !error.is_null());
        let status = if (200..300).contains(&status) {
            // OpenRouter sends errors with the status 200, and the real one in the body.
            error?["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500)
        } else {
            status
        };
        let error = error.unwrap_or(json);
        let message = error.as_str().or(error["message"].as_str()).unwrap_or(body).trim();
        let labels =
            ["type", "code", "param"].map(|label| error[label].as_str().unwrap_or_default());
        Some(Self {
            status,
            message: message.to_owned(),
            lowercase_text: format!("{message} {}", labels.join(" ")).to_lowercase(),
            details: error.clone(),
        })
    }

    /// Whether it contains any of these phrases, which must be in lower case.
    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lowercase_text.contains(phrase))
    }

    /// Whether the server finds fault with the request itself. Ollama gives the status 500 for a
    /// schema that it cannot use.
    pub fn is_bad_request(&self) -> bool {
        matches!(self.status, 400 | 422) || (self.status == 500 && self.mentions(&["schema"]))
    }

    pub fn class(&self) -> Class {
        match self.status {
            413 => Class::TooLong,
            400 | 422 | 500 if self.mentions(&TOO_LONG) => Class::TooLong,
            // The word "quota" would not do, since Gemini also uses it for a transient rate limit.
            429 if self.mentions(&["insufficient_quota"]) => Class::Permanent,
            503 if self.mentions(&["loading"]) => Class::Loading,
            529 => Class::Overloaded,
            503 if self.mentions(&["overloaded"]) => Class::Overloaded,
            408 | 409 | 429 | 500.. if !self.is_bad_request() => Class::Transient,
            _ => Class::Permanent,
        }
    }

    /// Whether it says that the request allows a longer reply than this model can write.
    pub fn objects_to_reply_limit(&self) -> bool {
        let limits =
            ["max_tokens", "max_completion_tokens", "maxoutputtokens", "max_output_tokens"];
        let excesses = ["too large", "maximum", "at most", "less than", "range", "exceed"];
        self.is_bad_request() && self.mentions(&limits) && self.mentions(&excesses)
    }

    /// The size of the server's context, if the error states it.
    pub fn context(&self) -> Option<u64> {
        if let Some(size) = self.details["n_ctx"].as_u64() {
            return Some(size);
        }
        let (_, rest) = self.lowercase_text.split_once("maximum context length is ")?;
        rest.split(' ').next()?.parse().ok()
    }

    /// How long the server asks us to wait before a retry.
    pub fn delay(&self, headers: &HeaderMap) -> Option<Duration> {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        header("retry-after-ms")
            .and_then(|text| parse_duration(text, 0.001))
            .or_else(|| parse_retry_after(header("retry-after")?))
            .or_else(|| self.delay_in_body())
    }

    /// Gemini gives the delay among the error's details, as in `"retryDelay": "7.5s"`.
    fn delay_in_body(&self) -> Option<Duration> {
        let details = self.details["details"].as_array()?;
        let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        parse_duration(delay.strip_suffix('s')?, 1.0)
    }
}

fn parse_duration(number: &str, seconds_per_unit: f64) -> Option<Duration> {
    let units: f64 = number.trim().parse().ok()?;
    Duration::try_from_secs_f64(units * seconds_per_unit).ok()
}

/// The header holds either a number of seconds or a date.
fn parse_retry_after(text: &str) -> Option<Duration> {
    if let Some(delay) = parse_duration(text, 1.0) {
        return Some(delay);
    }
    let date = httpdate::parse_http_date(text).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

/// A server's message, cut to a length that suits an error of ours.
pub fn shortened(message: &str) -> String {
    match message.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => format!("{}...", &message[..end]),
        None if message.is_empty() => "(no message)".into(),
        None => message.into(),
    }
}

#[test]
fn a_delay_in_milliseconds_wins_over_one_in_seconds_and_that_over_one_in_the_body() {
    let body = serde_json::json!([{"error": {"details": [{}, {"retryDelay": "7.5s"}]}}]);
    let error = ServerError::find(429, "", &body).unwrap();
    let mut headers = HeaderMap::new();
    assert_eq!(error.delay(&headers), Some(Duration::from_millis(7500)));
    for (name, value, milliseconds) in [
        ("retry-after", "-1", 7500),
        ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("retry-after", "3", 3000),
        ("retry-after-ms", "250", 250),
    ] {
        headers.insert(name, value.parse().unwrap());
        assert_eq!(error.delay(&headers), Some(Duration::from_millis(milliseconds)), "{value}");
    }
}
