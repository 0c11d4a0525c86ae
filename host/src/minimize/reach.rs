//! What all the runs of a search have reached, as the judge sees it. The prover needs that to know
//! what is left, and to check its proofs.

use std::sync::Arc;

use anyhow::Result;

use super::cover::{Choice, Selection};
use super::measure::observe;
use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::goal::GoalSet;
use crate::search::corpus::CorpusEntry;
use crate::sys::process::parallel_map_with;

/// Branches as the judge numbers them, and vectors.
#[derive(Clone, Default)]
pub struct Reached {
    pub by_any: GoalSet,
    /// By the runs that are not white-box. Only those keep to what a proof assumes.
    pub by_callers: GoalSet,
}

impl Reached {
    pub fn add(&mut self, goals: &GoalSet, is_white_box: bool) {
        self.by_any.union_with(goals);
        if !is_white_box {
            self.by_callers.union_with(goals);
        }
    }

    /// Any run of the search is in the corpus, or took only branches that those in the corpus take.
    /// So it is enough to replay a cover of them. A run that crashes or hangs leaves no counts.
    pub fn add_entries(&mut self, subject: &Subject, entries: &[Arc<CorpusEntry>]) -> Result<()> {
        let ended = entries.iter().filter(|entry| entry.end.can_be_a_test());
        let ended: Vec<_> =
            ended.filter_map(|entry| Some((entry, entry.goals.as_ref()?))).collect();
        let mut choices = Vec::new();
        for &(entry, goals) in &ended {
            self.add(&goals.vectors(), entry.is_white_box);
            choices.push(Choice {
                goals,
                tier: entry.is_white_box.into(),
                size: entry.input.size(),
            });
        }
        let cover: Vec<_> =
            Selection::CoverByTier.choose(&choices).into_iter().map(|at| ended[at].0).collect();
        if cover.is_empty() {
            return Ok(());
        }
        let goals = parallel_map_with(
            &mut Replayer::one_for_each_core(&*subject.build)?,
            &cover,
            |replayer, entry| Ok(observe(subject, replayer, &entry.input.stored(), 0)?.1),
        )?;
        for (entry, goals) in cover.iter().zip(goals) {
            self.add(&goals, entry.is_white_box);
        }
        Ok(())
    }
}
