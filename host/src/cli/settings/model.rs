//! What the options that concern a language model mean.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::cli::arguments::{ModelArgs, PromptArgs};
use crate::commands::generate::GenOptions;
use crate::model::method::Method;
use crate::research::{blackbox, reduce};
use crate::search::prompter;
use crate::services::llm::{
    Access, Connection, Meter, ModelConfig, ModelName, Prompts, RECORDING_FORMAT, Recording, Setup,
    Templates,
};
use crate::sys::error::bad_input;

const DEFAULT_CALLS: u64 = 50;
const DEFAULT_TOKENS: u64 = 500_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// What OpenAI advises leaving for a model that thinks.
const DEFAULT_REASONING: u64 = 25_000;

impl ModelArgs {
    fn has_model(&self) -> bool {
        self.model.is_some() || self.replay.is_some()
    }

    /// `None` if no model is named. `planned_prompts` is how many prompts the command means to
    /// send, or 0 if it cannot tell. It raises the default of `--max-calls`.
    pub fn into_settings(self, planned_prompts: u64, meter: &Meter) -> Result<Option<ModelConfig>> {
        self.refuse_what_a_program_cannot_take()?;
        let (mut setup, access) = match (self.replay, self.model) {
            (None, None) => return Ok(None),
            (Some(folder), model) => load_recording(folder, model)?,
            (None, Some(model)) => {
                let timeout = self.model_timeout.unwrap_or(DEFAULT_TIMEOUT);
                let connection = Connection::prepare(&model, self.base_url, timeout)?;
                (default_setup(model, planned_prompts), Access::Live(connection))
            }
        };
        // A limit that the user has set holds for the reasoning too.
        if self.context.is_some() || self.max_reply.is_some() {
            setup.reasoning = 0;
        }
        setup.context = self.context.unwrap_or(setup.context);
        setup.max_calls = self.max_calls.unwrap_or(setup.max_calls);
        setup.max_tokens = self.max_tokens.unwrap_or(setup.max_tokens);
        setup.max_reply = self.max_reply.or(setup.max_reply);
        setup.temperature = self.temperature.or(setup.temperature);
        setup.top_p = self.top_p.or(setup.top_p);
        setup.effort = self.effort.or(setup.effort);
        if let Some(folder) = self.prompts {
            setup.prompts.replace_from(&folder)?;
        }
        check_templates(&setup.prompts)?;
        Ok(Some(ModelConfig { setup, access, meter: meter.clone() }))
    }

    fn refuse_what_a_program_cannot_take(&self) -> Result<()> {
        let given = [
            ("--base-url", self.base_url.is_some()),
            ("--temperature", self.temperature.is_some()),
            ("--top-p", self.top_p.is_some()),
            ("--effort", self.effort.is_some()),
        ];
        match (&self.model, given.into_iter().find(|(_, is_given)| *is_given)) {
            (Some(ModelName::Command(_)), Some((option, _))) => Err(bad_input!(
                "a program is given only the prompt, and not {option}. Give it its own option \
                 instead, as in --model 'command:PROGRAM OPTION'"
            )),
            _ => Ok(()),
        }
    }
}

fn load_recording(folder: PathBuf, named: Option<ModelName>) -> Result<(Setup, Access)> {
    let (setup, recording) = Recording::load(folder)?;
    if let Some(named) = named
        && named != setup.model
    {
        return Err(bad_input!(
            "the recording is of {}, not of {named}. Leave out --model",
            setup.model
        ));
    }
    Ok((setup, Access::Replay(recording)))
}

fn default_setup(model: ModelName, planned_prompts: u64) -> Setup {
    Setup {
        format: RECORDING_FORMAT,
        context: model.default_context(),
        model,
        max_calls: DEFAULT_CALLS.max(planned_prompts.saturating_mul(2)),
        max_tokens: DEFAULT_TOKENS,
        max_reply: None,
        reasoning: DEFAULT_REASONING,
        temperature: None,
        top_p: None,
        effort: None,
        prompts: Templates::built_in(),
    }
}

/// Renders every template once, so that a mistake in one shows before any work is done.
fn check_templates(templates: &Templates) -> Result<()> {
    let prompts = Prompts::compile(templates)?;
    prompter::try_prompts(&prompts)?;
    reduce::try_prompts(&prompts)?;
    blackbox::try_prompts(&prompts)?;
    Ok(())
}

impl PromptArgs {
    /// The methods that the user named, or else the default one. It fails if one needs a model
    /// that is not named, or if none would use the model that is.
    pub(super) fn methods(&self, named: &[Method]) -> Result<Vec<Method>> {
        let has_model = self.model.has_model();
        if named.is_empty() {
            return Ok(vec![if has_model { Method::Assisted } else { Method::Search }]);
        }
        match named.iter().find(|method| method.needs_model()) {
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

    pub(super) fn apply_to(
        self,
        settings: &mut GenOptions,
        methods: &[Method],
        meter: &Meter,
    ) -> Result<()> {
        // The papers' methods send one prompt in each episode.
        let is_from_a_paper = methods.iter().any(|method| method.keeps_every_input());
        let planned_prompts =
            if is_from_a_paper { settings.limits.episodes.unwrap_or(0) } else { 0 };
        settings.model = self.model.into_settings(planned_prompts, meter)?;
        settings.shows_gaps = self.show_gaps;
        if let Some(batch) = self.batch {
            settings.batch = batch.into();
        }
        Ok(())
    }
}
