//! A discounted UCB bandit, which is the baseline that the PPO policy has to beat.
//!
//! It chooses the strategy with the highest upper confidence bound: its mean reward, plus a bonus
//! for having been tried little. Old episodes are discounted, because which strategy pays changes
//! as a search goes on.

use crate::model::strategy::Strategy;

/// With this discount, a reward from a hundred episodes ago counts for about a third.
const DISCOUNT: f64 = 0.99;
/// The weight of the bonus.
const EXPLORATION: f64 = 0.6;

/// The discounted totals of one strategy.
#[derive(Clone, Copy, Default)]
struct Arm {
    pulls: f64,
    reward: f64,
}

impl Arm {
    fn upper_bound(self, log_total_pulls: f64) -> f64 {
        if self.pulls == 0.0 {
            return f64::INFINITY;
        }
        self.reward / self.pulls + EXPLORATION * (log_total_pulls / self.pulls).sqrt()
    }
}

#[derive(Default)]
pub struct Bandit {
    arms: [Arm; Strategy::ALL.len()],
}

impl Bandit {
    pub fn choose(&self) -> Strategy {
        let total_pulls: f64 = self.arms.iter().map(|arm| arm.pulls).sum();
        let log_total_pulls = libm::log(1.0 + total_pulls);
        let bound = |strategy: Strategy| self.arms[strategy as usize].upper_bound(log_total_pulls);
        Strategy::ALL
            .into_iter()
            .max_by(|&a, &b| bound(a).total_cmp(&bound(b)))
            .unwrap_or(Strategy::Fuzz)
    }

    pub fn learn(&mut self, chosen: Strategy, reward: f64) {
        for arm in &mut self.arms {
            arm.pulls *= DISCOUNT;
            arm.reward *= DISCOUNT;
        }
        let arm = &mut self.arms[chosen as usize];
        arm.pulls += 1.0;
        arm.reward += reward;
    }
}

#[test]
fn the_bandit_follows_whichever_strategy_pays_now() {
    let mut bandit = Bandit::default();
    for paying in [Strategy::Paths, Strategy::DataTypes] {
        let mut hits = 0;
        for episode in 0..400 {
            let chosen = bandit.choose();
            bandit.learn(chosen, f64::from(chosen == paying));
            if episode >= 300 && chosen == paying {
                hits += 1;
            }
        }
        assert!(hits > 75, "{paying:?} was chosen {hits} times of 100");
    }
}
