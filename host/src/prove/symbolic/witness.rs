//! Reads the inputs off the solver's answer.

use fixedbitset::FixedBitSet;

use super::execution::{Execution, InputData};
use super::memory::History;
use super::terms::{Node, Op, Term};
use crate::model::witness::{Datum, Given, Pointee, StubCall, Witness};

/// Pointers are followed this far.
const DEEPEST: usize = 6;

struct Reader<'e, 'f> {
    execution: &'e Execution<'f>,
    values: &'e [u64],
    /// The terms that the question depends on. The value of any other means nothing.
    relevant: FixedBitSet,
}

/// `values` has that of each term in a case in which `question` is true.
pub fn read_witness(execution: &Execution, question: Term, values: &[u64]) -> Witness {
    let mut relevant = FixedBitSet::with_capacity(values.len());
    let mut pending = vec![question];
    while let Some(term) = pending.pop() {
        if relevant.put(term.index()) {
            continue;
        }
        // Only the side that is taken counts.
        match execution.terms.node(term) {
            Node::Choice(condition, chosen, other) => {
                pending.extend([
                    condition,
                    if values[condition.index()] == 1 { chosen } else { other },
                ]);
            }
            node => pending.extend(node.parts()),
        }
    }
    Reader { execution, values, relevant }.witness()
}

impl Reader<'_, '_> {
    fn value(&self, term: Term) -> u64 {
        self.values[term.index()]
    }

    fn witness(&self) -> Witness {
        let Execution { memory, record, .. } = self.execution;
        let program = &memory.facts.program;
        let root = &program.functions[record.root];
        let mut witness = Witness {
            function: root.name.clone(),
            unit: root.unit,
            arguments: record
                .arguments
                .iter()
                .map(|&argument| self.datum(argument, DEEPEST))
                .collect(),
            ..Witness::default()
        };
        for (object, instance) in program.objects.iter().zip(&memory.instances) {
            let content = self.pointee(instance.address, None, DEEPEST);
            if object.is_static() && !content.is_empty() {
                witness.globals.push((object.name.clone(), content));
            }
        }
        for input in record.inputs.iter().filter(|input| self.value(input.guard) == 1) {
            let given = match input.data {
                InputData::Number { text: Some(_), .. } => continue,
                InputData::Number { value, of, .. } => Given::Number(self.value(value), of),
                InputData::Buffer { pointer, length, event } => Given::Buffer {
                    length: self.value(length),
                    content: self.pointee(pointer, Some(event), 1),
                },
            };
            witness.inputs.push((input.source, given));
        }
        for call in record.foreign_calls.iter().filter(|call| self.value(call.guard) == 1) {
            witness.stub_calls.push(StubCall {
                name: call.name.clone(),
                result: self.datum(call.result, 0).number,
                outputs: call
                    .arguments
                    .iter()
                    .map(|&each| self.pointee(each, Some(call.event), 1))
                    .collect(),
            });
        }
        witness
    }

    fn datum(&self, variable: Term, depth: usize) -> Datum {
        Datum {
            number: self.relevant.contains(variable.index()).then(|| self.value(variable)),
            bytes: self.execution.terms.bits(variable).div_ceil(8),
            pointee: self.pointee(variable, None, depth),
        }
    }

    /// A pointer as the term that it comes from in this answer, and the distance from that.
    fn resolve(&self, mut pointer: Term) -> (Term, u64) {
        let mut distance = 0u64;
        loop {
            pointer = match self.execution.terms.node(pointer) {
                Node::Choice(condition, chosen, other) => {
                    if self.value(condition) == 1 {
                        chosen
                    } else {
                        other
                    }
                }
                Node::Binary(Op::Offset, base, offset) => {
                    distance = distance.wrapping_add(self.value(offset));
                    base
                }
                _ => return (pointer, distance),
            };
        }
    }

    /// What was read through a pointer of all that became unknown at an event. With none, the first
    /// read of each place counts, since a stub that may change some memory mostly does not.
    fn pointee(&self, pointer: Term, event: Option<History>, depth: usize) -> Pointee {
        let Execution { memory, record, .. } = self.execution;
        let mut pointee = Pointee::default();
        let Some(depth) = depth.checked_sub(1) else { return pointee };
        let (base, start) = self.resolve(pointer);
        let reads = memory.unknown_reads.get(&base).into_iter().flatten();
        for read in reads.filter(|read| event.is_none_or(|event| read.since == event)) {
            let datum = self.datum(read.variable, depth);
            if datum.number.is_some() || !datum.pointee.is_empty() {
                pointee.add(self.value(read.offset).wrapping_sub(start), datum);
            }
        }
        for input in &record.inputs {
            if let InputData::Number { value, of, text: Some(text) } = input.data
                && self.resolve(text) == (base, start)
                && self.value(input.guard) == 1
            {
                pointee.spells = Some(of.wrap(self.value(value).into()));
            }
        }
        pointee
    }
}
