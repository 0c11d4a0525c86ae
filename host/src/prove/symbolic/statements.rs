//! What a statement does to a state.

use super::execution::{Input, InputData};
use super::executor::{Executor, Frame, State};
use super::guards::Origin;
use super::memory::{Content, Location};
use super::terms::{Op, Term};
use crate::model::program::{
    Address, Comparison, Operation, Operator, Relation, Source, Statement, Type, Value,
};

impl Executor<'_> {
    /// A value as a number of the given type.
    pub fn operand(&mut self, frame: &Frame, value: Value, of: Type) -> Term {
        let known = match value {
            Value::Register(register) => {
                let own = frame.function.registers[register];
                own.is_known()
                    .then(|| self.terms.resize(frame.registers[register], of.bits, own.is_signed()))
            }
            Value::Object(id) if let Some(&local) = frame.locals.get(&id) => {
                Some(self.terms.resize(local, of.bits, false))
            }
            _ => self.memory.fixed_value(value, of.bits, &mut self.terms),
        };
        known.unwrap_or_else(|| self.terms.variable(of.bits))
    }

    /// Returns false if no run gets past the statement.
    pub fn run_statement(
        &mut self,
        frame: &mut Frame,
        state: &mut State,
        statement: &Statement,
    ) -> bool {
        let pointer = self.facts.program.pointer;
        if let Statement::Load { from: address, .. } | Statement::Store { to: address, .. } =
            statement
            && address.traps_null()
        {
            let base = self.operand(frame, address.base, pointer);
            let is_valid = self.terms.is_not_zero(base);
            if !self.assume(state, is_valid, Some(Origin::Access(frame.id, address.line))) {
                return false;
            }
        }
        let of_result = statement.result().map_or(Type::UNKNOWN, |to| frame.function.registers[to]);
        let result = match *statement {
            Statement::Assign { ref operation, .. } => self.evaluate(frame, operation, of_result),
            Statement::Input { source, .. } => self.input(frame, state, source, of_result),
            Statement::Load { is_volatile: true, .. } => self.terms.variable(of_result.bits),
            Statement::Load { from, .. } => {
                let at = self.location(frame, from);
                let history = self.memory.history_of(at.pointer, &state.histories, &mut self.terms);
                self.memory.load(history, at, of_result.bytes() as u32, &mut self.terms)
            }
            Statement::Allocate { object, size, .. } => {
                let size = self.operand(frame, size, pointer);
                self.memory.create(object, Some(size), &mut state.histories, &mut self.terms)
            }
            Statement::Expose(_) => return true,
            Statement::Assume(condition) => {
                let condition = self.operand(frame, condition, Type::BYTE);
                let holds = self.terms.is_not_zero(condition);
                return self.assume(state, holds, None);
            }
            Statement::Store { to, value, of } => {
                let content = Content::Value(self.operand(frame, value, of));
                return self.write(
                    frame,
                    state,
                    (to, Value::Constant(of.bytes().into())),
                    content,
                    None,
                );
            }
            Statement::Copy { to, from, length } => {
                let from = self.location(frame, from);
                let history =
                    self.memory.history_of(from.pointer, &state.histories, &mut self.terms);
                return self.write(
                    frame,
                    state,
                    (to, length),
                    Content::Copy { from, history },
                    None,
                );
            }
            Statement::Fill {
                to,
                byte: byte @ (Value::Constant(_) | Value::Register(_)),
                length,
            } => {
                let content = Content::EachByte(self.operand(frame, byte, Type::BYTE));
                return self.write(frame, state, (to, length), content, None);
            }
            Statement::Fill { to, length, .. } => {
                return self.write(frame, state, (to, length), Content::Unknown, None);
            }
            Statement::Overwrite { to, length, source, .. } => {
                return self.write(frame, state, (to, length), Content::Unknown, source);
            }
        };
        if let Some(to) = statement.result() {
            frame.registers[to] = result;
        }
        true
    }

    /// Goes on only where a condition holds. Returns false if that is nowhere.
    pub fn assume(&mut self, state: &mut State, condition: Term, origin: Option<Origin>) -> bool {
        let condition = self.guards.settle(state.guard, condition, &mut self.terms);
        if condition != Term::TRUE {
            state.guard = self.guards.only_way(state.guard, condition, origin, &mut self.terms);
        }
        condition != Term::FALSE
    }

    fn location(&mut self, frame: &Frame, address: Address) -> Location {
        let [base, offset] = [address.base, address.offset]
            .map(|part| self.operand(frame, part, self.facts.program.pointer));
        Location {
            pointer: self.terms.binary(Op::Offset, base, offset),
            region: self.facts.region_of(frame.id, address.base),
        }
    }

    /// Returns true, since every run gets past a write.
    fn write(
        &mut self,
        frame: &Frame,
        state: &mut State,
        (to, length): (Address, Value),
        content: Content,
        source: Option<Source>,
    ) -> bool {
        let at = self.location(frame, to);
        let length = self.operand(frame, length, self.facts.program.pointer);
        let event = self.memory.write(&mut state.histories, at, length, content, &mut self.terms);
        if let Some(source) = source {
            let data = InputData::Buffer { pointer: at.pointer, length, event };
            self.record.inputs.push(Input { guard: self.guards.term(state.guard), source, data });
        }
        true
    }

    fn input(&mut self, frame: &Frame, state: &State, source: Source, of: Type) -> Term {
        if source == Source::Success {
            // The solver makes an unknown 0 unless it has a reason, and that should mean success.
            let fails = self.terms.variable(1);
            self.record.doubts.push(fails);
            let succeeds = self.terms.not(fails);
            return self.terms.resize(succeeds, of.bits, false);
        }
        let value = self.terms.variable(of.bits);
        let text = match source {
            Source::Spelled(text) => Some(self.operand(frame, text, self.facts.program.pointer)),
            _ => None,
        };
        let data = InputData::Number { value, of, text };
        self.record.inputs.push(Input { guard: self.guards.term(state.guard), source, data });
        value
    }

    fn evaluate(&mut self, frame: &Frame, operation: &Operation, of: Type) -> Term {
        match *operation {
            Operation::Convert(value) => self.operand(frame, value, of),
            Operation::Binary(
                operator @ (Operator::ShiftLeft | Operator::ShiftRight),
                left,
                right,
            ) => {
                let (left, count) =
                    (self.operand(frame, left, of), self.operand(frame, right, Type::signed(64)));
                self.shift(operator, left, count, of)
            }
            Operation::Binary(operator, left, right) => {
                let [left, right] = [left, right].map(|value| self.operand(frame, value, of));
                self.arithmetic(operator, left, right, of)
            }
            Operation::Compare(relation, left, right, compared) => {
                let sides = [left, right].map(|value| self.operand(frame, value, compared));
                let holds = self.compare(relation, sides, compared);
                self.terms.resize(holds, of.bits, false)
            }
            Operation::Select(condition, chosen, other) => {
                let condition = self.operand(frame, condition, Type::BYTE);
                let holds = self.terms.is_not_zero(condition);
                let [chosen, other] = [chosen, other].map(|value| self.operand(frame, value, of));
                self.terms.choice(holds, chosen, other)
            }
            Operation::Unknown(_) => self.terms.variable(of.bits),
        }
    }

    fn arithmetic(&mut self, operator: Operator, left: Term, right: Term, of: Type) -> Term {
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Subtract => Op::Subtract,
            Operator::Multiply => Op::Multiply,
            Operator::And => Op::And,
            Operator::Or => Op::Or,
            Operator::Xor => Op::Xor,
            Operator::Offset => Op::Offset,
            Operator::Divide => return self.divide(Op::Divide, [left, right], of),
            Operator::Remainder => return self.divide(Op::Remainder, [left, right], of),
            Operator::ShiftLeft | Operator::ShiftRight => {
                return self.shift(operator, left, right, of);
            }
            Operator::Min | Operator::Max => {
                let relation =
                    if operator == Operator::Min { Relation::Less } else { Relation::Greater };
                let is_left = self.compare(relation, [left, right], of);
                return self.terms.choice(is_left, left, right);
            }
        };
        self.terms.binary(op, left, right)
    }

    fn shift(&mut self, operator: Operator, number: Term, count: Term, of: Type) -> Term {
        let op = match operator {
            Operator::ShiftLeft => Op::ShiftLeft,
            _ if of.is_signed() => Op::ShiftRightSigned,
            _ => Op::ShiftRight,
        };
        let is_defined = self.terms.with_constant(Op::Less, count, of.bits.into());
        let count = self.terms.resize(count, of.bits, false);
        let shifted = self.terms.binary(op, number, count);
        self.if_defined(is_defined, shifted)
    }

    /// A signed division works on the magnitudes, and then sets the sign.
    fn divide(&mut self, op: Op, operands @ [dividend, divisor]: [Term; 2], of: Type) -> Term {
        let terms = &mut self.terms;
        let mut is_defined = terms.is_not_zero(divisor);
        if !of.is_signed() {
            let result = terms.binary(op, dividend, divisor);
            return self.if_defined(is_defined, result);
        }
        let is_least = terms.with_constant(Op::Equal, dividend, of.least() as u64);
        let is_minus_one = terms.with_constant(Op::Equal, divisor, u64::MAX);
        let overflows = terms.and(is_least, is_minus_one);
        is_defined = terms.choice(overflows, Term::FALSE, is_defined);

        let zero = terms.constant(0, of.bits);
        let signs = operands.map(|operand| terms.binary(Op::LessSigned, operand, zero));
        let result_sign =
            if op == Op::Divide { terms.binary(Op::Xor, signs[0], signs[1]) } else { signs[0] };
        let (dividend, divisor) =
            (self.negated_if(signs[0], dividend), self.negated_if(signs[1], divisor));
        let magnitude = self.terms.binary(op, dividend, divisor);
        let result = self.negated_if(result_sign, magnitude);
        self.if_defined(is_defined, result)
    }

    fn negated_if(&mut self, condition: Term, number: Term) -> Term {
        let zero = self.terms.constant(0, self.terms.bits(number));
        let negated = self.terms.binary(Op::Subtract, zero, number);
        self.terms.choice(condition, negated, number)
    }

    fn if_defined(&mut self, is_defined: Term, result: Term) -> Term {
        let any = self.terms.variable(self.terms.bits(result));
        self.terms.choice(is_defined, result, any)
    }

    pub fn sides(&mut self, frame: &Frame, comparison: Comparison) -> [Term; 2] {
        [comparison.left, comparison.right].map(|side| self.operand(frame, side, comparison.of))
    }

    pub fn compare(&mut self, relation: Relation, [left, right]: [Term; 2], of: Type) -> Term {
        let less = if of.is_signed() { Op::LessSigned } else { Op::Less };
        match relation {
            Relation::Equal => self.terms.equal(left, right),
            Relation::Less => self.terms.binary(less, left, right),
            Relation::Greater => self.terms.binary(less, right, left),
            _ => {
                let opposite = self.compare(relation.negated(), [left, right], of);
                self.terms.not(opposite)
            }
        }
    }
}
