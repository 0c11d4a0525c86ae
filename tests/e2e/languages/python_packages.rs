//! A whole package of Python, with the arguments, protocols and results of ordinary programs.

use covhound_tests::{Project, python, repository};
use serde_json::{Value, json};

use crate::exports::assert_holds;

/// The package is under `src`, beside tests of the project's own.
pub fn bookshop() -> Project {
    let project = Project::with(&[]);
    for module in ["__init__.py", "codes.py", "money.py", "orders.py"] {
        let source = repository().join("tests/fixtures/subjects/bookshop").join(module);
        project.write(format!("src/bookshop/{module}"), std::fs::read(source).unwrap());
    }
    project.write("src/bookshop/test_by_hand.py", "def test_nothing(): pass\n");
    project
}

fn pytest(python: &str) -> String {
    format!("{python} -B -m pytest -q -p no:cacheprovider tests")
}

#[test]
fn each_module_gets_a_file_of_tests_that_read_as_its_users_would_write_them() {
    let Some(python) = python("a whole package") else { return };
    let project = bookshop();
    let results = project.generate(&format!(". --execs 20000 --python {python}"));
    let [taken, branches, run, lines] = results.coverage();
    assert_eq!((taken, run + 1), (branches, lines), "only `arrival` is left");
    let untested = results.report["untested"].as_array().unwrap();
    let reasons: Vec<_> =
        untested.iter().map(|each| [&each["function"], &each["reason"]]).collect();
    assert_eq!(json!(reasons), json!([["arrival", "nothing makes an object of Courier"]]));
    assert_holds(&results.report["notes"].to_string(), &["src/bookshop/test_by_hand.py"]);

    project.run("export out --format pytest --out tests").success();
    let files = ["conftest.py", "test_codes.py", "test_money.py", "test_orders.py"];
    assert_eq!(project.list("tests"), files);
    let [_, codes, money, orders] = files.map(|name| project.read(&format!("tests/{name}")));
    assert_holds(&codes, &["check_digit(\"ISSN ", "X\") == 10", "\"shelf/7351\"", "(b\"%PDF-"]);
    assert_holds(&money, &[") + money.Price(", ") < money.Price(", ").cents == ", ") == hash("]);
    assert_holds(
        &orders,
        &[
            "orders.postage(bookshop_money.Price(5000)) == 0",
            "== datetime.date(",
            "== decimal.Decimal(\"",
            "orders.invoice_lines(given_file(",
            "uuid.UUID(\"00000000-",
            "io.StringIO(\"# ",
            "orders.wrapping(gift=\"ribbon\") == 250",
            "orders.wrapping(card=",
            "with pytest.raises(ValueError), till",
            "assert till.failures == 1",
            "assert collect(orders.copies(",
        ],
    );
    for text in [&codes, &money, &orders] {
        assert!(!text.contains(".__") && text.lines().all(|line| line.len() <= 120), "{text}");
        let checks = |test: &str| test.contains("assert ") || test.contains("pytest.raises(");
        assert!(text.split("\ndef test_").skip(1).all(checks), "{text}");
    }

    project.shell(&pytest(&python)).success();
    for (module, old, new) in [
        ("money", "cents + other", "cents - other"),
        ("money", "cents < other", "cents <= other"),
        ("orders", ">= 5000", "> 5000"),
        ("orders", "number + 1", "number"),
    ] {
        let path = format!("src/bookshop/{module}.py");
        let source = project.read(&path);
        project.write(&path, source.replace(old, new));
        assert_eq!(project.shell(&pytest(&python)).code, Some(1), "{new}");
        project.write(&path, source);
    }
}

#[test]
fn a_module_that_cannot_be_imported_is_named_and_the_others_are_tested() {
    let Some(python) = python("a package with a broken module") else { return };
    let project = Project::with(&[]);
    project.write("kit/__init__.py", "");
    project.write("kit/good.py", "def twice(n: int):\n    return 2 * n\n");
    project.write("kit/needy.py", "import nowhere_to_be_found\n");
    project.write("kit/broken.py", "def f(:\n");
    let results = project.generate(&format!("kit --execs 100 --python {python}"));
    assert_eq!(results.suite["subject"]["sources"], json!(["kit/good.py"]));
    let notes = results.report["notes"].to_string();
    assert_holds(&notes, &["kit/needy.py", "nowhere_to_be_found", "kit/broken.py", "line 1"]);
    project.run("export out --format pytest --out tests").success();
}

#[test]
fn a_helper_is_tested_through_the_functions_that_its_package_offers() {
    let Some(python) = python("the helpers of a private module") else { return };
    let project = Project::with(&[]);
    project.write("kit/__init__.py", "from ._core import grade\n");
    project.write(
        "kit/_core.py",
        "def band(score: int):\n    if score > 500:\n        return 'forged'\n    if score > 50:\n        \
         return 'high'\n    return 'low'\n\n\ndef grade(score: int):\n    return band(min(score, 100))\n",
    );
    let results = project.generate(&format!("kit --execs 2000 --python {python}"));
    results.assert_full_coverage();
    let code = |test: &Value| test["expect"]["stdout"].as_str().unwrap().to_owned();
    let direct: Vec<_> =
        results.tests().iter().map(code).filter(|it| it.contains("band(")).collect();
    assert!(matches!(&direct[..], [only] if only.contains("forged")), "{direct:?}");
}

#[test]
fn an_optional_number_that_a_method_uses_is_not_left_at_zero() {
    let Some(python) = python("optional numbers") else { return };
    let project = Project::with(&[]);
    let source = "class Span:\n    def __init__(self, years=0, days=0):\n        self.years, self.days = years, days\n\n    \
                  def __add__(self, other):\n        return Span(self.years + other.years, self.days + other.days)\n";
    project.write("span.py", source);
    project.generate(&format!("span.py --execs 500 --python {python}"));
    for term in ["other.years", "other.days"] {
        project.write("span.py", source.replace(&format!("+ {term}"), &format!("- {term}")));
        assert_eq!(project.run(&format!("check out --python {python}")).code, Some(1), "{term}");
    }
}

#[test]
fn a_text_that_grows_without_a_loop_meets_the_limit_on_steps() {
    let Some(python) = python("a text that grows") else { return };
    let project = Project::with(&[]);
    let source = "def blow_up(n: int):\n    text = 'aa'\n    for _ in range(min(n, 40)):\n        \
                  text = text.replace('a', 'aa')\n    return len(text)\n";
    project.write("m.py", source);
    let results = project.generate(&format!("m.py --execs 300 --python {python}"));
    assert!(
        results.findings().iter().all(|(kind, ..)| *kind == "hang"),
        "{:?}",
        results.findings()
    );
    results.assert_full_coverage();
}

#[test]
fn what_one_input_changes_is_put_back_so_that_the_next_can_share_its_process() {
    let Some(python) = python("state between inputs") else { return };
    let closes_stdin = "import sys\n\n\ndef count(name: str):\n    if name:\n        return 0\n    \
                        with sys.stdin as file:\n        if file.read() == 'yes':\n            return 1\n    \
                        return 2\n";
    // The first way to `TABLES` is too long to be followed to its end, and the second is short.
    let changes_a_table = "NESTED = [[[[[[{'seen': []}]]]]]]\nTABLES = NESTED[0][0][0][0][0][0]\n\n\n\
                           def note(n: int):\n    TABLES['seen'].append(n)\n    \
                           if len(TABLES['seen']) == 1:\n        return 'first'\n    return 'later'\n";
    for source in [closes_stdin, changes_a_table] {
        let project = Project::with(&[]);
        project.write("m.py", source);
        let results = project.generate(&format!("m.py --execs 3000 --python {python}"));
        results.assert_full_coverage();
        assert_eq!(results.report["forked_because"], Value::Null, "{source}");
    }
}
