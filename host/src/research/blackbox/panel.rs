//! Puts an agent's question to the model.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::specification::{Specification, Test};
use crate::services::llm::{Ending, Prompts, Question, SharedModel, Usage, without_thinking};

const PROMPT_PREFIX: &str = "blackbox-";

/// What a template can use.
#[derive(Serialize)]
struct Facts<'a> {
    function: &'a str,
    specification: &'a str,
    plan: &'a str,
    suites: Vec<Vec<&'a str>>,
    is_second_try: bool,
}

/// What one agent is asked, beside the specification.
#[derive(Default)]
pub struct Task<'a> {
    /// The name of the call, which must be unique within its trial.
    pub agent: String,
    /// The names of the templates of the system message and of the question.
    pub system: &'a str,
    pub prompt: &'a str,
    pub plan: &'a str,
    pub suites: &'a [&'a [Test]],
    pub schema: Value,
    pub is_second_try: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub agent: String,
    pub usage: Usage,
    /// What went wrong with the call or its reply, if anything did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trouble: Option<String>,
    /// The trouble was the server's, so the next run makes the call again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_second_try: bool,
}

impl Call {
    /// Only the first trouble is kept, since it is the cause of any later one.
    pub fn note(&mut self, trouble: impl Into<String>) {
        self.trouble.get_or_insert_with(|| trouble.into());
    }

    pub fn is_cut_off(&self) -> bool {
        self.usage.replies_cut_off > 0
    }
}

/// The agents of one problem in one run.
pub struct Panel<'a> {
    pub model: &'a SharedModel,
    pub specification: &'a Specification,
    /// The start of each call's label in the recording, which names the problem and the run.
    pub label: String,
}

impl Panel<'_> {
    /// Returns the call and the text of its reply. That is empty if the call had trouble.
    pub fn ask(&self, task: Task) -> Result<(Call, String)> {
        let Task { agent, system, prompt, plan, suites, schema, is_second_try } = task;
        let Specification { function, text, .. } = self.specification;
        let suites =
            suites.iter().map(|tests| tests.iter().map(|test| test.code.as_str()).collect());
        let facts =
            Facts { function, specification: text, plan, suites: suites.collect(), is_second_try };
        let render =
            |name: &str| self.model.prompts().render(&format!("{PROMPT_PREFIX}{name}"), &facts);
        let question = Question { system: render(system)?, user: render(prompt)?, schema };

        let answer = self.model.ask(&format!("{}/{agent}", self.label), question)?;
        let reply = without_thinking(&answer.text);
        let trouble = match answer.ending {
            Ending::Complete | Ending::CutOff => {
                reply.trim().is_empty().then(|| "its reply is empty".into())
            }
            Ending::Refused => Some("the model refused".into()),
            Ending::TooLong => Some(format!("its prompt is too long: {}", answer.text)),
            Ending::Failed => Some(answer.text.clone()),
        };
        let reply = if trouble.is_none() { reply.into() } else { String::new() };
        let failed = answer.ending == Ending::Failed;
        Ok((Call { agent, usage: answer.usage, trouble, failed, is_second_try }, reply))
    }
}

/// Finds a mistake in a user's template before any call.
pub fn try_prompts(prompts: &Prompts) -> Result<()> {
    let names =
        covhound_prompts::TEMPLATES.iter().filter_map(|(file, _)| file.strip_suffix(".txt"));
    for name in names.filter(|name| name.starts_with(PROMPT_PREFIX)) {
        for (plan, is_second_try) in [("", false), ("a plan", true)] {
            let suites = vec![vec!["a test"]; 2];
            prompts.render(
                name,
                &Facts { function: "f", specification: "", plan, suites, is_second_try },
            )?;
        }
    }
    Ok(())
}
