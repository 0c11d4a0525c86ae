//! `gen` in a folder that already holds a suite.

use covhound_tests::{Project, Results, repository};
use serde_json::{Value, json};

use super::{BUDGET, add_function, exported_functions, pump, pump_sources};
use crate::exports::assert_holds;
use crate::suites::replace_in;
use crate::triangle;

/// The tests of `after` that are not in `before` just as they are.
fn other_tests<'a>(before: &Results, after: &'a Results) -> Vec<&'a Value> {
    after.tests().iter().filter(|test| !before.tests().contains(test)).collect()
}

#[test]
fn after_an_edit_every_test_stays_and_only_the_new_function_gets_more() {
    let (project, before) = pump();
    let exported_before = exported_functions(&project);
    add_function(&project);
    replace_in(&project, "pump.c", "flow", "litres");

    let after = project.generate(&format!("pump.c {BUDGET} --seed 5"));
    after.assert_full_coverage();
    let added = other_tests(&before, &after);
    assert_eq!(after.tests().len(), before.tests().len() + added.len());
    assert_eq!(added[0]["name"], format!("test-{:02}", before.tests().len() + 1));
    assert!(
        added.iter().all(|test| test["steps"].to_string().contains("pump_is_fast")),
        "{added:?}"
    );
    assert_eq!(after.report["new_code"], json!(["pump_is_fast"]));
    assert_eq!(after.findings().len(), 1, "the division by zero is still there");

    let mut exported = exported_functions(&project);
    exported.retain(|heading, _| !heading.contains("pump_is_fast"));
    assert_eq!(exported, exported_before);

    let suite = project.read("out/suite.json");
    let repeat = after.report["repeat_with"].as_str().unwrap();
    assert_holds(repeat, &["--keep=out/earlier"]);
    project.generate(&format!("pump.c {repeat} --jobs 1"));
    assert_eq!(project.read("out/suite.json"), suite);
}

#[test]
fn each_test_that_changes_or_goes_is_listed_with_the_reason() {
    let (project, before) = pump();
    replace_in(&project, "pump.c", "return -2;", "return -7;");
    replace_in(
        &project,
        "pump.c",
        "pump->strokes++;",
        "pump->strokes += 7 / (pump->limit - pump->limit * (pump->strokes + 1));",
    );
    replace_in(
        &project,
        "pump.c",
        "pump_share(int flow, int pumps)",
        "pump_share(int flow, int pumps, int spare)",
    );
    replace_in(&project, "pump.h", "int pumps)", "int pumps, int spare)");

    let said = project.run(&format!("gen pump.c --out out {BUDGET}")).success().stdout;
    assert_holds(
        &said,
        &[
            "CHANGED test-",
            "), -2);\n  +CHECK_INT(pump_run(",
            "BROKEN test-",
            "+dies of SIGFPE",
            "OUTDATED test-",
            "pump_share takes 3 arguments",
        ],
    );
    project.run("check out").success();

    let after = project.results("out");
    let kept = &after.report["kept"];
    let count = |key: &str| kept[key].as_array().unwrap().len();
    let unchanged = after.tests().len() - other_tests(&before, &after).len();
    assert_eq!(kept["unchanged"], unchanged);
    assert_eq!(
        unchanged + count("changed") + count("broken") + count("outdated"),
        before.tests().len()
    );
    assert!(
        count("added") > 0
            && after.findings().iter().any(|(kind, line, _)| (*kind, *line) == ("crash", 21)),
        "{said}"
    );
}

#[test]
fn with_unchanged_sources_it_starts_afresh_unless_told_to_keep() {
    let project = triangle();
    let few = project.generate("triangle.c --execs 12 --goal branches");
    assert!(few.coverage()[0] < few.coverage()[1]);
    let grown = project.generate("triangle.c --execs 3000 --goal branches --keep");
    grown.assert_full_coverage();
    assert_eq!(grown.tests()[..few.tests().len()], *few.tests());
    assert_eq!(project.generate("triangle.c --execs 12 --goal branches").suite, few.suite);
    assert!(!project.path("out/earlier").exists());

    // A checkout on Windows is no edit, and a comment is one that needs no test.
    project.write("triangle.c", project.read("triangle.c").replace('\n', "\r\n"));
    assert!(project.generate("triangle.c --execs 12 --goal branches").report.get("kept").is_none());
    project.write("triangle.c", format!("/* Sorts triangles. */\n{}", project.read("triangle.c")));
    assert_eq!(project.generate("triangle.c --execs 3000").tests(), few.tests());

    replace_in(&project, "triangle.c", "Sorts", "Names");
    let fresh = project.generate("triangle.c --execs 3000 --goal branches --fresh");
    assert!(fresh.report.get("kept").is_none());
    assert_holds(fresh.report["repeat_with"].as_str().unwrap(), &["--fresh"]);

    project.write("other.c", "int main(void) { return 3; }\n");
    project
        .run("gen other.c --out out --keep")
        .refused(2, &["tests other sources", "leave out --keep"]);
    assert_eq!(project.generate("other.c --execs 10").tests().len(), 1);
}

#[test]
fn a_stub_whose_parameters_have_changed_places_is_understood_anew() {
    let project = Project::with(&[]);
    let source = "int bus_read(int port, unsigned char *data, int size);\n\
                  int is_ready(void) { unsigned char data[1]; bus_read(2, data, 1); return data[0] == 9 ? 1 : 0; }\n";
    project.write("bus.c", source);
    project.generate("bus.c --execs 2000 --goal branches").assert_full_coverage();
    replace_in(
        &project,
        "bus.c",
        "int port, unsigned char *data, int size",
        "unsigned char *data, int size, int port",
    );
    replace_in(&project, "bus.c", "2, data, 1", "data, 1, 2");
    project.generate("bus.c --execs 2000 --goal branches").assert_full_coverage();
}

#[test]
fn a_search_from_kept_tests_blames_no_buffer_that_it_has_overfilled_itself() {
    let project = Project::with(&[]);
    project.write(
        "text.c",
        "void strip(char *text) { for (; *text; text++) if (*text == '#') *text = ' '; }\n\
         int dot(const short *left, const short *right, int count) {\n\
             int sum = 0;\n\
             for (int i = 0; i < count; i++) sum += left[i] > right[i];\n\
             return sum;\n\
         }\n",
    );
    assert_eq!(project.generate("text.c --execs 3000").findings(), []);
    assert_eq!(project.generate("text.c --execs 30000 --keep").findings(), []);
}

#[test]
fn a_slip_in_one_source_costs_none_of_its_tests() {
    let project = Project::with(&[]);
    project.write("a.c", "int a(int n) { return n > 1 ? 2 : 3; }\n");
    project.write("b.c", "int b(int n) { return n > 4 ? 5 : 6; }\n");
    project.generate("a.c b.c --execs 500");
    let suite = project.read("out/suite.json");
    replace_in(&project, "b.c", ";", "");
    project
        .run("gen a.c b.c --out out")
        .refused(2, &["b.c is left out", "would be lost", "--fresh"]);
    assert_eq!(project.read("out/suite.json"), suite);
}

#[test]
fn the_suites_of_earlier_releases_are_kept_too() {
    for stored in ["format-1/logger/suite.json", "format-2/suite.json"] {
        let project = Project::with(&["tests/fixtures/format-1/logger/logger.c"]);
        project.write(
            "out/suite.json",
            std::fs::read(repository().join("tests/fixtures").join(stored)).unwrap(),
        );
        let before = exported_functions(&project);
        project.write(
            "logger.c",
            project.read("logger.c") + "int twice(int n) { return n > 5 ? 0 : 2; }\n",
        );

        project.generate("logger.c --execs 3000 --goal branches").assert_full_coverage();
        let mut after = exported_functions(&project);
        after.retain(|heading, _| !heading.contains("test_twice"));
        assert_eq!(after, before, "{stored}");
    }
}

#[test]
fn a_stored_suite_keeps_its_names_and_follows_a_rename() {
    let project = pump_sources();
    project.write("out/suite.json", include_str!("../../fixtures/format-2/pump/suite.json"));
    project.write("covhound.toml", include_str!("../../fixtures/format-2/pump/covhound.toml"));
    replace_in(&project, "pump.c", "speed_for", "rate_of");
    assert_holds(&project.run("check out").success().stdout, &["speed_for to rate_of"]);

    let after = project.generate("pump.c --execs 3000 --fail-on-findings");
    assert_eq!(
        (&after.report["new_code"], &after.report["kept"]["added"]),
        (&json!([]), &json!([]))
    );
    let stored: Value = serde_json::from_str(&project.read("out/earlier/suite.json")).unwrap();
    let exported = exported_functions(&project).into_keys().collect::<String>();
    for test in stored["tests"].as_array().unwrap() {
        assert_holds(
            &exported,
            &[&test["exported"]["name"].as_str().unwrap().replace("speed_for", "rate_of")],
        );
    }
}

#[test]
fn the_tests_of_python_functions_are_kept_and_only_a_new_function_gets_new_ones() {
    let Some(python) = covhound_tests::python("keeping tests of Python") else { return };
    let project = Project::with(&[]);
    let sign = "def sign(n: int) -> int:\n    if n < 0:\n        return -1\n    return 1\n\n\n";
    let half = "def half(n: int) -> int:\n    if n > 9:\n        return 5\n    return 0\n";
    project.write("m.py", format!("{sign}{half}"));
    let options = format!("m.py --execs 600 --python {python}");
    let before = project.generate(&options);

    project.write("m.py", format!("def odd(n: int) -> bool:\n    if n % 2:\n        return True\n    return False\n\n\n{half}"));
    let checked = project.run(&format!("check out --python {python}"));
    assert_holds(&checked.stdout, &["OUTDATED", "there is no function sign", " 0 failed"]);
    let after = project.generate(&options);
    after.assert_full_coverage();
    let calls =
        |test: &Value, name: &str| test["expect"]["stdout"].as_str().unwrap().contains(name);
    assert!(other_tests(&before, &after).iter().all(|test| calls(test, "m.odd(")));
    assert!(
        before.tests().iter().all(|test| after.tests().contains(test) == calls(test, "m.half("))
    );
    project.run("export out --format pytest --out test_m.py").success();
}
