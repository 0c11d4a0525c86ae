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
    // A marker excuses both ways of its line, but only an untaken one cuts off what lies behind it.
    goals.difference_with(&corpus.reach.any);
    goals.union_with(&flow.goals_behind(&goals));

    if let Some(focus) = &subject.focus {
        let all = (0..flow.branch_count())
            .map(Goal::Branch)
            .chain((0..flow.line_count()).map(Goal::Line));
        all.filter(|&goal| !focus.searched.contains(goal)).for_each(|goal| goals.insert(goal));
    }

    let mut proving = Proving::new(subject, accountant, budget);
    if proving.is_wanted() {
        proving.reached.add_entries(subject, &corpus.entries)?;
        proving.run_ahead()?;
    }
    let mut settled = Settled { goals, spare_branches: Vec::new(), proofs: proving.into_proofs() };
    add_infeasible(&mut settled, subject);
    Ok(settled)
}

/// Proofs are about the judge's build, which numbers its goals in another way than the search's.
/// So the two are matched by their lines.
fn add_infeasible(settled: &mut Settled, subject: &Subject) {
    let judge = subject.judge.flow();
    let mut infeasible: GoalSet = settled.proofs.keys().copied().collect();
    infeasible.union_with(&judge.goals_behind(&infeasible));
    let count_infeasible =
        |goals: &[Goal]| goals.iter().filter(|&&goal| infeasible.contains(goal)).count();

    let judged_lines = judge.lines_by_place();
    for (place, lines) in subject.flow.lines_by_place() {
        if judged_lines.get(place).is_none_or(|judged| count_infeasible(judged) == judged.len()) {
            lines.into_iter().for_each(|goal| settled.goals.insert(goal));
        }
    }
    let judged_branches = judge.branches_by_place();
    for (place, branches) in subject.flow.branches_by_place() {
        let judged = judged_branches.get(place).map_or(&[][..], Vec::as_slice);
        if judged.is_empty() {
            branches.into_iter().for_each(|goal| settled.goals.insert(goal));
        } else if judged.len() == branches.len() {
            let pairs = branches
                .into_iter()
                .zip(judged)
                .filter(|(_, judged)| infeasible.contains(**judged));
            pairs.for_each(|(goal, _)| settled.goals.insert(goal));
        } else {
            // Each check adds two branches, of which a sound run takes only one.
            let checks = branches.len().saturating_sub(judged.len()) / 2;
            settled.spare_branches.push((branches, checks + count_infeasible(judged)));
        }
    }
}
