//! Whole programs in C++.

use covhound_tests::{Project, skip};
use serde_json::Value;

use crate::generate;

fn has_compiler(test: &str) -> bool {
    let has = Project::with(&[]).shell("echo | gcc -E -x c++ -").code == Some(0);
    if !has {
        skip(test, "g++ is not installed");
    }
    has
}

#[test]
fn the_example_reaches_every_branch_that_is_not_only_for_exceptions() {
    if !has_compiler("the C++ example") {
        return;
    }
    let project = Project::with(&["examples/inventory.cpp"]);
    let results = project.generate("inventory.cpp --execs 10000");
    results.assert_full_coverage();
    assert_eq!(results.coverage()[1], 26, "two for each of the source's thirteen conditions");
    assert!(
        results.printing("refused: no room for ").is_some() && results.printing("full\n").is_some()
    );

    project.run("mutate out").success();
    let mutation: Value = serde_json::from_str(&project.read("out/mutation.json")).unwrap();
    let mutants = mutation["results"].as_array().unwrap();
    // In a method in its class, one outside it, and a handler.
    for diff in ["count [-<=-]{+>+} 0", "second [--=-]{++=+} count", "errors == [-3-]{+2+}"] {
        let mutant = mutants.iter().find(|mutant| mutant["diff"].as_str().unwrap().contains(diff));
        assert_eq!(mutant.expect(diff)["status"], "killed", "{diff}");
    }
    assert!(mutants.iter().all(|mutant| !mutant["diff"].as_str().unwrap().contains("[-<<-]")));
}

#[test]
fn an_uncaught_exception_is_a_finding_and_values_reach_mangled_names() {
    if !has_compiler("an uncaught exception") {
        return;
    }
    let (project, results) = generate("throwing.cpp", "--execs 3000");
    let uncovered = results.report["uncovered"].as_array().unwrap();
    assert_eq!(uncovered.iter().map(|gap| gap["line"].as_u64().unwrap()).collect::<Vec<_>>(), [20]);
    assert_eq!(results.printing("bye").unwrap()["args"], serde_json::json!(["--polite"]));
    assert_eq!(results.findings(), [("abort", 27, "")]);
    let finding = &results.report["findings"][0];
    assert_eq!(finding["detail"], "aborts, since nothing catches std::out_of_range");
    assert_eq!(finding["input"]["values"], serde_json::json!(["3"]));

    let said = project.run("export out --format c --out tests.c").success().stdout;
    project.shell(said.lines().last().unwrap()).success();
}

#[test]
fn reduce_drops_an_unreachable_function_and_keeps_what_is_called_without_a_name() {
    if !has_compiler("reducing C++") {
        return;
    }
    let project = Project::with(&["tests/fixtures/subjects/throwing.cpp"]);
    project.run("reduce throwing.cpp --out out").success();
    let reduced = project.read("out/reduced/throwing.cpp");
    assert!(!reduced.contains("unused") && !reduced.contains("//"), "{reduced}");
    assert!(reduced.contains("~Farewell()") && reduced.contains("template <typename T> T twice"));
}
