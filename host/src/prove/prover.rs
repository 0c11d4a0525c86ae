//! Tries the analyses in turn, with more effort in each round.
//!
//! No analysis suits every program, and it is not known in advance which will. So each gets the same
//! allowance in a round, and the allowance grows from one round to the next. One that cannot succeed
//! thus takes no more than a few times the work of the one that can.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::callers::{Climb, Round, explanation};
use super::facts::{EdgeId, Facts, Start};
use super::intervals::{self, Precision};
use super::ledger::{Client, Ledger};
use super::reasons::{Extent, Ground, Reasons, cut_off_blocks};
use super::symbolic::{Effort, Execution, Scope, Verdict, execute};
use super::work::Work;
use crate::model::goal::Goal;
use crate::model::program::{FunctionId, Program};
use crate::model::witness::Witness;

/// The analyses recurse over the blocks of a function, and over the history of memory.
const STACK_BYTES: usize = 1 << 30;

/// What each analysis may take in the first round, and by how much that grows.
const FIRST_ALLOWANCE: u64 = 40_000_000;
const GROWTH: u64 = 5;

const fn round(
    turns: usize,
    inlined_weight: u64,
    recursion: usize,
    depth: usize,
    terms: usize,
    question_work: u64,
) -> Round {
    let effort = Effort { turns, counted_turns: 16 * turns, inlined_weight, recursion, terms };
    Round { effort, depth, question_work }
}

const ROUNDS: [Round; 6] = [
    round(1, 200, 0, 1, 20_000, 10_000_000),
    round(2, 1000, 0, 2, 100_000, 50_000_000),
    round(4, 3000, 1, 3, 300_000, 200_000_000),
    round(12, 10_000, 2, 5, 600_000, 1_000_000_000),
    round(32, 30_000, 4, 8, 1_000_000, 5_000_000_000),
    round(64, 30_000, 8, 8, 1_000_000, 25_000_000_000),
];

/// The failing side of an assertion is accounted for without a proof, and gets only these rounds.
const ROUNDS_FOR_THOSE_THAT_WAIT: usize = 3;

/// This much beyond the budget may go to better reasons.
const EXPLANATION_WORK: u64 = 50_000_000;

pub struct Proofs {
    /// Why each goal is infeasible. These may be more than were wanted.
    pub reasons: BTreeMap<Goal, String>,
    pub work: u64,
    /// The budget ended before the prover had tried all that it can.
    pub is_cut_short: bool,
    /// The functions that it cannot follow, and so has no proofs for.
    pub opaque_functions: BTreeSet<String>,
}

pub fn prove(program: Program, budget: u64, client: &mut dyn Client) -> Result<Proofs> {
    stacker::grow(STACK_BYTES, || {
        let facts = Facts::of(program);
        let mut work = Work::new(budget);
        let mut prover = Prover {
            facts: &facts,
            ledger: Ledger::new(&facts, client, budget),
            passes_done: 0,
            whole_program: None,
            held_back: BTreeMap::new(),
        };
        let first_open = [prover.ledger.open_edges(false), prover.ledger.open_edges(true)].concat();
        let is_cut_short = !prover.run_rounds(&ROUNDS, false, &mut work)?;
        prover.try_held_back(&mut work)?;
        prover.run_rounds(&ROUNDS[..ROUNDS_FOR_THOSE_THAT_WAIT], true, &mut work)?;
        work.done += prover.explain_bounds(&first_open);

        let reasons = Reasons::new(&facts, &prover.ledger.grounds);
        let opaque = facts.program.functions.iter().filter(|function| function.is_opaque);
        Ok(Proofs {
            reasons: prover
                .ledger
                .proved_goals()
                .map(|(goal, edge)| (goal, reasons.of(edge)))
                .collect(),
            work: work.done,
            is_cut_short,
            opaque_functions: opaque.map(|function| function.name.clone()).collect(),
        })
    })
}

struct Prover<'a> {
    facts: &'a Facts,
    ledger: Ledger<'a>,
    /// How many passes of the interval analysis have run to their end.
    passes_done: usize,
    /// An exact execution of the whole program is kept, with all that its solver has learnt.
    whole_program: Option<Execution<'a>>,
    held_back: BTreeMap<EdgeId, Box<Witness>>,
}

impl Prover<'_> {
    /// Returns false if the budget ended first.
    fn run_rounds(
        &mut self,
        rounds: &[Round],
        for_those_that_wait: bool,
        work: &mut Work,
    ) -> Result<bool> {
        self.whole_program = None;
        let mut allowance = FIRST_ALLOWANCE;
        for &round in rounds {
            for analysis in [Analysis::Intervals, Analysis::WholeProgram, Analysis::Functions] {
                let edges = self.open_edges(for_those_that_wait);
                self.ledger.show_progress(work);
                if edges.is_empty() || work.left() == 0 {
                    return Ok(edges.is_empty());
                }
                let divisor = self.divisor_for(analysis, edges.len());
                work.within(allowance.min(work.left()) / divisor, |work| match analysis {
                    Analysis::Intervals => {
                        self.run_intervals(&edges, work);
                        Ok(())
                    }
                    Analysis::WholeProgram => self.run_whole_program(round, &edges, work),
                    Analysis::Functions => self.run_functions(round, &edges, work),
                })?;
            }
            allowance *= GROWTH;
        }
        Ok(work.left() > 0)
    }

    /// An analysis gets its allowance, or all that is left, divided by this. The interval analysis
    /// settles any number of edges at once, and the solver one at a time. So the solver gets more when
    /// few are left, and most when it has the whole program and only its questions are hard.
    fn divisor_for(&self, analysis: Analysis, open: usize) -> u64 {
        const FEW: usize = 20;
        match analysis {
            Analysis::Intervals if self.whole_program.is_some() && open <= FEW => 10,
            Analysis::Intervals if open <= FEW => 2,
            _ => 1,
        }
    }

    /// An edge that lies behind infeasible ones needs no analysis of its own.
    fn open_edges(&mut self, that_can_wait: bool) -> Vec<EdgeId> {
        let edges = self.ledger.open_edges(that_can_wait);
        for in_function in edges.chunk_by(|one, next| one.function == next.function) {
            let grounds = &self.ledger.grounds;
            let cut_off = cut_off_blocks(self.facts, in_function[0].function, &|edge| {
                grounds.contains_key(&edge)
            });
            for &edge in in_function.iter().filter(|edge| cut_off.contains_key(&edge.block)) {
                self.ledger.add_proof(edge, Ground::default());
            }
        }
        self.ledger.open_edges(that_can_wait)
    }

    /// This proves all that it can, and not only the open edges. That gives the check against the
    /// runs of the search something to find, should the analysis be wrong.
    fn run_intervals(&mut self, open: &[EdgeId], work: &mut Work) {
        // Following paths pays where all states come from one start. A library may be in any state.
        let passes = if self.facts.program.main.is_some() {
            &Precision::PASSES
        } else {
            &Precision::PASSES[..1]
        };
        while let Some(&precision) = passes.get(self.passes_done)
            && open.iter().any(|&edge| self.ledger.is_open(edge))
        {
            let reached = intervals::analyse(self.facts, precision, work);
            for edge in
                self.facts.edges_with_goals().into_iter().filter(|&edge| reached.rules_out(edge))
            {
                let extent = if reached.is_never_called(edge.function) {
                    Extent::NeverCalled
                } else {
                    Extent::Unstated
                };
                self.ledger.add_proof(
                    edge,
                    Ground { extent, bounds: reached.tested_at(edge), given: BTreeSet::new() },
                );
            }
            if !reached.is_complete {
                return;
            }
            self.passes_done += 1;
        }
    }

    /// The functions that only run when `main` calls them, directly or not.
    fn under_main(&self) -> BTreeSet<FunctionId> {
        let facts = self.facts;
        let from_elsewhere =
            facts.reachable_from((0..facts.is_entry.len()).filter(|&id| facts.is_entry[id]));
        &facts.reachable_from(facts.program.main.filter(|&main| facts.can_follow(main)))
            - &from_elsewhere
    }

    fn run_whole_program(&mut self, round: Round, edges: &[EdgeId], work: &mut Work) -> Result<()> {
        let under_main = self.under_main();
        let edges: Vec<_> =
            edges.iter().copied().filter(|edge| under_main.contains(&edge.function)).collect();
        let Some(main) = self.facts.program.main else { return Ok(()) };
        if edges.is_empty() {
            return Ok(());
        }
        // A loop that counts to a constant is unrolled as far as there is room.
        let effort = Effort { counted_turns: round.effort.terms / 100, ..round.effort };
        let kept = self.whole_program.take();
        let Ok(mut execution) = kept
            .map_or_else(|| execute(self.facts, Scope::Program(main), &edges, effort, work), Ok)
        else {
            return Ok(());
        };
        for edge in edges {
            if work.left() == 0 || !self.ledger.is_open(edge) {
                continue;
            }
            match work.within(round.question_work, |work| execution.decide(edge, work)) {
                Ok(Verdict::Infeasible) => {
                    let given = explanation(&mut execution, edge, work);
                    self.ledger.add_proof(
                        edge,
                        Ground { extent: Extent::WholeProgram, bounds: None, given },
                    );
                }
                Ok(Verdict::Allowed(witness)) => {
                    self.ledger.try_witness(&witness, work)?;
                    if execution.is_exact() {
                        self.ledger.given_up.insert(edge);
                    }
                }
                Err(_) => {}
            }
            self.ledger.show_progress(work);
        }
        self.whole_program = Some(execution).filter(Execution::is_exact);
        Ok(())
    }

    fn run_functions(&mut self, round: Round, edges: &[EdgeId], work: &mut Work) -> Result<()> {
        let groups: Vec<_> = edges.chunk_by(|one, next| one.function == next.function).collect();
        let mut climb = Climb {
            facts: self.facts,
            ledger: &mut self.ledger,
            round,
            has_whole_program: self.whole_program.is_some(),
            held_back: &mut self.held_back,
        };
        for (index, edges) in groups.iter().enumerate() {
            // Most functions need far less than an equal share, so each may take nearly two.
            let share = work.left() / (groups.len() - index + 1) as u64 * 2;
            work.within(share, |work| climb.prove(edges[0].function, edges, work))?;
        }
        Ok(())
    }

    /// The interval analysis finds that a pointer is not null, but does not know why. This asks the
    /// solver, for as many of the edges as a little work allows. Returns that work.
    fn explain_bounds(&mut self, edges: &[EdgeId]) -> u64 {
        let mut work = Work::new(EXPLANATION_WORK);
        let lacks_reason =
            |ground: &Ground| ground.extent == Extent::Unstated && ground.bounds.is_some();
        let mut edges = edges.to_vec();
        edges.retain(|edge| self.ledger.grounds.get(edge).is_some_and(lacks_reason));
        edges.sort_unstable();
        for edges in edges.chunk_by(|one, next| one.function == next.function) {
            let scope = Scope::Chain(Start::Anywhere, &[edges[0].function]);
            let effort = Effort { inlined_weight: 0, terms: 0, ..ROUNDS[0].effort };
            let Ok(mut execution) = execute(self.facts, scope, edges, effort, &mut work) else {
                break;
            };
            for edge in edges {
                if work.left() > 0
                    && let Some(ground) = self.ledger.grounds.get_mut(edge)
                {
                    ground.given = explanation(&mut execution, *edge, &mut work);
                }
            }
        }
        work.done
    }

    fn try_held_back(&mut self, work: &mut Work) -> Result<()> {
        for (edge, witness) in std::mem::take(&mut self.held_back) {
            if self.facts.program.main.is_none() && self.ledger.is_open(edge) && work.left() > 0 {
                self.ledger.try_witness(&witness, work)?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Analysis {
    Intervals,
    /// Symbolic execution from the start of `main`.
    WholeProgram,
    /// Symbolic execution of each function, and then of its callers.
    Functions,
}
