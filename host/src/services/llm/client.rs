//! One question over HTTP, with a time-out, bounded retries and a cap on the reply's size.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::exchange::{LARGEST_REPLY, MEBIBYTE, Question, Reply, RequestOptions, Unanswered};
use super::meter::Meter;
use super::provider::{Provider, ServedModel, Server};
use super::server_error::{Class, ServerError, shortened};
use super::wire::{self, OPTIONAL_FIELDS, OptionalField};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How often a waiting call checks whether its caller has given up.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The delay before the first retry, unless the server names one. Each later delay is longer.
const FIRST_DELAY: Duration = Duration::from_millis(300);
const LOADING_DELAY: Duration = Duration::from_secs(2);
/// If a server asks for a longer delay than this, the call fails instead.
const LONGEST_DELAY: Duration = Duration::from_secs(120);

const RETRIES: usize = 4;
/// For a server that gives no reply at all. Each time-out has already cost minutes.
const RETRIES_WITHOUT_REPLY: usize = 2;
const RETRIES_WHILE_LOADING: usize = 90;
/// The delays double up to a minute, so these last for over five minutes.
const RETRIES_WHILE_OVERLOADED: usize = 12;
/// Less room for reasoning than this is not worth another request to find out.
const LEAST_REASONING: u64 = 4096;

/// A key that is shorter than this is not hidden in a server's error. It is a placeholder such as
/// `x`, and hiding that would garble the text.
const SHORTEST_KEY_IN_ERROR: usize = 4;
/// The same for a reply, where garbled text would do more harm.
const SHORTEST_KEY_IN_REPLY: usize = 8;
/// No model is taken to have a context of fewer tokens.
const SMALLEST_CONTEXT: u64 = 1024;

#[derive(Clone)]
pub struct Client {
    model: ServedModel,
    server: Server,
    timeout: Duration,
    http: reqwest::Client,
    /// The optional fields that this server has rejected, which later requests leave out.
    left_out: Vec<&'static OptionalField>,
    /// The room for reasoning that is left, once this server has refused a larger one.
    most_reasoning: Option<u64>,
}

/// Why an attempt failed.
struct Failure {
    message: String,
    /// The call is given up once it has had this many retries, for whatever failures.
    retries: usize,
    /// How long to wait, if not as long as the backoff says.
    delay: Option<Duration>,
}

impl Failure {
    fn retried(message: String, retries: usize) -> Self {
        Self { message, retries, delay: None }
    }

    fn permanent(message: String) -> Self {
        Self::retried(message, 0)
    }
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Client {
    pub fn new(model: ServedModel, server: Server, timeout: Duration) -> Result<Self> {
        // ring lacks post-quantum key exchange, but the alternative takes minutes more to build.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut http = reqwest::Client::builder()
            .user_agent(concat!("covhound/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(timeout)
            // The source and the key go only where the user sent them.
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(0);
        if server.is_on_this_machine() {
            http = http.no_proxy();
        }
        if server.url.scheme() == "http" {
            // Plain HTTP needs no certificates, and a machine may have none to load.
            http = http.tls_certs_only([]);
        }
        let http =
            http.build().context("cannot set up HTTPS; install this system's CA certificates")?;
        Ok(Self { model, server, timeout, http, left_out: Vec::new(), most_reasoning: None })
    }

    /// Blocks until there is a reply, until the retries run out, or until `abandon` returns true.
    pub fn ask(
        &mut self,
        question: &Question,
        options: RequestOptions,
        meter: &Meter,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Reply, Unanswered> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("cannot start the HTTP client")?;
        let abandoned = async {
            while !abandon() {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        let answer = runtime.block_on(async {
            tokio::select! {
                biased;
                () = abandoned => Err(Unanswered::Abandoned),
                reply = self.ask_with_retries(question, options, meter) => Ok(reply?),
            }
        });
        // A stuck name look-up must not hold the run.
        runtime.shutdown_background();
        answer
    }

    /// A note for each change to the requests that affects the replies.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for OptionalField { name, .. } in self.left_out.iter().filter(|field| field.is_noticeable) {
            notes.push(format!("the server does not take `{name}`, so it was left out"));
        }
        if let Some(tokens) = self.most_reasoning {
            notes.push(format!(
                "the server refused the room for reasoning, so that was lowered to {tokens} tokens"
            ));
        }
        notes
    }

    async fn ask_with_retries(
        &mut self,
        question: &Question,
        options: RequestOptions,
        meter: &Meter,
    ) -> Result<Reply> {
        let mut backoff = ExponentialBuilder::new()
            .with_min_delay(FIRST_DELAY)
            .with_jitter()
            .without_max_times()
            .build();
        let mut failures = 0;
        loop {
            let Failure { message, retries, delay } = match self.attempt(question, options).await {
                Ok(Some(reply)) => {
                    let text = self.server.without_key(&reply.text, SHORTEST_KEY_IN_REPLY);
                    return Ok(Reply { text, ..reply });
                }
                Ok(None) => continue,
                Err(failure) => failure,
            };
            failures += 1;
            if failures > retries {
                let attempts = match failures {
                    1 => String::new(),
                    _ => format!(", after {failures} attempts"),
                };
                bail!("{} at {} failed{attempts}: {message}", self.model, self.server.address());
            }
            let delay = delay.or_else(|| backoff.next()).unwrap_or_default();
            meter.set_doing(Some(format!("retry {failures} of {retries}")));
            tokio::time::sleep(delay).await;
        }
    }

    /// Returns `None` if the server rejected an optional field, or the room for reasoning. The
    /// request is then worth sending again at once, without the field or with less room.
    async fn attempt(
        &mut self,
        question: &Question,
        mut options: RequestOptions,
    ) -> Result<Option<Reply>, Failure> {
        if let Some(most) = self.most_reasoning {
            options.reasoning_tokens = options.reasoning_tokens.min(most);
        }
        let mut request = wire::body(&self.model, self.server.is_custom, question, options);
        for field in &self.left_out {
            wire::leave_out(&mut request, field.name);
        }
        let Response { status, headers, body } = self.post(&request).await?;
        let json = serde_json::from_str(&body).unwrap_or(Value::Null);

        let Some(error) = ServerError::find(status, &body, &json) else {
            let Some(reply) = wire::reply(self.model.provider, &json) else {
                let body = self.quote(body.trim());
                let message = format!("its answer is no chat reply: {body}. Check --base-url");
                return Err(Failure::retried(message, RETRIES_WITHOUT_REPLY));
            };
            return Ok(Some(self.unless_truncated(question, reply)));
        };
        let needs_less = error.class() == Class::TooLong || error.objects_to_reply_limit();
        if needs_less && options.reasoning_tokens > 0 {
            let half = options.reasoning_tokens / 2;
            self.most_reasoning = Some(if half < LEAST_REASONING { 0 } else { half });
            return Ok(None);
        }
        if error.class() == Class::TooLong {
            return Ok(Some(Reply::too_long(self.quote(&error.message), error.context())));
        }
        if let Some(field) = rejected_field(&error, &request) {
            self.left_out.push(field);
            return Ok(None);
        }
        Err(self.http_failure(&error, &headers))
    }

    /// A server's text, made fit for a message of ours.
    fn quote(&self, text: &str) -> String {
        shortened(&self.server.without_key(text, SHORTEST_KEY_IN_ERROR))
    }

    /// Turns the reply into a refusal if the server seems to have read only part of the prompt.
    ///
    /// When Ollama is asked in another vendor's format, it silently cuts a long prompt. It then
    /// counts exactly as many input tokens as its context has, which is a power of two.
    fn unless_truncated(&self, question: &Question, reply: Reply) -> Reply {
        let may_truncate = self.server.is_custom && self.model.provider != Provider::Ollama;
        if may_truncate
            && let Some(read) = reply.input_tokens
            && read >= SMALLEST_CONTEXT
            && read.is_power_of_two()
            && read < question.text_tokens()
        {
            let message = format!("the server read only {read} tokens of the prompt");
            let Reply { input_tokens, output_tokens, .. } = reply;
            return Reply { input_tokens, output_tokens, ..Reply::too_long(message, Some(read)) };
        }
        reply
    }

    fn http_failure(&self, error: &ServerError, headers: &HeaderMap) -> Failure {
        let status = error.status;
        let message =
            format!("HTTP {status}: {}{}", self.quote(&error.message), self.advice(status));
        match (error.class(), error.delay(headers)) {
            (Class::Permanent, _) => Failure::permanent(message),
            (_, Some(delay)) if delay > LONGEST_DELAY => Failure::permanent(format!(
                "{message}\nIt asks for a pause of {} s. Try again then",
                delay.as_secs()
            )),
            (Class::Loading, delay) => {
                let delay = delay.or(Some(LOADING_DELAY));
                Failure { message, retries: RETRIES_WHILE_LOADING, delay }
            }
            (Class::Overloaded, delay) => {
                Failure { message, retries: RETRIES_WHILE_OVERLOADED, delay }
            }
            (_, delay) => Failure { message, retries: RETRIES, delay },
        }
    }

    /// What the user can do about this status, as a line to append to the error.
    fn advice(&self, status: u16) -> String {
        let variable = self.model.provider.key_variable();
        match status {
            300..=399 => {
                "\nRedirects are not followed. Give the final address with --base-url".into()
            }
            401 | 403 if self.server.key.is_none() => {
                format!("\nIt needs a key, and {variable} is not set")
            }
            401 | 403 => format!("\nCheck the key in {variable}"),
            402 => "\nThe account has no credit left".into(),
            404 => "\nCheck the model's name and --base-url".into(),
            _ => String::new(),
        }
    }

    async fn post(&self, body: &Value) -> Result<Response, Failure> {
        let mut request = self.http.post(self.server.url.clone()).body(body.to_string());
        for (name, value) in wire::headers(self.model.provider, self.server.key.as_deref()) {
            request = request.header(name, value);
        }
        let network_failure = |error| self.network_failure(error);
        let mut response = request.send().await.map_err(network_failure)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(network_failure)? {
            bytes.extend(chunk);
            if bytes.len() > LARGEST_REPLY {
                let message = format!("its reply is larger than {} MiB", LARGEST_REPLY / MEBIBYTE);
                return Err(Failure::permanent(message));
            }
        }
        Ok(Response {
            status: response.status().as_u16(),
            headers: std::mem::take(response.headers_mut()),
            body: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }

    fn network_failure(&self, error: reqwest::Error) -> Failure {
        let is_connect = error.is_connect();
        let is_timeout = error.is_timeout();
        // The URL may hold a password.
        let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
        if is_connect {
            let message =
                format!("cannot connect: {cause}. Check that the server runs, and --base-url");
            Failure::retried(message, RETRIES_WITHOUT_REPLY)
        } else if is_timeout {
            let seconds = self.timeout.as_secs_f64();
            let message = format!(
                "no whole reply within {seconds} s. For a slow model, raise --model-timeout"
            );
            Failure::retried(message, RETRIES_WITHOUT_REPLY)
        } else {
            Failure::retried(format!("the connection broke: {cause}"), RETRIES)
        }
    }
}

/// The optional field of `request` that an error is about, if there is one.
fn rejected_field(error: &ServerError, request: &Value) -> Option<&'static OptionalField> {
    if !error.is_bad_request() {
        return None;
    }
    let mut mentioned = OPTIONAL_FIELDS.iter().filter(|field| error.mentions(field.phrases));
    mentioned.find(|field| wire::can_do_without(request, field.name))
}
