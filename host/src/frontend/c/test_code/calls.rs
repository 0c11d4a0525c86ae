//! Reads calls. Those of the library become steps, and checks are read only for the calls within.

use tree_sitter::Node;

use super::reader::{Operand, Read, Reader, Unread, children, field};
use super::variadic::extra_types;
use crate::frontend::c::syntax::each_descendant;
use crate::model::api::{FunctionId, NO_SLOT};
use crate::model::calls::{Call, Located, Place, Step, Value};
use crate::sys::text::nearest;

/// A test's checks come from running it, so these are read only for the calls within them.
const CHECK_PREFIXES: [&str; 8] =
    ["assert", "ck_assert", "ASSERT", "CHECK", "EXPECT", "TEST_", "REQUIRE", "CU_"];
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
        if IGNORED.contains(&name) || CHECK_PREFIXES.iter().any(|each| name.starts_with(each)) {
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

    pub fn is_library_call(&self, node: Node) -> bool {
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
        for (slot, &node) in signature.parameters.iter().zip(given) {
            let to = Located::of_type(slot.of, slot.id);
            arguments.push(self.argument(node, to, (name, arguments.len()))?);
        }
        let extra_types = match &function.variadic {
            Some(variadic) => extra_types(self.api, variadic, &arguments, given.len() - count)?,
            None => Vec::new(),
        };
        for (&of, &node) in extra_types.iter().zip(&given[count..]) {
            let to = Located::of_type(of, NO_SLOT);
            arguments.push(self.argument(node, to, (name, arguments.len()))?);
        }

        let of = self.api.types.unqualified(signature.result);
        let result = (!self.api.types.is_void(of)).then(|| self.memory.declare_result(of));
        let operand =
            result.as_ref().map(|it| Operand::Value(Value::Load(Place::of_variable(it.id))));
        self.memory.add_step(Step::Call(Call::new(id, arguments, extra_types, result)))?;
        Ok(operand.unwrap_or(Operand::Void))
    }

    fn argument(
        &mut self,
        node: Node<'a>,
        to: Located,
        (function, index): (&str, usize),
    ) -> Read<Value> {
        let operand = self.operand(node)?;
        match (self.convert(operand.clone(), to), operand) {
            // A struct is passed as the variable that holds it, since a call has no room for braces.
            (Ok(Value::Record(_)), Operand::Value(variable)) => Ok(variable),
            (Err(Unread::Because(why)), _) => {
                Err(format!("in argument {} of {function}, {why}", index + 1).into())
            }
            (converted, _) => converted,
        }
    }
}
