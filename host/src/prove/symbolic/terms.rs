//! Expressions over bit vectors of up to 64 bits. A truth value is a vector of one bit.
//!
//! Equal expressions are one term, so comparing two terms tells whether they are spelled alike.

use rustc_hash::FxHashMap;

/// An index into [`Terms`]. A term comes after those that it is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    And,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    /// These two are unsigned. For a divisor of 0 they give all ones and the dividend.
    Divide,
    Remainder,
    /// These three shift by the count modulo 64.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    Less,
    LessSigned,
    /// An addition that remembers which side is the pointer.
    Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant {
        bits: u32,
        value: u64,
    },
    /// An unknown. The number only tells it from others.
    Variable {
        bits: u32,
        number: u32,
    },
    /// The address of an instance of an object, or of a function. It is an unknown that is not 0.
    Address {
        bits: u32,
        owner: Owner,
    },
    Not(Term),
    Binary(Op, Term, Term),
    /// If the first, then the second, or else the third.
    Choice(Term, Term, Term),
    Extract {
        of: Term,
        low: u32,
        bits: u32,
    },
    Extend {
        of: Term,
        bits: u32,
        is_signed: bool,
    },
    /// The high bits, and then the low ones.
    Concat(Term, Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Instance(u32),
    Function(u32),
}

#[derive(Clone, Copy)]
struct Entry {
    node: Node,
    bits: u32,
    /// No value of it is greater, as an unsigned number.
    greatest: u64,
    /// It is a constant, or a choice among such.
    has_constant_leaves: bool,
}

pub struct Terms {
    entries: Vec<Entry>,
    /// What each node has been simplified to.
    pub(super) known: FxHashMap<Node, Term>,
}

pub fn all_ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub fn sign_extended(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Op {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Equal | Self::Less | Self::LessSigned)
    }

    /// The result for two numbers of this many bits.
    pub fn apply(self, left: u64, right: u64, bits: u32) -> u64 {
        let result = match self {
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Add | Self::Offset => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.checked_div(right).unwrap_or(u64::MAX),
            Self::Remainder => left.checked_rem(right).unwrap_or(left),
            Self::ShiftLeft => left << (right % 64),
            Self::ShiftRight => left >> (right % 64),
            Self::ShiftRightSigned => (sign_extended(left, bits) >> (right % 64)) as u64,
            Self::Equal => (left == right).into(),
            Self::Less => (left < right).into(),
            Self::LessSigned => (sign_extended(left, bits) < sign_extended(right, bits)).into(),
        };
        result & all_ones(bits)
    }
}

impl Term {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn parts(self) -> impl Iterator<Item = Term> {
        let parts = match self {
            Self::Constant { .. } | Self::Variable { .. } | Self::Address { .. } => [None; 3],
            Self::Not(of) | Self::Extract { of, .. } | Self::Extend { of, .. } => {
                [Some(of), None, None]
            }
            Self::Binary(_, left, right) | Self::Concat(left, right) => {
                [Some(left), Some(right), None]
            }
            Self::Choice(condition, chosen, other) => [Some(condition), Some(chosen), Some(other)],
        };
        parts.into_iter().flatten()
    }
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self { entries: Vec::new(), known: FxHashMap::default() };
        terms.constant(0, 1);
        terms.constant(1, 1);
        terms
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn node(&self, term: Term) -> Node {
        self.entries[term.index()].node
    }

    pub fn bits(&self, term: Term) -> u32 {
        self.entries[term.index()].bits
    }

    pub fn greatest(&self, term: Term) -> u64 {
        self.entries[term.index()].greatest
    }

    pub fn has_constant_leaves(&self, term: Term) -> bool {
        self.entries[term.index()].has_constant_leaves
    }

    pub fn value(&self, term: Term) -> Option<u64> {
        match self.node(term) {
            Node::Constant { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The high bits of the value are dropped.
    pub fn constant(&mut self, value: u64, bits: u32) -> Term {
        self.intern(Node::Constant { bits, value: value & all_ones(bits) })
    }

    pub fn variable(&mut self, bits: u32) -> Term {
        self.push(Node::Variable { bits, number: self.entries.len() as u32 })
    }

    /// The term for a node as it is.
    pub(super) fn intern(&mut self, node: Node) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let term = self.push(node);
        self.known.insert(node, term);
        term
    }

    fn push(&mut self, node: Node) -> Term {
        let bits = match node {
            Node::Constant { bits, .. }
            | Node::Variable { bits, .. }
            | Node::Address { bits, .. }
            | Node::Extract { bits, .. }
            | Node::Extend { bits, .. } => bits,
            Node::Binary(op, ..) if op.is_comparison() => 1,
            Node::Not(of) | Node::Binary(_, of, _) | Node::Choice(_, of, _) => self.bits(of),
            Node::Concat(high, low) => self.bits(high) + self.bits(low),
        };
        let has_constant_leaves = match node {
            Node::Choice(_, chosen, other) => {
                self.has_constant_leaves(chosen) && self.has_constant_leaves(other)
            }
            _ => matches!(node, Node::Constant { .. }),
        };
        let greatest = self.bound(node).unwrap_or(u64::MAX).min(all_ones(bits));
        self.entries.push(Entry { node, bits, greatest, has_constant_leaves });
        Term(self.entries.len() as u32 - 1)
    }

    /// A bound on a node's value, before that wraps around.
    fn bound(&self, node: Node) -> Option<u64> {
        let greatest = |term| self.greatest(term);
        match node {
            Node::Constant { value, .. } => Some(value),
            Node::Choice(_, chosen, other) => Some(greatest(chosen).max(greatest(other))),
            Node::Extend { of, is_signed: false, .. } => Some(greatest(of)),
            Node::Extract { of, low, .. } => Some(greatest(of) >> low),
            Node::Binary(Op::And, left, right) => Some(greatest(left).min(greatest(right))),
            Node::Binary(Op::Or | Op::Xor, left, right) => Some(
                greatest(left).max(greatest(right)).checked_add(1)?.checked_next_power_of_two()?
                    - 1,
            ),
            Node::Binary(Op::Add, left, right) => greatest(left).checked_add(greatest(right)),
            Node::Binary(Op::Multiply, left, right) => greatest(left).checked_mul(greatest(right)),
            Node::Binary(Op::Remainder, _, right) => self.value(right)?.checked_sub(1),
            Node::Binary(Op::ShiftRight, left, right) => {
                Some(greatest(left) >> (self.value(right)? % 64))
            }
            _ => None,
        }
    }

    /// A pointer as the one that it was derived from, and the distance from that.
    pub fn split_pointer(&mut self, pointer: Term) -> (Term, Term) {
        let zero = self.constant(0, self.bits(pointer));
        match self.node(pointer) {
            Node::Binary(Op::Offset, base, offset) => (base, offset),
            Node::Constant { .. } => (zero, pointer),
            _ => (pointer, zero),
        }
    }

    /// Works out the value of every term, given those of the unknowns.
    pub fn evaluate_all(&self, mut unknown: impl FnMut(Term) -> u64) -> Vec<u64> {
        let mut values: Vec<u64> = Vec::with_capacity(self.count());
        for (entry, index) in self.entries.iter().zip(0..) {
            let of = |term: Term| values[term.index()];
            let value = match entry.node {
                Node::Constant { value, .. } => value,
                Node::Variable { .. } | Node::Address { .. } => unknown(Term(index)),
                Node::Not(term) => !of(term),
                Node::Binary(op, left, right) => op.apply(of(left), of(right), self.bits(left)),
                Node::Choice(condition, chosen, other) => {
                    of(if of(condition) == 1 { chosen } else { other })
                }
                Node::Extract { of: term, low, .. } => of(term) >> low,
                Node::Extend { of: term, is_signed: true, .. } => {
                    sign_extended(of(term), self.bits(term)) as u64
                }
                Node::Extend { of: term, .. } => of(term),
                Node::Concat(high, low) => of(high) << self.bits(low) | of(low),
            };
            values.push(value & all_ones(entry.bits));
        }
        values
    }
}
