//! How a reply is cut into tests that each stand alone.

use covhound_tests::mock::{Mock, Response};
use covhound_tests::repository;
use serde_json::json;

use super::{Desk, suite};

#[test]
fn tests_are_found_in_every_style_and_each_takes_only_the_setup_that_it_needs() {
    let Some(desk) = Desk::new() else { return };
    let reply =
        std::fs::read_to_string(repository().join("tests/fixtures/blackbox/reply.txt")).unwrap();
    desk.ask(&Mock::scripted([], reply), "grades.py").success();
    let record = desk.record("grades_grade");
    assert_eq!(
        suite(&record, "single-rules"),
        [
            "assert grade(1) == 'C'",
            "points = [95]\nassert grade(points[0]) == 'A'",
            "points = [80]\npoints.append(10)\nassert [grade(one) for one in points] == ['B', 'C']",
            "assert grade(0.07 007) == 'C'",
            "import pytest\nwith pytest.raises(ValueError):\n    grade(-1)",
            "def check(score, letter):\n    assert grade(score) == letter\ncheck(76, 'B')",
            "assert grade(90) == 'A'",
            "score = 2\nassert grade(score) == 'C'",
            "score = 3\nassert grade(score) == 'C'",
            "import unittest\nself = unittest.TestCase()\nself.top = 100\nself.assertEqual(grade(self.top), 'A')",
            "assert grade(4) and tmp_path",
            "print(grade(5))",
            "assert 1 + 1 == 2",
            "grade = str\nassert grade(6)",
            "assert grade(7) == 'C'",
        ]
    );
    let tests = record["tests"].as_array().unwrap();
    let flaws: Vec<_> =
        tests.iter().filter_map(|test| test["flaw"].as_str()?.split(':').next()).collect();
    let expected = [
        "it does not use `grade`",
        "it has a syntax error",
        "it needs the fixture `tmp_path`",
        "it replaces `grade`",
        "it checks nothing",
    ];
    assert_eq!(flaws, expected);
    // The model's own `grade` would have passed the test of 90.
    assert_eq!(tests.iter().filter(|test| test["verdict"] == "passed").count(), 9);
    assert_eq!(desk.pytest("out"), "1 failed, 9 passed");
}

#[test]
fn the_last_line_of_a_cut_off_reply_is_no_test() {
    let Some(desk) = Desk::new() else { return };
    let text = "assert grade(1) == 'C'\nassert len(grade(2)) < 1";
    let cut = Response::json(
        200,
        json!({"choices": [{"message": {"content": text}, "finish_reason": "length"}]}),
    );
    let ran = desk.ask(&Mock::scripted([cut], ""), "grades.py").success();
    assert_eq!(suite(&desk.record("grades_grade"), "single-rules"), ["assert grade(1) == 'C'"]);
    assert!(ran.stdout.contains("replies cut off"), "{}", ran.stdout);
}

#[test]
fn text_from_the_data_the_model_and_the_solution_stays_text() {
    let Some(desk) = Desk::new() else { return };
    let problem = json!({
        "task_id": "../../up\n\"\"\"\rimport nothing \u{1b}[2J",
        "prompt": "def test_me():\n    'Anything.'\n",
        "entry_point": "test_me",
        "canonical_solution": "    class Odd:\n        __repr__ = lambda _: '\\nimport nothing\\x1b[2J\\ud800'\n    return Odd()\n",
    });
    desk.project.write("odd.jsonl", problem.to_string());
    let reply = "assert test_me() == '\u{1b}[2J'\nassert (\rimport nothing\0\nassert test_me() != '''\n\"\"\"\n'''";
    let ran = desk.ask(&Mock::scripted([], reply), "odd.jsonl").success();
    assert!(ran.stdout.contains("disagrees") && !ran.stdout.contains('\u{1b}'), "{}", ran.stdout);
    assert_eq!(desk.project.list(""), ["grades.py", "odd.jsonl", "out", "problems.jsonl"]);
    assert_eq!(desk.pytest("out"), "1 failed, 1 passed");
}

#[test]
fn a_flood_of_tests_is_cut_short_and_that_is_said() {
    let Some(desk) = Desk::new() else { return };
    let ran = desk.ask(&Mock::scripted([], "assert grade(1)\n".repeat(500)), "grades.py").success();
    assert_eq!(suite(&desk.record("grades_grade"), "single-rules").len(), 200);
    assert!(ran.stdout.contains("only the first 200 of its tests were kept"), "{}", ran.stdout);
}

#[test]
fn a_reply_with_no_test_gets_one_second_try_in_a_strict_form_and_pays_for_it() {
    let Some(desk) = Desk::new() else { return };
    let mock = Mock::start(|_, request| match request.body.get("response_format") {
        None => request.answer("def grade(points):\n    return 'A'"),
        Some(_) => request.answer(
            r#"{"tests": [{"code": "assert grade(1) == 'C'"}, {"code": "assert grade(2) =="#,
        ),
    });
    desk.ask(&mock, "grades.py").success();
    assert_eq!(suite(&desk.record("grades_grade"), "single-rules"), ["assert grade(1) == 'C'"]);
    let row = &desk.summary()["variants"][0];
    assert!(row["second_tries"] == 1 && row["tokens"]["mean"] == 220.0, "{row}");
    let second = mock.requests().pop().unwrap();
    assert!(
        second.prompt().contains("these rules") && second.prompt().contains("only a JSON object")
    );
    assert!(second.body["response_format"].to_string().contains("^assert grade"));
}
