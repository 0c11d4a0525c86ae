//! Operands and arithmetic.

use super::builder::Builder;
use super::names::variable_of;
use crate::frontend::c::dwarf::{Layout, LayoutId, Layouts};
use crate::frontend::c::gimple::syntax::{Base, Operand, Reference};
use crate::frontend::c::gimple::type_names::layout_of;
use crate::model::program::{
    Comparison, Kind, Operation, Operator, Register, Relation, Statement, Type, Value,
};

pub fn relation_of(operator: &str) -> Option<Relation> {
    Some(match operator {
        "==" => Relation::Equal,
        "!=" => Relation::NotEqual,
        "<" => Relation::Less,
        "<=" => Relation::LessOrEqual,
        ">" => Relation::Greater,
        ">=" => Relation::GreaterOrEqual,
        _ => return None,
    })
}

fn operator_of(operator: &str, result: Type) -> Option<Operator> {
    let found = match operator {
        "+" if result.kind == Kind::Pointer => Operator::Offset,
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" | "/[ex]" => Operator::Divide,
        "%" => Operator::Remainder,
        "&" => Operator::And,
        "|" => Operator::Or,
        "^" => Operator::Xor,
        "<<" => Operator::ShiftLeft,
        ">>" => Operator::ShiftRight,
        "__MIN" => Operator::Min,
        "__MAX" => Operator::Max,
        _ => return None,
    };
    let applies = match result.kind {
        Kind::Signed | Kind::Unsigned | Kind::Pointer => true,
        Kind::Bool => matches!(found, Operator::And | Operator::Or | Operator::Xor),
        Kind::Real | Kind::Record | Kind::Unknown => false,
    };
    applies.then_some(found)
}

fn is_word(of: Type) -> bool {
    of.is_integer() || of.kind == Kind::Pointer
}

impl<'a> Builder<'a> {
    pub fn register(&mut self, name: &'a str) -> Register {
        if !self.registers.contains_key(name) {
            let layout = self.names.layout(name, self.layouts);
            let register = self.new_register(self.layouts.register_type(layout));
            self.registers.insert(name, register);
        }
        self.registers[name]
    }

    pub fn layout_of(&mut self, operand: &Operand<'a>) -> LayoutId {
        let layout = match *operand {
            Operand::Name { name, .. } => return self.names.layout(name, self.layouts),
            Operand::Integer { of: of @ [_, ..], .. } => return layout_of(of, self.layouts),
            Operand::Integer { suffix, .. } => {
                let bits = [32, self.layouts.pointer.bits, 64][suffix.matches('l').count().min(2)];
                Layout::Scalar(if suffix.contains('u') {
                    Type::unsigned(bits)
                } else {
                    Type::signed(bits)
                })
            }
            Operand::Real { .. } => return Layouts::UNKNOWN,
            Operand::Memory(ref reference) if !self.stands_for_address(reference) => {
                Layout::Record(None)
            }
            Operand::Address(_) | Operand::Memory(_) => Layout::Pointer(Layouts::UNKNOWN),
        };
        self.layouts.intern(layout)
    }

    pub fn type_of(&mut self, operand: &Operand<'a>) -> Type {
        let layout = self.layout_of(operand);
        self.layouts.register_type(layout)
    }

    /// gcc 11 leaves out the `&` before a string or a function.
    pub fn stands_for_address(&mut self, reference: &Reference<'a>) -> bool {
        reference.path.is_empty()
            && match reference.base {
                Base::Text(_) => true,
                Base::Declared(word) => !matches!(self.variable(word).0, Value::Object(_)),
                Base::Pointed { .. } => false,
            }
    }

    /// For a struct in memory, this is its address.
    pub fn value(&mut self, operand: &Operand<'a>) -> Value {
        match *operand {
            Operand::Name { name, is_initial: true } => {
                match self.initial_values.get(variable_of(name)) {
                    Some(&parameter) => parameter,
                    None if self.names.count_of(variable_of(name)) > 0 => Value::Any,
                    None => Value::Foreign,
                }
            }
            Operand::Name { name, .. } if self.names.is_assigned(name) => {
                Value::Register(self.register(name))
            }
            // A statement that is not understood has set it.
            Operand::Name { .. } => Value::Foreign,
            Operand::Integer { value, .. } => Value::Constant(value),
            Operand::Real { .. } => Value::Any,
            Operand::Address(ref reference) | Operand::Memory(ref reference) => {
                let place = self.place(reference);
                self.pointer_to(place.address)
            }
        }
    }

    /// Like [`Self::value`], where the type that is needed is known.
    pub fn value_as(&mut self, operand: &Operand<'a>, of: Type) -> Value {
        match *operand {
            Operand::Real { is_negative, digits } => self.real_constant(is_negative, digits, of),
            // Such an address does not come from any of the program's objects.
            Operand::Integer { value: 1.., .. } if of.kind == Kind::Pointer => {
                let number = self.value(operand);
                self.pointer_from(number)
            }
            _ => self.value(operand),
        }
    }

    /// Like [`Self::value`], for an operand of arithmetic. What gcc's code makes of a `_Bool` that is
    /// neither 0 nor 1 depends on the instructions that it picks, so that is any value.
    pub fn scalar(&mut self, operand: &Operand<'a>) -> Value {
        let value = self.value(operand);
        let is_doubtful = |register: Register| {
            self.function.registers[register].kind == Kind::Bool
                && !self.valid_bools.contains(&register)
        };
        if !value.register().is_some_and(is_doubtful) {
            return value;
        }
        let is_valid = self.compare(Relation::LessOrEqual, value, Value::Constant(1), Type::BYTE);
        self.compute(Type::BYTE, Operation::Select(is_valid, value, Value::Any))
    }

    /// A pointer that is made from a number may also lead to memory outside the program.
    fn pointer_from(&mut self, number: Value) -> Value {
        self.compute(
            self.layouts.pointer,
            Operation::Select(Value::Constant(1), number, Value::Foreign),
        )
    }

    pub fn cast(&mut self, to: Register, operand: &Operand<'a>) -> Operation {
        let (of, from) = (self.function.registers[to], self.type_of(operand));
        let value = self.scalar(operand);
        if from.kind == Kind::Pointer && of.kind != Kind::Pointer {
            self.emit(Statement::Expose(value));
        }
        match of.kind {
            _ if !is_word(of) || !is_word(from) => Operation::Unknown(vec![value]),
            Kind::Bool => {
                self.valid_bools.insert(to);
                Operation::Convert(self.convert(value, Type::unsigned(1)))
            }
            Kind::Pointer if from.kind != Kind::Pointer => {
                Operation::Convert(self.pointer_from(value))
            }
            _ => Operation::Convert(value),
        }
    }

    pub fn unary(&mut self, of: Type, operator: &str, operand: &Operand<'a>) -> Operation {
        let from = self.type_of(operand);
        let value = self.scalar(operand);
        let zero = Value::Constant(0);
        match (operator, of.kind) {
            (_, Kind::Real) if from == of => self.real_unary(operator, value, of),
            ("~", Kind::Bool) => Operation::Binary(Operator::Xor, value, Value::Constant(1)),
            ("~", Kind::Signed | Kind::Unsigned) => {
                Operation::Binary(Operator::Subtract, Value::Constant(-1), value)
            }
            ("-", Kind::Signed | Kind::Unsigned) => {
                Operation::Binary(Operator::Subtract, zero, value)
            }
            ("__ABS" | "__ABSU", Kind::Signed | Kind::Unsigned) if from.is_signed() => {
                let negated = self.binary(Operator::Subtract, zero, value, from);
                Operation::Convert(self.binary(Operator::Max, value, negated, from))
            }
            _ => Operation::Unknown(vec![value]),
        }
    }

    pub fn binary_operation(
        &mut self,
        to: Register,
        operator: &str,
        [left, right]: [&Operand<'a>; 2],
    ) -> Operation {
        let of = self.function.registers[to];
        if let Some(found) = self.comparison(operator, left, right)
            && of.is_integer()
        {
            self.valid_bools.insert(to);
            return Operation::Compare(found.relation, found.left, found.right, found.of);
        }
        let (left, right) = (self.scalar(left), self.scalar(right));
        let bits = i128::from(of.bits);
        let count_to_left = match (operator, right) {
            ("r<<" | "__ROTATE_LEFT", Value::Constant(count)) => count,
            ("r>>" | "__ROTATE_RIGHT", Value::Constant(count)) => bits - count,
            _ => 0,
        };
        if (1..bits).contains(&count_to_left) && of.is_integer() {
            let unsigned = Type::unsigned(of.bits);
            let high =
                self.binary(Operator::ShiftLeft, left, Value::Constant(count_to_left), unsigned);
            let low = self.binary(
                Operator::ShiftRight,
                left,
                Value::Constant(bits - count_to_left),
                unsigned,
            );
            return Operation::Binary(Operator::Or, high, low);
        }
        match operator_of(operator, of) {
            Some(operator) => Operation::Binary(operator, left, right),
            None => Operation::Unknown(vec![left, right]),
        }
    }

    /// `None` if the operator is no comparison, or compares what is not modelled.
    pub fn comparison(
        &mut self,
        operator: &str,
        left: &Operand<'a>,
        right: &Operand<'a>,
    ) -> Option<Comparison> {
        // The spelling of a number does not always show its type.
        let is_number = matches!(left, Operand::Integer { .. } | Operand::Real { .. });
        let of = self.type_of(if is_number { right } else { left });
        if of.kind == Kind::Real {
            return self.real_comparison(operator, [left, right], of);
        }
        if !is_word(of) {
            return None;
        }
        let relation = relation_of(operator)?;
        let is_plain_test = self.surroundings.tests_whole_bool
            && relation == Relation::NotEqual
            && matches!(right, Operand::Integer { value: 0, .. });
        let left = if is_plain_test { self.value(left) } else { self.scalar(left) };
        Some(Comparison { relation, left, right: self.scalar(right), of })
    }
}
