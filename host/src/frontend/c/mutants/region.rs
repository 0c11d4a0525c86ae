//! Regions: the parts of a source that a schema can write out once for each mutant in them.

use std::ops::Range;
use std::path::PathBuf;

/// What kind of code a region is, which decides how a switch between its copies is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// An expression of which only the truth matters. The outcomes of these make up a run's path.
    Condition,
    Value,
    Statement,
    /// The empty place after a `case` label. Passing it is part of the path.
    Case,
    /// The value that a `switch` statement goes by. It is the first region within the statement's,
    /// and holds the switches for the mutants of all its labels.
    Selector,
    /// The value of a `case` label.
    Label,
    /// The empty place before the last brace of a `switch`, and the last region within its own.
    LabelsEnd,
    /// The body of the macro with this name.
    Macro(String),
    /// A variable with a constant initial value. A mutant's value is copied over it at run time.
    Static {
        name: Range<usize>,
        value: Range<usize>,
        /// The `const` keywords that must go so that it can be written to.
        consts: Vec<Range<usize>>,
        is_local: bool,
        /// If it is a table of literals, its elements. A mutant then copies only the one that it changes.
        elements: Vec<Range<usize>>,
    },
    /// A whole function, or another place where no switch can stand.
    Bare,
}

/// The regions of a source form a tree, and refer to each other by their index.
#[derive(Clone, Debug)]
pub struct Region {
    pub form: Form,
    pub range: Range<usize>,
    pub parent: Option<usize>,
    /// In the order of the text.
    pub children: Vec<usize>,
}

/// One source or header, cut into regions.
pub struct Unit {
    /// What the user calls it.
    pub name: String,
    /// It is canonical for a header.
    pub path: PathBuf,
    pub text: Vec<u8>,
    /// The text with its comments blanked out, so that every other byte keeps its offset.
    pub code: Vec<u8>,
    /// The first is the whole file.
    pub regions: Vec<Region>,
    /// The number of regions in earlier units. Adding it gives each region of the whole program
    /// its own number in a path.
    pub first_point: usize,
}

impl Unit {
    /// The body of the macro that a region lies in, with the macro's name.
    pub fn macro_around(&self, region: usize) -> Option<(usize, &str)> {
        let mut outwards = std::iter::successors(Some(region), |&at| self.regions[at].parent);
        outwards.find_map(|at| match &self.regions[at].form {
            Form::Macro(name) => Some((at, name.as_str())),
            _ => None,
        })
    }

    /// Whether a schema has a place for the switch of a mutant in this region.
    pub fn can_switch(&self, region: usize) -> bool {
        let Region { form, parent, .. } = &self.regions[region];
        match (form, parent) {
            (Form::Label, Some(statement)) => {
                let children = &self.regions[*statement].children;
                let form_of = |child: Option<&usize>| child.map(|&at| &self.regions[at].form);
                form_of(children.first()) == Some(&Form::Selector)
                    && form_of(children.last()) == Some(&Form::LabelsEnd)
            }
            _ => !matches!(form, Form::Bare | Form::Macro(_)),
        }
    }
}
