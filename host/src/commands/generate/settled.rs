//! Works out what a model should not be asked about: the code that is infeasible, excused, or not
//! what the tests are wanted for.

use anyhow::Result;

use crate::commands::proving::{ProofBudget, Proving};
use crate::frontend::Subject;
use crate::frontend::source_index::SourceIndex;
use crate::model::goal::{Goal, GoalSet};
use crate::output::accounting::Accountant;
use crate::search::corpus::Corpus;
use crate::search::prompter::Settled;

pub fn find_settled(subject: &Subject, budget: ProofBudget, corpus: &Corpus) -> Result<Settled> {
    let flow = &subject.flow;
    let index = SourceIndex::new(subject.build.documents()?);
    let accountant = Accountant::new(subject, &index);
    let mut goals = accountant.excused_in(flow);

    let mut proving = Proving::new(subject, accountant, budget);
    if proving.is_wanted() {
        proving.reached.add_entries(subject, &corpus.entries)?;
        proving.run_ahead()?;
    }
    goals.union_with(&proved_in_search(subject, &proving));
    // A run that breaks a proof's assumptions may have taken such a branch after all.
    goals.difference_with(&corpus.reach.any);
    goals.union_with(&flow.goals_behind(&goals));

    if let Some(focus) = &subject.focus {
        let all = (0..flow.branch_count())
            .map(Goal::Branch)
            .chain((0..flow.line_count()).map(Goal::Line));
        all.filter(|&goal| !focus.searched.contains(goal)).for_each(|goal| goals.insert(goal));
    }
    Ok(Settled { goals, proofs: proving.into_proofs() })
}

/// Proofs are about the judge's build, whose branches the search's build may number in another way.
/// They are matched by their lines. If a line has other branches in the two, it counts only when all
/// that is left of it is proved.
fn proved_in_search(subject: &Subject, proving: &Proving) -> GoalSet {
    let judged = subject.judge.flow().branches_by_place();
    let mut proved = GoalSet::default();
    for (place, searched) in subject.flow.branches_by_place() {
        let Some(judged) = judged.get(place) else { continue };
        let is_done =
            |&goal: &Goal| proving.has_proved(goal) || proving.reached.by_any.contains(goal);
        for (number, &goal) in searched.iter().enumerate() {
            let is_proved = match judged.len() == searched.len() {
                true => proving.has_proved(judged[number]),
                false => judged.iter().all(is_done),
            };
            if is_proved {
                proved.insert(goal);
            }
        }
    }
    proved
}
