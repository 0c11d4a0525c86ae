//! One question over HTTP, with a time-out, bounded retries and a cap on the reply's size.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use backon::{BackoffBuilder, ExponentialBuilder};
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::complaint::{Complaint, Verdict, shortened};
use super::exchange::{Question, Reply, Unanswered};
use super::meter::Meter;
use super::provider::{ModelName, Provider, Server};
use super::wire::{self, DISPENSABLE, Terms};

const LARGEST_REPLY: usize = 4 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_DELAY: Duration = Duration::from_secs(120);
const LOADING_DELAY: Duration = Duration::from_secs(2);
/// Retries after each kind of trouble. A time-out has cost minutes already.
const RETRIES: usize = 4;
const RETRIES_OF_SILENCE: usize = 2;
const RETRIES_WHILE_LOADING: usize = 90;

#[derive(Clone)]
pub struct Client {
    model: ModelName,
    server: Server,
    timeout: Duration,
    http: reqwest::Client,
    /// The fields that this server has objected to.
    left_out: Vec<&'static str>,
}

/// An attempt that may be repeated, up to `retries` times in all.
struct Setback {
    what: String,
    retries: usize,
    delay: Option<Duration>,
}

impl Setback {
    fn new(what: String, retries: usize) -> Self {
        Self { what, retries, delay: None }
    }
}

impl Client {
    pub fn new(model: ModelName, server: Server, timeout: Duration) -> Result<Self> {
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
            // So that a machine with no certificates can reach a local server.
            http = http.tls_certs_only([]);
        }
        let http =
            http.build().context("cannot set up HTTPS; install this system's CA certificates")?;
        Ok(Self { model, server, timeout, http, left_out: Vec::new() })
    }

    pub fn ask(
        &mut self,
        question: &Question,
        terms: Terms,
        meter: &Meter,
        abandon: &dyn Fn() -> bool,
    ) -> Result<Reply, Unanswered> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("cannot start the HTTP client")?;
        let abandoned = async {
            while !abandon() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        let answer = runtime.block_on(async {
            tokio::select! {
                biased;
                () = abandoned => Err(Unanswered::Abandoned),
                reply = self.insist(question, terms, meter) => Ok(reply?),
            }
        });
        // A stuck name look-up must not hold the run.
        runtime.shutdown_background();
        answer
    }

    /// The fields left out that the user would miss.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let missed = self.left_out.iter().filter(|field| {
            field.contains("format") || ["temperature", "output_config"].contains(field)
        });
        missed.map(|field| format!("the server does not take `{field}`, so it was left out"))
    }

    async fn insist(&mut self, question: &Question, terms: Terms, meter: &Meter) -> Result<Reply> {
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(300));
        let (mut backoff, mut failures) = (backoff.with_jitter().without_max_times().build(), 0);
        loop {
            let Setback { what, retries, delay } = match self.attempt(question, terms).await {
                Ok(Some(reply)) => {
                    return Ok(Reply { text: self.server.without_key(&reply.text, 8), ..reply });
                }
                Ok(None) => continue,
                Err(setback) => setback,
            };
            failures += 1;
            if failures > retries {
                let tries = if failures > 1 {
                    format!(", after {failures} attempts")
                } else {
                    String::new()
                };
                return Err(anyhow!(
                    "{} at {} failed{tries}: {what}",
                    self.model,
                    self.server.address()
                ));
            }
            let delay = delay.or_else(|| backoff.next()).unwrap_or_default();
            meter.set_doing(Some(format!("retry {failures} of {retries}")));
            tokio::time::sleep(delay).await;
        }
    }

    /// `None` if the request has just lost a field, and is worth sending again at once.
    async fn attempt(
        &mut self,
        question: &Question,
        terms: Terms,
    ) -> Result<Option<Reply>, Setback> {
        let mut body = wire::body(&self.model, self.server.is_custom, question, terms);
        if let Some(fields) = body.as_object_mut() {
            fields.retain(|field, _| !self.left_out.contains(&field.as_str()));
        }
        let (status, headers, text) = self.post(&body).await?;
        let json = serde_json::from_str(&text).unwrap_or(Value::Null);
        let quote = |text: &str| shortened(&self.server.without_key(text, 4));

        let Some(complaint) = Complaint::find(status, &text, &json) else {
            let reply = wire::reply(self.model.provider, &json).ok_or_else(|| {
                let what = format!(
                    "its answer is no chat reply: {}. Check --base-url",
                    quote(text.trim())
                );
                Setback::new(what, RETRIES_OF_SILENCE)
            })?;
            return Ok(Some(self.unless_cut(question, reply)));
        };
        let (verdict, message) = (complaint.verdict(), quote(&complaint.message));
        if verdict == Verdict::TooLong {
            return Ok(Some(Reply::too_long(message, complaint.context())));
        }
        let objected_to = DISPENSABLE.into_iter().find(|(field, words)| {
            complaint.is_objection()
                && complaint.mentions(words)
                && wire::can_do_without(&body, field)
        });
        if let Some((field, _)) = objected_to {
            self.left_out.push(field);
            return Ok(None);
        }
        let what = format!("HTTP {}: {message}{}", complaint.status, self.advice(complaint.status));
        Err(match (verdict, complaint.delay(&headers)) {
            (Verdict::Final, _) => Setback::new(what, 0),
            (_, Some(delay)) if delay > LONGEST_DELAY => Setback::new(
                format!("{what}\nIt asks for a pause of {} s. Try again then", delay.as_secs()),
                0,
            ),
            (Verdict::Loading, delay) => Setback {
                what,
                retries: RETRIES_WHILE_LOADING,
                delay: delay.or(Some(LOADING_DELAY)),
            },
            (_, delay) => Setback { what, retries: RETRIES, delay },
        })
    }

    /// In the other vendors' formats Ollama cuts a long prompt and says nothing. Then it counts exactly its context.
    fn unless_cut(&self, question: &Question, reply: Reply) -> Reply {
        let filled =
            |&read: &u64| read >= 1024 && read.is_power_of_two() && read < question.text_tokens();
        let may_cut = self.server.is_custom && self.model.provider != Provider::Ollama;
        match reply.input_tokens.filter(|read| may_cut && filled(read)) {
            Some(read) => Reply {
                input_tokens: reply.input_tokens,
                output_tokens: reply.output_tokens,
                ..Reply::too_long(
                    format!("the server read only {read} tokens of the prompt"),
                    Some(read),
                )
            },
            None => reply,
        }
    }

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

    async fn post(&self, body: &Value) -> Result<(u16, HeaderMap, String), Setback> {
        let mut request = self.http.post(self.server.url.clone()).body(body.to_string());
        for (name, value) in wire::headers(self.model.provider, self.server.key.as_deref()) {
            request = request.header(name, value);
        }
        let mut response = request.send().await.map_err(|error| self.broken(error))?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            bytes.extend(chunk);
            if bytes.len() > LARGEST_REPLY {
                return Err(Setback::new(
                    format!("its reply is larger than {} MiB", LARGEST_REPLY >> 20),
                    0,
                ));
            }
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Ok((response.status().as_u16(), std::mem::take(response.headers_mut()), text))
    }

    fn broken(&self, error: reqwest::Error) -> Setback {
        let (is_connect, is_timeout) = (error.is_connect(), error.is_timeout());
        let cause = anyhow::Error::new(error.without_url()).root_cause().to_string();
        if is_connect {
            let what =
                format!("cannot connect: {cause}. Check that the server runs, and --base-url");
            Setback::new(what, RETRIES_OF_SILENCE)
        } else if is_timeout {
            let seconds = self.timeout.as_secs_f64();
            let what = format!(
                "no whole reply within {seconds} s. For a slow model, raise --model-timeout"
            );
            Setback::new(what, RETRIES_OF_SILENCE)
        } else {
            Setback::new(format!("the connection broke: {cause}"), RETRIES)
        }
    }
}
