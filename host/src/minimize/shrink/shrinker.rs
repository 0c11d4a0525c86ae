//! The current input, and the ways in which a pass tries edits on it. Passes can only change the
//! input through this type, which is what guarantees that the oracle has accepted every change.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::oracle::Oracle;
use crate::model::input::Input;
use crate::model::run::Read;

const MAX_SWEEP_BATCH: usize = 32;
const ALTERNATIVES_PER_BATCH: usize = 8;

pub struct Shrinker<'a> {
    input: Input,
    oracle: &'a mut dyn Oracle,
    /// The fingerprints of the candidates that have failed. Passes often come up with one again.
    rejected: FxHashSet<u64>,
    /// While this is set, the oracle's last checks are put off.
    is_hasty: bool,
}

impl<'a> Shrinker<'a> {
    pub fn new(input: Input, oracle: &'a mut dyn Oracle) -> Self {
        Self { input, oracle, rejected: FxHashSet::default(), is_hasty: false }
    }

    /// Runs some passes, and makes the oracle's last checks only on their result. If that fails
    /// them, the passes run again with those checks at every step.
    pub fn hastily(&mut self, passes: impl Fn(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.input.clone();
        self.is_hasty = true;
        passes(self)?;
        self.is_hasty = false;
        if self.input != before && !self.oracle.passes_last_checks(&self.input)? {
            self.input = before;
            passes(self)?;
        }
        Ok(())
    }

    /// The current input after an edit, unless that changes nothing or is known to fail.
    fn edited(&self, edit: impl FnOnce(&mut Input)) -> Option<Input> {
        let mut candidate = self.input.clone();
        edit(&mut candidate);
        candidate.make_runnable();
        let is_untried =
            candidate != self.input && !self.rejected.contains(&candidate.fingerprint());
        is_untried.then_some(candidate)
    }

    /// The simplest input so far that does the job.
    pub fn input(&self) -> &Input {
        &self.input
    }

    pub fn into_input(self) -> Input {
        self.input
    }

    /// The reads that the subject makes on the current input.
    pub fn reads(&mut self) -> Result<Vec<Read>> {
        self.oracle.reads(&self.input)
    }

    pub fn is_spent(&self) -> bool {
        self.oracle.is_spent()
    }

    /// Tries the edits numbered `count - 1` down to 0, and keeps every one that works.
    ///
    /// Each edit applies to what the ones before it left. Edits should be numbered by their
    /// position in the input: going backwards, a deletion then does not shift the places still to
    /// be edited.
    ///
    /// Candidates in a batch are all made from the same input, so those after a success are wasted.
    /// The batch therefore starts at one, doubles while edits fail, and goes back to one on
    /// success.
    pub fn sweep(&mut self, count: usize, edit: impl Fn(&mut Input, usize)) -> Result<()> {
        let mut untried = count;
        let mut batch_size = 1;
        while untried > 0 && !self.is_spent() {
            let mut indices = Vec::new();
            let mut candidates = Vec::new();
            for index in (0..untried).rev() {
                if let Some(candidate) = self.edited(|input| edit(input, index)) {
                    indices.push(index);
                    candidates.push(candidate);
                }
                if candidates.len() == batch_size {
                    break;
                }
            }
            if let Some(accepted) = self.adopt_first_good(&candidates)? {
                untried = indices[accepted];
                batch_size = 1;
            } else {
                untried = indices.last().copied().unwrap_or(0);
                batch_size = MAX_SWEEP_BATCH.min(2 * batch_size);
            }
        }
        Ok(())
    }

    /// Tries alternative edits in order, and keeps only the first that works. The best should
    /// therefore come first. Returns whether any worked.
    pub fn try_alternatives<T>(
        &mut self,
        alternatives: impl IntoIterator<Item = T>,
        edit: impl Fn(&mut Input, T),
    ) -> Result<bool> {
        let mut candidates = Vec::new();
        for alternative in alternatives {
            candidates.extend(self.edited(|input| edit(input, alternative)));
        }
        for batch in candidates.chunks(ALTERNATIVES_PER_BATCH) {
            if self.is_spent() {
                break;
            }
            if self.adopt_first_good(batch)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Makes the first candidate that the oracle accepts the current input, and returns its index.
    /// It asks the oracle even if that is spent.
    pub fn adopt_first_good(&mut self, candidates: &[Input]) -> Result<Option<usize>> {
        let found = match self.is_hasty {
            _ if candidates.is_empty() => None,
            true => self.oracle.first_likely(candidates)?,
            false => self.oracle.first_good(candidates)?,
        };
        let failed = found.as_ref().map_or(candidates.len(), |(index, _)| *index);
        self.rejected.extend(candidates[..failed].iter().map(Input::fingerprint));
        let Some((index, input)) = found else { return Ok(None) };
        self.input = input;
        Ok(Some(index))
    }
}
