//! Reads calls: of the library, of the helpers that script its surroundings, and of checks.

use tree_sitter::Node;

use super::reader::{Operand, Read, Reader, Unread, children, field};
use super::type_names::{nearest_number, pointer_to};
use crate::frontend::c::syntax::each_descendant;
use crate::model::api::{Class, FunctionId, NO_SLOT, StubId, TypeId};
use crate::model::calls::{Call, Located, Place, Step, StreamMode, Value};
use crate::model::value::Number;
use crate::sys::text::nearest;

/// A test's checks come from running it, so these are read only for the calls within them.
const CHECK_PREFIXES: [&str; 7] = ["assert", "check", "expect", "test_", "require", "ck_", "cu_"];
/// The same holds for these. The test's memory needs no freeing, and its files no closing.
const IGNORED: [&str; 10] = [
    "printf",
    "fprintf",
    "puts",
    "putchar",
    "perror",
    "free",
    "fclose",
    "exit",
    "abort",
    "UNTIL_STOPPED",
];

impl<'a> Reader<'a> {
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        self.api.functions_named(name).min_by_key(|&id| !self.api.functions[id].is_public)
    }

    pub fn call(&mut self, node: Node<'a>) -> Read<Operand> {
        let callee = field(node, "function")?;
        let arguments = children(field(node, "arguments")?);
        // The grammar takes `(count_t)(a + b)` for a call.
        if let (Some(name), &[argument]) = (self.type_in_parentheses(callee), &arguments[..]) {
            let operand = self.operand(argument)?;
            return Ok(self.cast_to(name, operand));
        }
        let name = self.text(callee);
        if let Some(function) = self.function_named(name) {
            return self.call_library(function, &arguments);
        }
        if let Some(operand) = self.call_helper(name, &arguments)? {
            return Ok(operand);
        }
        if let Some(operand) = self.call_libc(name, &arguments)? {
            return Ok(operand);
        }
        let lowercase = name.to_lowercase();
        if IGNORED.contains(&name) || CHECK_PREFIXES.iter().any(|each| lowercase.starts_with(each))
        {
            arguments.into_iter().try_for_each(|argument| self.make_calls_in(argument))?;
            return Ok(Operand::Void);
        }
        let public = self.api.functions.iter().filter(|function| function.is_public);
        let advice = nearest(name, public.map(|function| function.name.as_str()))
            .map_or(String::new(), |name| format!(". Did you mean {name}?"));
        Err(format!("`{name}` is not a function that a test can call{advice}").into())
    }

    pub fn calls_library(&self, root: Node) -> bool {
        let mut found = false;
        each_descendant(root, |node| found |= self.is_library_call(node));
        found
    }

    fn is_library_call(&self, node: Node) -> bool {
        let callee = node.child_by_field_name("function");
        callee.is_some_and(|callee| self.function_named(self.text(callee)).is_some())
    }

    /// Makes the library's calls within an expression whose value does not matter.
    pub fn make_calls_in(&mut self, node: Node<'a>) -> Read<()> {
        if self.is_library_call(node) || node.kind() == "assignment_expression" {
            return self.operand(node).map(drop);
        }
        children(node).into_iter().try_for_each(|child| self.nested(|it| it.make_calls_in(child)))
    }

    fn call_library(&mut self, id: FunctionId, given: &[Node<'a>]) -> Read<Operand> {
        let function = &self.api.functions[id];
        let (name, signature) = (&function.name, &function.signature);
        let count = signature.parameters.len();
        let most = count + if signature.is_variadic { Call::MOST_EXTRAS } else { 0 };
        if self.api.is_public_only && !function.is_public {
            return Err(
                format!("{name} is not public. Reach it through the listed functions").into()
            );
        }
        if let Some(obstacle) = function.obstacle {
            return Err(format!("{name} cannot be called, since {obstacle}").into());
        }
        if !(count..=most).contains(&given.len()) {
            let range = if most > count { format!("{count} to {most}") } else { count.to_string() };
            return Err(
                format!("{name} takes {range} arguments, and is given {}", given.len()).into()
            );
        }

        let mut arguments = Vec::new();
        let mut extra_types = Vec::new();
        for (index, &node) in given.iter().enumerate() {
            let operand = self.operand(node)?;
            let to = match signature.parameters.get(index) {
                Some(slot) => Located::of_type(slot.of, slot.id),
                None => {
                    let of = self.promoted_type(node, &operand)?;
                    extra_types.push(of);
                    Located::of_type(of, NO_SLOT)
                }
            };
            arguments.push(self.argument(operand, to).map_err(|unread| match unread {
                Unread::Because(why) => {
                    format!("in argument {} of {name}, {why}", index + 1).into()
                }
                other => other,
            })?);
        }

        let of = self.api.types.unqualified(signature.result);
        let result = (!self.api.types.is_void(of)).then(|| self.memory.declare_result(of));
        let operand =
            result.as_ref().map(|it| Operand::Value(Value::Load(Place::of_variable(it.id))));
        self.memory.add_step(Step::Call(Call {
            function: id,
            arguments,
            extra_types,
            result,
            ignores_lifecycle: false,
            stops: false,
            reads_back: false,
        }))?;
        Ok(operand.unwrap_or(Operand::Void))
    }

    /// A struct is passed as the variable that holds it, since a call has no room for braces.
    fn argument(&mut self, operand: Operand, to: Located) -> Read<Value> {
        let converted = self.convert(operand.clone(), to)?;
        match (converted, operand) {
            (Value::Record(_), Operand::Value(variable)) => Ok(variable),
            (converted, _) => Ok(converted),
        }
    }

    /// The type of an argument beyond a variadic function's named ones.
    fn promoted_type(&mut self, node: Node<'a>, operand: &Operand) -> Read<TypeId> {
        Ok(match operand {
            _ if node.kind() == "cast_expression" => self.described_type(field(node, "type")?)?.of,
            _ if node.kind() == "null" => pointer_to(self.api, None)?,
            Operand::Number(Number::Real(_)) => nearest_number(self.api, Class::Real, 8),
            Operand::Number(Number::Int(integer)) if i32::try_from(*integer).is_ok() => {
                self.api.int_type
            }
            Operand::Number(_) => nearest_number(self.api, Class::Signed, 8),
            Operand::Value(Value::Load(place)) => self.memory.locate(place)?.of,
            _ => pointer_to(self.api, None)?,
        })
    }

    /// Reads the functions that exported tests have for their surroundings. It gives `None` if the
    /// name is not one of theirs.
    fn call_helper(&mut self, name: &str, arguments: &[Node<'a>]) -> Read<Option<Operand>> {
        let stream = |mode, bytes| {
            Ok(Some(Operand::Value(Value::Stream(mode, Box::new(Value::Bytes(bytes, NO_SLOT))))))
        };
        let step = match (name, arguments) {
            ("open_stream", &[data, size]) => {
                return stream(StreamMode::Working, self.data(data, size)?);
            }
            ("open_failing_stream", []) => return stream(StreamMode::Failing, Vec::new()),
            ("open_full_stream", []) => return stream(StreamMode::Full, Vec::new()),
            ("standard_output", []) => return stream(StreamMode::Stdout, Vec::new()),
            ("heap_copy", &[object, _]) => {
                return Ok(Some(Operand::Value(Value::HeapCopy(self.whole_variable(object)?))));
            }
            ("stub_returns" | "stub_returns_real" | "stub_returns_pointer", &[stub, result]) => {
                let stub = self.stub(stub)?;
                Step::Answer { stub, parameter: None, value: self.stub_result(stub, result)? }
            }
            ("stub_returns_object", &[stub, object, _]) => {
                let value = Value::Address(Place::of_variable(self.whole_variable(object)?));
                Step::Answer { stub: self.stub(stub)?, parameter: None, value }
            }
            ("stub_writes", &[stub, parameter, data, size]) => {
                self.stub_writes(stub, parameter, data, size)?
            }
            ("fail_stub_call", &[stub, nth, result]) => {
                let stub = self.stub(stub)?;
                Step::FailStub {
                    stub,
                    nth: self.ordinal(nth)?,
                    result: self.stub_result(stub, result)?,
                }
            }
            ("fail_allocation", &[nth]) => Step::FailAllocation(self.ordinal(nth)?),
            ("stop_after_stub_calls", &[calls]) => Step::StopAfter(self.ordinal(calls)?),
            ("give_stdin", &[data, size]) => Step::Stdin(self.data(data, size)?),
            ("storage_write", &[device, block, offset, data, size]) => Step::Overwrite {
                device: self.device(device)?,
                block: self.number(block)?.int() as u64,
                offset: self.number(offset)?.int() as u64,
                bytes: Value::Bytes(self.data(data, size)?, NO_SLOT),
            },
            _ => return Ok(None),
        };
        self.memory.add_step(step)?;
        Ok(Some(Operand::Void))
    }

    fn ordinal(&mut self, node: Node<'a>) -> Read<usize> {
        Ok(Some(self.count(node)?).filter(|&nth| nth > 0).ok_or("calls count from 1")?)
    }

    fn device(&mut self, node: Node<'a>) -> Read<usize> {
        let device = self.count(node)?;
        let exists = self.api.stubs.iter().any(|stub| stub.device() == Some(device));
        Ok(exists.then_some(device).ok_or_else(|| format!("there is no device {device}"))?)
    }

    fn whole_variable(&mut self, pointer: Node<'a>) -> Read<usize> {
        match self.operand(pointer)? {
            Operand::Value(Value::Address(place)) if place.path.len() <= 1 => place.variable(),
            _ => None,
        }
        .ok_or_else(|| "the address of a variable is needed".into())
    }

    /// A stub is named by a string, or else as it is.
    fn stub(&self, node: Node) -> Read<StubId> {
        let name = self.text(node).trim_matches('"');
        let stub = self.api.stub_named(name).filter(|&id| self.api.stubs[id].takes_answers());
        Ok(stub.ok_or_else(|| format!("`{name}` is not a stub that a test can script"))?)
    }

    fn stub_result(&mut self, stub: StubId, node: Node<'a>) -> Read<Value> {
        let stub = &self.api.stubs[stub];
        let operand = self.operand(node)?;
        self.convert(operand, Located::of_type(stub.signature.result, stub.result_slot))
    }

    fn stub_writes(
        &mut self,
        stub: Node,
        parameter: Node<'a>,
        data: Node<'a>,
        size: Node<'a>,
    ) -> Read<Step> {
        let (stub, number) = (self.stub(stub)?, self.count(parameter)?);
        let parameter =
            number.checked_sub(1).filter(|&index| self.api.stubs[stub].may_write(index));
        if parameter.is_none() {
            return Err(format!("the stub does not write through its parameter {number}").into());
        }
        let value = match self.operand(data)? {
            Operand::Value(Value::Address(place))
                if !self.api.types.is_byte(self.memory.locate(&place)?.of) =>
            {
                Value::Address(Place::of_variable(self.whole_variable(data)?))
            }
            _ => Value::Bytes(self.data(data, size)?, NO_SLOT),
        };
        Ok(Step::Answer { stub, parameter, value })
    }
}
