//! What a state knows about memory. It lists only what differs from the start of the analysis.

use super::range::{Base, Range};
use crate::model::program::{ObjectId, Type, Value};
use crate::prove::facts::{Facts, Holder, RegionId, Start};

/// Some bytes of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    pub object: ObjectId,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell {
    pub slice: Slice,
    /// `None` if the bytes could be anything.
    pub content: Option<(Range, Type)>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Memory {
    /// They are in order, and do not overlap.
    pub cells: Vec<Cell>,
    /// The local variables that hold zeros wherever they have no cell.
    pub zeroed: Vec<ObjectId>,
}

/// Gives a range that holds two others, the older one first. It is told their type and what holds them.
pub type Join<'a> = &'a dyn Fn(Range, Range, Type, Holder) -> Range;

/// What memory holds where it has no cell.
#[derive(Clone, Copy)]
pub struct Background<'f> {
    pub facts: &'f Facts,
    pub start: Start,
}

impl Slice {
    pub fn whole(object: ObjectId) -> Self {
        Self { object, start: 0, end: u64::MAX }
    }
}

/// A value that needs no registers, with a number added to it.
pub fn range_of((value, addend): (Value, i128), of: Type, pointer: Type) -> Range {
    let range = match value {
        Value::Constant(number) => Range::constant(number),
        Value::Object(id) => Range::address(Base::Object(id as u32), addend),
        Value::Function(id) if addend == 0 => Range::address(Base::Function(id as u32), 0),
        _ => Range::any(of),
    };
    range.converted(of, pointer)
}

impl Memory {
    /// The indices of the cells that overlap a slice, or else where a cell for it belongs.
    fn overlapping(&self, slice: Slice) -> std::ops::Range<usize> {
        let first = self.cells.partition_point(|cell| {
            (cell.slice.object, cell.slice.end) <= (slice.object, slice.start)
        });
        let overlaps =
            |cell: &&Cell| cell.slice.object == slice.object && cell.slice.start < slice.end;
        first..first + self.cells[first..].iter().take_while(overlaps).count()
    }

    pub fn read(&self, slice: Slice, of: Type, background: Background) -> Range {
        let pointer = background.facts.program.pointer;
        match self.cells[self.overlapping(slice)] {
            [Cell { slice: own, content: Some((range, _)) }] if own == slice => {
                range.converted(of, pointer)
            }
            [] if self.zeroed.contains(&slice.object) => Range::constant(0),
            [] => match background.facts.content_at(background.start, slice.object) {
                Some(content) => {
                    range_of(content.read(slice.start, of.bytes(), pointer), of, pointer)
                }
                None => Range::any(of),
            },
            _ => Range::any(of),
        }
    }

    /// Drops the cells that only repeat the background, so that equal memories are listed alike.
    pub fn tidy(&mut self, background: Background) {
        let empty = Self { cells: Vec::new(), zeroed: self.zeroed.clone() };
        self.cells.retain(|cell| {
            cell.content.is_none_or(|(range, of)| range != empty.read(cell.slice, of, background))
        });
    }

    /// Whatever is left of a cell that the slice only partly covers could be anything.
    pub fn write(&mut self, slice: Slice, content: Option<(Range, Type)>, background: Background) {
        let covered = self.overlapping(slice);
        if let [only] = &mut self.cells[covered.clone()]
            && only.slice == slice
            && content.is_some()
        {
            only.content = content;
            return;
        }
        let old = &self.cells[covered.clone()];
        let start = old.first().map_or(slice.start, |cell| cell.slice.start);
        let end = old.last().map_or(slice.end, |cell| cell.slice.end);
        let new = [
            Cell { slice: Slice { start, end: slice.start, ..slice }, content: None },
            Cell { slice, content },
            Cell { slice: Slice { start: slice.end, end, ..slice }, content: None },
        ];
        // An unknown cell is needed only to hide what would be known without it.
        let hides = self.zeroed.contains(&slice.object)
            || background.facts.content_at(background.start, slice.object).is_some();
        let is_needed =
            |cell: &Cell| cell.slice.start < cell.slice.end && (hides || cell.content.is_some());
        self.cells.splice(covered, new.into_iter().filter(is_needed));
    }

    pub fn forget(&mut self, object: ObjectId, background: Background) {
        if !background.facts.is_constant(object) {
            self.zeroed.retain(|&each| each != object);
            self.write(Slice::whole(object), None, background);
        }
    }

    /// Returns the number of objects in the region.
    pub fn forget_region(&mut self, region: RegionId, background: Background) -> u64 {
        background
            .facts
            .regions
            .objects_in(region)
            .map(|object| self.forget(object, background))
            .count() as u64
    }

    /// Fills all of an object with zeros.
    pub fn clear(&mut self, object: ObjectId, background: Background) {
        self.cells.drain(self.overlapping(Slice::whole(object)));
        match background.facts.content_at(background.start, object) {
            None => {
                if let Err(at) = self.zeroed.binary_search(&object) {
                    self.zeroed.insert(at, object);
                }
            }
            Some(content) if content.is_all_zeros() => {}
            Some(_) => self.forget(object, background),
        }
    }

    /// The cells with a known content that lie wholly within a slice.
    pub fn known_within(&self, slice: Slice) -> Vec<Cell> {
        let is_within =
            |cell: &&Cell| cell.slice.start >= slice.start && cell.slice.end <= slice.end;
        let within = self.cells[self.overlapping(slice)].iter().filter(is_within);
        within.filter(|cell| cell.content.is_some()).copied().collect()
    }

    /// Makes it hold all that another memory does.
    pub fn join(&mut self, other: &Self, background: Background, join: Join) {
        let is_alike = |(ours, theirs): (&Cell, &Cell)| {
            ours.slice == theirs.slice
                && ours.content.map(|each| each.1) == theirs.content.map(|each| each.1)
        };
        if self.zeroed == other.zeroed
            && self.cells.len() == other.cells.len()
            && self.cells.iter().zip(&other.cells).all(is_alike)
        {
            for (ours, theirs) in self.cells.iter_mut().zip(&other.cells) {
                if let (Some((range, of)), Some((other, _))) = (&mut ours.content, theirs.content) {
                    *range = join(*range, other, *of, Holder::Object(ours.slice.object));
                }
            }
            return;
        }
        let before = self.clone();
        for &object in before.zeroed.iter().filter(|object| !other.zeroed.contains(object)) {
            self.zeroed.retain(|&each| each != object);
        }
        for cell in other.cells.iter().filter(|cell| cell.content.is_none()) {
            if !before.is_unknown(cell.slice) {
                self.write(cell.slice, None, background);
            }
        }
        for cell in before.cells.iter().chain(&other.cells) {
            let Some((_, of)) = cell.content else { continue };
            let ours = before.read(cell.slice, of, background);
            let joined = join(
                ours,
                other.read(cell.slice, of, background),
                of,
                Holder::Object(cell.slice.object),
            );
            // Writing what it already holds would only change how that is listed.
            if joined != self.read(cell.slice, of, background) {
                self.write(cell.slice, Some((joined, of)), background);
            }
        }
    }

    /// Whether unknown cells cover all of a slice.
    fn is_unknown(&self, slice: Slice) -> bool {
        let mut next = slice.start;
        for cell in &self.cells[self.overlapping(slice)] {
            if cell.content.is_some() || cell.slice.start > next {
                return false;
            }
            next = cell.slice.end;
        }
        next >= slice.end
    }
}
