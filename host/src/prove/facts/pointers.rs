//! What each pointer may point to, by Andersen's analysis.
//!
//! It ignores the order of statements, and does not tell the members of an object apart. Integers
//! are followed too, since a pointer can travel as one, or even byte by byte.
//!
//! An object or a function *escapes* if code outside the program can get at it. One target,
//! [`Target::Outside`], stands for all that has escaped and for all memory that is not the program's.

use std::collections::BTreeSet;

use crate::model::program::{
    Call, End, FunctionId, ObjectId, Operation, Operator, Program, Statement, Storage, Value,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Outside,
    /// Any of the read-only objects that hold no pointers. These are many, and need not be told apart.
    Literal,
    Object(ObjectId),
    Function(FunctionId),
}

pub type Targets = BTreeSet<Target>;

pub struct Pointers<'p> {
    program: &'p Program,
    /// For each function, the targets of each register.
    registers: Vec<Vec<Targets>>,
    results: Vec<Targets>,
    /// The targets of the pointers that each object holds.
    contents: Vec<Targets>,
    pub escaped: Targets,
    has_changed: bool,
}

fn add_all(to: &mut Targets, new: &Targets, has_changed: &mut bool) {
    if !new.is_subset(to) {
        to.extend(new);
        *has_changed = true;
    }
}

impl<'p> Pointers<'p> {
    pub fn analyse(program: &'p Program) -> Self {
        let registers =
            program.functions.iter().map(|each| vec![Targets::new(); each.registers.len()]);
        let mut pointers = Self {
            program,
            registers: registers.collect(),
            results: vec![Targets::new(); program.functions.len()],
            contents: vec![Targets::new(); program.objects.len()],
            escaped: Targets::new(),
            has_changed: true,
        };
        for (id, object) in program.objects.iter().enumerate() {
            for &(value, _) in object.content.iter().flat_map(|content| content.pointers.values()) {
                let targets = pointers.of(0, value);
                pointers.contents[id].extend(targets);
            }
            if object.is_shared {
                pointers.escaped.insert(Target::Object(id));
            }
        }
        for (id, function) in program.functions.iter().enumerate() {
            if function.is_shared {
                pointers.escaped.insert(Target::Function(id));
            }
        }
        if let Some(main) = program.main {
            pointers.call_from_outside(main);
        }
        while std::mem::take(&mut pointers.has_changed) {
            pointers.follow_escapes();
            for function in 0..program.functions.len() {
                pointers.follow_function(function);
            }
        }
        pointers
    }

    /// The targets of a value in a function.
    pub fn of(&self, function: FunctionId, value: Value) -> Targets {
        let only = match value {
            Value::Register(register) => return self.registers[function][register].clone(),
            Value::Constant(_) | Value::Any => return Targets::new(),
            Value::Foreign => Target::Outside,
            Value::Function(id) => Target::Function(id),
            Value::Object(id) => {
                let object = &self.program.objects[id];
                let is_plain = object.content.as_ref().is_some_and(|each| each.pointers.is_empty());
                let is_literal = object.storage == Storage::ReadOnly && is_plain;
                if is_literal { Target::Literal } else { Target::Object(id) }
            }
        };
        Targets::from([only])
    }

    /// What an access or a call through a value gets to. A pointer that comes from no object, as one
    /// that is read from a union of a number, leads outside.
    pub fn reached_by(&self, function: FunctionId, value: Value) -> Targets {
        let targets = self.of(function, value);
        if targets.is_empty() { Targets::from([Target::Outside]) } else { targets }
    }

    fn set(&mut self, function: FunctionId, register: usize, targets: &Targets) {
        add_all(&mut self.registers[function][register], targets, &mut self.has_changed);
    }

    fn escape(&mut self, targets: &Targets) {
        add_all(&mut self.escaped, targets, &mut self.has_changed);
    }

    fn call_from_outside(&mut self, function: FunctionId) {
        for &parameter in &self.program.functions[function].parameters {
            self.set(function, parameter, &Targets::from([Target::Outside]));
        }
        self.escape(&self.results[function].clone());
    }

    fn follow_escapes(&mut self) {
        for target in self.escaped.clone() {
            match target {
                Target::Object(id) => {
                    self.has_changed |= self.contents[id].insert(Target::Outside);
                    self.escape(&self.contents[id].clone());
                }
                Target::Function(id) => self.call_from_outside(id),
                Target::Outside | Target::Literal => {}
            }
        }
    }

    fn follow_function(&mut self, function: FunctionId) {
        for block in &self.program.functions[function].blocks {
            for statement in &block.statements {
                self.follow_statement(function, statement);
            }
            for &(to, value) in block.edges.iter().flat_map(|edge| &edge.moves) {
                self.set(function, to, &self.of(function, value));
            }
            match &block.end {
                End::Call(call) => self.follow_call(function, call),
                &End::Return(value) => {
                    let targets = self.of(function, value);
                    add_all(&mut self.results[function], &targets, &mut self.has_changed);
                }
                _ => {}
            }
        }
    }

    fn follow_statement(&mut self, function: FunctionId, statement: &Statement) {
        match *statement {
            Statement::Assign { to, ref operation } => {
                let sources = match *operation {
                    Operation::Compare(..) => Vec::new(),
                    Operation::Binary(Operator::Offset, pointer, _) => vec![pointer],
                    Operation::Select(_, chosen, other) => vec![chosen, other],
                    _ => operation.operands(),
                };
                for source in sources {
                    self.set(function, to, &self.of(function, source));
                }
            }
            Statement::Load { to, from, .. } => {
                self.set(function, to, &self.load(function, from.base))
            }
            Statement::Store { to, value, .. }
            | Statement::Fill { to, byte: value, .. }
            | Statement::Overwrite { to, with: value, .. } => {
                self.store(function, to.base, &self.of(function, value));
            }
            Statement::Copy { to, from, .. } => {
                self.store(function, to.base, &self.load(function, from.base))
            }
            Statement::Allocate { to, object, .. } => {
                self.set(function, to, &Targets::from([Target::Object(object)]));
            }
            Statement::Expose(pointer) => self.escape(&self.of(function, pointer)),
            Statement::Input { .. } | Statement::Assume(_) => {}
        }
    }

    /// This does not use [`Self::reached_by`], since a register has no targets until the analysis
    /// gets to it. A cast from a number adds [`Target::Outside`] by itself.
    fn load(&self, function: FunctionId, pointer: Value) -> Targets {
        let mut loaded = Targets::new();
        for target in self.of(function, pointer) {
            match target {
                Target::Outside => loaded.extend([Target::Outside]),
                Target::Object(id) => loaded.extend(&self.contents[id]),
                Target::Literal | Target::Function(_) => {}
            }
        }
        loaded
    }

    fn store(&mut self, function: FunctionId, pointer: Value, stored: &Targets) {
        for target in self.of(function, pointer) {
            match target {
                Target::Outside => self.escape(stored),
                Target::Object(id) => {
                    add_all(&mut self.contents[id], stored, &mut self.has_changed)
                }
                Target::Literal | Target::Function(_) => {}
            }
        }
    }

    fn follow_call(&mut self, caller: FunctionId, call: &Call) {
        let arguments: Vec<_> =
            call.arguments.iter().map(|&(value, _)| self.of(caller, value)).collect();
        for callee in self.of(caller, call.callee) {
            let (parameters, result) = match callee {
                Target::Function(id) => {
                    (&self.program.functions[id].parameters[..], self.results[id].clone())
                }
                Target::Outside => (&[][..], Targets::from([Target::Outside])),
                Target::Object(_) | Target::Literal => continue,
            };
            for (index, argument) in arguments.iter().enumerate() {
                match (callee, parameters.get(index)) {
                    (Target::Function(id), Some(&parameter)) => self.set(id, parameter, argument),
                    // A variadic function takes its extra arguments as if they came from outside.
                    _ => self.escape(argument),
                }
            }
            if let Some(to) = call.result {
                self.set(caller, to, &result);
            }
        }
    }
}
