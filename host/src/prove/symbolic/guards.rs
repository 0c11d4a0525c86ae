//! The condition under which a path is taken.
//!
//! Guards form a tree, in which each adds one condition to its parent's. A branch gives a guard two
//! children. When all the paths below a guard have met again, they go on under that very guard, so
//! the formula for the code after an `if` does not mention its condition.

use super::terms::{Term, Terms};
use crate::model::program::FunctionId;
use crate::prove::facts::EdgeId;

/// An index into [`Guards`]. Only one state at a time has a guard.
pub type GuardId = usize;

/// Where a condition comes from, so that a reason can name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Edge(EdgeId),
    /// A pointer was followed on this line, and so is not null.
    Access(FunctionId, u32),
}

struct Guard {
    parent: GuardId,
    depth: usize,
    condition: Term,
    /// All conditions from the root down to it.
    whole: Term,
    origin: Option<Origin>,
    /// How many of its children have not been merged into another guard.
    children: u32,
    /// No path below it has been merged with one from elsewhere.
    is_intact: bool,
}

pub struct Guards(Vec<Guard>);

impl Guards {
    pub const ROOT: GuardId = 0;

    pub fn new() -> Self {
        let condition = Term::TRUE;
        Self(vec![Guard {
            parent: 0,
            depth: 0,
            condition,
            whole: condition,
            origin: None,
            children: 0,
            is_intact: true,
        }])
    }

    pub fn term(&self, guard: GuardId) -> Term {
        self.0[guard].whole
    }

    /// Its conditions, from the last one back.
    pub fn conditions(&self, guard: GuardId) -> impl Iterator<Item = (Term, Option<Origin>)> {
        let ancestors = std::iter::successors(Some(guard), |&each| Some(self.0[each].parent));
        ancestors
            .take_while(|&each| each != Self::ROOT)
            .map(|each| (self.0[each].condition, self.0[each].origin))
    }

    /// The condition, or a constant if one of the guard's last conditions settles it.
    pub fn settle(&self, guard: GuardId, condition: Term, terms: &mut Terms) -> Term {
        const LOOKED_BACK: usize = 100;
        let opposite = terms.not(condition);
        let mut earlier = self.conditions(guard).take(LOOKED_BACK).map(|(earlier, _)| earlier);
        match earlier.find(|&each| each == condition || each == opposite) {
            Some(same) if same == condition => Term::TRUE,
            Some(_) => Term::FALSE,
            None => condition,
        }
    }

    /// One of the ways on from a guard. The conditions of its ways must exclude each other, and
    /// leave nothing out.
    pub fn way(
        &mut self,
        parent: GuardId,
        condition: Term,
        origin: Option<Origin>,
        terms: &mut Terms,
    ) -> GuardId {
        self.0[parent].children += 1;
        let (depth, whole) = (self.0[parent].depth + 1, terms.and(self.0[parent].whole, condition));
        self.0.push(Guard {
            parent,
            depth,
            condition,
            whole,
            origin,
            children: 0,
            is_intact: true,
        });
        self.0.len() - 1
    }

    /// A way that the guard's own conditions rule out, so that no state takes it.
    pub fn dead_end(
        &mut self,
        parent: GuardId,
        condition: Term,
        origin: Option<Origin>,
    ) -> GuardId {
        let depth = self.0[parent].depth + 1;
        self.0.push(Guard {
            parent,
            depth,
            condition,
            whole: Term::FALSE,
            origin,
            children: 0,
            is_intact: true,
        });
        self.0.len() - 1
    }

    /// The only way on from a guard. Where the condition does not hold, the run ends.
    pub fn only_way(
        &mut self,
        parent: GuardId,
        condition: Term,
        origin: Option<Origin>,
        terms: &mut Terms,
    ) -> GuardId {
        // The runs that end count as a child that is never merged.
        self.0[parent].children += 1;
        self.way(parent, condition, origin, terms)
    }

    /// Returns the guard of two paths together, and a condition that tells the first from the second.
    pub fn merge(&mut self, first: GuardId, second: GuardId, terms: &mut Terms) -> (GuardId, Term) {
        let mut at = [first, second];
        let mut conditions = [Term::TRUE; 2];
        // Whether all that each side has passed on its way up is gone from the tree.
        let mut is_gone = [true; 2];
        while at[0] != at[1] {
            let side = usize::from(self.0[at[1]].depth > self.0[at[0]].depth);
            let Guard { parent, condition, children, .. } = self.0[at[side]];
            conditions[side] = terms.and(condition, conditions[side]);
            self.0[at[side]].is_intact = false;
            is_gone[side] &= children == 0;
            self.0[parent].children -= u32::from(is_gone[side]);
            at[side] = parent;
        }
        let common = at[0];
        if self.0[common].children == 0 && self.0[common].is_intact {
            return (common, conditions[0]);
        }
        let either = terms.or(conditions[0], conditions[1]);
        (self.way(common, either, None, terms), conditions[0])
    }
}
