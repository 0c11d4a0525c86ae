//! Each strategy, alone, finds what it is there to find.

use crate::generate;

#[test]
fn each_strategy_reaches_its_own_word() {
    for (strategy, word) in [
        ("bva", "boundary"),
        ("bce", "equation"),
        ("ech", "long word"),
        ("epe", "wrong token"),
        ("lbt", "many turns"),
        ("dts", "not a number"),
        ("fuzz", "two changes"),
    ] {
        let (_, results) =
            generate("a_word_for_each_strategy.c", &format!("--policy {strategy} --execs 8000"));
        assert!(results.printing(word).is_some(), "{strategy} did not reach {word:?}");
        let earners = results.report["strategies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|earned| earned["episodes"] != 0);
        assert_eq!(
            earners.map(|earned| earned["strategy"].as_str().unwrap()).collect::<Vec<_>>(),
            [strategy]
        );
    }
}

#[test]
fn only_the_walk_over_states_opens_a_lock_that_gives_no_other_hint() {
    let (_, results) = generate("state_machine.c", "--policy pcm --execs 3000");
    assert_eq!(results.printing("unlocked").unwrap()["values"].as_array().unwrap().len(), 24);
    let (_, results) = generate("state_machine.c", "--policy fuzz --execs 3000");
    assert_eq!(results.printing("unlocked"), None);
}
