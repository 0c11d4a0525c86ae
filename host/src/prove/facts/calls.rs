//! Who calls whom, and what each function may write.

use std::collections::BTreeSet;

use super::pointers::{Pointers, Target, Targets};
use crate::model::program::{Block, Call, FunctionId, Program};

pub struct CallGraph {
    pub callees: Vec<BTreeSet<FunctionId>>,
    pub callers: Vec<BTreeSet<FunctionId>>,
    /// How many calls may lead to each function.
    pub call_sites: Vec<usize>,
    /// What each function may write, with all that it calls. Its own private variables are left out.
    writes: Vec<Targets>,
    /// What a function outside the program may write, with all that it may call back.
    pub foreign_writes: Targets,
}

/// The program's own functions that a call may lead to, and whether it may lead outside.
pub fn targets_of(pointers: &Pointers, caller: FunctionId, call: &Call) -> (Vec<FunctionId>, bool) {
    let targets = pointers.reached_by(caller, call.callee);
    let function =
        |target: &Target| if let Target::Function(id) = target { Some(*id) } else { None };
    let functions: Vec<_> = targets.iter().filter_map(function).collect();
    let leads_outside = targets.contains(&Target::Outside) || functions.is_empty();
    (functions, leads_outside)
}

impl CallGraph {
    pub fn of(program: &Program, pointers: &Pointers, is_private: &[bool]) -> Self {
        let count = program.functions.len();
        let mut graph = Self {
            callees: vec![BTreeSet::new(); count],
            callers: vec![BTreeSet::new(); count],
            call_sites: vec![0; count],
            writes: vec![Targets::new(); count],
            foreign_writes: Targets::from([Target::Outside]),
        };
        for (caller, function) in program.functions.iter().enumerate() {
            for call in function.blocks.iter().filter_map(|block| block.end.call()) {
                for callee in targets_of(pointers, caller, call).0 {
                    graph.callees[caller].insert(callee);
                    graph.callers[callee].insert(caller);
                    graph.call_sites[callee] += 1;
                }
            }
        }
        while graph.spread_writes(program, pointers, is_private) {}
        graph
    }

    /// Returns whether that added anything.
    fn spread_writes(
        &mut self,
        program: &Program,
        pointers: &Pointers,
        is_private: &[bool],
    ) -> bool {
        let mut has_grown = false;
        for (id, function) in program.functions.iter().enumerate() {
            let mut written = self.written_by(pointers, id, function.blocks.iter());
            for &local in function.locals.iter().filter(|&&local| is_private[local]) {
                written.remove(&Target::Object(local));
            }
            if written.len() > self.writes[id].len() {
                has_grown = true;
                if pointers.escaped.contains(&Target::Function(id)) {
                    self.foreign_writes.extend(&written);
                }
                self.writes[id] = written;
            }
        }
        has_grown
    }

    /// What some blocks of a function may write, with all that they call.
    pub fn written_by<'b>(
        &self,
        pointers: &Pointers,
        function: FunctionId,
        blocks: impl Iterator<Item = &'b Block>,
    ) -> Targets {
        let mut written = Targets::new();
        let mut callees = BTreeSet::new();
        let mut calls_outside = false;
        for block in blocks {
            for to in block.statements.iter().filter_map(|statement| statement.destination()) {
                written.extend(pointers.reached_by(function, to.base));
            }
            if let Some(call) = block.end.call() {
                let (functions, leads_outside) = targets_of(pointers, function, call);
                callees.extend(functions);
                calls_outside |= leads_outside;
            }
        }
        written.extend(self.written_by_calls(&Vec::from_iter(callees), calls_outside));
        written
    }

    pub fn written_by_calls(&self, callees: &[FunctionId], calls_outside: bool) -> Targets {
        let own = callees.iter().flat_map(|&callee| &self.writes[callee]);
        own.chain(calls_outside.then_some(&self.foreign_writes).into_iter().flatten())
            .copied()
            .collect()
    }

    /// The number of statements that each function has if all its calls are inlined. A call that
    /// leads back to its caller counts as none.
    pub fn weights(&self, program: &Program, pointers: &Pointers) -> Vec<u64> {
        fn weigh(
            id: FunctionId,
            program: &Program,
            pointers: &Pointers,
            known: &mut [Option<u64>],
        ) -> u64 {
            if let Some(weight) = known[id] {
                return weight;
            }
            known[id] = Some(0);
            let mut weight = 0u64;
            for block in &program.functions[id].blocks {
                weight = weight.saturating_add(1 + block.statements.len() as u64);
                for callee in
                    block.end.call().into_iter().flat_map(|call| targets_of(pointers, id, call).0)
                {
                    weight = weight.saturating_add(weigh(callee, program, pointers, known));
                }
            }
            known[id] = Some(weight);
            weight
        }
        let mut known = vec![None; self.callees.len()];
        (0..known.len()).map(|id| weigh(id, program, pointers, &mut known)).collect()
    }
}
