//! Goes through the blocks of a function and their statements.

use std::collections::{HashMap, HashSet};

use super::builder::{Builder, Surroundings};
use super::expressions::relation_of;
use super::names::Names;
use super::places::Place;
use crate::frontend::c::dwarf::{Layout, Layouts};
use crate::frontend::c::gimple::functions::{Declaration, DumpedFunction};
use crate::frontend::c::gimple::linkage::Linkage;
use crate::frontend::c::gimple::syntax::{
    Base, Expression, Label, Operand, Reference, Statement as Dumped, parse,
};
use crate::frontend::c::gimple::tokens::{Line, Token, declared_name};
use crate::model::program::{
    Block, BlockId, Call, Case, Comparison, Edge, End, Function, Kind, Operation, Register,
    Relation, Statement, Type, Value, Wording,
};

/// A statement that holds one of these can pass control in a way that the dump's edges do not show.
const JUMP_UNSEEN: [&str; 5] = ["goto", "if", "switch", "return", ".ABNORMAL_DISPATCHER"];

pub struct Lowered {
    pub function: Function,
    /// The counters of gcov's that each block raises.
    pub counters: Vec<Vec<usize>>,
    /// The block in which each of the dump's blocks ends, in the dump's order.
    pub order: Vec<BlockId>,
}

/// Block 0 sets up the parameters. The nth block of the dump starts in block `n + 1`.
pub fn lower(
    dumped: &DumpedFunction,
    surroundings: &Surroundings,
    layouts: &mut Layouts,
    linkage: &mut Linkage,
) -> Lowered {
    let mut names = Names::of(dumped);
    let parse_line = |line| parse_line(line, &names);
    let parsed: Vec<Vec<_>> =
        dumped.blocks.iter().map(|block| block.lines.iter().map(parse_line).collect()).collect();
    names.learn_from(parsed.iter().flatten().flatten(), layouts);

    let function = Function {
        name: dumped.name.into(),
        unit: surroundings.unit,
        blocks: (0..=dumped.blocks.len()).map(|_| Block::default()).collect(),
        ..Function::default()
    };
    let builder = Builder {
        surroundings,
        layouts,
        linkage,
        names,
        function,
        block: 0,
        line: 0,
        registers: HashMap::new(),
        initial_values: HashMap::new(),
        variables: HashMap::new(),
        texts: HashMap::new(),
        valid_bools: HashSet::new(),
    };
    let mut walk = Walk { builder, targets: HashMap::new(), phis: Vec::new() };
    walk.find_targets(dumped, &parsed);
    walk.start(dumped);

    let mut ends = HashMap::from([("0", 0)]);
    for ((block, statements), id) in dumped.blocks.iter().zip(&parsed).zip(1..) {
        walk.builder.block = id;
        for (line, statement) in block.lines.iter().zip(statements) {
            walk.statement(line, statement.as_ref());
        }
        ends.insert(block.number, walk.builder.block);
    }
    walk.add_moves(&ends);

    let counters = dumped.blocks.iter().map(|block| block.counters.clone());
    Lowered {
        function: walk.builder.function,
        counters: [Vec::new()].into_iter().chain(counters).collect(),
        order: dumped.blocks.iter().map(|block| ends[block.number]).collect(),
    }
}

fn parse_line<'a>(line: &'a Line<'a>, names: &Names) -> Option<Dumped<'a>> {
    parse(&line.tokens, &|word| names.is_ssa_name(word))
}

/// A register whose value depends on the block that control comes from.
struct Phi<'a> {
    block: BlockId,
    register: Register,
    values: &'a [(&'a str, Operand<'a>)],
}

struct Walk<'a> {
    builder: Builder<'a>,
    /// The block that each number or label of the dump stands for.
    targets: HashMap<&'a str, BlockId>,
    phis: Vec<Phi<'a>>,
}

impl<'a> Walk<'a> {
    fn find_targets(&mut self, dumped: &DumpedFunction<'a>, parsed: &[Vec<Option<Dumped<'a>>>]) {
        for ((block, statements), id) in dumped.blocks.iter().zip(parsed).zip(1..) {
            self.targets.insert(block.number, id);
            for statement in statements {
                if let Some(Dumped::Label(label)) = statement {
                    self.targets.insert(label, id);
                }
            }
        }
    }

    fn start(&mut self, dumped: &'a DumpedFunction<'a>) {
        let lines = dumped.blocks.iter().flat_map(|block| &block.lines);
        let mut words = HashSet::new();
        for token in lines.flat_map(|line| &line.tokens) {
            if let Token::Word(word) = *token {
                words.insert(word);
            }
        }
        let builder = &mut self.builder;
        // A version of a variable `portD` could also be a global `port` with that very number.
        builder.function.is_opaque = words.iter().any(|word| {
            let is_global =
                |name| builder.linkage.meaning(builder.surroundings.unit, name).is_some();
            builder.names.is_ssa_name(word) && declared_name(word).is_some_and(is_global)
        });
        for parameter in &dumped.parameters {
            self.add_parameter(parameter, words.contains(parameter.word));
        }
        if let Some(first) = dumped.blocks.first() {
            self.add_edge(first.number);
        }
    }

    fn add_parameter(&mut self, parameter: &Declaration<'a>, is_in_memory: bool) {
        let builder = &mut self.builder;
        let register = builder.new_register(builder.layouts.register_type(parameter.layout));
        builder.function.parameters.push(register);
        let mut value = Value::Register(register);
        if is_in_memory {
            let (address, layout) = builder.variable(parameter.word);
            builder.store(Place::new(builder.at(address), layout), value);
        }
        let name = declared_name(parameter.word).unwrap_or_default();
        // The dump spells a parameter just as it does a variable of that name that was never set.
        if builder.names.count_of(name) > 1 {
            value = builder.compute(Type::UNKNOWN, Operation::Unknown(vec![value]));
        }
        builder.initial_values.insert(name, value);
    }

    fn statement(&mut self, line: &Line<'a>, statement: Option<&'a Dumped<'a>>) {
        self.builder.line = line.source_line;
        match statement {
            Some(Dumped::Assign { to, from, is_volatile }) => {
                self.builder.function.is_opaque |= has_unseen_jump(line);
                self.assignment(to.as_ref(), from, *is_volatile);
            }
            Some(Dumped::If(operator, left, right)) => self.branch(operator, [left, right]),
            Some(Dumped::Goto(number)) => self.add_edge(number),
            Some(Dumped::Switch(value, labels)) => self.switch(value, labels),
            Some(Dumped::Return(operand)) => self.leave(operand.as_ref()),
            Some(Dumped::Label(_) | Dumped::Else) => {}
            None => self.unknown_statement(line),
        }
    }

    fn end(&mut self, end: End) {
        let block = &mut self.builder.function.blocks[self.builder.block];
        block.end = end;
        block.line = self.builder.line;
    }

    fn add_edge(&mut self, target: &str) {
        let function = &mut self.builder.function;
        match self.targets.get(target) {
            Some(&to) => {
                function.blocks[self.builder.block].edges.push(Edge { to, ..Edge::default() })
            }
            None => function.is_opaque = true,
        }
    }

    fn branch(&mut self, operator: &str, operands @ [left, right]: [&Operand<'a>; 2]) {
        let builder = &mut self.builder;
        let unknown = Comparison {
            relation: Relation::NotEqual,
            left: Value::Any,
            right: Value::Constant(0),
            of: Type::BYTE,
        };
        let is_real = builder.type_of(left).kind == Kind::Real;
        let comparison = builder.comparison(operator, left, right);
        let wording = if comparison.is_some() && relation_of(operator).is_some() && !is_real {
            builder
                .text(left)
                .zip(builder.text(right))
                .map(|(left, right)| Wording::Sides(left, right))
        } else {
            builder.binary_text(operator, operands).map(Wording::Whole)
        };
        self.end(End::Branch(comparison.unwrap_or(unknown), wording.unwrap_or(Wording::Unknown)));
    }

    /// The default comes first among the labels, and labels of one block share an edge.
    fn switch(&mut self, operand: &Operand<'a>, labels: &[Label<'a>]) {
        let mut cases = Vec::new();
        let mut edges = HashMap::new();
        for label in labels {
            let count = edges.len();
            let edge = *edges.entry(self.targets.get(label.name).copied()).or_insert(count);
            if edge == count {
                self.add_edge(label.name);
            }
            match label.range {
                Some((least, greatest)) => cases.push(Case { least, greatest, edge }),
                None => self.builder.function.is_opaque |= edge != 0,
            }
        }
        cases.sort_by_key(|case| case.least);
        let of = self.builder.type_of(operand);
        let fits = |case: &Case| case.least >= of.least() && case.greatest <= of.greatest();
        self.builder.function.is_opaque |= !of.is_integer() || !cases.iter().all(fits);
        let (value, text) = (self.builder.scalar(operand), self.builder.text(operand));
        self.end(End::Switch { value, of, cases, text });
    }

    /// The value goes in a register, whose type tells a caller what it gets.
    fn leave(&mut self, operand: Option<&Operand<'a>>) {
        let mut result = Value::Any;
        if let Some(operand) = operand {
            let of = self.builder.type_of(operand);
            let value = self.builder.value_as(operand, of);
            result = self.builder.convert(value, of);
        }
        self.end(End::Return(result));
    }

    fn assignment(
        &mut self,
        to: Option<&Operand<'a>>,
        from: &'a Expression<'a>,
        is_volatile: bool,
    ) {
        match (to, from) {
            (Some(&Operand::Name { name, .. }), _) => {
                let register = self.builder.register(name);
                self.evaluate(register, from, is_volatile);
                self.builder.describe(name, from);
            }
            (Some(Operand::Memory(reference)), _) => self.write(reference, from, is_volatile),
            (_, Expression::Call(callee, arguments)) => self.builder.call(None, callee, arguments),
            _ => self.builder.function.is_opaque = true,
        }
    }

    fn evaluate(&mut self, to: Register, from: &'a Expression<'a>, is_volatile: bool) {
        let builder = &mut self.builder;
        let of = builder.function.registers[to];
        let operation = match from {
            Expression::Plain(Operand::Memory(reference))
                if !builder.stands_for_address(reference) =>
            {
                return builder.load(to, reference, is_volatile);
            }
            Expression::Call(callee, arguments) => {
                return builder.call(Some(to), callee, arguments);
            }
            Expression::Phi(values) => {
                return self.phis.push(Phi { block: builder.block, register: to, values });
            }
            Expression::Plain(operand) => Operation::Convert(builder.value_as(operand, of)),
            Expression::Cast(_, operand) => builder.cast(to, operand),
            Expression::Unary(operator, operand) => builder.unary(of, operator, operand),
            Expression::Binary(operator, left, right) => {
                builder.binary_operation(to, operator, [left, right])
            }
            Expression::Zeros | Expression::Clobber => Operation::Unknown(Vec::new()),
        };
        builder.assign(to, operation);
    }

    fn write(&mut self, reference: &Reference<'a>, from: &'a Expression<'a>, is_volatile: bool) {
        let builder = &mut self.builder;
        let place = builder.place(reference);
        let of = builder.layouts.register_type(place.layout);
        let is_pointer = matches!(builder.layouts.get(place.layout), Layout::Pointer(_));
        let mut leaves_junk = false;
        match from {
            Expression::Zeros => builder.store_zeros(place),
            Expression::Clobber => leaves_junk = true,
            Expression::Plain(Operand::Memory(Reference { base: Base::Text(text), path }))
                if path.is_empty() && !is_pointer =>
            {
                builder.store_text(place, text);
            }
            Expression::Plain(operand @ Operand::Memory(source))
                if !builder.stands_for_address(source) =>
            {
                let (source, length) = (builder.value(operand), builder.length_of(place));
                builder.emit(Statement::Copy {
                    to: place.address,
                    from: builder.at(source),
                    length,
                });
                leaves_junk = is_volatile;
            }
            Expression::Plain(operand) => {
                let value = builder.value_as(operand, of);
                builder.store(place, value);
            }
            _ => {
                let result = builder.new_register(of);
                self.evaluate(result, from, is_volatile);
                self.builder.store(place, Value::Register(result));
            }
        }
        if leaves_junk {
            let length = self.builder.length_of(place);
            self.builder.emit(Statement::Overwrite {
                to: place.address,
                length,
                with: Value::Any,
                source: None,
            });
        }
    }

    /// Such a statement counts as a call of an unknown function that gets all that it mentions.
    fn unknown_statement(&mut self, line: &Line<'a>) {
        let builder = &mut self.builder;
        builder.function.is_opaque |= has_unseen_jump(line);
        let mut arguments = Vec::new();
        for token in &line.tokens {
            let (Token::Word(word) | Token::Sign(word @ "<retval>")) = *token else { continue };
            if declared_name(word).is_some() || word == "<retval>" {
                arguments.push(builder.variable(word).0);
            }
            // The text of an `asm` can name a symbol.
            arguments.extend(builder.linkage.meaning(builder.surroundings.unit, word));
            for is_initial in [false, true] {
                arguments.push(builder.value(&Operand::Name { name: word, is_initial }));
            }
        }
        let arguments = arguments.into_iter().map(|value| (value, Type::UNKNOWN)).collect();
        builder.end_with_call(Call {
            callee: Value::Foreign,
            name: String::new(),
            arguments,
            result: None,
        });
    }

    /// `ends` has the block in which each block of the dump ends, by its number.
    fn add_moves(&mut self, ends: &HashMap<&str, BlockId>) {
        let builder = &mut self.builder;
        for phi in &self.phis {
            for (from, operand) in phi.values {
                let Some(&block) = ends.get(from) else {
                    builder.function.is_opaque = true;
                    continue;
                };
                builder.block = block;
                let value = builder.value_as(operand, builder.function.registers[phi.register]);
                let edges = &mut builder.function.blocks[block].edges;
                match edges.iter_mut().find(|edge| edge.to == phi.block) {
                    Some(edge) => edge.moves.push((phi.register, value)),
                    // The value must still show among those that the register can hold.
                    None => {
                        builder.assign(phi.register, Operation::Convert(value));
                        builder.function.is_opaque = true;
                    }
                }
            }
        }
    }
}

fn has_unseen_jump(line: &Line) -> bool {
    line.tokens.iter().any(|token| matches!(token, Token::Word(word) if JUMP_UNSEEN.contains(word)))
}
