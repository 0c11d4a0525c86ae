//! Traces inputs for the explorer, and takes note of whatever their runs show.

use super::sites::{News, Sites};
use crate::exec::budget::Step;
use crate::model::input::Input;
use crate::model::run::{Comparison, End, Run};
use crate::search::evaluator::Evaluator;

#[derive(Default)]
pub struct Tracer {
    pub sites: Sites,
    /// Traced inputs that did something new. The build that traces does not count coverage, so
    /// they have to run again before they can join the corpus.
    pub promising: Vec<Input>,
    /// The fingerprints of the inputs that came nearer to an open site, in this exploration.
    nearer: Vec<u64>,
}

impl Tracer {
    /// Traces the inputs, and sets aside those that did something new or may be findings. `known`
    /// is a trace that has been recorded already, and that the runs probably start like.
    pub fn trace(
        &mut self,
        evaluator: &mut Evaluator,
        inputs: &mut [Input],
        known: &[Comparison],
    ) -> Step<Vec<Run>> {
        let runs = evaluator.trace(inputs)?;
        let all_news = self.sites.record(inputs, &runs, known);
        for ((input, run), News { is_new, is_nearer }) in inputs.iter().zip(&runs).zip(all_news) {
            if is_new || matches!(run.end, End::Crash { .. } | End::Over(_)) {
                self.promising.push(input.clone());
            }
            if is_nearer {
                self.nearer.push(input.fingerprint());
            }
        }
        Ok(runs)
    }

    pub fn came_nearer(&self, input: &Input) -> bool {
        !self.nearer.is_empty() && self.nearer.contains(&input.fingerprint())
    }

    /// Hands what an exploration has found to the corpus.
    pub fn finish_exploration(&mut self, evaluator: &mut Evaluator) -> Step {
        self.nearer.clear();
        for word in self.sites.take_words() {
            evaluator.corpus.vocabulary.learn_word(&word);
        }
        evaluator.try_inputs(std::mem::take(&mut self.promising))
    }
}
