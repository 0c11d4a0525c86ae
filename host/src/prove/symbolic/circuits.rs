//! Arithmetic as circuits of gates. A number is a list of literals, with the lowest bit first.

use batsat::Lit;

use super::gates::Gates;
use super::terms::Op;

type Bits = Vec<Lit>;

fn inverted(bits: &[Lit]) -> Bits {
    bits.iter().map(|&bit| !bit).collect()
}

impl Gates {
    pub fn operation(&mut self, op: Op, left: &[Lit], right: &[Lit]) -> Bits {
        let zero = !self.one;
        match op {
            Op::And => self.bitwise(left, right, Self::and),
            Op::Or => self.bitwise(left, right, Self::or),
            Op::Xor => self.bitwise(left, right, Self::xor),
            Op::Add | Op::Offset => self.add(left, right, zero).0,
            Op::Subtract => self.add(left, &inverted(right), self.one).0,
            Op::Multiply => self.multiply(left, right),
            Op::Divide => self.divide(left, right).0,
            Op::Remainder => self.divide(left, right).1,
            Op::ShiftLeft => {
                let mirrored: Bits = left.iter().rev().copied().collect();
                self.shift_right(&mirrored, right, zero).into_iter().rev().collect()
            }
            Op::ShiftRight => self.shift_right(left, right, zero),
            Op::ShiftRightSigned => self.shift_right(left, right, left[left.len() - 1]),
            Op::Equal => {
                let differences = self.bitwise(left, right, Self::xor);
                vec![self.all(inverted(&differences))]
            }
            Op::Less => vec![self.less(left, right, false)],
            Op::LessSigned => vec![self.less(left, right, true)],
        }
    }

    fn bitwise(
        &mut self,
        left: &[Lit],
        right: &[Lit],
        gate: fn(&mut Self, Lit, Lit) -> Lit,
    ) -> Bits {
        left.iter().zip(right).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub fn choose(&mut self, condition: Lit, chosen: &[Lit], other: &[Lit]) -> Bits {
        chosen.iter().zip(other).map(|(&a, &b)| self.choice(condition, a, b)).collect()
    }

    /// The sum, and the carry out of its highest bit.
    fn add(&mut self, left: &[Lit], right: &[Lit], mut carry: Lit) -> (Bits, Lit) {
        let mut sum = Bits::new();
        for (&a, &b) in left.iter().zip(right) {
            let differ = self.xor(a, b);
            sum.push(self.xor(differ, carry));
            carry = self.choice(differ, carry, a);
        }
        (sum, carry)
    }

    /// The highest bit in which the two differ decides.
    fn less(&mut self, left: &[Lit], right: &[Lit], is_signed: bool) -> Lit {
        let mut is_less = !self.one;
        for (index, (&a, &b)) in left.iter().zip(right).enumerate() {
            let differ = self.xor(a, b);
            let is_sign = is_signed && index + 1 == left.len();
            is_less = self.choice(differ, if is_sign { a } else { b }, is_less);
        }
        is_less
    }

    fn multiply(&mut self, left: &[Lit], right: &[Lit]) -> Bits {
        let zero = !self.one;
        let mut product = vec![zero; left.len()];
        for (shift, &factor) in right.iter().enumerate().filter(|&(_, &factor)| factor != zero) {
            let row: Bits =
                left[..left.len() - shift].iter().map(|&bit| self.and(bit, factor)).collect();
            let (high, _) = self.add(&product[shift..], &row, zero);
            product[shift..].copy_from_slice(&high);
        }
        product
    }

    /// The quotient and the remainder, by long division.
    fn divide(&mut self, dividend: &[Lit], divisor: &[Lit]) -> (Bits, Bits) {
        let zero = !self.one;
        // A remainder is less than the divisor, so a small constant divisor needs few bits. One that
        // may be 0 leaves all of the dividend.
        let used = divisor.iter().rposition(|&bit| bit != zero).map_or(0, |highest| highest + 1);
        let width = if divisor.contains(&self.one) { used } else { divisor.len() };
        let negated = inverted(&[&divisor[..width], &[zero]].concat());
        let mut remainder = vec![zero; width];
        let mut quotient = Bits::new();
        for &bit in dividend.iter().rev() {
            remainder.insert(0, bit);
            let (difference, goes_in) = self.add(&remainder, &negated, self.one);
            remainder = self.choose(goes_in, &difference[..width], &remainder[..width]);
            quotient.insert(0, goes_in);
        }
        remainder.resize(dividend.len(), zero);
        (quotient, remainder)
    }

    fn shift_right(&mut self, number: &[Lit], count: &[Lit], fill: Lit) -> Bits {
        let mut bits = number.to_vec();
        for (power, &is_set) in count.iter().take(u64::BITS.ilog2() as usize).enumerate() {
            let shifted: Bits =
                (0..bits.len()).map(|at| *bits.get(at + (1 << power)).unwrap_or(&fill)).collect();
            bits = self.choose(is_set, &shifted, &bits);
        }
        bits
    }
}
