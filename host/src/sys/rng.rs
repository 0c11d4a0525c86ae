//! The search's random numbers. SplitMix64 is written out so that no library update changes a run.

/// SplitMix64's mixing function. Each bit of the result depends on every bit of `z`.
pub fn scramble(z: u64) -> u64 {
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// What SplitMix64 adds to its state for each draw: 2^64 divided by the golden ratio.
const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;
/// Keeps the seed 0 from giving the state 0.
const SEED_SALT: u64 = u64::from_be_bytes(*b"covhound");

/// Turns the top bits of a draw into a uniform number below `limit`.
#[inline]
fn scale(bits: u64, limit: usize) -> usize {
    ((u128::from(bits) * limit as u128) >> 64) as usize
}

/// The lowest 16 bits of a draw choose the width of the number, and the top ones the number.
#[inline]
fn small_from(bits: u64, limit: usize) -> usize {
    let width = 1 + scale(bits << 48, (usize::BITS - limit.leading_zeros()) as usize);
    scale(bits, limit.min(1 << width))
}

#[derive(Clone)]
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(scramble(seed ^ SEED_SALT))
    }

    /// An independent stream, which does not advance this one.
    pub fn stream(&self, index: u64) -> Self {
        Self(scramble(self.0 ^ scramble(index.wrapping_add(1))))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        scramble(self.0)
    }

    /// A uniform number below `limit`, or 0 if that is 0.
    pub fn below(&mut self, limit: usize) -> usize {
        scale(self.bits(), limit)
    }

    /// A number below `limit` that tends to be small. Its width in bits is drawn first, so every
    /// order of magnitude gets its turn.
    #[inline]
    pub fn small(&mut self, limit: usize) -> usize {
        small_from(self.bits(), limit)
    }

    /// A number below `limit`, and half of the time close to it. As an index, it favours the items
    /// that were added last.
    #[inline]
    pub fn late(&mut self, limit: usize) -> usize {
        // Both are worked out and one is selected, since a random branch would cost more than that.
        let bits = self.bits();
        let anywhere = scale(bits, limit);
        let near_the_end = limit.saturating_sub(1 + small_from(bits, limit));
        std::hint::select_unpredictable(bits & 1 == 0, anywhere, near_the_end)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn sign(&mut self) -> i128 {
        if self.one_in(2) { 1 } else { -1 }
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// One of some items, each as likely as the weight before it says.
    pub fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut left = self.below(items.iter().map(|(weight, _)| weight).sum());
        for &(weight, item) in items {
            if left < weight {
                return item;
            }
            left -= weight;
        }
        items[0].1
    }

    /// Keeps at most `count` of the items, in a random order.
    pub fn sample<T>(&mut self, items: &mut Vec<T>, count: usize) {
        for index in 0..count.min(items.len()) {
            let other = index + self.below(items.len() - index);
            items.swap(index, other);
        }
        items.truncate(count);
    }
}
