//! The files that `blackbox` takes, and those that it refuses.

use covhound_tests::mock::Mock;
use covhound_tests::{Ran, repository};
use serde_json::json;

use super::{Desk, WRONG, reply_to_a_problem, scripted_reply};

#[test]
fn a_function_with_no_body_gets_tests_that_wait_for_one() {
    let Some(desk) = Desk::new() else { return };
    let whole = desk.project.read("grades.py");
    desk.project.write(
        "grades.py",
        whole[..whole.find("    if").unwrap()].to_owned() + "    raise NotImplementedError\n",
    );
    let mock = Mock::start(|_, request| scripted_reply(request));
    desk.ask(&mock, "grades.py --agents competitive-coverage")
        .refused(2, &["runs the solution", "grades.grade has none"]);
    let ran = desk.ask(&mock, "grades.py --agents all --fail-on-disagreement").success();
    assert!(ran.stdout.contains("no implementation yet"), "{}", ran.stdout);
    let rows = desk.summary()["variants"].as_array().unwrap().clone();
    assert_eq!(rows.len(), 8);
    assert!(
        rows.iter().all(|row| row["passing_percent"].is_null() && row["line_percent"].is_null())
    );

    desk.project.write("grades.py", whole.replace("> 90", ">= 90"));
    assert_eq!(desk.pytest("out"), "18 passed");
}

#[test]
fn a_module_is_found_in_a_package_and_under_a_name_that_import_would_miss() {
    let Some(desk) = Desk::new() else { return };
    let source = desk.project.read("grades.py").replace("> 90", ">= TOP");
    desk.project.write("src/school/__init__.py", "");
    desk.project.write("src/school/limits.py", "TOP = 90\n");
    desk.project.write("src/school/marks.py", format!("from .limits import TOP\n{source}"));
    desk.project
        .write("odd [1]/my-marks.py", format!("\u{feff}TOP = 90\n{source}").replace('\n', "\r\n"));
    desk.project.write("lib/random.py", format!("TOP = 90\n{source}"));
    let mock = Mock::scripted([], WRONG);
    for file in ["src/school/marks.py", "odd [1]/my-marks.py", "lib/random.py"] {
        let mut command = desk.command(&format!("--out out {}", mock.options("openai")));
        Ran::of(command.arg(file)).success();
        let row = &desk.summary()["variants"][0];
        assert!(
            row["passing_percent"]["mean"] == 100.0
                && row["line_percent"]["mean"].as_f64() > Some(40.0),
            "{row}"
        );
    }
    assert_eq!(desk.pytest("out"), "3 passed");
    assert_eq!(desk.project.list("src/school"), ["__init__.py", "limits.py", "marks.py"]);
}

#[test]
fn packed_data_gives_the_same_files_and_a_broken_solution_costs_only_its_problem() {
    let Some(desk) = Desk::new() else { return };
    let data = desk.project.read("problems.jsonl").replace("from typing", "from nowhere");
    desk.project.write("problems.jsonl", format!("\u{feff}{}\r\n", data.replace('\n', "\r\n")));
    desk.project.shell("gzip -k problems.jsonl").success();
    let mock = Mock::start(|_, request| reply_to_a_problem(request));
    let ran = desk.ask(&mock, "problems.jsonl.gz").success();
    assert!(
        ran.stdout.contains("own/1 is left out: its import raised ModuleNotFoundError"),
        "{}",
        ran.stdout
    );
    assert_eq!((mock.requests().len(), desk.pytest("out")), (2, "2 passed".into()));
    desk.run("problems.jsonl --replay out --out again").success();
    assert_eq!(desk.files("again"), desk.files("out"));
}

#[test]
fn bad_input_is_named_before_any_call() {
    let Some(desk) = Desk::new() else { return };
    let (mock, data) = (Mock::scripted([], ""), desk.project.read("problems.jsonl"));
    let nameless = json!({"task_id": 1, "prompt": "def f(): pass", "entry_point": "g"}).to_string();
    for (file, text, options, phrase) in [
        ("a.c", "", "", "not a .py, .jsonl or .jsonl.gz file"),
        ("a.py", "def f(:\n", "", "a.py is not valid Python"),
        ("a.py", "def f(): return 1", "", "no public function with a docstring"),
        ("a.py", "def f(): return 1", "--function f", "`f` in a.py has no docstring"),
        ("a.py", "def f(): return 1", "--function g", "Give --function one of: f"),
        ("a.py", "import nowhere\ndef f():\n 'One.'\n return 1", "", "No module named 'nowhere'"),
        ("a.jsonl", "\n", "", "holds no problem"),
        ("a.jsonl", "{\"task_id\": \"a\"}", "", "line 1: missing field `prompt`"),
        ("a.jsonl", &data.repeat(2), "", "the task_id own/0 again in line 4"),
        ("a.jsonl", &data, "--function shuot", "Did you mean `shout`?"),
        ("a.jsonl", &nameless, "", "defines no function `g`"),
    ] {
        desk.project.write(file, text);
        desk.ask(&mock, &format!("{file} {options}")).refused(2, &[phrase]);
    }
    desk.project.shell("gzip < problems.jsonl | head -c 100 > cut.jsonl.gz").success();
    desk.ask(&mock, "cut.jsonl.gz").refused(2, &["cut.jsonl.gz is damaged"]);
    desk.ask(&mock, "missing.py").refused(2, &["cannot read missing.py"]);
    desk.run("grades.py").refused(2, &["needs a language model", "--model"]);
    desk.project.write("mine/notes.txt", "");
    desk.run(&format!("grades.py --out mine {}", mock.options("openai")))
        .refused(2, &["covhound did not write"]);
    desk.project.shell(&format!("'{}' -m venv --without-pip bare", desk.python)).success();
    let bare = format!("blackbox grades.py --python bare/bin/python {}", mock.options("openai"));
    desk.project.run(&bare).refused(2, &["has no pytest", "-m pip install pytest"]);
    let suite = std::fs::read(repository().join("tests/fixtures/format-1/out/suite.json")).unwrap();
    desk.project.write("out/suite.json", suite);
    desk.ask(&mock, "grades.py").refused(2, &["results of `covhound gen`"]);
    assert_eq!(mock.requests().len(), 0);
}
