//! Every way in works unedited, and with no flag to say which.

use serde_json::json;

use crate::generate;

#[test]
fn every_way_of_reading_stdin_is_searched() {
    generate("every_reader.c", "--goal branches").1.assert_full_coverage();
}

#[test]
fn arguments_a_file_stdin_and_values_mix() {
    let (project, results) = generate("mixed_ways_in.c", "--goal branches");
    results.assert_full_coverage();
    let test = results.printing("all four").unwrap();
    let (name, content) = test["files"].as_object().unwrap().iter().next().unwrap();
    assert!(test["args"].as_array().unwrap().contains(&json!(name)));
    assert_eq!(
        (content, &test["stdin"], &test["values"]),
        (&json!("limit=812\n"), &json!("1624\n"), &json!(["1625"]))
    );
    project.run("check out").success();
}

#[test]
fn a_values_type_comes_from_its_declaration_and_an_endless_assume_is_replaced() {
    for cc in crate::compilers("typed values") {
        let (_, results) = generate("typed_values.c", &format!("--execs 20000 --cc {cc}"));
        let test = results.printing("typed").unwrap();
        assert_eq!(
            test["values"],
            json!(["0.1", "65535", "18446744073709551615", "-128", "70000", "2.5", "1"])
        );
        assert_eq!(results.findings(), [("abort", 26, "")]);
    }
}

#[test]
fn a_klee_object_is_a_decimal_only_if_it_is_an_integer() {
    let (_, results) = generate("klee_objects.c", "--goal branches");
    assert_eq!(
        results.printing("objects").unwrap()["values"],
        json!(["-300", "hex:61626300", "hex:0000c03f"])
    );
}

#[test]
fn state_that_cannot_be_reset_makes_the_search_fork() {
    let (_, results) = generate("libc_keeps_state.c", "--execs 2000");
    assert!(results.report["forked_because"].as_str().unwrap().contains("left state behind"));
    assert_eq!(results.printing("leaked"), None);
    assert!(results.printing("after").is_some());
}

#[test]
fn a_program_that_ignores_the_end_of_its_input_gets_tests_that_end_it() {
    let (_, results) = generate("ignores_end_of_input.c", "--execs 20000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), [("hang", 7, "")]);
}

#[test]
fn a_subject_may_take_libcs_names_and_have_constructors() {
    let (_, results) = generate("own_libc_names.c", "--execs 20000");
    results.assert_full_coverage();
    assert!(results.printing("started 1").is_some());
    assert_eq!(results.report.get("forked_because"), None);
}

#[test]
fn a_void_main_gets_tests_that_accept_any_status_and_an_overflow_is_a_finding() {
    let (project, results) = generate("legacy_habits.c", "--execs 3000");
    results.assert_full_coverage();
    assert_eq!(results.printing("granted").unwrap()["expect"]["any_status"], true);
    assert!(results.report["notes"][0].as_str().unwrap().contains("any exit status"));
    let findings = results.findings();
    assert_eq!((findings.len(), findings[0].0, findings[0].1), (1, "crash", 11));
    project.run("check out").success();
}
