//! Turns what is known about a search into a question that fits the model's context.

use anyhow::Result;
use serde::Serialize;

use super::excerpt::{Excerpt, Listing};
use super::form::{Field, Form, Stdin};
use crate::frontend::source_index::QuotedGap;
use crate::model::strategy::Strategy;
use crate::services::llm::{Prompts, Question};

/// The prompts of the methods that have no policy. The others are named after their strategies.
pub const GENERAL_PROMPT: &str = "general";
pub const BOUNDARY_PROMPT: &str = "boundary";
/// The system message, which holds the source.
const SOURCE_PROMPT: &str = "source";

/// The variables that the templates can use. docs/models.md lists them.
#[derive(Clone, Default, Serialize)]
pub struct TemplateVariables {
    pub language: &'static str,
    pub files: Vec<Excerpt>,
    pub is_cut: bool,
    pub form: Form,
    pub count: usize,
    pub line_percent: usize,
    pub branch_percent: usize,
    pub gaps: Vec<QuotedGap>,
    pub earlier: Vec<String>,
}

impl TemplateVariables {
    fn render(&self, prompts: &Prompts, name: &str) -> Result<Question> {
        Ok(Question {
            system: prompts.render(SOURCE_PROMPT, self)?,
            user: prompts.render(name, self)?,
            schema: self.form.schema(self.count),
        })
    }

    /// Fills in the source, and renders the prompt of this name within `room` tokens. The lists of
    /// gaps and earlier inputs may take a third of the room, and the source gets the rest.
    pub fn fit(
        &mut self,
        prompts: &Prompts,
        name: &str,
        source: &Listing,
        room: u64,
    ) -> Result<Question> {
        self.shorten_lists(prompts, name, room)?;
        let focus: Vec<_> = self.gaps.iter().map(|gap| gap.position).collect();
        let mut room_for_source = room.saturating_sub(self.render(prompts, name)?.tokens());
        loop {
            (self.files, self.is_cut) = source.excerpts(&focus, room_for_source);
            let question = self.render(prompts, name)?;
            // The template adds words of its own around each file, so it may take a few tries.
            let excess = question.tokens().saturating_sub(room);
            if excess == 0 || room_for_source == 0 {
                return Ok(question);
            }
            room_for_source = room_for_source.saturating_sub(excess.max(room_for_source / 50));
        }
    }

    fn shorten_lists(&mut self, prompts: &Prompts, name: &str, room: u64) -> Result<()> {
        let without_lists = Self { gaps: Vec::new(), earlier: Vec::new(), ..self.clone() };
        let fixed_tokens = without_lists.render(prompts, name)?.tokens();
        let room_for_lists = room.saturating_sub(fixed_tokens) / 3;
        while self.render(prompts, name)?.tokens().saturating_sub(fixed_tokens) > room_for_lists {
            if self.earlier.len() > self.gaps.len() {
                self.earlier.pop();
            } else if self.gaps.len() > 1 {
                self.gaps.pop();
            } else {
                break;
            }
        }
        Ok(())
    }
}

/// Renders each template once with every variable set, so that a mistake in a user's template shows
/// before any work is done.
pub fn try_prompts(prompts: &Prompts) -> Result<()> {
    let stdin = Some(Stdin::Record { fields: vec![Field { name: String::new(), kind: "" }] });
    let condition = QuotedGap {
        is_condition: true,
        parts: vec![String::new()],
        reached_by: Some("{}".into()),
        ..QuotedGap::default()
    };
    let variables = TemplateVariables {
        files: vec![Excerpt::default()],
        is_cut: true,
        form: Form { stdin, values: Some("integer"), args: true, files: true },
        gaps: vec![condition, QuotedGap::default()],
        earlier: vec![String::new()],
        ..TemplateVariables::default()
    };
    let others = [GENERAL_PROMPT, BOUNDARY_PROMPT, SOURCE_PROMPT];
    for name in Strategy::ALL.map(Strategy::name).into_iter().chain(others) {
        prompts.render(name, &variables)?;
    }
    Ok(())
}
