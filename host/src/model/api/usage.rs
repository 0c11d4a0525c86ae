//! What a library's code does with a *slot*, which is a parameter, a member or a global.

use super::types::TypeId;
use crate::model::value::Number;

/// An index into `Api::usages`.
pub type SlotId = usize;
/// The slot of a value that goes nowhere in particular. Nothing is known about it.
pub const NO_SLOT: SlotId = 0;

/// What says how many elements a pointer leads to. An index names a sibling, which is another
/// parameter of the same function or another member of the same record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Length {
    /// The sibling holds the number, as in `(data, size)`.
    In(usize),
    /// The sibling points to the number, as in `(data, &size)`.
    Behind(usize),
    /// The sibling points just past the last element, as in `(start, end)`.
    UpTo(usize),
    /// The declaration gives the number, as in `mac[6]`.
    Fixed(usize),
    /// The number is the product of these siblings, as in `matrix[rows][columns]`.
    Product(Vec<usize>),
}

impl Length {
    pub fn siblings(&self) -> &[usize] {
        match self {
            Self::In(sibling) | Self::Behind(sibling) | Self::UpTo(sibling) => {
                std::slice::from_ref(sibling)
            }
            Self::Fixed(_) => &[],
            Self::Product(siblings) => siblings,
        }
    }
}

/// What a function does to the handle that a parameter points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lifecycle {
    /// It needs the handle to be open.
    #[default]
    Uses,
    /// It takes a blank handle, and if it succeeds the handle is open.
    Opens,
    /// It takes a blank handle and leaves it so, as a function that formats a disk does.
    Prepares,
    Closes,
}

/// What a member's name says that it measures, in the configuration of a flash chip or a disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    /// The size of what is read or written at once.
    Page,
    /// The size of what is erased at once.
    Block,
    BlockCount,
    /// The size of all the blocks together.
    Device,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// Its name in covhound.toml and in reports: `function.parameter`, `struct.member` or a global.
    pub key: String,
    /// What a test calls a variable that it makes for this slot.
    pub variable_name: std::sync::Arc<str>,

    /// The code tests it for null, outside an assertion.
    pub is_nullable: bool,
    /// The code indexes it or steps it on, so it points to several elements.
    pub is_array: bool,
    pub is_read_through: bool,
    pub is_written_through: bool,
    /// The code stores the pointer, so a later call may still use what it points to.
    pub is_retained: bool,
    pub is_freed: bool,
    /// The code looks at the pointer's low bits, as a test of alignment does.
    pub inspects_address: bool,
    /// The code treats it as a string that ends in a NUL.
    pub is_string: bool,
    /// The code passes it to a function such as `vprintf`, as the format.
    pub is_format: bool,
    /// The types that the code takes it to point to, beside the declared one.
    pub casts: Vec<TypeId>,
    /// The user has said which type it points to. That is then the only one in `casts`.
    pub has_stated_type: bool,
    pub length: Option<Length>,
    pub lifecycle: Lifecycle,
    /// The stub that stands in for a function that it points to.
    pub callback: Option<usize>,

    /// It is the [`Length`] of a sibling.
    pub is_length: bool,
    /// The code indexes an array with it.
    pub is_index: bool,
    /// Its name says that it is a size or a count.
    pub is_size: bool,
    /// Its type or its name says that it picks one of a few things, as a mode does.
    pub is_choice: bool,
    /// Its name says that it is an address, a mask or the like, which reads best in hexadecimal.
    pub is_bit_pattern: bool,
    pub geometry: Option<Geometry>,
    /// The code compares it with a number that varies, or adds it to one, as it would a count.
    pub is_quantity: bool,
    /// The numbers that the code compares it with. For a pointer, those of its elements.
    pub numbers: Vec<i128>,
    /// The masks with which the code tests its bits.
    pub flags: Vec<i128>,
    /// The library's names for those numbers and masks, as indices into `Api::constants`.
    pub constants: Vec<usize>,
    /// The least and the greatest value that it may have.
    pub range: Option<[f64; 2]>,

    /// It is a member or a global that only the library is meant to set.
    pub is_private: bool,
    /// It is a member that callers set once its handle is open, because opening clears it.
    pub is_set_after_opening: bool,
    /// It is a member or a global that the library writes.
    pub is_written: bool,
    /// It is a member that the library reads, so it is worth a value.
    pub is_read: bool,
}

impl Usage {
    /// The nearest number that lies in the slot's range.
    pub fn clamp(&self, number: Number) -> Number {
        match (self.range, number) {
            (None, _) => number,
            (Some([least, most]), Number::Int(int)) => {
                Number::Int(int.min(most.floor() as i128).max(least.ceil() as i128))
            }
            (Some([least, most]), Number::Real(real)) => Number::Real(real.max(least).min(most)),
        }
    }

    /// Whether the code ever looks at what it points to. A `void *` that is only handed back to a
    /// callback is not followed.
    pub fn is_followed(&self) -> bool {
        self.is_array || self.is_read_through || self.is_written_through || self.is_string
    }
}
