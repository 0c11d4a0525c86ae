//! Calls, and the conventions by which a program asks for its values.

use super::builder::Builder;
use crate::frontend::c::conventions::{ASSUMES, Convention};
use crate::frontend::c::gimple::syntax::{Base, Callee, Operand, Reference};
use crate::frontend::c::gimple::tokens::declared_name;
use crate::model::program::{
    Call, Edge, End, Operation, Register, Relation, Source, Statement, Type, Value,
};

/// A call whose operands have been translated.
pub struct CallSite {
    pub arguments: Vec<(Value, Type)>,
    /// The C for each argument.
    pub texts: Vec<Option<String>>,
    /// If the code ignores the result, this is a register that nothing reads.
    pub result: Register,
}

impl CallSite {
    /// A call without a prototype may lack an argument.
    pub fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).map_or(Value::Any, |&(value, _)| value)
    }
}

impl<'a> Builder<'a> {
    pub fn call(
        &mut self,
        result: Option<Register>,
        callee: &Callee<'a>,
        arguments: &[Operand<'a>],
    ) {
        let mut site = CallSite {
            arguments: Vec::new(),
            texts: arguments.iter().map(|argument| self.text(argument)).collect(),
            result: result.unwrap_or_else(|| self.new_register(Type::INT)),
        };
        for argument in arguments {
            let of = self.type_of(argument);
            site.arguments.push((self.value_as(argument, of), of));
        }
        let (name, target) = match *callee {
            Callee::Internal(name) => (name.to_owned(), Value::Foreign),
            Callee::Operand(Operand::Memory(Reference { base: Base::Declared(word), .. })) => {
                let name = declared_name(word).unwrap_or(word);
                let (target, _) = self.variable(word);
                if target == Value::Foreign && self.follow_convention(name, &site) {
                    return;
                }
                (name.to_owned(), target)
            }
            Callee::Operand(ref pointer) => {
                let name = self.text(pointer).unwrap_or_default();
                let callee = self.value(pointer);
                return self.end_with_call(Call {
                    callee,
                    name,
                    arguments: site.arguments,
                    result,
                });
            }
        };
        let may_be_libcs = target == Value::Foreign && !self.surroundings.defined.contains(&name);
        if !may_be_libcs || !self.model_libc(&name, &site) {
            self.end_with_call(Call { callee: target, name, arguments: site.arguments, result });
        }
    }

    /// A call ends its block, and the statements after it go in a new one.
    pub fn end_with_call(&mut self, call: Call) {
        let next = self.new_block();
        let block = &mut self.function.blocks[self.block];
        block.end = End::Call(call);
        block.line = self.line;
        block.edges.push(Edge { to: next, ..Edge::default() });
        self.block = next;
    }

    /// Returns false if the function is none of those that covhound's runtime supplies.
    fn follow_convention(&mut self, name: &str, site: &CallSite) -> bool {
        let is_supplied = self.surroundings.supplied.iter().any(|each| each == name);
        if !is_supplied && !ASSUMES.contains(&name) {
            return false;
        }
        match Convention::of(name) {
            Some(Convention::Assume { bits }) => {
                let passed = site.arguments.first().map(|&(_, of)| of).filter(|of| of.is_integer());
                let of = Type::unsigned(passed.map_or(bits, |passed| passed.bits.min(bits)));
                let condition = if passed.is_some() { site.argument(0) } else { Value::Any };
                let holds = self.compare(Relation::NotEqual, condition, Value::Constant(0), of);
                self.emit(Statement::Assume(holds));
            }
            Some(Convention::Error) => self.emit(Statement::Assume(Value::Constant(0))),
            Some(Convention::Ignored) => {}
            Some(Convention::Nondet) => {
                self.input(site.result, Source::Value);
                return true;
            }
            Some(Convention::Object) => self.emit(Statement::Overwrite {
                to: self.at(site.argument(0)),
                length: site.argument(1),
                with: Value::Any,
                source: Some(Source::Value),
            }),
            None => return false,
        }
        self.assign(site.result, Operation::Convert(Value::Any));
        true
    }

    pub fn input(&mut self, to: Register, source: Source) {
        if self.function.registers[to] == Type::BOOL {
            let bit = self.new_input(Type::unsigned(1), source);
            self.valid_bools.insert(to);
            self.assign(to, Operation::Convert(bit));
        } else {
            self.emit(Statement::Input { to, source });
        }
    }

    pub fn new_input(&mut self, of: Type, source: Source) -> Value {
        let to = self.new_register(of);
        self.emit(Statement::Input { to, source });
        Value::Register(to)
    }
}
