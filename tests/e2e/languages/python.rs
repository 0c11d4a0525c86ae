//! Modules through their functions, and scripts through stdin and arguments.

use covhound_tests::{Project, Ran, Results, python};
use serde_json::Value;

use crate::generate;

/// Exports the suite in `out`, and runs it with nothing but pytest and coverage.py.
fn run_exported(project: &Project, python: &str) -> Ran {
    project.run("export out --format pytest --out tests/test_it.py").success();
    run_pytest(project, python)
}

fn run_pytest(project: &Project, python: &str) -> Ran {
    project.shell(&format!(
        "{python} -B -m coverage run --branch --omit='tests/*' -m pytest -q -p no:cacheprovider tests && {python} -m coverage json -q"
    ))
}

#[track_caller]
fn assert_pytest_agrees(project: &Project, results: &Results, python: &str) {
    let said = run_exported(project, python).success().stdout;
    assert!(said.contains(&format!("{} passed", results.tests().len())), "{said}");
    let totals = &serde_json::from_str::<Value>(&project.read("coverage.json")).unwrap()["totals"];
    let counted = ["covered_branches", "num_branches", "covered_lines", "num_statements"];
    assert_eq!(counted.map(|name| totals[name].as_u64().unwrap()), results.coverage());
}

#[test]
fn the_example_reaches_every_branch_with_tests_that_notice_a_change() {
    let Some(python) = python("the Python example") else { return };
    let project = Project::with(&["examples/shipping.py"]);
    let results = project.generate(&format!("shipping.py --execs 3000 --python {python}"));
    results.assert_full_coverage();
    assert_pytest_agrees(&project, &results, &python);
    assert!(
        project
            .read("tests/test_it.py")
            .contains("with pytest.raises(shipping.TooHeavy) as raised:")
    );
    assert_eq!(project.list(""), [".coverage", "coverage.json", "out", "shipping.py", "tests"]);

    project
        .run(&format!("gen shipping.py --execs 3000 --jobs 1 --out again --python {python}"))
        .success();
    for file in ["suite.json", "trace.jsonl"] {
        assert_eq!(project.read(&format!("again/{file}")), project.read(&format!("out/{file}")));
    }
    project.write("shipping.py", project.read("shipping.py").replace("600", "650"));
    assert_eq!(run_pytest(&project, &python).code, Some(1));
    assert_eq!(project.run(&format!("check out --python {python}")).code, Some(1));
    project.run(&format!("check out --update --fail-under 100 --python {python}")).success();
}

#[test]
fn shapes_come_from_hints_defaults_docstrings_and_use() {
    let Some(python) = python("shapes of arguments") else { return };
    let (project, results) = generate("every_shape.py", &format!("--execs 8000 --python {python}"));
    results.assert_full_coverage();
    assert_pytest_agrees(&project, &results, &python);
    let tests = project.read("tests/test_it.py");
    for part in [
        "\"bonus\": ",
        "assert every_shape.documented([[3, 4], [5, 6]]) == \"seen\"",
        "assert every_shape.used(\".tar.gz\", limit=7777) == \"archive\"",
        "    every_shape.in_place(numbers)\n    assert numbers == [",
        "assert list(every_shape.countdown(",
        "assert asyncio.run(every_shape.later(12345)) is True",
        "every_shape.applied(lambda *_, **__: True, ",
        "assert capsys.readouterr().out == \"found ",
        "assert every_shape.ticket() == 2\n",
        "assert raised.value.args == (\"sold out\",)",
        "assert isinstance(every_shape.lucky(), float)",
    ] {
        assert!(tests.contains(part), "no {part} in {tests}");
    }
    assert!(!tests.contains("_private"));
    let is_mixed = |test: &str| test.contains(".ticket(") && test.contains(".used(");
    assert!(!tests.split("def test_").any(is_mixed), "only calls that share state are a sequence");

    let chosen = project
        .generate(&format!("every_shape.py --function public --execs 100 --python {python}"));
    assert_eq!(chosen.coverage(), [0, 0, 4, 4]);
}

#[test]
fn a_script_gets_stdin_and_arguments_and_its_exception_is_expected() {
    let Some(python) = python("a Python script") else { return };
    let (project, results) = generate("script.py", &format!("--execs 8000 --python {python}"));
    let [taken, branches, run, lines] = results.coverage();
    assert_eq!((taken + 1, run), (branches, lines), "only being imported is left");
    assert_eq!(results.printing("tally 1.0").unwrap()["expect"]["exit"], 3);
    assert!(results.printing("markup \u{20ac}").is_some());
    assert!(results.tests().iter().any(|test| test["expect"]["raises"] == "LookupError"));
    assert_pytest_agrees(&project, &results, &python);

    project.write("script.py", project.read("script.py").replace("LookupError", "KeyError"));
    let checked = project.run(&format!("check out --python {python}"));
    assert!(
        checked.stdout.contains("-exit 1 by LookupError\n  +exit 1 by KeyError"),
        "{checked:?}"
    );
}

#[test]
fn calls_that_hang_flood_or_trespass_are_never_tests() {
    let Some(python) = python("unruly Python") else { return };
    let project = Project::with(&["tests/fixtures/subjects/unruly.py"]);
    project.write("precious", "kept");
    let results = project.generate(&format!("unruly.py --execs 1500 --python {python}"));
    let findings = results.report["findings"].as_array().unwrap().iter();
    let mut calls: Vec<_> = findings
        .map(|each| [&each["kind"], &each["calls"]].map(|text| text.as_str().unwrap()))
        .collect();
    calls.sort_unstable();
    assert_eq!(calls, [["hang", "unruly.spins(77)"], ["output-limit", "unruly.floods(78)"]]);
    assert!(results.printing("trespasses(79)").is_none());
    assert!(results.printing("trespasses(2) == 4").is_some());
    run_exported(&project, &python).success();
    assert_eq!(project.read("precious"), "kept");
}

#[test]
fn a_module_of_a_package_finds_its_neighbours() {
    let Some(python) = python("a Python package") else { return };
    let project = Project::with(&[]);
    project.write("my src/shop/__init__.py", "");
    project.write("my src/shop/rates.py", "TOP = 250\n");
    project.write(
        "my src/shop/string.py",
        "\u{feff}from .rates import TOP\r\ndef capped(n: int):\r\n\tif n == TOP:\r\n\t\treturn 'top'\r\n",
    );
    project
        .shell(&format!(
            "$COVHOUND gen 'my src/shop/string.py' --execs 500 --out out --python {python}"
        ))
        .success();
    project.results("out").assert_full_coverage();
    run_exported(&project, &python).success();
}

#[test]
fn what_python_lacks_or_refuses_is_named() {
    let Some(python) = python("Python's errors") else { return };
    let project = Project::with(&["examples/shipping.py", "examples/triangle.c"]);
    project.write("broken.py", "x = 1\ndef f(:\n");
    project.write("P.PY", "def f(n): return n\n");
    project.write("needy.py", "import nowhere_to_be_found\ndef f(n): return n\n");
    project.write("busy.py", "def f(n): return n\n1 / 0\n");
    project.write("bare", format!("#!/bin/sh\nexec {python} -S \"$@\"\n"));
    project.shell("chmod +x bare").success();
    for (arguments, phrases) in [
        ("broken.py", ["broken.py: line 2", "Mend it"]),
        ("P.PY", ["P.PY is Python", "lower case"]),
        ("needy.py", ["nowhere_to_be_found", "--python"]),
        ("busy.py", ["ZeroDivisionError", "__main__"]),
        ("shipping.py --function prise", ["no function prise", "Did you mean price?"]),
        ("shipping.py triangle.c", ["triangle.c is not Python", "its own run"]),
        ("shipping.py --goal mutants", ["C and C++ only", "Leave out --goal"]),
    ] {
        project.run(&format!("gen {arguments} --python {python}")).refused(2, &phrases);
    }
    project.run("reduce shipping.py").refused(2, &["is Python", "C and C++ only"]);
    project
        .run("gen shipping.py --python ./bare")
        .refused(3, &["no coverage.py", "pip install coverage"]);
    project.run("gen shipping.py --python ./none").refused(3, &["does not work as Python"]);
}
