//! What a server's error says, and what to do about it.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

const LONGEST_MESSAGE: usize = 500;
/// The words of OpenAI, Anthropic, Gemini, Ollama, llama-server and vLLM for an over-long prompt.
const TOO_LONG: [&str; 7] = [
    "context length",
    "context_length_exceeded",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];

pub struct Complaint {
    pub status: u16,
    pub message: String,
    /// The message with the error's type, code and parameter, in lower case.
    words: String,
    details: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Final,
    Passing,
    /// A local server is still reading its model, which can take minutes.
    Loading,
    TooLong,
}

impl Complaint {
    /// `None` for a successful reply. OpenRouter sends errors with the status 200.
    pub fn find(status: u16, body: &str, json: &Value) -> Option<Self> {
        // Gemini wraps its error in a list.
        let json = json.get(0).unwrap_or(json);
        let error = [&json["error"], &json["choices"][0]["error"]]
            .into_iter()
            .find(|error| !error.is_null());
        let status = match error {
            _ if !(200..300).contains(&status) => status,
            Some(error) => {
                error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500)
            }
            None => return None,
        };
        let error = error.unwrap_or(json);
        let message = error.as_str().or(error["message"].as_str()).unwrap_or(body).trim();
        let labels =
            ["type", "code", "param"].map(|label| error[label].as_str().unwrap_or_default());
        Some(Self {
            status,
            message: message.to_owned(),
            words: format!("{message} {}", labels.join(" ")).to_lowercase(),
            details: error.clone(),
        })
    }

    pub fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.words.contains(word))
    }

    /// Whether it objects to the request itself. Ollama gives 500 for a schema that it cannot use.
    pub fn is_objection(&self) -> bool {
        matches!(self.status, 400 | 422) || self.status == 500 && self.mentions(&["schema"])
    }

    pub fn verdict(&self) -> Verdict {
        match self.status {
            413 => Verdict::TooLong,
            400 | 422 | 500
                if self.mentions(&TOO_LONG) || self.mentions(&["exceed_context_size"]) =>
            {
                Verdict::TooLong
            }
            // Only by its type: Gemini's passing 429 speaks of an exceeded quota too.
            429 if self.mentions(&["insufficient_quota"]) => Verdict::Final,
            503 if self.mentions(&["loading"]) => Verdict::Loading,
            408 | 409 | 429 | 500.. if !self.is_objection() => Verdict::Passing,
            _ => Verdict::Final,
        }
    }

    /// The size of the context, if it names one.
    pub fn context(&self) -> Option<u64> {
        let stated = || {
            self.words.split_once("maximum context length is ")?.1.split(' ').next()?.parse().ok()
        };
        self.details["n_ctx"].as_u64().or_else(stated)
    }

    /// How long the server asks to be left alone.
    pub fn delay(&self, headers: &HeaderMap) -> Option<Duration> {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let span = |text: &str, unit: f64| {
            Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
        };
        let until = |date: &str| {
            Some(
                httpdate::parse_http_date(date)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .unwrap_or_default(),
            )
        };
        let in_details = || {
            let mut details = self.details["details"].as_array()?.iter();
            span(details.find_map(|detail| detail["retryDelay"].as_str())?.strip_suffix('s')?, 1.0)
        };
        header("retry-after-ms")
            .and_then(|text| span(text, 0.001))
            .or_else(|| {
                header("retry-after").and_then(|text| span(text, 1.0).or_else(|| until(text)))
            })
            .or_else(in_details)
    }
}

/// A page of HTML is no message.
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
    let complaint = Complaint::find(429, "", &body).unwrap();
    let mut headers = HeaderMap::new();
    assert_eq!(complaint.delay(&headers), Some(Duration::from_millis(7500)));
    for (name, value, milliseconds) in [
        ("retry-after", "-1", 7500),
        ("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("retry-after", "3", 3000),
        ("retry-after-ms", "250", 250),
    ] {
        headers.insert(name, value.parse().unwrap());
        assert_eq!(complaint.delay(&headers), Some(Duration::from_millis(milliseconds)), "{value}");
    }
}
