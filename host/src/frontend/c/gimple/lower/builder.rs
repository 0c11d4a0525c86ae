//! A function as it is being translated.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::names::Names;
use crate::frontend::c::dwarf::Layouts;
use crate::frontend::c::gimple::linkage::Linkage;
use crate::model::program::{
    Address, Block, BlockId, Function, Object, Operation, Operator, Register, Relation, Statement,
    Storage, Type, Value,
};

/// What is the same for all functions of a source.
pub struct Surroundings<'a> {
    pub unit: usize,
    /// The global names that the sources, their stubs or their support files define. These are not
    /// libc's.
    pub defined: &'a BTreeSet<String>,
    /// The `nondet` functions and their like that covhound's runtime defines.
    pub supplied: &'a [String],
    /// Comparisons of reals follow IEEE 754.
    pub has_exact_reals: bool,
    /// A branch on a `_Bool` tests all of its byte, and not only the lowest bit.
    pub tests_whole_bool: bool,
}

pub struct Builder<'a> {
    pub surroundings: &'a Surroundings<'a>,
    pub layouts: &'a mut Layouts,
    pub linkage: &'a mut Linkage,
    pub names: Names<'a>,
    pub function: Function,
    /// The block that statements are added to.
    pub block: BlockId,
    /// The source line of the statement that is being translated.
    pub line: u32,
    /// The register of each SSA name.
    pub registers: HashMap<&'a str, Register>,
    /// What a parameter holds before anything is assigned to it, by its name.
    pub initial_values: HashMap<&'a str, Value>,
    /// The address of each of its variables that lie in memory, by the word that declares it.
    pub variables: HashMap<&'a str, Value>,
    /// The C for each SSA name that belongs to no variable.
    pub texts: HashMap<&'a str, String>,
    /// The registers of type `_Bool` that surely hold 0 or 1.
    pub valid_bools: HashSet<Register>,
}

impl Builder<'_> {
    /// The type of sizes and offsets.
    pub fn size_type(&self) -> Type {
        Type::unsigned(self.layouts.pointer.bits)
    }

    pub fn new_register(&mut self, of: Type) -> Register {
        self.function.registers.push(of);
        self.function.registers.len() - 1
    }

    pub fn new_block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default());
        self.function.blocks.len() - 1
    }

    pub fn new_local(&mut self, size: Option<u64>, is_volatile: bool) -> Value {
        self.function.locals.push(self.linkage.program.objects.len());
        self.linkage.add_object(Object { is_volatile, ..Object::new(Storage::Stack, size) })
    }

    pub fn emit(&mut self, statement: Statement) {
        self.function.blocks[self.block].statements.push(statement);
    }

    pub fn assign(&mut self, to: Register, operation: Operation) {
        self.emit(Statement::Assign { to, operation });
    }

    /// Puts the result of an operation in a new register.
    pub fn compute(&mut self, of: Type, operation: Operation) -> Value {
        let to = self.new_register(of);
        self.assign(to, operation);
        Value::Register(to)
    }

    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        self.compute(to, Operation::Convert(value))
    }

    pub fn binary(&mut self, operator: Operator, left: Value, right: Value, of: Type) -> Value {
        self.compute(of, Operation::Binary(operator, left, right))
    }

    pub fn compare(&mut self, relation: Relation, left: Value, right: Value, of: Type) -> Value {
        self.compute(Type::BYTE, Operation::Compare(relation, left, right, of))
    }

    pub fn at(&self, pointer: Value) -> Address {
        Address::of(pointer, self.line)
    }

    /// Writes any bytes from a pointer on, among which is no pointer to the program's objects.
    pub fn overwrite(&mut self, pointer: Value, length: Value) {
        let to = self.at(pointer);
        self.emit(Statement::Overwrite { to, length, with: Value::Any, source: None });
    }
}
