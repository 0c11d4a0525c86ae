//! A library of several files that keeps its state in storage, tested through its own API.

use covhound_tests::{Project, Results};

use super::{Statements, assert_passes_without_warning, example, exported};

const SOURCES: &str = "src/settings.c src/record.c";

fn generate(project: &Project, options: &str) -> Results {
    project.generate(&format!("{SOURCES} {options} -- -Iinc"))
}

#[test]
fn public_calls_alone_mount_a_store_and_catch_a_planted_bug() {
    let project = example("settings");
    let results = generate(&project, "--public-only --execs 60000");
    let [taken, branches, ..] = results.coverage();
    assert!(100 * taken >= 90 * branches, "left: {}", results.report["uncovered"]);
    assert_eq!(results.report["coverage"]["branches_public"], taken);
    assert_eq!(results.findings(), []);
    assert_eq!(results.report["untested"], serde_json::json!([]));
    let inferred = results.report["inferred"].to_string();
    for rule in ["settings_mount opens", "writes to storage", "the length of settings_put.value"] {
        assert!(inferred.contains(rule), "{inferred}");
    }

    let tests = Statements::of(&project);
    tests.assert_one_holds(&[
        "settings_format(",
        "settings_mount(",
        "settings_put(",
        "settings_get(",
    ]);
    tests.assert_one_holds(&["fail_stub_call(", "settings_put("]);
    for private in ["white-box", "record_load(", "compact(", ".end = "] {
        assert_eq!(tests.holding(&[private]), None);
    }

    let command = exported(&project, "c", "tests");
    assert_passes_without_warning(project.shell(&command));
    let source = project.read("src/settings.c");
    project.write("src/settings.c", source.replace("return record.size;", "return (int)size;"));
    assert_eq!(project.shell(&command).code, Some(1));
}

#[test]
fn a_support_file_takes_the_place_of_stubs_and_is_not_measured() {
    let project = example("settings");
    project.write("covhound.toml", "support = [\"test/ram_flash.c\"]\n");
    let results = generate(&project, "--execs 20000");
    assert!(!results.report["uncovered"].to_string().contains("ram_flash"));
    let tests = Statements::of(&project);
    tests.assert_one_holds(&["&ram_flash), ", "settings_put("]);
    tests.assert_one_holds(&["fail_stub_call(", "settings_put("]);
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
    project.run("check out").success();

    project.write("covhound.toml", "support = [\"test/missing.c\"]\n");
    project.run(&format!("gen {SOURCES} -- -Iinc")).refused(2, &["test/missing.c"]);
}

#[test]
fn a_white_box_test_is_made_only_for_what_no_public_one_reaches() {
    let project = Project::with(&[]);
    project.write(
        "half.c",
        "static int half(int n) { if (n < 0) return -1; return n / 2; }\n\
         static int unused(__builtin_va_list list) { return __builtin_va_arg(list, int); }\n\
         int scale(unsigned char n) { if (n == 7) return 0; return half(n); }\n",
    );
    let results = project.generate("half.c --execs 20000");
    assert_eq!(results.coverage()[..2], [4, 4]);
    assert_eq!(results.report["coverage"]["branches_public"], 3);
    assert_eq!(results.report["white_box_tests"], 1);
    Statements::of(&project).assert_one_holds(&["(white-box)", "half(-1)"]);
    let untested = &results.report["untested"][0];
    assert_eq!([&untested["function"], &untested["reason"]], ["unused", "it takes a va_list"]);

    let results = project.generate("half.c --public-only --execs 20000");
    assert_eq!(results.coverage()[..2], [3, 4]);
    assert!(results.report["repeat_with"].as_str().unwrap().contains("--public-only"));
}

#[test]
fn a_white_box_test_keeps_to_the_const_of_what_a_handle_points_to() {
    let project = Project::with(&[]);
    project.write(
        "gauge.h",
        "struct limits { int low, high; };\nstruct profile { int scale; struct limits limits; };\n\
         struct gauge { const struct profile *profile; int level; };\n\
         void gauge_init(struct gauge *gauge);\nint gauge_read(struct gauge *gauge);\n",
    );
    project.write(
        "gauge.c",
        "#include \"gauge.h\"\nstatic struct profile standard = {2, {0, 100}};\n\
         void gauge_init(struct gauge *gauge) { gauge->profile = &standard; gauge->level = 1; }\n\
         int gauge_read(struct gauge *gauge) {\n if (gauge->profile->scale == 7) return -1;\n \
         if (gauge->profile->limits.low == 3) return -2;\n return gauge->level;\n}\n",
    );
    project.generate("gauge.c --execs 20000").assert_full_coverage();
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn a_precondition_is_no_finding_and_an_overflow_at_a_boundary_is_one() {
    let project = Project::with(&[]);
    project.write(
        "name.c",
        "#include <assert.h>\n#include <string.h>\n\
         int initial(const char *name, int level) {\n char copy[24];\n assert(level < 4);\n \
         if (strlen(name) > sizeof copy) return -1;\n strcpy(copy, name);\n return copy[0];\n}\n",
    );
    let results = project.generate("name.c --execs 5000");
    assert_eq!(results.findings(), [("sanitizer", 7, "")]);
    let dismissed = &results.report["dismissed"][0];
    assert_eq!(dismissed["line"], 5);
    assert_eq!(dismissed["because"], "the assertion is a precondition");
}

#[test]
fn a_test_that_sets_a_member_of_a_hidden_struct_is_compiled_with_its_source() {
    let project = Project::with(&[]);
    project.write("lamp.h", "struct lamp *lamp_new(void);\nint lamp_level(struct lamp *lamp);\n");
    project.write(
        "lamp.c",
        "#include <stdlib.h>\n#include \"lamp.h\"\nstruct lamp { int level; };\n\
         struct lamp *lamp_new(void) { return calloc(1, sizeof(struct lamp)); }\n\
         int lamp_level(struct lamp *lamp) { return lamp->level == 77 ? -1 : lamp->level; }\n",
    );
    project.generate("lamp.c --execs 20000").assert_full_coverage();
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn a_helper_that_the_header_leaves_out_is_not_public() {
    let project = Project::with(&[]);
    project.write("depth.h", "int depth_of(unsigned char n);\n");
    project.write(
        "depth.c",
        "#include \"depth.h\"\n\
         int depth_from(int n, int level) { if (level > 900) return -1; return n + level; }\n\
         int depth_of(unsigned char n) { return depth_from(n, 0); }\n\
         int timer_interrupt(int line) { if (line == 4) return 1; return 0; }\n",
    );
    let results = project.generate("depth.c --execs 20000");
    results.assert_full_coverage();
    assert_eq!(results.report["coverage"]["branches_public"], 3);
    assert_eq!(results.report["white_box_tests"], 1);
    Statements::of(&project).assert_one_holds(&["(white-box)", "depth_from("]);
}

#[test]
fn a_stub_s_count_leads_to_a_finding_only_if_its_buffer_has_room_for_it() {
    let source = |room: usize| {
        format!(
            "#include <stddef.h>\nint port_receive(char *buffer, size_t length);\n\
             int first_letter(void) {{\n char line[16];\n int count = port_receive(line, {room});\n \
             if (count <= 0) return -1;\n line[count] = 0;\n return line[0];\n}}\n"
        )
    };
    let project = Project::with(&[]);
    project.write("line.c", source(16));
    assert_eq!(project.generate("line.c --execs 20000").findings(), [("sanitizer", 7, "")]);
    project.write("line.c", source(15));
    assert_eq!(project.generate("line.c --execs 20000").findings(), []);
}

#[test]
fn an_undefined_operation_in_a_header_is_a_finding_and_costs_no_branch() {
    let project = Project::with(&[]);
    project.write("bits.h", "static inline int top(unsigned n) {\n return __builtin_clz(n);\n}\n");
    project.write(
        "level.c",
        "#include \"bits.h\"\nint level(unsigned char n) { if (n < 9) return top(n); return 0; }\n",
    );
    let results = project.generate("level.c --execs 5000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), [("sanitizer", 2, "")]);
    assert_eq!(results.report["findings"][0]["file"], "bits.h");
}
