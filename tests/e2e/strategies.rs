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

#[test]
fn the_walk_over_states_is_not_lost_among_states_that_differ_in_a_checksum() {
    let (_, results) = generate("endless_states.c", "--policy pcm --goal branches --execs 3000");
    assert_eq!(results.printing("unlocked").unwrap()["values"].as_array().unwrap().len(), 20);
}

#[test]
fn the_branch_explorer_gets_through_gates_that_take_several_steps() {
    for seed in 1..=3 {
        let (_, results) =
            generate("awkward_gates.c", &format!("--policy bce --execs 6000 --seed {seed}"));
        results.assert_full_coverage();
    }
}

#[test]
fn commands_that_only_add_up_and_rows_that_must_all_be_valid_are_found() {
    for (subject, executions) in
        [("depot.c", 150_000), ("till.c", 150_000), ("timetable.c", 150_000), ("survey.c", 700_000)]
    {
        let options = format!("--goal branches --no-prove --execs {executions}");
        generate(subject, &options).1.assert_full_coverage();
    }
}

#[test]
fn a_parser_gets_a_well_formed_test_with_an_element_inside_another() {
    for goal in ["branches", "balanced"] {
        let (_, results) =
            generate("outline_xml.c", &format!("--goal {goal} --no-prove --execs 60000"));
        // The parser prints the name of each element, and `ok` if the whole text is well formed.
        let is_nested = |test: &serde_json::Value| {
            let stdout = test["expect"]["stdout"].as_str().unwrap_or_default();
            let elements = stdout.lines().filter(|line| !line.starts_with('@')).count();
            test["expect"]["exit"] == 0 && elements > 2
        };
        assert!(results.tests().iter().any(is_nested), "{goal}: {}", results.suite);
    }
}
