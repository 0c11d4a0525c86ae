//! The programs in fixtures/awkward give the result that their first lines state, with each gcc.

use covhound_tests::{Project, Ran, Results};
use serde_json::json;

fn with_each_gcc(name: &str, verify: impl Fn(&Project, &Ran)) {
    for cc in crate::compilers(name) {
        println!("with {cc}");
        let project = Project::with(&[&format!("tests/fixtures/awkward/{name}")]);
        project.write("keep.txt", "kept");
        let ran =
            Ran::of(project.command(&format!("gen {name} --out out --execs 6000")).env("CC", &cc));
        verify(&project, &ran);
        if ran.code == Some(0) {
            project.run(&format!("check out --cc {cc}")).success();
        }
    }
}

fn results_with_each_gcc(name: &str, verify: impl Fn(&Results)) {
    with_each_gcc(name, |project, ran| {
        assert_eq!(ran.code, Some(0), "{}", ran.stderr);
        verify(&project.results("out"));
    });
}

#[test]
fn an_abort_is_a_test_and_a_finding_and_a_crash_is_a_finding_only() {
    results_with_each_gcc("aborts.c", |results| {
        assert_eq!(results.coverage()[..2], [5, 6]);
        assert_eq!(results.with_stdin("7\n").unwrap()["expect"]["exit"], "abort");
        assert_eq!(results.with_stdin("4242\n"), None);
        assert_eq!(results.findings(), [("abort", 7, "7\n"), ("crash", 8, "4242\n")]);
    });
}

#[test]
fn a_broken_source_gets_the_compilers_message_and_leaves_no_folder() {
    with_each_gcc("broken.c", |project, ran| {
        ran.refused(2, &["broken.c:2:25: error: 'missing' undeclared"]);
        assert_eq!(project.list(""), ["broken.c", "keep.txt"]);
    });
}

#[test]
fn output_that_holds_the_time_or_an_address_is_not_expected() {
    results_with_each_gcc("clock.c", |results| {
        results.assert_full_coverage();
        for stdin in ["1\n", "2\n"] {
            assert_eq!(results.with_stdin(stdin).unwrap()["expect"], json!({"exit": 0}));
        }
        assert!(results.printing("steady").is_some());
    });
}

#[test]
fn floods_are_findings_that_name_their_limits() {
    results_with_each_gcc("floods.c", |results| {
        assert_eq!(results.findings(), [("output-limit", 8, "1\n"), ("memory-limit", 10, "2\n")]);
        assert_eq!(results.with_stdin("1\n").or(results.with_stdin("2\n")), None);
        assert!(results.printing("after").is_some());
    });
}

#[test]
fn a_hang_is_a_finding_and_the_search_goes_on() {
    results_with_each_gcc("hangs.c", |results| {
        assert_eq!(results.findings(), [("hang", 10, "3\n")]);
        assert!(results.printing("after").is_some());
    });
}

#[test]
fn globals_the_environment_and_rand_start_afresh_for_each_input() {
    results_with_each_gcc("hidden_state.c", |results| {
        assert_eq!(results.printing("leaked"), None);
        assert!(results.printing("after").is_some());
        assert_eq!(results.report.get("forked_because"), None);
    });
}

#[test]
fn markup_and_stray_bytes_are_stored_exactly() {
    results_with_each_gcc("markup.c", |results| {
        assert_eq!(
            results.with_stdin("<i>&\n").unwrap()["expect"]["stdout"],
            "]]></td>{{ 7 * 7 }}\n"
        );
        assert_eq!(
            results.with_stdin("=1+1\n").unwrap()["expect"]["stdout"],
            json!({"hex": "225c2a2f203f3f2f20ff000a"})
        );
    });
}

#[test]
fn old_c_is_covered_and_a_new_gcc_gets_a_note() {
    with_each_gcc("old_style.c", |project, ran| {
        let results = project.results("out");
        results.assert_full_coverage();
        let major: u32 = results.report["compiler_version"]
            .as_str()
            .unwrap()
            .split('.')
            .next()
            .unwrap()
            .parse()
            .unwrap();
        assert_eq!(ran.stdout.contains("-std=gnu17 -fpermissive"), major >= 14, "{}", ran.stdout);
    });
}

#[test]
fn a_subjects_files_never_touch_the_users_folder() {
    with_each_gcc("writes_files.c", |project, _| {
        assert!(project.results("out").with_stdin("2\n").is_some());
        assert_eq!(project.list(""), ["keep.txt", "out", "writes_files.c"]);
    });
}
