//! From gcov's counters to goals: the branches and lines that gcov would report.
//!
//! gcc does not count every arc of a function's flow graph. It picks a spanning tree, and counts
//! only the arcs that are not in it. In `if (a) x(); else y();` it may count the call of the
//! function and the `else`, and leave the other branch to be worked out as their difference.
//!
//! In general, the count of a tree arc is whatever flows into the subtree below it and does not flow
//! out again. [`Flow::solve`] works that out for a run. Since each such count is linear in the
//! counters, [`Flow::weights`] can also give one weight to each counter, so that a single weighted
//! sum tells a worker whether a run reached anything new.

use std::collections::BTreeMap;

use crate::model::coverage::{Coverage, Place};
use crate::model::goal::{Goal, GoalSet};
use crate::sys::rng::scramble;

#[derive(Clone, Debug)]
pub struct Arc {
    pub from: usize,
    pub to: usize,
    pub counted: bool,
    /// gcc adds a fake arc to the exit for each call that may not return. It is not a branch.
    pub fake: bool,
    /// It leads to the next statement. After a call, any other arc is taken by an exception.
    pub falls_through: bool,
}

/// One function's flow graph. Block 0 is its entry and block 1 its exit.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub name: String,
    pub start: Option<Place>,
    pub end_line: u32,
    /// gcov leaves out the functions that the compiler made up.
    pub artificial: bool,
    /// For each block, its lines, in runs that each lie in one file.
    pub blocks: Vec<Vec<(String, Vec<u32>)>>,
    pub arcs: Vec<Arc>,
    /// The translation unit, and the index of the first counter in the array of all.
    pub unit: usize,
    pub first_counter: usize,
}

impl Graph {
    pub fn counters(&self) -> usize {
        self.arcs.iter().filter(|arc| arc.counted).count()
    }
}

const NONE: u32 = u32::MAX;

/// A block of the spanning forest. Each comes after its parent.
#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    arc: u32,
    /// 1 if the arc leads to the parent, and -1 if it comes from there.
    direction: i32,
}

#[derive(Clone, Copy)]
struct Counter {
    from: u32,
    to: u32,
    arc: u32,
}

pub struct Flow {
    nodes: Vec<Node>,
    counters: Vec<Option<Counter>>,
    /// The goals that each arc reaches: `arc_goals[arc_goals_at[arc]..arc_goals_at[arc + 1]]`.
    arc_goals: Vec<Goal>,
    arc_goals_at: Vec<u32>,
    /// For each arc a line near it, as an index into `lines`.
    arc_lines: Vec<u32>,
    /// For each branch, its line.
    branch_lines: Vec<u32>,
    /// For each branch, the first and the last branch of its decision.
    branch_groups: Vec<[u32; 2]>,
    lines: Vec<Place>,
    /// The number of entries at the end of `lines` that are goals, but that no figure counts.
    extras: usize,
}

/// Counters that each stand for one goal.
#[derive(Default)]
pub struct Probes {
    pub counters: usize,
    pub decisions: Vec<(Place, Vec<u32>)>,
    pub lines: Vec<(Place, u32)>,
    /// These goals make for better tests, but the coverage tool does not count them.
    pub extras: Vec<(Place, u32)>,
}

/// The lines that gcov reports, and for each block the lines that it ends or only passes through.
#[derive(Default)]
struct LineTable {
    numbers: BTreeMap<(usize, Option<usize>, Place), u32>,
    places: Vec<Place>,
    has_ending_block: Vec<bool>,
}

#[derive(Default)]
struct BlockLines {
    all: Vec<u32>,
    ended: Vec<u32>,
}

impl LineTable {
    /// Numbers the lines of one function. `group` is set if it starts on the same line as another
    /// function, as two instances of a template do. gcov then keeps their lines apart.
    fn add(&mut self, graph: &Graph, group: Option<usize>) -> Vec<BlockLines> {
        let mut blocks: Vec<BlockLines> =
            graph.blocks.iter().map(|_| BlockLines::default()).collect();
        for (index, runs) in graph.blocks.iter().enumerate().filter(|_| !graph.artificial) {
            for (file, lines) in runs {
                let mut lines = lines.clone();
                lines.sort_unstable();
                for line in lines {
                    let own = |start: &Place| {
                        start.file == *file && (start.line..=graph.end_line).contains(&line)
                    };
                    let group = group.filter(|_| graph.start.as_ref().is_some_and(own));
                    let place = Place { file: file.clone(), line };
                    let number = *self
                        .numbers
                        .entry((graph.unit, group, place.clone()))
                        .or_insert_with(|| {
                            self.places.push(place);
                            self.has_ending_block.push(false);
                            self.places.len() as u32 - 1
                        });
                    blocks[index].all.push(number);
                }
                // gcov takes the last block for the exit, although that is block 1.
                if let Some(&last) = blocks[index]
                    .all
                    .last()
                    .filter(|_| index != 0 && index + 1 != graph.blocks.len())
                {
                    blocks[index].ended.push(last);
                    self.has_ending_block[last as usize] = true;
                }
            }
        }
        blocks
    }
}

impl Flow {
    fn empty(counter_count: usize) -> Self {
        Self {
            nodes: Vec::new(),
            counters: vec![None; counter_count],
            arc_goals: Vec::new(),
            arc_goals_at: vec![0],
            arc_lines: Vec::new(),
            branch_lines: Vec::new(),
            branch_groups: Vec::new(),
            lines: Vec::new(),
            extras: 0,
        }
    }

    /// For a language whose counters each stand for one goal. Each becomes an arc from a single
    /// node to itself, so the solver has nothing to work out.
    pub fn of_probes(Probes { counters, decisions, lines, extras }: Probes) -> Self {
        let mut flow = Self { extras: extras.len(), ..Self::empty(counters) };
        flow.nodes.push(Node { parent: NONE, arc: NONE, direction: 0 });
        let lines = [lines, extras].concat();

        let mut line_numbers = BTreeMap::new();
        for (number, (place, _)) in (0u32..).zip(&lines) {
            line_numbers.entry(place).or_insert(number);
        }
        for (place, branch_counters) in &decisions {
            let Some(&line) = line_numbers.get(place) else { continue };
            let first = flow.branch_count() as u32;
            let last = first + branch_counters.len() as u32 - 1;
            for &counter in branch_counters {
                flow.add_probe(counter, Goal::Branch(flow.branch_count()), line);
                flow.branch_lines.push(line);
                flow.branch_groups.push([first, last]);
            }
        }
        for (line, (place, counter)) in lines.into_iter().enumerate() {
            flow.add_probe(counter, Goal::Line(line), line as u32);
            flow.lines.push(place);
        }
        flow
    }

    fn add_probe(&mut self, counter: u32, goal: Goal, line: u32) {
        let arc = self.arc_lines.len() as u32;
        self.counters[counter as usize] = Some(Counter { from: 0, to: 0, arc });
        self.arc_goals.push(goal);
        self.arc_goals_at.push(arc + 1);
        self.arc_lines.push(line);
    }

    pub fn new(graphs: &[Graph], counter_count: usize) -> Self {
        let mut starts = BTreeMap::new();
        for graph in graphs.iter().filter(|graph| !graph.artificial) {
            *starts.entry((graph.unit, &graph.start)).or_insert(0) += 1;
        }
        let mut table = LineTable::default();
        let grouped = |graph: &Graph| starts.get(&(graph.unit, &graph.start)) > Some(&1);
        let numbered = graphs.iter().enumerate();
        let blocks: Vec<_> =
            numbered.map(|(i, graph)| table.add(graph, grouped(graph).then_some(i))).collect();

        let mut flow = Self::empty(counter_count);
        let mut goals = Vec::new();
        for (graph, blocks) in graphs.iter().zip(&blocks) {
            flow.add_tree(graph, goals.len());
            goals.extend(flow.add_goals(graph, blocks, &table));
        }
        for (branches, lines) in goals {
            flow.arc_goals.extend(branches.map(|branch| Goal::Branch(branch as usize)));
            flow.arc_goals.extend(lines.iter().map(|&line| Goal::Line(line as usize)));
            flow.arc_goals_at.push(flow.arc_goals.len() as u32);
        }
        flow.lines = table.places;
        flow
    }

    /// For each arc, the branches that it is and the lines that it enters.
    fn add_goals(
        &mut self,
        graph: &Graph,
        blocks: &[BlockLines],
        table: &LineTable,
    ) -> Vec<(std::ops::Range<u32>, Vec<u32>)> {
        let mut ways_out = vec![0; blocks.len()];
        graph.arcs.iter().filter(|arc| !arc.fake).for_each(|arc| ways_out[arc.from] += 1);
        let goals_of = |arc: &Arc| {
            let (from, to) = (&blocks[arc.from], &blocks[arc.to]);
            let first_branch = self.branch_lines.len() as u32;
            if !arc.fake && ways_out[arc.from] > 1 {
                self.branch_lines.extend(&from.ended);
            }
            let nearby = from
                .all
                .last()
                .or(to.all.first())
                .or(blocks.iter().find_map(|block| block.all.first()));
            self.arc_lines.push(nearby.copied().unwrap_or(NONE));
            // A line that ends some block counts as run only when such a block runs.
            let counts =
                |line: &u32| to.ended.contains(line) || !table.has_ending_block[*line as usize];
            (
                first_branch..self.branch_lines.len() as u32,
                to.all.iter().copied().filter(counts).collect(),
            )
        };
        let goals: Vec<_> = graph.arcs.iter().map(goals_of).collect();
        // A block's arcs are listed together, so its branches are too.
        let arcs: Vec<_> = graph
            .arcs
            .iter()
            .zip(&goals)
            .map(|(arc, (branches, _))| (arc.from, branches))
            .collect();
        for group in arcs.chunk_by(|one, next| one.0 == next.0) {
            let (start, end) = (group[0].1.start, group[group.len() - 1].1.end);
            self.branch_groups.extend((start..end).map(|_| [start, end - 1]));
        }
        goals
    }

    fn add_tree(&mut self, graph: &Graph, first_arc: usize) {
        // Whatever enters a function leaves it, so entry and exit are one node.
        let merged = |block: usize| if block == 1 { 0 } else { block };
        let mut neighbours = vec![Vec::new(); graph.blocks.len()];
        for (index, arc) in graph.arcs.iter().enumerate().filter(|(_, arc)| !arc.counted) {
            let (from, to, index) = (merged(arc.from), merged(arc.to), (first_arc + index) as u32);
            neighbours[from].push((to, index, -1));
            neighbours[to].push((from, index, 1));
        }
        let mut node_of = vec![NONE; graph.blocks.len()];
        for root in 0..graph.blocks.len() {
            let mut pending = vec![(root, Node { parent: NONE, arc: NONE, direction: 0 })];
            while let Some((block, node)) = pending.pop() {
                if node_of[block] == NONE {
                    let parent = self.nodes.len() as u32;
                    node_of[block] = parent;
                    self.nodes.push(node);
                    let children = neighbours[block].iter();
                    pending.extend(
                        children.map(|&(child, arc, direction)| {
                            (child, Node { parent, arc, direction })
                        }),
                    );
                }
            }
        }
        let counted = graph.arcs.iter().enumerate().filter(|(_, arc)| arc.counted);
        for (slot, (index, arc)) in self.counters.iter_mut().skip(graph.first_counter).zip(counted)
        {
            let (from, to) = (node_of[merged(arc.from)], node_of[merged(arc.to)]);
            *slot = Some(Counter { from, to, arc: (first_arc + index) as u32 });
        }
    }

    fn goals_of(&self, arc: u32) -> impl Iterator<Item = Goal> {
        let [start, end] = [arc, arc + 1].map(|arc| self.arc_goals_at[arc as usize] as usize);
        self.arc_goals[start..end].iter().copied()
    }

    pub fn branch_count(&self) -> usize {
        self.branch_lines.len()
    }

    /// The number of line goals, with the extras that no figure counts.
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// All ways out of the decision that a branch belongs to.
    pub fn siblings(&self, branch: usize) -> impl Iterator<Item = usize> {
        let [first, last] = self.branch_groups[branch];
        first as usize..=last as usize
    }

    /// The branches of each decision.
    pub fn decisions(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let groups = self.branch_groups.chunk_by(|one, next| one == next);
        groups.map(|group| group[0][0] as usize..group[0][1] as usize + 1)
    }

    /// The goals that a run with these counts reached.
    pub fn solve(&self, counts: &[(u32, u32)]) -> GoalSet {
        let mut goals = GoalSet::with_capacity(self.branch_count(), self.line_count());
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
        self.place_of_line(self.branch_lines[branch] as usize)
    }

    pub fn place_of_line(&self, line: usize) -> &Place {
        &self.lines[line]
    }

    /// Returns `None` for a goal that is not one of coverage.
    pub fn place_of_goal(&self, goal: Goal) -> Option<&Place> {
        match goal {
            Goal::Branch(branch) => Some(self.place_of_branch(branch)),
            Goal::Line(line) => Some(self.place_of_line(line)),
            Goal::OutputKill(_) | Goal::PathKill(_) => None,
        }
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
    use crate::sys::rng::Rng;

    /// A random graph in which block `n` is line `n`, with a random spanning tree.
    fn random_graph(rng: &mut Rng) -> Graph {
        let blocks = 4 + rng.below(12);
        let mut ends = vec![(0, 2), (blocks - 1, 1)];
        for block in 2..blocks - 1 {
            ends.push((block, block + 1));
            ends.extend(rng.one_in(2).then(|| (block, 2 + rng.below(blocks - 2))));
        }
        let count = ends.len();
        rng.sample(&mut ends, count);
        let mut trees: Vec<usize> = (0..blocks).map(|block| block.max(1)).collect();
        let arc = |(from, to): (usize, usize)| {
            let (old, new) = (trees[from], trees[to]);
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
        let (mut taken, mut block) = (vec![0; graph.arcs.len()], 0);
        while block != 1 {
            let ways: Vec<_> =
                (0..taken.len()).filter(|&arc| graph.arcs[arc].from == block).collect();
            let arc = *rng.pick(&ways).unwrap();
            (taken[arc], block) = (taken[arc] + 1, graph.arcs[arc].to);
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
