//! Turns what is known about a search into a question that fits the model's context.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::code_form::{self, UnreadTest};
use super::excerpt::{Excerpt, Listing};
use super::form::{Field, Form, Stdin};
use crate::frontend::source_index::QuotedGap;
use crate::frontend::test_code::{Declaration, Mistake, Role};
use crate::model::document::words;
use crate::model::strategy::Strategy;
use crate::services::llm::{Prompts, Question, estimate_tokens};

/// The prompts of the methods that have no policy. The others are named after their strategies.
pub const GENERAL_PROMPT: &str = "general";
pub const BOUNDARY_PROMPT: &str = "boundary";
/// The system message, which holds the source.
const SOURCE_PROMPT: &str = "source";

/// The prompts for tests of functions. The first has the strategy as a variable.
pub const CALLS_PROMPT: &str = "calls";
pub const SETUP_PROMPT: &str = "calls-setup";
pub const FORMAT_PROMPT: &str = "calls-format";
pub const REPAIR_PROMPT: &str = "calls-repair";
const CALLS_SOURCE_PROMPT: &str = "calls-source";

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

    // The rest is only for tests of functions.
    pub strategy: &'static str,
    pub api: Vec<String>,
    pub examples: Vec<String>,
    pub failing: Vec<String>,
    pub unread: Vec<UnreadTest>,
}

/// What a prompt shows as much of as it has room for.
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub source: &'a Listing,
    /// `None` for a whole program.
    pub declarations: Option<&'a [Declaration]>,
}

impl TemplateVariables {
    fn render(&self, prompts: &Prompts, name: &str) -> Result<Question> {
        let (system, schema) = match name.starts_with(CALLS_PROMPT) {
            true => (CALLS_SOURCE_PROMPT, code_form::schema(self.count)),
            false => (SOURCE_PROMPT, self.form.schema(self.count)),
        };
        Ok(Question {
            system: prompts.render(system, self)?,
            user: prompts.render(name, self)?,
            schema,
        })
    }

    /// Renders the prompt of this name within `room` tokens. The lists of gaps and tests may take a
    /// third of the room, the API a third of the rest, and the source what is left.
    pub fn fit(
        &mut self,
        prompts: &Prompts,
        name: &str,
        material: Material,
        room: u64,
    ) -> Result<Question> {
        let room_left = |variables: &Self| -> Result<u64> {
            Ok(room.saturating_sub(variables.render(prompts, name)?.tokens()))
        };
        self.shorten_lists(prompts, name, room)?;
        if let Some(declarations) = material.declarations {
            self.api = self.choose_declarations(declarations, material.source, room_left(self)?);
            let shown = material.source.gaps_with_room(&self.gaps, room_left(self)?);
            self.gaps.retain(|gap| shown.contains(&gap.position));
        }
        self.gaps.sort_by_key(|gap| gap.position);

        let focus: Vec<_> = self.gaps.iter().map(|gap| gap.position).collect();
        let mut room_for_source = room_left(self)?;
        loop {
            (self.files, self.is_cut) = material.source.excerpts(&focus, room_for_source);
            // Mending a statement needs only the API. A whole source stays, since a server has cached it.
            if self.is_cut && !self.unread.is_empty() {
                (self.files, self.is_cut) = (Vec::new(), false);
            }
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
        let without_lists = Self {
            gaps: Vec::new(),
            earlier: Vec::new(),
            examples: Vec::new(),
            unread: Vec::new(),
            ..self.clone()
        };
        let fixed_tokens = without_lists.render(prompts, name)?.tokens();
        let room_for_lists = room.saturating_sub(fixed_tokens) / 3;
        while self.render(prompts, name)?.tokens().saturating_sub(fixed_tokens) > room_for_lists {
            if !self.drop_from_lists() {
                break;
            }
        }
        Ok(())
    }

    /// Drops what matters least, and says whether there was anything to drop.
    fn drop_from_lists(&mut self) -> bool {
        // An example is several times as long as a gap.
        const GAPS_PER_EXAMPLE: usize = 8;
        if !self.unread.is_empty() {
            // The mistakes say much even without the code around them.
            let longest = self.unread.iter_mut().max_by_key(|test| test.code.len());
            return match longest.filter(|test| !test.code.is_empty()) {
                Some(test) => !std::mem::take(&mut test.code).is_empty(),
                None => self.unread.len() > 1 && self.unread.pop().is_some(),
            };
        }
        if self.earlier.len() > self.gaps.len() {
            self.earlier.pop();
        } else if self.gaps.len() > 1.max(GAPS_PER_EXAMPLE * self.examples.len().saturating_sub(1))
        {
            self.gaps.pop();
        } else if self.examples.pop().is_some() {
            let number = Some((self.examples.len() + 1).to_string());
            for gap in self.gaps.iter_mut().filter(|gap| gap.reached_by == number) {
                gap.reached_by = None;
            }
        } else {
            return false;
        }
        true
    }

    /// If not all fit, those come first that the gaps, their callers and the examples mention.
    fn choose_declarations(
        &self,
        declarations: &[Declaration],
        source: &Listing,
        room: u64,
    ) -> Vec<String> {
        let positions: Vec<_> = self.gaps.iter().map(|gap| gap.position).collect();
        let mut relevant: BTreeSet<&str> = source.functions_leading_to(&positions);
        let texts =
            self.examples.iter().chain(&self.failing).chain(self.gaps.iter().map(|gap| &gap.text));
        relevant.extend(texts.flat_map(|text| words(text.as_bytes())));
        // A declaration comes after the types that it uses, so going backwards finds those too.
        for declaration in declarations.iter().rev() {
            if relevant.contains(declaration.name.as_str()) {
                relevant.extend(words(declaration.text.as_bytes()));
            }
        }

        let mut order: Vec<_> = (0..declarations.len()).collect();
        order.sort_by_key(|&index| {
            let Declaration { name, role, .. } = &declarations[index];
            (!relevant.contains(name.as_str()), *role == Role::Support)
        });
        let mut room_left = room / 3;
        order.retain(|&index| {
            let left = room_left.checked_sub(estimate_tokens(&declarations[index].text) + 1);
            room_left = left.unwrap_or(room_left);
            left.is_some()
        });
        order.sort_unstable();
        order.into_iter().map(|index| declarations[index].text.clone()).collect()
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
        api: vec![String::new()],
        examples: vec![String::new()],
        failing: vec![String::new()],
        unread: vec![UnreadTest { code: "f()".into(), mistakes: vec![Mistake::default()] }],
        ..TemplateVariables::default()
    };
    let for_programs = [GENERAL_PROMPT, BOUNDARY_PROMPT, SOURCE_PROMPT];
    let for_functions =
        [CALLS_PROMPT, SETUP_PROMPT, FORMAT_PROMPT, REPAIR_PROMPT, CALLS_SOURCE_PROMPT];
    for name in
        Strategy::ALL.map(Strategy::name).into_iter().chain(for_programs).chain(for_functions)
    {
        prompts.render(name, &variables)?;
    }
    Ok(())
}
