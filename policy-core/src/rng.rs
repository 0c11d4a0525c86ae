//! The policy's random numbers: xoshiro128++, which needs no 64-bit arithmetic per draw.

use crate::number::Number;

#[derive(Clone, Debug)]
pub(crate) struct Rng(pub [u32; 4]);

impl Rng {
    /// Spreads the seed with SplitMix64, so that neighbouring seeds share nothing.
    pub fn new(seed: u64) -> Self {
        let [low, high] = [1u64, 2].map(|step| {
            let z = seed.wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            z ^ (z >> 31)
        });
        Self([low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32])
    }

    fn next(&mut self) -> u32 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 9), (b ^ d).rotate_left(11)];
        a.wrapping_add(d).rotate_left(7).wrapping_add(a)
    }

    /// Uniform from 0 up to, and not including, a positive `limit`.
    pub fn below<N: Number>(&mut self, limit: N) -> N {
        limit.part(self.next())
    }
}

#[test]
fn the_first_draws_follow_the_xoshiro_definition() {
    let mut rng = Rng([1, 2, 3, 4]);
    assert_eq!([rng.next(), rng.next(), rng.next()], [641, 1_573_767, 3_222_811_527]);
}
