//! A program, its functions, and its objects in memory.

use std::collections::BTreeMap;

use super::blocks::Block;
use super::statements::{Register, Value};
use super::types::Type;

/// An index into [`Program::functions`].
pub type FunctionId = usize;
/// An index into [`Program::objects`].
pub type ObjectId = usize;

pub struct Program {
    pub functions: Vec<Function>,
    pub objects: Vec<Object>,
    pub pointer: Type,
    /// `None` for a library, whose callers are not known.
    pub main: Option<FunctionId>,
    /// Some of its code runs before `main`.
    pub has_constructors: bool,
    /// It has threads, signal handlers or the like, so memory can change between two statements.
    pub is_concurrent: bool,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The index of the source that defines it.
    pub unit: usize,
    pub parameters: Vec<Register>,
    /// The type of each register. Each has one place that sets it: a parameter, a statement, a
    /// call, or the moves on the edges into one block.
    pub registers: Vec<Type>,
    /// It starts at block 0.
    pub blocks: Vec<Block>,
    pub locals: Vec<ObjectId>,
    /// Code outside the program may call it.
    pub is_shared: bool,
    /// covhound has put a function of its own in its place, so it never runs.
    pub is_replaced: bool,
    /// Its edges do not show every way that control can go, as with `setjmp` or a computed `goto`.
    /// Its statements still show what it can change and call.
    pub is_opaque: bool,
}

/// A variable in memory, a string literal, or all the blocks that one call of `malloc` returns.
pub struct Object {
    /// The name of its symbol, if it has one.
    pub name: String,
    pub storage: Storage,
    pub size: Option<u64>,
    /// What it holds when the program starts, if that is known.
    pub content: Option<Content>,
    /// Code outside the program can get at it by its name.
    pub is_shared: bool,
    /// Each read of it may give any value.
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Static,
    /// It is static, and a write to it crashes.
    ReadOnly,
    Stack,
    Heap,
}

#[derive(Default)]
pub struct Content {
    /// The first bytes. The rest are zeros.
    pub bytes: Vec<u8>,
    /// The addresses in it by their offsets, each with a number to add to it. They hide the bytes.
    pub pointers: BTreeMap<u64, (Value, i128)>,
}

impl Object {
    pub fn new(storage: Storage, size: Option<u64>) -> Self {
        let name = String::new();
        Self { name, storage, size, content: None, is_shared: false, is_volatile: false }
    }

    pub fn is_static(&self) -> bool {
        matches!(self.storage, Storage::Static | Storage::ReadOnly)
    }

    /// Whether some bytes surely lie within it.
    pub fn contains(&self, offset: i128, bytes: u64) -> bool {
        offset >= 0 && self.size.is_some_and(|size| offset + i128::from(bytes) <= size.into())
    }
}

impl Content {
    pub fn is_all_zeros(&self) -> bool {
        self.pointers.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }

    /// What a load of up to 8 bytes gives, as a value and a number to add to it.
    pub fn read(&self, offset: u64, bytes: u64, pointer: Type) -> (Value, i128) {
        let overlapping = offset.saturating_sub(pointer.bytes() - 1)..offset + bytes;
        match self.pointers.range(overlapping).next() {
            Some((&at, &address)) if at == offset && bytes == pointer.bytes() => address,
            Some(_) => (Value::Any, 0),
            None => {
                let byte = |at: u64| i128::from(*self.bytes.get(at as usize).unwrap_or(&0));
                let number = (offset..offset + bytes).rfold(0, |high, at| high << 8 | byte(at));
                (Value::Constant(number), 0)
            }
        }
    }
}
