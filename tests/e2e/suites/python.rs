//! The stored suites of Python modules. In format 1 a test is text, and in format 3 it has steps.

use covhound_tests::{Project, python};

use super::{failures, replace_in};
use crate::languages::python_packages::bookshop;

#[test]
fn a_suite_of_format_1_is_exported_updated_and_kept_whole() {
    let Some(python) = python("a Python suite of format 1") else { return };
    let project = Project::with(&["tests/fixtures/subjects/every_shape.py"]);
    project.write("out/suite.json", include_str!("../../fixtures/format-1/python/suite.json"));
    let stored: serde_json::Value = serde_json::from_str(&project.read("out/suite.json")).unwrap();
    let count = stored["tests"].as_array().unwrap().len();
    project.run(&format!("check out --python {python}")).success();
    project.run(&format!("export out --format pytest --out tests --python {python}")).success();

    replace_in(&project, "every_shape.py", "\"archive\"", "\"tarball\"");
    let said = failures(&project, &format!("--python {python}"));
    assert!(said.contains("tarball"), "{said}");
    project.run(&format!("check out --update --python {python}")).success();
    let kept = project.generate(&format!("every_shape.py --execs 500 --python {python}"));
    assert_eq!(
        (&kept.suite["format"], &kept.report["kept"]["unchanged"]),
        (&3.into(), &count.into())
    );
    assert!(kept.printing("\"tarball\"").is_some());
    project.run("export out --format pytest --out tests").success();
}

#[test]
fn a_test_of_format_1_whose_calls_cannot_be_read_as_steps_still_runs_and_is_kept() {
    let Some(python) = python("a Python test of format 1 with no steps") else { return };
    let project = Project::with(&[]);
    let source = "class Box:\n    def __eq__(self, other):\n        return True\n";
    project.write("box.py", source);
    let code = "box_2 = box.Box()\nresult = box_2.__eq__(1)\nassert result is True\n";
    let suite = serde_json::json!({
        "format": 1,
        "subject": {"sources": ["box.py"], "python": {"module": "box", "alias": "box"}},
        "tests": [{"name": "test-01", "expect": {"exit": 0, "stdout": code}}],
    });
    project.write("out/suite.json", suite.to_string());
    project.run(&format!("check out --python {python}")).success();
    let kept = project.generate(&format!("box.py --keep --execs 100 --python {python}"));
    assert!(kept.printing(".__eq__(1)").is_some());
    project.run(&format!("check out --python {python}")).success();

    project.write("box.py", source.replace("True", "False"));
    assert!(failures(&project, &format!("--python {python}")).contains("is False"));
}

#[test]
fn a_suite_of_format_3_passes_is_shown_and_follows_a_change() {
    let Some(python) = python("a Python suite of format 3") else { return };
    let project = bookshop();
    project.write("out/suite.json", include_str!("../../fixtures/format-3/bookshop.json"));
    project.run(&format!("check out --python {python}")).success();
    project.run(&format!("export out --format pytest --out tests --python {python}")).success();
    assert!(project.run("show out 1").success().stdout.contains("codes.check_digit("));

    replace_in(&project, "src/bookshop/orders.py", "return 395", "return 450");
    let said = failures(&project, &format!("--python {python}"));
    assert!(said.contains("== 395\n") && said.contains("== 450\n"), "{said}");
    project.run(&format!("check out --update --python {python}")).success();
    project.run(&format!("merge out out --out merged --python {python}")).success();
    assert!(project.results("merged").printing("== 450").is_some());

    replace_in(&project, "out/suite.json", "bookshop.orders:postage", "bookshop.orders:f(); g");
    project.run("check out").refused(2, &["is damaged", "step 1"]);
}
