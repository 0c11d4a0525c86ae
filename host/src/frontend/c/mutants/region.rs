//! Regions: the parts of a source that a schema can write out once for each mutant in them.

use std::ops::Range;

/// What kind of code a region is, which decides how a switch between its copies is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// An expression of which only the truth matters. The outcomes of these make up a run's path.
    Condition,
    Value,
    Statement,
    /// The empty place after a `case` label. Passing it is part of the path.
    Case,
    /// A variable with a constant initial value. A mutant's value is copied over it at run time.
    Static {
        name: Range<usize>,
        value: Range<usize>,
        /// The `const` keywords that must go so that it can be written to.
        consts: Vec<Range<usize>>,
        is_local: bool,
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

/// One source, cut into regions.
pub struct Unit {
    /// The text with its comments blanked out, so that every other byte keeps its offset.
    pub code: Vec<u8>,
    /// The first is the whole file.
    pub regions: Vec<Region>,
    /// The number of regions in earlier units. Adding it gives each region of the whole program
    /// its own number in a path.
    pub first_point: usize,
}
