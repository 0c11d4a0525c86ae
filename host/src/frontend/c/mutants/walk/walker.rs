//! The state of a walk, and how it records regions and edits.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::{Node, Point, Tree};

use crate::frontend::c::dwarf::Variables;
use crate::frontend::c::mutants::constants::Constants;
use crate::frontend::c::mutants::operators::{Replacement, kept_apart};
use crate::frontend::c::mutants::scope::Scope;
use crate::frontend::c::mutants::{Form, Region};
use crate::model::mutant::Edit;

/// The index of the region that holds all others.
pub const WHOLE_FILE: usize = 0;

/// An edit that makes a mutant, and where it lies.
pub struct Site {
    pub edit: Edit,
    pub start: Point,
    /// The innermost region around it.
    pub region: usize,
    pub in_condition: bool,
}

#[derive(Default)]
pub struct Walked {
    pub regions: Vec<Region>,
    pub sites: Vec<Site>,
    /// The rows of code that tree-sitter could not parse, which have no mutants.
    pub unparsed_rows: BTreeSet<usize>,
}

/// What a walk must know beside the code.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// The rows that the preprocessor leaves out. Rows count from 0.
    pub skipped_rows: &'a BTreeSet<usize>,
    pub variables: &'a Variables,
    pub constants: &'a Constants,
    /// Whether a function with this name is to be mutated.
    pub is_wanted: &'a dyn Fn(&str) -> bool,
    /// Whether the initial values of globals are.
    pub wants_globals: bool,
}

pub fn walk(tree: &Tree, code: &[u8], surroundings: Surroundings) -> Walked {
    let mut walker = Walker::new(code, surroundings);
    walker.top_level(tree.root_node());
    walker.found
}

pub(super) struct Walker<'a> {
    pub code: &'a [u8],
    pub surroundings: Surroundings<'a>,
    pub found: Walked,
    /// The innermost region around the node that is being visited.
    region: usize,
    pub scope: Scope,
    pub function: FunctionFacts,
    pub in_condition: bool,
    /// Whether C wants a constant expression here, which cannot hold a call that records the path.
    pub in_constant: bool,
}

/// What the mutants of `return` statements depend on.
#[derive(Clone, Default)]
pub(super) struct FunctionFacts {
    pub returns_pointer: bool,
    /// Where its last statement starts, if that is a `return`.
    pub final_return: Option<usize>,
}

impl<'a> Walker<'a> {
    pub fn new(code: &'a [u8], surroundings: Surroundings<'a>) -> Self {
        let file =
            Region { form: Form::Bare, range: 0..code.len(), parent: None, children: Vec::new() };
        Self {
            code,
            surroundings,
            found: Walked { regions: vec![file], ..Walked::default() },
            region: WHOLE_FILE,
            scope: Scope::default(),
            function: FunctionFacts::default(),
            in_condition: false,
            in_constant: false,
        }
    }
}

impl Walker<'_> {
    pub fn text(&self, node: Node) -> String {
        String::from_utf8_lossy(&self.code[node.byte_range()]).into_owned()
    }

    pub fn is_skipped(&self, node: Node) -> bool {
        self.surroundings.skipped_rows.contains(&node.start_position().row)
    }

    pub fn record_unparsed(&mut self, node: Node) {
        self.found.unparsed_rows.insert(node.start_position().row);
    }

    /// Whether a node is compiled and was parsed without error. If only the parse failed, that is
    /// recorded.
    pub fn check_mutable(&mut self, node: Node) -> bool {
        if self.is_skipped(node) {
            return false;
        }
        if node.has_error() {
            self.record_unparsed(node);
            return false;
        }
        true
    }

    /// Adds a region inside the current one. What `visit` finds belongs to the new region.
    pub fn in_region(&mut self, form: Form, range: Range<usize>, visit: impl FnOnce(&mut Self)) {
        let parent = self.region;
        let index = self.found.regions.len();
        self.found.regions.push(Region { form, range, parent: Some(parent), children: Vec::new() });
        self.found.regions[parent].children.push(index);
        self.region = index;
        visit(self);
        self.region = parent;
    }

    /// Visits code that may not run, so that its assignments do not count afterwards. Returns the
    /// variables that hold a value at its end if it does run.
    pub fn conditionally(&mut self, visit: impl FnOnce(&mut Self)) -> BTreeSet<String> {
        let before = self.scope.assigned.clone();
        visit(self);
        std::mem::replace(&mut self.scope.assigned, before)
    }

    /// Records one mutant for each replacement of a node.
    pub fn replace(&mut self, node: Node, replacements: Vec<Replacement>) {
        self.add_sites(node.byte_range(), node.start_position(), replacements);
    }

    /// Records one mutant for each text that can follow a node.
    pub fn append(&mut self, node: Node, suffixes: Vec<Replacement>) {
        self.add_sites(node.end_byte()..node.end_byte(), node.end_position(), suffixes);
    }

    pub fn add_sites(&mut self, range: Range<usize>, start: Point, replacements: Vec<Replacement>) {
        if self.surroundings.skipped_rows.contains(&start.row) {
            return;
        }
        let before = self.code[..range.start].last().copied();
        let after = self.code.get(range.end).copied();
        for (kind, text) in replacements {
            self.found.sites.push(Site {
                edit: Edit { kind, range: range.clone(), text: kept_apart(&text, before, after) },
                start,
                region: self.region,
                in_condition: self.in_condition,
            });
        }
    }
}
