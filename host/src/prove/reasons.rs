//! Puts a proof into words that a person can check against the source.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::facts::{EdgeId, Facts};
use super::symbolic::Origin;
use crate::model::program::{
    BlockId, Case, Comparison, End, FunctionId, Kind, Relation, Value, Wording,
};

/// No reason names more conditions or callers than this.
const MOST_NAMED: usize = 3;

/// What an edge's proof has found out.
#[derive(Clone, Default)]
pub struct Ground {
    pub extent: Extent,
    /// The least and the greatest number that its branch tests, if those are known.
    pub bounds: Option<(i128, i128)>,
    /// The earlier conditions that rule it out, if those are known.
    pub given: BTreeSet<Origin>,
}

/// Where a reader must look to check a proof.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Extent {
    /// It is not known, or the function alone shows it.
    #[default]
    Unstated,
    NeverCalled,
    Callers,
    WholeProgram,
}

pub struct Reasons<'a> {
    facts: &'a Facts,
    grounds: &'a BTreeMap<EdgeId, Ground>,
    /// For the blocks that only infeasible edges lead to, the line of one of those.
    cut_off: BTreeMap<(FunctionId, BlockId), u32>,
}

impl<'a> Reasons<'a> {
    pub fn new(facts: &'a Facts, grounds: &'a BTreeMap<EdgeId, Ground>) -> Self {
        let mut cut_off = BTreeMap::new();
        for function in BTreeSet::from_iter(grounds.keys().map(|edge| edge.function)) {
            let blocks = cut_off_blocks(facts, function, &|edge| grounds.contains_key(&edge));
            cut_off.extend(blocks.into_iter().map(|(block, line)| ((function, block), line)));
        }
        Self { facts, grounds, cut_off }
    }

    pub fn of(&self, edge: EdgeId) -> String {
        let functions = &self.facts.program.functions;
        let block = self.facts.block_of(edge);
        let ground = &self.grounds[&edge];
        let name = &functions[edge.function].name;
        if functions[edge.function].is_replaced {
            return format!(
                "covhound replaces `{name}` by a function that ends the run, so this never runs"
            );
        }
        if ground.extent == Extent::NeverCalled {
            return format!("no run calls `{name}`");
        }
        if let Some(line) = self.cut_off.get(&(edge.function, edge.block)) {
            return format!("it lies behind an infeasible branch on line {line}");
        }
        if (0..block.edges.len()).all(|index| self.grounds.contains_key(&EdgeId { index, ..edge }))
        {
            return "no run gets as far as this condition".into();
        }
        let mut text = match &block.end {
            End::Branch(_, Wording::Whole(whole)) => {
                Some(format!("`{whole}` is always {}", edge.index == 1))
            }
            End::Branch(comparison, wording) => {
                claim(comparison.along(1 - edge.index), wording, ground.bounds)
            }
            End::Switch { cases, text, .. } => {
                text.as_ref().map(|text| switch_claim(text, cases, edge.index))
            }
            _ => None,
        }
        .map_or("the condition cannot go this way here".into(), |claim| claim + " here");

        let callers = &self.facts.callers[edge.function];
        match (self.given(edge, &ground.given), ground.extent) {
            (Some(list), _) => text += &format!(", since {list}"),
            (None, Extent::Callers) if callers.len() > MOST_NAMED => {
                text += &format!(", in each call from its {} callers", callers.len());
            }
            (None, Extent::Callers) if !callers.is_empty() => {
                let names: Vec<_> =
                    callers.iter().map(|&id| format!("`{}`", functions[id].name)).collect();
                text += &format!(", in each call from {}", names.join(" and "));
            }
            (None, Extent::Callers | Extent::WholeProgram) => {
                text += ", on every path from the start of `main`"
            }
            (None, Extent::Unstated | Extent::NeverCalled) => {}
        }
        text
    }

    /// The earlier conditions that a proof rests on, if they are few and can all be put into words.
    fn given(&self, edge: EdgeId, origins: &BTreeSet<Origin>) -> Option<String> {
        let place =
            |function: FunctionId, line: u32| match &self.facts.program.functions[function].name {
                _ if function == edge.function => format!("on line {line}"),
                name => format!("on line {line} in `{name}`"),
            };
        let describe = |origin: &Origin| match *origin {
            Origin::Access(function, line) => {
                Some(format!("the pointer was followed {}", place(function, line)))
            }
            Origin::Edge(earlier) => {
                let block = self.facts.block_of(earlier);
                let End::Branch(comparison, wording) = &block.end else { return None };
                let relation = comparison.along(earlier.index).relation;
                let condition = match wording {
                    Wording::Sides(left, right) => {
                        format!("`{left} {} {right}`", relation.symbol())
                    }
                    Wording::Whole(whole) => format!("`{whole}` is {}", earlier.index == 0),
                    Wording::Unknown => return None,
                };
                Some(format!("{condition} {}", place(earlier.function, block.line)))
            }
        };
        let parts: Vec<_> = origins.iter().map(describe).collect::<Option<_>>()?;
        (1..=MOST_NAMED).contains(&parts.len()).then(|| parts.join(" and "))
    }
}

/// Says that a comparison always holds, and where its left side lies if that shows why.
fn claim(holds: Comparison, wording: &Wording, bounds: Option<(i128, i128)>) -> Option<String> {
    let Wording::Sides(left, right) = wording else { return None };
    let Value::Constant(constant) = holds.right else {
        return Some(format!("`{left} {} {right}` always holds", holds.relation.symbol()));
    };
    let (least, greatest) = match bounds {
        Some(bounds) if holds.of.kind != Kind::Pointer => bounds,
        _ => (i128::MIN, i128::MAX),
    };
    let what = match holds.relation {
        _ if least == greatest => format!("always {least}"),
        Relation::Equal => format!("always {right}"),
        Relation::NotEqual if greatest < constant => format!("at most {greatest}"),
        Relation::NotEqual if least > constant && constant != 0 => format!("at least {least}"),
        Relation::NotEqual => format!("never {right}"),
        Relation::Less => format!("at most {}", greatest.min(constant - 1)),
        Relation::LessOrEqual => format!("at most {}", greatest.min(constant)),
        Relation::Greater => format!("at least {}", least.max(constant + 1)),
        Relation::GreaterOrEqual => format!("at least {}", least.max(constant)),
    };
    Some(format!("`{left}` is {what}"))
}

fn switch_claim(value: &str, cases: &[Case], edge: usize) -> String {
    let spell = |case: &Case| match case {
        Case { least, greatest, .. } if least == greatest => least.to_string(),
        Case { least, greatest, .. } => format!("{least} to {greatest}"),
    };
    let own: Vec<_> = cases.iter().filter(|case| case.edge == edge).map(spell).collect();
    match edge {
        0 => format!("`{value}` always matches one of the other cases"),
        _ => format!("`{value}` is never {}", own.join(" or ")),
    }
}

/// The blocks of a function that can be reached only through an infeasible edge, each with the line
/// of the nearest one that can itself be reached.
pub fn cut_off_blocks(
    facts: &Facts,
    function: FunctionId,
    is_infeasible: &dyn Fn(EdgeId) -> bool,
) -> BTreeMap<BlockId, u32> {
    let blocks = &facts.program.functions[function].blocks;
    let mut is_seen = vec![false; blocks.len()];
    let mut cut_off = BTreeMap::new();
    // All that can be reached goes to the front, and so is seen before anything that is cut off.
    let mut pending = VecDeque::from([(0, None)]);
    while let Some((block, cause)) = pending.pop_front() {
        if std::mem::replace(&mut is_seen[block], true) {
            continue;
        }
        cut_off.extend(cause.map(|line| (block, line)));
        for (index, edge) in blocks[block].edges.iter().enumerate() {
            match cause
                .or(is_infeasible(EdgeId { function, block, index }).then_some(blocks[block].line))
            {
                None => pending.push_front((edge.to, None)),
                cause => pending.push_back((edge.to, cause)),
            }
        }
    }
    cut_off
}
