//! Works out from a run's counts which branches and lines it reached.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::failures::{Failure, Shape};
use super::graph::{Graph, Probes};
use super::lines::{BlockLines, LineTable};
use super::paths::Paths;
use crate::model::coverage::{Coverage, Place};
use crate::model::goal::{Goal, GoalSet};
use crate::sys::rng::scramble;

pub(super) const NONE: u32 = u32::MAX;

/// A block of the spanning forest. The nodes below it follow it directly.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub parent: u32,
    pub arc: u32,
    /// 1 if the arc leads to the parent, and -1 if it comes from there.
    pub direction: i32,
}

impl Node {
    const ROOT: Self = Self { parent: NONE, arc: NONE, direction: 0 };
}

/// An arc that has a counter, and the nodes at its ends.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub from: u32,
    pub to: u32,
    pub arc: u32,
}

#[derive(Default)]
struct Branch {
    /// An index into `Flow::lines`.
    line: u32,
    /// All branches of its decision.
    siblings: Range<usize>,
    /// The block that it leads to.
    target: usize,
    /// An index into `Flow::functions`.
    function: usize,
    failure: Option<Failure<u32>>,
}

pub struct Flow {
    pub(super) nodes: Vec<Node>,
    pub(super) counters: Vec<Option<Counter>>,
    /// The goals that each arc reaches: `arc_goals[arc_goals_at[arc]..arc_goals_at[arc + 1]]`.
    arc_goals: Vec<Goal>,
    arc_goals_at: Vec<u32>,
    /// For each arc a line near it, as an index into `lines`.
    arc_lines: Vec<u32>,
    branches: Vec<Branch>,
    /// The name of each function.
    functions: Vec<String>,
    lines: Vec<Place>,
    /// The number of entries at the end of `lines` that are goals, but that no figure counts.
    extras: usize,
    /// The goals that the coverage tool does not count.
    uncounted: GoalSet,
    /// The blocks of all functions, if the flow was made from graphs.
    paths: Paths,
    /// The name, the start and the last line of each function that the user wrote.
    pub spans: Vec<(String, Place, u32)>,
}

impl Flow {
    fn empty(counter_count: usize) -> Self {
        Self {
            nodes: Vec::new(),
            counters: vec![None; counter_count],
            arc_goals: Vec::new(),
            arc_goals_at: vec![0],
            arc_lines: Vec::new(),
            branches: Vec::new(),
            functions: Vec::new(),
            lines: Vec::new(),
            extras: 0,
            uncounted: GoalSet::default(),
            paths: Paths::default(),
            spans: Vec::new(),
        }
    }

    /// For a language whose counters each stand for one goal. Each becomes an arc from a single
    /// node to itself, so the solver has nothing to work out.
    pub fn of_probes(Probes { counters, decisions, lines, extras, excused }: Probes) -> Self {
        let mut flow = Self { extras: extras.len(), ..Self::empty(counters) };
        flow.nodes.push(Node::ROOT);
        let lines = [lines, extras].concat();

        // One counter may stand for a branch and for the lines that it leads to.
        let mut probes = BTreeMap::<u32, (u32, Vec<Goal>)>::new();
        let mut line_numbers = BTreeMap::new();
        for (number, (place, _)) in (0u32..).zip(&lines) {
            line_numbers.entry(place).or_insert(number);
        }
        for (place, branch_counters) in &decisions {
            let Some(&line) = line_numbers.get(place) else { continue };
            let siblings = flow.branch_count()..flow.branch_count() + branch_counters.len();
            for &counter in branch_counters {
                probes
                    .entry(counter)
                    .or_insert((line, Vec::new()))
                    .1
                    .push(Goal::Branch(flow.branch_count()));
                flow.branches.push(Branch {
                    line,
                    siblings: siblings.clone(),
                    ..Branch::default()
                });
            }
        }
        for (line, (place, counter)) in lines.into_iter().enumerate() {
            probes.entry(counter).or_insert((line as u32, Vec::new())).1.push(Goal::Line(line));
            flow.lines.push(place);
        }
        for (counter, (line, goals)) in probes {
            flow.add_probe(counter, goals, line);
        }
        let extras = (flow.line_count() - flow.extras..flow.line_count()).map(Goal::Line);
        let arcs = excused.iter().filter_map(|&counter| flow.counters[counter as usize]);
        flow.uncounted =
            arcs.flat_map(|counter| flow.goals_of(counter.arc)).chain(extras).collect();
        flow
    }

    fn add_probe(&mut self, counter: u32, goals: Vec<Goal>, line: u32) {
        let arc = self.arc_lines.len() as u32;
        self.counters[counter as usize] = Some(Counter { from: 0, to: 0, arc });
        self.arc_goals.extend(goals);
        self.arc_goals_at.push(self.arc_goals.len() as u32);
        self.arc_lines.push(line);
    }

    pub fn new(graphs: &[Graph], counter_count: usize) -> Self {
        let table = LineTable::of(graphs);
        let mut flow = Self::empty(counter_count);
        for (graph, blocks) in graphs.iter().zip(&table.blocks) {
            flow.paths.add(graph);
            flow.add_tree(graph);
            flow.add_arcs(graph, blocks, &table);
            flow.functions.push(graph.name.clone());
            if let Some(start) = graph.start.clone().filter(|_| !graph.artificial) {
                flow.spans.push((graph.name.clone(), start, graph.end_line));
            }
        }
        flow.lines = table.places;
        flow
    }

    /// Gives each arc of a function its goals: the branch that it is, and the lines that it enters.
    fn add_arcs(&mut self, graph: &Graph, blocks: &[BlockLines], table: &LineTable) {
        let shape = Shape::of(graph, blocks);
        let any_line = blocks.iter().find_map(|block| block.all.first());

        // The arcs that leave one block are listed together, so its branches are neighbours too.
        for arcs in graph.arcs.chunk_by(|one, next| one.from == next.from) {
            let first_branch = self.branch_count();
            for arc in arcs {
                let from = &blocks[arc.from];
                let to = &blocks[arc.to];
                if !arc.fake && shape.ways_out(arc.from) > 1 {
                    for &line in &from.ended {
                        self.arc_goals.push(Goal::Branch(self.branch_count()));
                        self.branches.push(Branch {
                            line,
                            target: arc.to,
                            function: self.functions.len(),
                            failure: shape.failure(line, arc.to),
                            ..Branch::default()
                        });
                    }
                    self.arc_goals
                        .extend(graph.vectors.get(&arc.to).map(|&each| Goal::Vector(each)));
                }
                let lines = table.lines_run_by(to).into_iter();
                self.arc_goals.extend(lines.map(|line| Goal::Line(line as usize)));
                self.arc_goals_at.push(self.arc_goals.len() as u32);
                let nearby_line = from.all.last().or(to.all.first()).or(any_line);
                self.arc_lines.push(nearby_line.copied().unwrap_or(NONE));
            }
            let siblings = first_branch..self.branch_count();
            for branch in &mut self.branches[first_branch..] {
                branch.siblings = siblings.clone();
            }
        }
    }

    /// Adds a function's spanning tree, which is made of the arcs that have no counter, and then its
    /// counters. This must come before [`Self::add_arcs`].
    fn add_tree(&mut self, graph: &Graph) {
        let arcs = || (self.arc_lines.len() as u32..).zip(&graph.arcs);
        // Whatever enters a function leaves it, so its entry and its exit are one node.
        let merged = |block: usize| if block == 1 { 0 } else { block };

        let mut neighbours = vec![Vec::new(); graph.blocks.len()];
        for (index, arc) in arcs().filter(|(_, arc)| !arc.counted) {
            neighbours[merged(arc.from)].push((merged(arc.to), index, -1));
            neighbours[merged(arc.to)].push((merged(arc.from), index, 1));
        }

        // A depth-first walk numbers the nodes so that each comes after its parent.
        let mut node_of_block = vec![NONE; graph.blocks.len()];
        for root in 0..graph.blocks.len() {
            let mut pending = vec![(root, Node::ROOT)];
            while let Some((block, node)) = pending.pop() {
                if node_of_block[block] != NONE {
                    continue;
                }
                let parent = self.nodes.len() as u32;
                node_of_block[block] = parent;
                self.nodes.push(node);
                for &(child, arc, direction) in &neighbours[block] {
                    pending.push((child, Node { parent, arc, direction }));
                }
            }
        }

        let slots = self.counters.iter_mut().skip(graph.first_counter);
        for (slot, (index, arc)) in slots.zip(arcs().filter(|(_, arc)| arc.counted)) {
            let from = node_of_block[merged(arc.from)];
            let to = node_of_block[merged(arc.to)];
            *slot = Some(Counter { from, to, arc: index });
        }
    }

    /// Arcs are numbered through all the graphs.
    pub fn goals_of(&self, arc: u32) -> impl Iterator<Item = Goal> {
        let [start, end] = [arc, arc + 1].map(|arc| self.arc_goals_at[arc as usize] as usize);
        self.arc_goals[start..end].iter().copied()
    }

    pub fn uncounted(&self) -> &GoalSet {
        &self.uncounted
    }

    /// The goals that a function can get to only through one of the `closed` branches.
    pub fn goals_behind(&self, closed: &GoalSet) -> GoalSet {
        let is_closed =
            |arc| self.goals_of(arc).any(|goal| goal.branch().is_some() && closed.contains(goal));
        let (mut behind, mut open) = (GoalSet::default(), GoalSet::default());
        for (arc, can_be_passed) in (0..).zip(self.paths.passable(is_closed)) {
            let goals = if can_be_passed { &mut open } else { &mut behind };
            self.goals_of(arc).for_each(|goal| goals.insert(goal));
        }
        behind.difference_with(&open);
        behind
    }

    pub fn branch_count(&self) -> usize {
        self.branches.len()
    }

    /// The number of line goals, with the extras that no figure counts.
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// All branches of the decision that a branch belongs to, with that one.
    pub fn siblings(&self, branch: usize) -> Range<usize> {
        self.branches[branch].siblings.clone()
    }

    /// The branches of each decision.
    pub fn decisions(&self) -> impl Iterator<Item = Range<usize>> {
        let first_branches = (0..self.branch_count()).filter(|&at| self.siblings(at).start == at);
        first_branches.map(|branch| self.siblings(branch))
    }

    /// The goals that a run reached, given pairs of a counter and its count.
    pub fn solve(&self, counts: &[(u32, u32)]) -> GoalSet {
        let mut goals = GoalSet::with_capacity(self.branch_count(), self.line_count());
        // The surplus of a node is what the counted arcs bring to it, less what they take away.
        let mut surplus = vec![0i32; self.nodes.len()];
        let mut add = |node: u32, count: i32| {
            surplus[node as usize] = surplus[node as usize].wrapping_add(count)
        };
        for &(index, count) in counts.iter().filter(|(_, count)| *count > 0) {
            let Some(Some(counter)) = self.counters.get(index as usize) else { continue };
            add(counter.to, count as i32);
            add(counter.from, (count as i32).wrapping_neg());
            self.goals_of(counter.arc).for_each(|goal| goals.insert(goal));
        }
        // Going from the leaves up, a subtree's surplus can only leave by the arc to its parent.
        for index in (0..surplus.len()).rev() {
            let below = surplus[index];
            if below == 0 || self.nodes[index].parent == NONE {
                continue;
            }
            let node = self.nodes[index];
            surplus[node.parent as usize] = surplus[node.parent as usize].wrapping_add(below);
            if below.wrapping_mul(node.direction) > 0 {
                self.goals_of(node.arc).for_each(|goal| goals.insert(goal));
            }
        }
        goals
    }

    /// A weight for each counter, such that the wrapping sum of weight times count is 0 for a run
    /// that reached only `known` goals. For any other it is a hash of what was new.
    pub fn weights(&self, known: &GoalSet) -> Vec<u32> {
        self.fold(|arc| {
            let is_known = self.goals_of(arc).all(|goal| known.contains(goal));
            if is_known { 0 } else { scramble(u64::from(arc) + 1) as u32 | 1 }
        })
    }

    /// Weights such that the wrapping sum of weight times count is the number of arcs that a run passed.
    pub fn lengths(&self) -> Vec<u32> {
        self.fold(|_| 1)
    }

    /// Turns a worth for each arc into a weight for each counter, such that the sum of weight times
    /// count over the counters equals the sum of worth times count over all arcs.
    fn fold(&self, worth: impl Fn(u32) -> u32) -> Vec<u32> {
        let mut potential = vec![0u32; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.parent != NONE) {
            let own = worth(node.arc).wrapping_mul(node.direction as u32);
            potential[index] = potential[node.parent as usize].wrapping_add(own);
        }
        let weight = |Counter { from, to, arc }| {
            worth(arc).wrapping_add(potential[to as usize]).wrapping_sub(potential[from as usize])
        };
        self.counters.iter().map(|counter| counter.map_or(0, weight)).collect()
    }

    pub fn coverage(&self, goals: &GoalSet) -> Coverage {
        let branches = self.branch_count();
        let lines = self.line_count() - self.extras;
        Coverage {
            branches_taken: goals.count_below(Goal::Branch(branches)),
            branches,
            lines_run: goals.count_below(Goal::Line(lines)),
            lines,
        }
    }

    pub fn place_of_branch(&self, branch: usize) -> &Place {
        self.place_of_line(self.branches[branch].line as usize)
    }

    /// The symbol of a branch's function, if the flow was made from graphs.
    pub fn function_of_branch(&self, branch: usize) -> Option<&str> {
        self.functions.get(self.branches[branch].function).map(String::as_str)
    }

    pub fn failure_after(&self, branch: usize) -> Option<Failure<&Place>> {
        let Failure { line, halts } = self.branches[branch].failure?;
        Some(Failure { line: self.place_of_line(line as usize), halts })
    }

    pub fn place_of_line(&self, line: usize) -> &Place {
        &self.lines[line]
    }

    /// Returns `None` for a goal that is neither a branch nor a line.
    pub fn place_of_goal(&self, goal: Goal) -> Option<&Place> {
        match goal {
            Goal::Branch(branch) => Some(self.place_of_branch(branch)),
            Goal::Line(line) => Some(self.place_of_line(line)),
            Goal::OutputKill(_) | Goal::PathKill(_) | Goal::Vector(_) => None,
        }
    }

    pub fn places_of(&self, goals: &GoalSet) -> BTreeSet<&Place> {
        goals.iter().filter_map(|goal| self.place_of_goal(goal)).collect()
    }

    /// The branches on each line, in the order in which gcov lists them. That is by their blocks,
    /// and then by the blocks that they lead to.
    pub fn branches_by_place(&self) -> BTreeMap<&Place, Vec<Goal>> {
        let mut branches: Vec<_> = (0..self.branch_count()).collect();
        branches.sort_by_key(|&branch| (self.siblings(branch).start, self.branches[branch].target));
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for branch in branches {
            by_place.entry(self.place_of_branch(branch)).or_default().push(Goal::Branch(branch));
        }
        by_place
    }

    /// A place has several line goals if it is in a function that several sources include.
    pub fn lines_by_place(&self) -> BTreeMap<&Place, Vec<Goal>> {
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for (line, place) in self.lines.iter().enumerate() {
            by_place.entry(place).or_default().push(Goal::Line(line));
        }
        by_place
    }

    pub fn place_of_counter(&self, counter: u32) -> Option<&Place> {
        let counter = (*self.counters.get(counter as usize)?)?;
        self.lines.get(self.arc_lines[counter.arc as usize] as usize)
    }

    pub fn counter_count(&self) -> usize {
        self.counters.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frontend::flow::{Arc, Requirement};
    use crate::sys::rng::Rng;

    /// A random graph in which block `n` is line `n`, with a random spanning tree.
    fn random_graph(rng: &mut Rng) -> Graph {
        let blocks = 4 + rng.below(12);
        let mut ends = vec![(0, 2), (blocks - 1, 1)];
        for block in 2..blocks - 1 {
            ends.push((block, block + 1));
            if rng.one_in(2) {
                ends.push((block, 2 + rng.below(blocks - 2)));
            }
        }
        let count = ends.len();
        rng.sample(&mut ends, count);
        let mut trees: Vec<usize> = (0..blocks).map(|block| block.max(1)).collect();
        let arc = |(from, to): (usize, usize)| {
            let old = trees[from];
            let new = trees[to];
            trees.iter_mut().filter(|tree| **tree == old).for_each(|tree| *tree = new);
            Arc { from, to, counted: old == new, fake: false, falls_through: false }
        };
        let lines =
            |block: usize| Vec::from_iter((block > 1).then(|| ("a.c".into(), vec![block as u32])));
        Graph {
            arcs: ends.into_iter().map(arc).collect(),
            blocks: (0..blocks).map(lines).collect(),
            ..Graph::default()
        }
    }

    /// Walks from entry to exit, and gives the counters and the true count of every arc.
    fn walk(graph: &Graph, rng: &mut Rng) -> (Vec<(u32, u32)>, Vec<u32>) {
        let mut taken = vec![0; graph.arcs.len()];
        let mut block = 0;
        while block != 1 {
            let ways: Vec<_> =
                (0..taken.len()).filter(|&arc| graph.arcs[arc].from == block).collect();
            let arc = *rng.pick(&ways).unwrap();
            taken[arc] += 1;
            block = graph.arcs[arc].to;
        }
        let counted = graph.arcs.iter().zip(&taken).filter(|(arc, _)| arc.counted);
        ((0..).zip(counted.map(|(_, &count)| count)).collect(), taken)
    }

    #[test]
    fn the_solver_and_the_weights_agree_with_the_walk_that_made_the_counts() {
        let mut rng = Rng::new(1);
        for _ in 0..300 {
            let graph = random_graph(&mut rng);
            let flow = Flow::new(std::slice::from_ref(&graph), graph.counters());
            let mut known = GoalSet::default();
            for _ in 0..6 {
                let (counts, taken) = walk(&graph, &mut rng);
                let taken_arcs = (0..).zip(taken).filter(|(_, count)| *count > 0);
                let expected: GoalSet =
                    taken_arcs.flat_map(|(arc, _)| flow.goals_of(arc)).collect();
                assert_eq!(flow.solve(&counts), expected);
                for goal in known.iter().chain(expected.iter()) {
                    let requirement = Requirement::new(&flow, &[goal].into_iter().collect());
                    assert_eq!(requirement.is_met_by(&counts), expected.contains(goal));
                }
                let all_known = Requirement::new(&flow, &known);
                assert_eq!(all_known.is_met_by(&counts), known.is_subset(&expected));

                let products = flow
                    .weights(&known)
                    .into_iter()
                    .zip(counts)
                    .map(|(w, (_, n))| w.wrapping_mul(n));
                assert_eq!(products.fold(0, u32::wrapping_add) == 0, expected.is_subset(&known));
                known.union_with(&expected);
            }
        }
    }
}
