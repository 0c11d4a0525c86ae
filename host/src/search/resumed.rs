//! The search after its own budget has ended, while it takes the solver's answers.
//!
//! All that it does here depends only on the corpus and the seed. So a run that `--time` has cut is
//! still repeated by `--execs`.

use anyhow::Result;

use super::engine::{Search, SearchOutcome, hints_for};
use super::evaluator::Evaluator;
use super::limits::SearchLimits;
use super::policy::{Policy, PolicyConfig, PolicyKind};
use super::strategies::draft::InputHints;
use super::strategies::{Generators, calls};
use crate::exec::budget::{Budget, unless_spent};
use crate::frontend::Subject;
use crate::model::program::{Kind, Source, Type};
use crate::model::suite::StoredInput;
use crate::model::value::{Scalar, Value};
use crate::model::witness::{Given, Pointee, Witness};
use crate::sys::rng::Rng;
use crate::sys::text::Text;

/// A byte of input that does not matter. It is no space, so that it ends no word.
const PADDING: u8 = b'a';
const MOST_ARGUMENTS: u64 = 32;

pub struct Resumed<'a> {
    subject: &'a Subject,
    pub evaluator: Evaluator<'a>,
    hints: InputHints,
    seed: u64,
    rng: Rng,
}

impl<'a> Resumed<'a> {
    pub fn new(subject: &'a Subject, evaluator: Evaluator<'a>, seed: u64) -> Self {
        Self {
            subject,
            evaluator,
            hints: hints_for(subject),
            seed,
            rng: Rng::new(seed).stream(u64::MAX),
        }
    }

    /// Runs an answer. It joins the corpus, or becomes a finding, as any other input would.
    pub fn try_witness(&mut self, witness: &Witness) -> Result<()> {
        let inputs = if self.subject.api.is_some() {
            calls::tests_for(witness, &self.evaluator.corpus, &self.hints, &mut self.rng)
        } else if witness.function == "main" {
            vec![self.evaluator.fit(program_input(witness, self.subject))?]
        } else {
            Vec::new()
        };
        unless_spent(self.evaluator.try_inputs(inputs)).map(drop)
    }

    /// Searches on for this many runs, since the code behind a branch that the solver has opened is
    /// new to the strategies.
    pub fn search_on(mut self, executions: u64) -> Result<SearchOutcome> {
        self.evaluator.budget = Budget::new(Some(executions), None);
        let config = PolicyConfig { kind: PolicyKind::Bandit, ..PolicyConfig::default() };
        let mut generators = Generators::default();
        let search = Search {
            subject: self.subject,
            evaluator: self.evaluator,
            policy: &mut Policy::new(&config, self.seed, None)?,
            proposers: vec![&mut generators],
            limits: SearchLimits { executions: Some(executions), ..SearchLimits::default() },
            seed: !self.seed,
            opening: None,
            reduction_percent: 0.0,
        };
        search.run(|_, _| Ok(()))
    }
}

/// The values, the stdin and the arguments that an answer for `main` asks for.
fn program_input(witness: &Witness, subject: &Subject) -> StoredInput {
    let mut input = StoredInput::default();
    let stdin = &mut input.stdin.0;
    let mut has_stdin_ended = false;
    for (source, given) in &witness.inputs {
        match (source, given) {
            (Source::Value, &Given::Number(bits, of)) => input.values.push(spelled(bits, of)),
            (Source::Value, Given::Buffer { length, content }) => {
                input.values.push(format!("hex:{}", hex::encode(block(*length, content))));
            }
            _ if has_stdin_ended => {}
            (Source::Decimal, &Given::Number(bits, of)) => {
                stdin.extend(format!("{}\n", spelled(bits, of)).bytes())
            }
            (_, &Given::Number(bits, of)) if of.wrap(bits.into()) < 0 => has_stdin_ended = true,
            (_, &Given::Number(bits, _)) => stdin.push(bits as u8),
            (Source::Bytes, Given::Buffer { length, content }) => {
                stdin.extend(block(*length, content))
            }
            (_, Given::Buffer { content, .. }) => {
                stdin.extend(string(content).into_iter().take_while(|&byte| byte != b'\n'));
                stdin.push(b'\n');
            }
        }
    }
    if subject.channels.arguments
        && let [count, vector, ..] = &witness.arguments[..]
    {
        let pointer_bytes = u64::from(vector.bytes);
        let wanted = count
            .number
            .filter(|&count| count <= MOST_ARGUMENTS)
            .map_or(MOST_ARGUMENTS, |count| count.saturating_sub(1));
        for index in 1..=wanted {
            let argument = vector.pointee.data.get(&(index * pointer_bytes));
            input
                .args
                .push(Text(argument.map_or(vec![PADDING], |argument| string(&argument.pointee))));
        }
    }
    input
}

fn spelled(bits: u64, of: Type) -> String {
    match (of.kind, of.bits) {
        (Kind::Real, 32) => Value::from_memory(Scalar::Float, &bits.to_le_bytes()[..4]).decimal(),
        (Kind::Real, _) => Value::from_memory(Scalar::Double, &bits.to_le_bytes()).decimal(),
        _ => of.wrap(bits.into()).to_string(),
    }
}

fn block(length: u64, content: &Pointee) -> Vec<u8> {
    let length = length.min(Pointee::FARTHEST) as usize;
    let mut bytes = Vec::new();
    content.write_over(&mut bytes, 0);
    bytes.resize(length, 0);
    bytes
}

fn string(content: &Pointee) -> Vec<u8> {
    let mut bytes = vec![PADDING];
    content.write_over(&mut bytes, PADDING);
    bytes.into_iter().take_while(|&byte| byte != 0).collect()
}
