//! Discounted UCB: the baseline that a learning policy has to beat.

use crate::model::strategy::Strategy;

/// What a strategy earned a hundred episodes ago counts for about a third.
const DISCOUNT: f64 = 0.99;
const EXPLORATION: f64 = 0.6;

#[derive(Default)]
pub struct Bandit {
    pulls: [f64; Strategy::ALL.len()],
    earnings: [f64; Strategy::ALL.len()],
}

impl Bandit {
    pub fn choose(&self) -> Strategy {
        let log_pulls = libm::log(1.0 + self.pulls.iter().sum::<f64>());
        let bound = |strategy: &Strategy| match self.pulls[*strategy as usize] {
            0.0 => f64::INFINITY,
            pulls => {
                self.earnings[*strategy as usize] / pulls + EXPLORATION * (log_pulls / pulls).sqrt()
            }
        };
        Strategy::ALL
            .into_iter()
            .max_by(|a, b| bound(a).total_cmp(&bound(b)))
            .unwrap_or(Strategy::Fuzz)
    }

    pub fn learn(&mut self, chosen: Strategy, reward: f64) {
        self.pulls.iter_mut().chain(&mut self.earnings).for_each(|sum| *sum *= DISCOUNT);
        self.pulls[chosen as usize] += 1.0;
        self.earnings[chosen as usize] += reward;
    }
}

#[test]
fn the_bandit_follows_whichever_strategy_pays_now() {
    let mut bandit = Bandit::default();
    for paying in [Strategy::Paths, Strategy::DataTypes] {
        let mut play = || {
            let chosen = bandit.choose();
            bandit.learn(chosen, f64::from(chosen == paying));
            chosen
        };
        let hits = std::iter::repeat_with(&mut play)
            .take(400)
            .skip(300)
            .filter(|&chosen| chosen == paying)
            .count();
        assert!(hits > 75, "{paying:?} was chosen {hits} times of 100");
    }
}
