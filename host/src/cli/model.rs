//! The options that concern a language model.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgGroup, Args, value_parser};

use super::arguments::seconds;
use crate::commands::generate;
use crate::model::method::Method;
use crate::research::{blackbox, reduce};
use crate::search::prompter;
use crate::services::llm::{
    self, Access, Meter, ModelName, Prompts, Recording, Server, Setup, Templates,
};
use crate::sys::confine;
use crate::sys::error::bad_input;

const DEFAULT_CALLS: u64 = 50;
const DEFAULT_TOKENS: u64 = 500_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Args)]
#[command(next_help_heading = "Language model", group(ArgGroup::new("any_model").args(["model", "replay"]).multiple(true)))]
pub struct ModelOptions {
    /// Send the source to this model: openai:NAME, anthropic:NAME, gemini:NAME or ollama:NAME
    #[arg(long, value_name = "PROVIDER:NAME", value_parser = |text: &str| ModelName::try_from(text.to_owned()))]
    model: Option<ModelName>,
    /// Another server that speaks the provider's format
    #[arg(long, value_name = "URL", requires = "model")]
    base_url: Option<String>,
    /// Take the model's replies, and its settings, from an earlier run's output folder
    #[arg(long, value_name = "DIR")]
    replay: Option<PathBuf>,
    /// The most calls in a run [default: 50, or twice --episodes for the paper's methods if that is more]
    #[arg(long, value_name = "N", requires = "any_model")]
    max_calls: Option<u64>,
    /// The most tokens in a run, read and written [default: 500000]
    #[arg(long, value_name = "N", requires = "any_model")]
    max_tokens: Option<u64>,
    /// The most tokens in one call, with its reply [default: 32768, or for ollama 8192]
    #[arg(long, value_name = "N", requires = "any_model", value_parser = value_parser!(u64).range(1024..=100_000_000))]
    context: Option<u64>,
    /// The most tokens in one reply, up to three quarters of --context [default: a quarter]
    #[arg(long, value_name = "N", requires = "any_model", value_parser = value_parser!(u64).range(64..))]
    max_reply: Option<u64>,
    /// The model's temperature [default: the server's]
    #[arg(long, value_name = "T", requires = "any_model", value_parser = temperature)]
    temperature: Option<f64>,
    /// Give up on an attempt at a call after this long [default: 300]
    #[arg(long, value_name = "SECONDS", requires = "any_model", value_parser = seconds)]
    model_timeout: Option<Duration>,
    /// A folder of templates that replace the built-in prompts of the same names
    #[arg(long, value_name = "DIR", requires = "any_model")]
    prompts: Option<PathBuf>,
}

#[derive(Args)]
pub struct Prompting {
    #[command(flatten)]
    model: ModelOptions,
    /// How many tests each prompt asks for [default: 10]
    #[arg(long, value_name = "N", requires = "any_model", value_parser = value_parser!(u8).range(1..=100))]
    batch: Option<u8>,
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=2.0).contains(number))
        .ok_or("give a number from 0 to 2")
}

impl ModelOptions {
    /// Finds whatever is wrong with them before any work. `prompts_wanted` raises the default of --max-calls.
    pub fn into_settings(
        self,
        prompts_wanted: u64,
        meter: &Meter,
    ) -> Result<Option<llm::ModelConfig>> {
        let (mut setup, access) = match (self.replay, self.model) {
            (None, None) => return Ok(None),
            (Some(path), model) => {
                let (setup, recording) = Recording::load(path)?;
                if let Some(model) = model.filter(|model| *model != setup.model) {
                    return Err(bad_input!(
                        "the recording is of {}, not of {model}. Leave out --model",
                        setup.model
                    ));
                }
                (setup, Access::Replay(recording))
            }
            (None, Some(model)) => {
                let server = Server::find(model.provider, self.base_url)?;
                if server.key.is_some() {
                    confine::hide_secrets();
                }
                let setup = Setup {
                    context: model.provider.default_context(),
                    model,
                    max_calls: DEFAULT_CALLS.max(prompts_wanted.saturating_mul(2)),
                    max_tokens: DEFAULT_TOKENS,
                    max_reply: None,
                    temperature: None,
                    prompts: Templates::built_in(),
                };
                (
                    setup,
                    Access::Live { server, timeout: self.model_timeout.unwrap_or(DEFAULT_TIMEOUT) },
                )
            }
        };
        setup.context = self.context.unwrap_or(setup.context);
        setup.max_calls = self.max_calls.unwrap_or(setup.max_calls);
        setup.max_tokens = self.max_tokens.unwrap_or(setup.max_tokens);
        setup.max_reply = self.max_reply.or(setup.max_reply);
        setup.temperature = self.temperature.or(setup.temperature);
        self.prompts.map_or(Ok(()), |folder| setup.prompts.replace_from(&folder))?;
        let prompts = Prompts::compile(&setup.prompts)?;
        prompter::try_prompts(&prompts)?;
        reduce::try_prompts(&prompts)?;
        blackbox::try_prompts(&prompts)?;
        Ok(Some(llm::ModelConfig { setup, access, meter: meter.clone() }))
    }
}

impl Prompting {
    /// The methods that the user named, or else the default one.
    pub fn methods(&self, named: &[Method]) -> Result<Vec<Method>> {
        let has_model = self.model.model.is_some() || self.model.replay.is_some();
        match named.iter().find(|method| method.needs_model()) {
            _ if named.is_empty() => {
                Ok(vec![if has_model { Method::Assisted } else { Method::Search }])
            }
            Some(method) if !has_model => Err(bad_input!(
                "{} needs a language model. Name one with --model, such as ollama:NAME",
                method.name()
            )),
            None if has_model => Err(bad_input!(
                "--method {} asks no model. Leave out the model, or the method",
                named[0].name()
            )),
            _ => Ok(named.to_vec()),
        }
    }

    pub fn added_to(
        self,
        settings: generate::GenOptions,
        methods: &[Method],
        meter: &Meter,
    ) -> Result<generate::GenOptions> {
        let prompts_wanted = settings
            .search
            .episodes
            .filter(|_| methods.iter().any(|method| method.keeps_every_input()));
        Ok(generate::GenOptions {
            model: self.model.into_settings(prompts_wanted.unwrap_or(0), meter)?,
            batch: self.batch.map_or(settings.batch, usize::from),
            ..settings
        })
    }
}
