//! Makes terms, and simplifies them on the way. Each rule keeps the value of its term.
//!
//! This is what keeps a loop counter a constant, and lets execution skip a path that is plainly
//! impossible. The solver would find out the same, but at a far higher cost.

use super::terms::{Node, Op, Term, Terms, all_ones, sign_extended};

impl Terms {
    /// Applies a rule once for each node. Without that, a rule that looks into both sides of a choice
    /// could take exponential time.
    fn simplified(&mut self, node: Node, rule: impl FnOnce(&mut Self) -> Option<Term>) -> Term {
        if let Some(&term) = self.known.get(&node) {
            return term;
        }
        let Some(term) = rule(self) else { return self.intern(node) };
        self.known.insert(node, term);
        term
    }

    pub fn not(&mut self, term: Term) -> Term {
        match self.node(term) {
            Node::Constant { bits, value } => self.constant(!value, bits),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(term)),
        }
    }

    pub fn and(&mut self, left: Term, right: Term) -> Term {
        self.binary(Op::And, left, right)
    }

    pub fn or(&mut self, left: Term, right: Term) -> Term {
        self.binary(Op::Or, left, right)
    }

    pub fn equal(&mut self, left: Term, right: Term) -> Term {
        self.binary(Op::Equal, left, right)
    }

    /// For unsigned numbers.
    pub fn at_most(&mut self, left: Term, right: Term) -> Term {
        let is_greater = self.binary(Op::Less, right, left);
        self.not(is_greater)
    }

    pub fn with_constant(&mut self, op: Op, left: Term, right: u64) -> Term {
        let right = self.constant(right, self.bits(left));
        self.binary(op, left, right)
    }

    pub fn is_not_zero(&mut self, term: Term) -> Term {
        let is_zero = self.with_constant(Op::Equal, term, 0);
        self.not(is_zero)
    }

    pub fn any_of(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::FALSE, |any, term| self.or(any, term))
    }

    fn are_opposites(&self, one: Term, other: Term) -> bool {
        self.node(one) == Node::Not(other) || self.node(other) == Node::Not(one)
    }

    pub fn choice(&mut self, condition: Term, chosen: Term, other: Term) -> Term {
        if condition == Term::TRUE || chosen == other {
            return chosen;
        } else if condition == Term::FALSE {
            return other;
        }
        match (self.node(condition), self.node(chosen), self.node(other)) {
            (Node::Not(opposite), ..) => return self.choice(opposite, other, chosen),
            (_, Node::Choice(same, inner, _), _) if same == condition => {
                return self.choice(condition, inner, other);
            }
            (_, _, Node::Choice(same, _, inner)) if same == condition => {
                return self.choice(condition, chosen, inner);
            }
            _ => {}
        }
        if self.bits(chosen) == 1 && (self.value(chosen).is_some() || self.value(other).is_some()) {
            let opposite = self.not(condition);
            return match (chosen, other) {
                (Term::TRUE, _) => self.or(condition, other),
                (Term::FALSE, _) => self.and(opposite, other),
                (_, Term::TRUE) => self.or(opposite, chosen),
                _ => self.and(condition, chosen),
            };
        }
        if let Some((base, chosen, other)) = self.common_base(chosen, other) {
            let offset = self.choice(condition, chosen, other);
            return self.binary(Op::Offset, base, offset);
        }
        self.intern(Node::Choice(condition, chosen, other))
    }

    /// If two pointers come from the same one, that and their distances from it.
    fn common_base(&mut self, one: Term, other: Term) -> Option<(Term, Term, Term)> {
        let is_offset = |term| matches!(self.node(term), Node::Binary(Op::Offset, ..));
        if !is_offset(one) && !is_offset(other) {
            return None;
        }
        let ((base, one), (other_base, other)) =
            (self.split_pointer(one), self.split_pointer(other));
        (base == other_base).then_some((base, one, other))
    }

    pub fn binary(&mut self, op: Op, left: Term, right: Term) -> Term {
        let bits = self.bits(left);
        let commutes =
            matches!(op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Multiply | Op::Equal);
        match (self.value(left), self.value(right)) {
            (Some(left), Some(right)) => self
                .constant(op.apply(left, right, bits), if op.is_comparison() { 1 } else { bits }),
            // A constant goes on the right, and otherwise the later term.
            (Some(_), None) if commutes => self.binary(op, right, left),
            (None, None) if commutes && left > right => self.binary(op, right, left),
            _ => self.simplified(Node::Binary(op, left, right), |terms| {
                terms.by_identity(op, left, right).or_else(|| terms.by_structure(op, left, right))
            }),
        }
    }

    /// The rules for a special operand, such as 0.
    fn by_identity(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        use Op::*;
        let bits = self.bits(left);
        let ones = all_ones(bits);
        let zero = self.constant(0, bits);
        Some(match (op, self.value(right)) {
            (And | Or, _) if left == right => left,
            (Xor | Subtract, _) if left == right => zero,
            (Equal, _) if left == right => Term::TRUE,
            (Less | LessSigned, _) if left == right => Term::FALSE,
            (And, _) if self.are_opposites(left, right) => zero,
            (Or, _) if self.are_opposites(left, right) => self.not(zero),
            (And | Multiply, Some(0)) => zero,
            (Or | Xor | Add | Offset | ShiftLeft | ShiftRight | ShiftRightSigned, Some(0)) => left,
            (Multiply | Divide, Some(1)) => left,
            (And, Some(mask)) if mask == ones => left,
            (Or, Some(mask)) if mask == ones => right,
            (Xor, Some(mask)) if mask == ones => self.not(left),
            (Subtract, Some(amount)) => self.with_constant(Add, left, amount.wrapping_neg()),
            (Equal, Some(number)) if number > self.greatest(left) => Term::FALSE,
            (Equal, Some(number)) if bits == 1 => self.with_constant(Xor, left, !number),
            (Less, Some(number)) if number > self.greatest(left) => Term::TRUE,
            (Less, _) if self.value(left).unwrap_or(0) >= self.greatest(right) => Term::FALSE,
            (LessSigned, _) if self.greatest(left).max(self.greatest(right)) <= ones / 2 => {
                self.binary(Less, left, right)
            }
            _ => return None,
        })
    }

    /// The rules that look into an operand.
    fn by_structure(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        let constant = self.value(right);
        if matches!(op, Op::Equal | Op::Subtract)
            && let Some((_, left, right)) = self.common_base(left, right)
        {
            return Some(self.binary(op, left, right));
        }
        Some(match (op, self.node(left), self.node(right)) {
            (Op::Offset, Node::Binary(Op::Offset, base, offset), _) => {
                let sum = self.binary(Op::Add, offset, right);
                self.binary(Op::Offset, base, sum)
            }
            (Op::Add, Node::Binary(Op::Add, inner, added), _)
                if constant.is_some() && self.value(added).is_some() =>
            {
                let sum = self.binary(Op::Add, added, right);
                self.binary(Op::Add, inner, sum)
            }
            (Op::Equal, Node::Binary(Op::Subtract, one, other), _) if constant == Some(0) => {
                self.equal(one, other)
            }
            (Op::Equal, Node::Address { .. }, _) if constant == Some(0) => Term::FALSE,
            (Op::Equal, Node::Extend { of, is_signed, .. }, Node::Constant { value, bits }) => {
                let narrow = self.constant(value, self.bits(of));
                let widened = self.resize(narrow, bits, is_signed);
                if widened == right { self.equal(of, narrow) } else { Term::FALSE }
            }
            (
                _,
                Node::Extend { of: one, is_signed, .. },
                Node::Extend { of: other, is_signed: same, .. },
            ) if (op == Op::Equal
                || (op.is_comparison() && (op == Op::LessSigned) == is_signed))
                && is_signed == same
                && self.bits(one) == self.bits(other) =>
            {
                self.binary(op, one, other)
            }
            // A state variable is a choice among constants. Its comparison then needs no bits at all.
            (_, Node::Choice(condition, chosen, other), Node::Constant { .. })
                if op.is_comparison()
                    && (self.has_constant_leaves(left)
                        || self.is_address(chosen)
                        || self.is_address(other)) =>
            {
                let (chosen, other) =
                    (self.binary(op, chosen, right), self.binary(op, other, right));
                self.choice(condition, chosen, other)
            }
            (_, Node::Constant { .. }, Node::Choice(condition, chosen, other))
                if op.is_comparison() && self.has_constant_leaves(right) =>
            {
                let (chosen, other) = (self.binary(op, left, chosen), self.binary(op, left, other));
                self.choice(condition, chosen, other)
            }
            (Op::Equal | Op::Subtract, ..) => return self.by_difference(op, left, right),
            _ => return None,
        })
    }

    fn is_address(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Address { .. })
    }

    /// Compares or subtracts `x + 1` and `x + 3` without looking at `x`.
    fn by_difference(&mut self, op: Op, left: Term, right: Term) -> Option<Term> {
        let split = |term| match self.node(term) {
            Node::Binary(Op::Add, rest, added) => {
                self.value(added).map_or((term, 0), |added| (rest, added))
            }
            _ => (term, 0),
        };
        let ((one, one_added), (other, other_added)) = (split(left), split(right));
        let added = (one == other).then(|| self.constant(one_added, self.bits(left)))?;
        Some(self.with_constant(op, added, other_added))
    }

    /// Drops high bits, or adds them as a conversion from a signed or an unsigned type does.
    pub fn resize(&mut self, of: Term, bits: u32, is_signed: bool) -> Term {
        let own = self.bits(of);
        if bits <= own {
            return self.extract(of, 0, bits);
        }
        let is_signed = is_signed && self.greatest(of) > all_ones(own) / 2;
        self.simplified(Node::Extend { of, bits, is_signed }, |terms| match terms.node(of) {
            Node::Constant { value, .. } if is_signed => {
                Some(terms.constant(sign_extended(value, own) as u64, bits))
            }
            Node::Constant { value, .. } => Some(terms.constant(value, bits)),
            Node::Extend { of: inner, is_signed: inner_is_signed, .. }
                if is_signed || !inner_is_signed =>
            {
                Some(terms.resize(inner, bits, inner_is_signed))
            }
            _ => terms.within_choice(of, |terms, leaf| terms.resize(leaf, bits, is_signed)),
        })
    }

    /// Applies a function to the leaves of a choice among constants.
    fn within_choice(
        &mut self,
        term: Term,
        apply: impl Fn(&mut Self, Term) -> Term,
    ) -> Option<Term> {
        let Node::Choice(condition, chosen, other) = self.node(term) else { return None };
        self.has_constant_leaves(term).then(|| {
            let (chosen, other) = (apply(self, chosen), apply(self, other));
            self.choice(condition, chosen, other)
        })
    }

    pub fn extract(&mut self, of: Term, low: u32, bits: u32) -> Term {
        if bits == self.bits(of) {
            return of;
        }
        self.simplified(Node::Extract { of, low, bits }, |terms| match terms.node(of) {
            Node::Constant { value, .. } => Some(terms.constant(value >> low, bits)),
            Node::Extract { of: inner, low: below, .. } => {
                Some(terms.extract(inner, below + low, bits))
            }
            Node::Extend { of: inner, .. } | Node::Concat(_, inner)
                if low + bits <= terms.bits(inner) =>
            {
                Some(terms.extract(inner, low, bits))
            }
            Node::Extend { of: inner, is_signed, .. } if low == 0 => {
                Some(terms.resize(inner, bits, is_signed))
            }
            Node::Concat(high, below) if low >= terms.bits(below) => {
                Some(terms.extract(high, low - terms.bits(below), bits))
            }
            // C does the arithmetic of a `char` as an `int`, and then drops the high bits again.
            Node::Binary(
                op @ (Op::Add | Op::Subtract | Op::Multiply | Op::And | Op::Or | Op::Xor),
                left,
                right,
            ) if low == 0 => {
                let (left, right) = (terms.extract(left, 0, bits), terms.extract(right, 0, bits));
                Some(terms.binary(op, left, right))
            }
            _ => terms.within_choice(of, |terms, leaf| terms.extract(leaf, low, bits)),
        })
    }

    pub fn concat(&mut self, high: Term, low: Term) -> Term {
        let low_bits = self.bits(low);
        let bits = self.bits(high) + low_bits;
        match (self.node(high), self.node(low)) {
            (Node::Constant { value: high, .. }, Node::Constant { value: low, .. }) => {
                self.constant(high << low_bits | low, bits)
            }
            // The bytes of one value come together again.
            (Node::Extract { of, low: start, .. }, Node::Extract { of: same, low: below, .. })
                if of == same && start == below + low_bits =>
            {
                self.extract(of, below, bits)
            }
            _ => self.intern(Node::Concat(high, low)),
        }
    }
}
