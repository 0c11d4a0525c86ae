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

fn forks(report: &Value) -> bool {
    report["forked_because"].is_string()
}

#[test]
fn inputs_share_a_process_and_leave_nothing_in_the_library() {
    if !has_compiler("C++ in one process") {
        return;
    }
    for cc in crate::compilers("C++ in one process") {
        let project = Project::with(&["tests/fixtures/subjects/stateful.cpp"]);
        if project.shell(&format!("echo | {cc} -E -x c++ -")).code != Some(0) {
            skip(&format!("C++ in one process with {cc}"), "it has no C++ compiler");
            continue;
        }
        let options = format!("--goal branches --execs 20000 --cc {cc}");
        let results = project.generate(&format!("stateful.cpp {options}"));
        assert!(!forks(&results.report), "{}", results.report["forked_because"]);
        assert_eq!(results.findings(), []);
        assert!(results.printing("ff formatted").is_some());
        assert_eq!(results.printing("left from a handler").unwrap()["expect"]["exit"], 3);
    }
}

#[test]
fn a_program_with_its_own_allocator_shares_a_process_and_one_with_threads_does_not() {
    if !has_compiler("the isolation of C++") {
        return;
    }
    let project = Project::with(&[]);
    let main = "#include <iostream>\n#include <string>\nint main() {\n  std::string word;\n  \
                std::getline(std::cin, word);\n  if (word == \"more than fits in a short string\") act();\n}\n";
    let allocator = "#include <cstdio>\nalignas(16) static char pool[1 << 20];\nstatic unsigned long used;\n\
                     void *operator new(unsigned long size) { used += (size + 15) & -16; return pool + used - ((size + 15) & -16); }\n\
                     void operator delete(void *) noexcept {}\nstatic void act() { std::puts(\"acted\"); }\n";
    let threads = "#include <cstdio>\n#include <thread>\n\
                   static void act() { std::thread([] { std::puts(\"acted\"); }).join(); }\n";
    for (name, start, should_fork) in
        [("own.cpp", allocator, false), ("threads.cpp", threads, true)]
    {
        project.write(name, [start, main].concat());
        let results = project.generate(&format!("{name} --goal branches --execs 1500 --fresh"));
        assert!(results.printing("acted").is_some() && results.findings().is_empty(), "{name}");
        assert_eq!(forks(&results.report), should_fork, "{}", results.report["forked_because"]);
    }
}

#[test]
fn the_files_that_streams_open_are_supplied_and_checked() {
    if !has_compiler("file streams") {
        return;
    }
    let (project, results) = generate("file_streams.cpp", "--goal branches --execs 40000");
    results.assert_full_coverage();
    assert_eq!(results.printing("opened").unwrap()["files"]["key.bin"], "sesame");
    let logs = |test: &Value| test["expect"]["files"]["log.txt"] == "colours are on\n";
    assert!(results.tests().iter().any(logs));

    let said = project.run("export out --format c --out tests.c").success().stdout;
    let command = said.lines().last().unwrap();
    project.shell(command).success();
    project.write("file_streams.cpp", project.read("file_streams.cpp").replace("4071", "4070"));
    assert_ne!(project.shell(command).code, Some(0));
}
