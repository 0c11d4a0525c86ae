//! What the interpreter knows while it reads one test.

use std::collections::BTreeMap;
use std::sync::Arc;

use tree_sitter::Node;

use super::memory::Memory;
use super::type_names::TypeNames;
use crate::frontend::test_code::Mistake;
use crate::model::api::{Api, TypeId};
use crate::model::calls::{Value, VariableId};
use crate::model::value::Number;

/// Loops are unrolled, so a test may have this many statements and expressions to work out.
const FUEL: usize = 2_000_000;
/// The interpreter recurses, and this keeps it within the stack.
const DEEPEST: usize = 100;

/// Why a statement is left out.
#[derive(Debug)]
pub enum Unread {
    Because(String),
    /// It uses a variable whose declaration could not be read, and that has been reported.
    FollowsAMistake,
    /// The test is too long. Nothing after this is read either.
    TooMuch(String),
}

pub type Read<T> = Result<T, Unread>;

impl<T: Into<String>> From<T> for Unread {
    fn from(reason: T) -> Self {
        Self::Because(reason.into())
    }
}

/// What an expression gives, before it is known which type is wanted.
#[derive(Clone, Debug)]
pub enum Operand {
    Number(Number),
    /// A string literal, without the NUL that ends it.
    Text(Vec<u8>),
    /// What `malloc` gives for this many bytes.
    Block(usize),
    /// A pointer, a struct, or something that is known only when the test runs.
    Value(Value),
    Void,
}

impl Operand {
    pub fn integer(integer: impl TryInto<i128>) -> Self {
        Self::Number(Number::Int(integer.try_into().unwrap_or_default()))
    }
}

pub struct Reader<'a> {
    pub api: &'a Api,
    pub type_names: &'a TypeNames,
    pub memory: Memory<'a>,
    pub mistakes: Vec<Mistake>,
    source: &'a str,
    /// The variables of each block that is open. One whose declaration was not read has no id.
    pub scopes: Vec<BTreeMap<&'a str, Option<VariableId>>>,
    /// What each pointer variable is declared to point to.
    pub targets: BTreeMap<VariableId, TypeId>,
    fuel: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(api: &'a Arc<Api>, type_names: &'a TypeNames, source: &'a str) -> Self {
        Self {
            api,
            type_names,
            memory: Memory::new(api),
            mistakes: Vec::new(),
            source,
            scopes: vec![BTreeMap::new()],
            targets: BTreeMap::new(),
            fuel: FUEL,
            depth: 0,
        }
    }

    pub fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    pub fn spend(&mut self, fuel: usize) -> Read<()> {
        let left = self.fuel.checked_sub(fuel);
        self.fuel = left.ok_or(Unread::TooMuch("it takes too long to work out".into()))?;
        Ok(())
    }

    /// Does one piece of the work, unless the test is too long or too deep.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.spend(1)?;
        if self.depth == DEEPEST {
            return Err("it is nested too deeply".into());
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn name_variable(&mut self, name: &'a str, id: Option<VariableId>) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name, id);
        }
    }

    pub fn variable_named(&self, name: &str) -> Read<Option<VariableId>> {
        match self.scopes.iter().rev().find_map(|scope| scope.get(name)) {
            Some(None) => Err(Unread::FollowsAMistake),
            found => Ok(found.copied().flatten()),
        }
    }

    /// The size of what an expression points to, if it is just the name of a pointer variable.
    pub fn size_behind(&self, pointer: Node) -> Read<Option<usize>> {
        let target = self.variable_named(self.text(pointer))?.and_then(|id| self.targets.get(&id));
        Ok(target.map(|&target| self.api.types.size(target)))
    }

    /// The value of an expression that must not depend on the library.
    pub fn number(&mut self, node: Node<'a>) -> Read<Number> {
        match self.operand(node)? {
            Operand::Number(number) => Ok(number),
            _ => Err(format!("`{}` must be a constant number", self.text(node)).into()),
        }
    }

    /// The same for a size or an index.
    pub fn count(&mut self, node: Node<'a>) -> Read<usize> {
        let count = usize::try_from(self.number(node)?.int()).ok();
        let text = self.text(node);
        Ok(count
            .filter(|&count| count <= Api::LARGEST_OBJECT)
            .ok_or_else(|| format!("`{text}` must be from 0 to {}", Api::LARGEST_OBJECT))?)
    }
}

/// A part that the grammar gives to every valid node of its kind.
pub fn field<'a>(node: Node<'a>, name: &str) -> Read<Node<'a>> {
    Ok(node.child_by_field_name(name).ok_or("it is not valid C")?)
}

/// The named children of a node, without comments.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}
