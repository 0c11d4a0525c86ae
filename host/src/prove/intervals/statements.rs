//! What the statements of a block do to one state.

use smallvec::SmallVec;

use super::memory::{Background, Memory, Slice, range_of};
use super::range::{Base, Range};
use crate::model::program::{
    Address, Comparison, Function, FunctionId, Operation, Operator, Register, Statement, Type,
    Value,
};

/// One state on its way through a block.
pub struct Machine<'a> {
    pub background: Background<'a>,
    pub id: FunctionId,
    pub function: &'a Function,
    /// Only those that are live or that the block has set mean anything.
    pub registers: &'a mut [Range],
    pub memory: Memory,
    /// The statements of the block that have run.
    pub past: &'a [Statement],
    /// The registers that still hold what some memory does. What a branch shows about one of them
    /// holds for that memory too.
    pub loaded: SmallVec<[(Register, Slice); 4]>,
    /// The registers that have been narrowed, each with what it held before.
    pub narrowed: SmallVec<[(Register, Range); 2]>,
    /// Work beyond the usual for a statement.
    pub extra_work: u64,
}

impl Machine<'_> {
    /// A value in its own type. A constant has none, and stays as it is.
    pub fn own(&self, value: Value) -> Range {
        let pointer = self.background.facts.program.pointer;
        match value {
            Value::Register(register) if self.function.registers[register].is_known() => {
                self.registers[register]
            }
            Value::Constant(number) => Range::constant(number),
            Value::Object(_) | Value::Function(_) => range_of((value, 0), pointer, pointer),
            _ => Range::any(Type::signed(64)),
        }
    }

    pub fn operand(&self, value: Value, of: Type) -> Range {
        self.own(value).converted(of, self.background.facts.program.pointer)
    }

    /// Returns false if no run gets past the statement.
    pub fn run(&mut self, statement: &Statement) -> bool {
        if let Statement::Load { from: address, .. } | Statement::Store { to: address, .. } =
            statement
            && address.traps_null()
            && !self.assume_not_zero(address.base, self.background.facts.program.pointer)
        {
            return false;
        }
        if statement.destination().is_some() {
            self.loaded.clear();
        }
        match *statement {
            Statement::Assign { to, ref operation } => {
                self.registers[to] = self.evaluate(operation, self.function.registers[to]);
            }
            Statement::Input { to, .. }
            | Statement::Allocate { to, .. }
            | Statement::Load { to, is_volatile: true, .. } => {
                self.registers[to] = Range::any(self.function.registers[to]);
            }
            Statement::Load { to, from, .. } => self.load(to, from),
            Statement::Store { to, value, of } => match self
                .slice(to, Value::Constant(of.bytes().into()))
            {
                Some(slice) => {
                    self.memory.write(slice, Some((self.operand(value, of), of)), self.background)
                }
                None => self.forget(to, Value::Constant(of.bytes().into())),
            },
            Statement::Copy { to, from, length } => self.copy(to, from, length),
            Statement::Fill { to, byte, length } => self.fill(to, byte, length),
            Statement::Overwrite { to, length, .. } => self.forget(to, length),
            Statement::Expose(_) => {}
            Statement::Assume(condition) => return self.assume_not_zero(condition, Type::BYTE),
        }
        true
    }

    fn evaluate(&self, operation: &Operation, of: Type) -> Range {
        match *operation {
            _ if !of.is_known() => Range::any(of),
            Operation::Convert(value) => self.operand(value, of),
            Operation::Binary(operator, left, right) => {
                let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
                let right = if is_shift { self.own(right) } else { self.operand(right, of) };
                self.operand(left, of).combined(operator, right, of)
            }
            Operation::Compare(relation, left, right, compared) => {
                let comparison = Comparison { relation, left, right, of: compared };
                let [may_hold, may_fail] = [0, 1].map(|edge| self.may_hold(comparison.along(edge)));
                let is_input = self.own(left).is_input || self.own(right).is_input;
                Range {
                    is_input,
                    ..Range::constant(0).between((!may_fail).into(), may_hold.into())
                }
            }
            Operation::Select(condition, chosen, other) => {
                match self.selected(condition, [chosen, other]) {
                    Some(value) => self.operand(value, of),
                    None => Range {
                        is_input: true,
                        ..self.operand(chosen, of).joined(self.operand(other, of), of)
                    },
                }
            }
            Operation::Unknown(_) => Range::any(of),
        }
    }

    /// The value that a `Select` gives, if its condition is known.
    pub fn selected(&self, condition: Value, [chosen, other]: [Value; 2]) -> Option<Value> {
        match self.operand(condition, Type::BYTE) {
            Range { least: 1.., .. } => Some(chosen),
            Range { greatest: 0, .. } => Some(other),
            _ => None,
        }
    }

    fn pointer_at(&self, address: Address) -> Range {
        let pointer = self.background.facts.program.pointer;
        self.operand(address.base, pointer).combined(
            Operator::Offset,
            self.operand(address.offset, pointer),
            pointer,
        )
    }

    fn length(&self, length: Value) -> Range {
        self.operand(length, Type::unsigned(self.background.facts.program.pointer.bits))
    }

    /// The bytes that an access covers, if they are known and lie within an object.
    fn slice(&self, address: Address, length: Value) -> Option<Slice> {
        let pointer = self.pointer_at(address);
        let Base::Object(id) = pointer.base else { return None };
        let (object, length) =
            (id as usize, u64::try_from(self.length(length).only_number()?).ok()?);
        let facts = self.background.facts;
        let is_exact =
            pointer.least == pointer.greatest && length > 0 && !facts.is_volatile(object);
        let start = pointer.least as u64;
        (is_exact && facts.program.objects[object].contains(pointer.least, length)).then(|| Slice {
            object,
            start,
            end: start + length,
        })
    }

    fn load(&mut self, to: Register, from: Address) {
        let of = self.function.registers[to];
        self.registers[to] = match self.slice(from, Value::Constant(of.bytes().into())) {
            Some(slice) => {
                self.loaded.push((to, slice));
                self.memory.read(slice, of, self.background)
            }
            None => self.load_from_table(from, of).unwrap_or(Range::any(of)),
        };
    }

    /// What a load may give whose offset is not known, as from a small array.
    fn load_from_table(&mut self, from: Address, of: Type) -> Option<Range> {
        const LARGEST_TABLE: i128 = 1024;
        let pointer = self.pointer_at(from);
        let Base::Object(id) = pointer.base else { return None };
        let facts = self.background.facts;
        let object = &facts.program.objects[id as usize];
        let is_within =
            object.contains(pointer.least, 0) && object.contains(pointer.greatest, of.bytes());
        if !is_within
            || pointer.greatest - pointer.least > LARGEST_TABLE
            || facts.is_volatile(id as usize)
        {
            return None;
        }
        let starts =
            (pointer.least as u64..=pointer.greatest as u64).step_by(self.stride(from) as usize);
        self.extra_work += starts.clone().count() as u64;
        let slices =
            starts.map(|start| Slice { object: id as usize, start, end: start + of.bytes() });
        let ranges = slices.map(|slice| self.memory.read(slice, of, self.background));
        let all = ranges.reduce(|one, other| one.joined(other, of))?;
        Some(Range { is_input: all.is_input || pointer.is_input, ..all })
    }

    /// The distance between the offsets that an address can have. It is the size of an element if the
    /// address is that of `array[index]`, and otherwise 1.
    fn stride(&self, address: Address) -> u64 {
        let base = self.own(address.base);
        let definition = address.offset.register().and_then(|offset| self.definition(offset));
        match definition {
            Some(&Operation::Binary(Operator::Multiply, index, Value::Constant(size @ 1..)))
                if base.least == base.greatest =>
            {
                // If the product has wrapped around, its bounds need not be multiples of the size.
                let (index, offset) = (self.own(index), self.own(address.offset));
                let is_exact = index.least.checked_mul(size) == Some(offset.least)
                    && index.greatest.checked_mul(size) == Some(offset.greatest);
                if is_exact { size as u64 } else { 1 }
            }
            _ => 1,
        }
    }

    /// The operation with which the block has set a register, if it has.
    pub fn definition(&self, register: Register) -> Option<&Operation> {
        self.past.iter().rev().find_map(|statement| match statement {
            Statement::Assign { to, operation } if *to == register => Some(operation),
            _ => None,
        })
    }

    fn forget(&mut self, address: Address, length: Value) {
        let (pointer, length) = (self.pointer_at(address), self.length(length));
        let facts = self.background.facts;
        match pointer.base {
            Base::Object(id) if facts.is_constant(id as usize) => {}
            Base::Object(id) => {
                let [start, end] = [pointer.least, pointer.greatest + length.greatest]
                    .map(|offset| offset.clamp(0, u64::MAX.into()) as u64);
                if start < end {
                    self.memory.write(
                        Slice { object: id as usize, start, end },
                        None,
                        self.background,
                    );
                }
            }
            _ => {
                self.extra_work += self
                    .memory
                    .forget_region(facts.region_of(self.id, address.base), self.background)
            }
        }
    }

    fn copy(&mut self, to: Address, from: Address, length: Value) {
        let slices = self.slice(to, length).zip(self.slice(from, length));
        let known = slices.map_or(Vec::new(), |(_, source)| self.memory.known_within(source));
        self.forget(to, length);
        let Some((target, source)) = slices else { return };
        for cell in known {
            let [start, end] =
                [cell.slice.start, cell.slice.end].map(|at| at - source.start + target.start);
            self.memory.write(Slice { start, end, ..target }, cell.content, self.background);
        }
    }

    fn fill(&mut self, to: Address, byte: Value, length: Value) {
        let objects = &self.background.facts.program.objects;
        let is_whole =
            |slice: &Slice| slice.start == 0 && objects[slice.object].size == Some(slice.end);
        match self.slice(to, length).filter(is_whole) {
            Some(slice) if self.operand(byte, Type::BYTE).only_number() == Some(0) => {
                self.memory.clear(slice.object, self.background);
            }
            _ => self.forget(to, length),
        }
    }
}
