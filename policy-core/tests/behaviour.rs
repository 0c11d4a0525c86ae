//! What a user of the crate can rely on: it learns, it never panics, and its bits do not change.

use std::fmt::Write;

use policy_core::{ACTIONS, Error, Fixed, INPUTS, Settings, State, Trainer, Weights};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The inputs that stand for the actions are all alike, so that they give nothing away.
fn context(which: usize) -> State {
    std::array::from_fn(|feature| {
        Fixed::ratio((feature < ACTIONS || feature % 2 == which).into(), 1)
    })
}

/// Plays a task in which each of two alternating states pays for one action.
fn play(trainer: &mut Trainer, paying: [usize; 2], episodes: usize) {
    for episode in 0..episodes {
        let paid = trainer.act(&context(episode % 2)) == paying[episode % 2];
        trainer.learn(Fixed::ratio(if paid { 4 } else { -1 }, 4), &context((episode + 1) % 2));
    }
}

fn prefers(trainer: &Trainer, paying: [usize; 2]) -> bool {
    (0..2).all(|which| trainer.probabilities(&context(which))[paying[which]] > Fixed::ratio(2, 3))
}

#[test]
fn each_state_learns_its_own_action() {
    for seed in 0..10 {
        let mut trainer = Trainer::new(Settings::PPO, seed).unwrap();
        play(&mut trainer, [2, 5], 2000);
        assert!(prefers(&trainer, [2, 5]), "seed {seed}");
    }
}

#[test]
fn the_papers_settings_learn_an_action_that_always_pays() {
    for seed in 0..10 {
        let mut trainer = Trainer::new(Settings::PAPER, seed).unwrap();
        play(&mut trainer, [4, 4], 3000);
        assert!(prefers(&trainer, [4, 4]), "seed {seed}");
    }
}

#[test]
fn ppo_follows_when_another_action_starts_to_pay() {
    for seed in 0..10 {
        let mut trainer = Trainer::new(Settings::PPO, seed).unwrap();
        play(&mut trainer, [1, 1], 400);
        play(&mut trainer, [6, 6], 2000);
        assert!(prefers(&trainer, [6, 6]), "seed {seed}");
    }
}

#[test]
fn ppo_starts_near_uniform_and_keeps_its_floor() {
    let mut trainer = Trainer::new(Settings::PPO, 1).unwrap();
    let near = Fixed::ratio(12, 100)..Fixed::ratio(13, 100);
    assert!(trainer.probabilities(&context(0)).iter().all(|p| near.contains(p)));
    play(&mut trainer, [0, 0], 2000);
    assert!(trainer.probabilities(&context(0)).iter().all(|&p| p > Fixed::ratio(9, 1000)));
}

#[test]
fn untrained_ppo_favours_the_action_whose_input_stands_out() {
    for action in 0..ACTIONS {
        let state =
            std::array::from_fn(|input| Fixed::ratio(if input == action { 2 } else { 1 }, 2));
        let chance = Trainer::new(Settings::PPO, 1).unwrap().probabilities(&state)[action];
        // 0.92 e^3.6 / (e^3.6 + 7) + 0.01
        assert!((Fixed::ratio(77, 100)..Fixed::ratio(79, 100)).contains(&chance), "{chance:?}");
    }
}

#[test]
fn actions_are_drawn_as_often_as_their_probabilities_say() {
    let mut trainer = Trainer::new(Settings::PAPER, 4).unwrap();
    let mut draws = [0; ACTIONS];
    (0..65536).for_each(|_| draws[trainer.act(&context(0))] += 1);
    for (drawn, probability) in draws.into_iter().zip(trainer.probabilities(&context(0))) {
        assert!(probability.to_bits().abs_diff(drawn) < 400, "{drawn} for {probability:?}");
    }
}

#[test]
fn a_setting_out_of_range_is_named() {
    let mut settings = Settings::PPO;
    settings.window = 17;
    assert_eq!(Trainer::new(settings, 1).err(), Some(Error::Setting("window")));
}

/// A change here breaks the replay of every stored trace, on the host and on boards.
#[test]
fn the_golden_transcript_is_unchanged() {
    let mut transcript = String::new();
    for (name, settings) in [("paper", Settings::PAPER), ("ppo", Settings::PPO)] {
        let mut trainer = Trainer::new(settings, 2026).unwrap();
        let state =
            |t: i32| std::array::from_fn(|i| Fixed::ratio((t * 7 + i as i32 * 13) % 32, 31));
        for t in 0..256 {
            if t % 32 == 0 {
                write!(transcript, "{name} ").unwrap();
            }
            let action = trainer.act(&state(t));
            trainer.learn(Fixed::ratio((action as i32 * 5 + t / 64) % 8 - 4, 3), &state(t + 1));
            write!(transcript, "{action}").unwrap();
            if t % 32 == 31 {
                writeln!(transcript, " {:08x}", trainer.weights().checksum()).unwrap();
            }
        }
    }
    assert!(transcript == include_str!("fixtures/transcript.txt"), "it is now:\n{transcript}");
}

const STORED: &[u8] = include_bytes!("fixtures/weights-v1.bin");

#[test]
fn weights_of_format_1_load_and_save_to_the_same_bytes() {
    let weights = Weights::load(STORED).unwrap();
    assert_eq!(weights.save(&mut [0; Weights::MAX_BYTES]).unwrap(), STORED);
    assert_eq!(STORED[..8], *b"CVHW\x01\x0b\x20\x08");
    let mut trainer = Trainer::new(Settings::PPO, 9).unwrap();
    trainer.set_weights(weights);
    assert!(prefers(&trainer, [2, 5]));
}

#[test]
fn weights_of_format_2_keep_their_feature_set() {
    let stored = include_bytes!("fixtures/weights-v2.bin");
    let weights = Weights::load(stored).unwrap();
    assert_eq!(weights, Weights::load(STORED).unwrap().with_feature_set(1));
    assert_eq!(weights.save(&mut [0; Weights::MAX_BYTES]).unwrap(), stored);
}

#[test]
fn every_cut_or_changed_byte_of_stored_weights_is_refused() {
    for index in 0..STORED.len() {
        let mut changed = STORED.to_vec();
        changed[index] ^= 2;
        let expected = match index {
            4 => Error::NewerFormat(3),
            5..8 => Error::OtherShape,
            _ => Error::Damaged,
        };
        assert_eq!(Weights::load(&changed).err(), Some(expected), "byte {index}");
        assert_eq!(Weights::load(&STORED[..index]).err(), Some(Error::Damaged));
    }
    assert_eq!(Weights::load(STORED).unwrap().save(&mut [0; 100]), Err(Error::BufferTooSmall));
}

fn any_number() -> impl Strategy<Value = Fixed> {
    prop_oneof![any::<i32>(), -200_000..200_000, Just(i32::MIN), Just(i32::MAX)]
        .prop_map(Fixed::from_bits)
}

fn any_settings() -> impl Strategy<Value = Settings> {
    let unit = || prop_oneof![0..=65536, Just(0), Just(65536)].prop_map(Fixed::from_bits);
    (prop::array::uniform9(unit()), 1..=16u8, 1..=4u8).prop_map(|(units, window, epochs)| {
        let mut s = Settings::PAPER;
        [s.learning_rate, s.discount, s.gae_decay, s.clip] = [0, 1, 2, 3].map(|i| units[i]);
        [s.value_weight, s.entropy_weight, s.exploration, s.head_scale] =
            [4, 5, 6, 7].map(|i| units[i]);
        (s.max_gradient_norm, s.window, s.epochs) =
            (units[8].max(Fixed::from_bits(1)), window, epochs);
        s
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_states_and_rewards_leave_a_distribution_and_loadable_weights(
        settings in any_settings(),
        seed: u64,
        steps in prop::collection::vec((prop::array::uniform::<_, INPUTS>(any_number()), any_number()), 1..20),
    ) {
        let mut trainer = Trainer::new(settings, seed).unwrap();
        // Repeating a few steps pushes the weights one way, as far as their limit.
        for (state, reward) in steps.iter().cycle().take(600) {
            prop_assert!(trainer.act(state) < ACTIONS);
            trainer.learn(*reward, state);
            let total: i32 = trainer.probabilities(state).iter().map(|p| p.to_bits()).sum();
            prop_assert!(total.abs_diff(65536) <= 16);
        }
        let loaded = Weights::load(trainer.weights().save(&mut [0; Weights::MAX_BYTES]).unwrap());
        prop_assert_eq!(loaded.as_ref(), Ok(trainer.weights()));
    }
}
