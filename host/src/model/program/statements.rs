//! What a block does.

use super::parts::{FunctionId, ObjectId};
use super::types::Type;

/// An index into `Function::registers`.
pub type Register = usize;

/// An operand. It is converted to the type that its user needs, as C would convert it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Register(Register),
    Constant(i128),
    /// The address of an object.
    Object(ObjectId),
    /// The address of a function.
    Function(FunctionId),
    /// Any number, and perhaps another at each use.
    Any,
    /// Any number, or a pointer to anything that code outside the program knows of.
    Foreign,
}

/// The offset never leads out of the object that the base points into, unless the program has a bug.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Value,
    pub offset: Value,
    /// The source line of the access, or 0.
    pub line: u32,
}

/// Each wraps around. Where processors differ, as in a division by zero or a shift by too much, the
/// result is any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Min,
    Max,
    /// Adds a number of bytes to a pointer.
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Operands have the type of the result, unless something else is said.
#[derive(Clone, Debug)]
pub enum Operation {
    Convert(Value),
    /// The count of a shift keeps its own type.
    Binary(Operator, Value, Value),
    /// Compares two values of the given type, and gives 0 or 1.
    Compare(Relation, Value, Value, Type),
    /// Gives the second value if the first, a byte, is not 0. Otherwise it gives the third.
    Select(Value, Value, Value),
    /// Gives any value. If that is a pointer, it comes from one of these.
    Unknown(Vec<Value>),
}

/// Where an input comes from. A proof takes each input to be any value. This only serves to turn
/// the solver's answer into a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The next of a test's values, as for `__VERIFIER_nondet_int`.
    Value,
    /// A number on stdin, in decimal.
    Decimal,
    /// Bytes of stdin. A negative number stands for the end of the input.
    Bytes,
    /// A line of stdin.
    Line,
    /// The number that the string at this address spells.
    Spelled(Value),
    /// Whether a call of libc succeeds, which it does in a test.
    Success,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Assign {
        to: Register,
        operation: Operation,
    },
    Input {
        to: Register,
        source: Source,
    },
    Load {
        to: Register,
        from: Address,
        is_volatile: bool,
    },
    Store {
        to: Address,
        value: Value,
        of: Type,
    },
    Copy {
        to: Address,
        from: Address,
        length: Value,
    },
    Fill {
        to: Address,
        byte: Value,
        length: Value,
    },
    /// Writes any bytes. A pointer among them comes from `with`.
    Overwrite {
        to: Address,
        length: Value,
        with: Value,
        source: Option<Source>,
    },
    /// Makes a new block of the heap, with any content.
    Allocate {
        to: Register,
        object: ObjectId,
        size: Value,
    },
    /// The run ends here if this byte is 0.
    Assume(Value),
    /// A pointer from outside the program may point where this one does. That is so once
    /// it has become a number or has been written out, since it can then come back by any way.
    Expose(Value),
}

impl Value {
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl Address {
    pub fn of(base: Value, line: u32) -> Self {
        Self { base, offset: Value::Constant(0), line }
    }

    /// Whether an access here crashes if the base is null. Nothing is ever mapped at the first page.
    pub fn traps_null(&self) -> bool {
        matches!((self.base, self.offset), (Value::Register(_), Value::Constant(0..4096)))
    }
}

impl Relation {
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    /// The relation that holds with the two sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}

impl Operation {
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Self::Convert(value) => vec![value],
            Self::Binary(_, left, right) | Self::Compare(_, left, right, _) => vec![left, right],
            Self::Select(condition, chosen, other) => vec![condition, chosen, other],
            Self::Unknown(ref values) => values.clone(),
        }
    }
}

impl Statement {
    /// The register that it sets.
    pub fn result(&self) -> Option<Register> {
        match *self {
            Self::Assign { to, .. }
            | Self::Input { to, .. }
            | Self::Load { to, .. }
            | Self::Allocate { to, .. } => Some(to),
            _ => None,
        }
    }

    /// Where it writes to memory.
    pub fn destination(&self) -> Option<&Address> {
        match self {
            Self::Store { to, .. }
            | Self::Copy { to, .. }
            | Self::Fill { to, .. }
            | Self::Overwrite { to, .. } => Some(to),
            _ => None,
        }
    }

    /// Where it reads from memory.
    pub fn origin(&self) -> Option<&Address> {
        match self {
            Self::Load { from, .. } | Self::Copy { from, .. } => Some(from),
            _ => None,
        }
    }

    /// The values that it uses, apart from the bases of its addresses.
    pub fn operands(&self) -> Vec<Value> {
        let mut values = match *self {
            Self::Assign { ref operation, .. } => operation.operands(),
            Self::Input { source: Source::Spelled(text), .. } => vec![text],
            Self::Input { .. } | Self::Load { .. } => Vec::new(),
            Self::Store { value, .. } | Self::Assume(value) | Self::Expose(value) => vec![value],
            Self::Copy { length, .. } => vec![length],
            Self::Fill { byte, length, .. } => vec![byte, length],
            Self::Overwrite { length, with, .. } => vec![length, with],
            Self::Allocate { size, .. } => vec![size],
        };
        values.extend(self.addresses().map(|address| address.offset));
        values
    }

    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.destination().into_iter().chain(self.origin())
    }

    /// All the values that it uses.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().into_iter().chain(self.addresses().map(|address| address.base))
    }
}
