//! `export`, `score` and `gen --from`.

use covhound_tests::Project;
use serde_json::json;

const VALUES: &str = r#"int nondet_int(void); char nondet_char(void); float nondet_float(void); _Bool nondet_bool(void);
unsigned nondet_uint(void);
int main(void) {
    int x = nondet_int(); char c = nondet_char(); float f = nondet_float(); _Bool b = nondet_bool(); unsigned u = nondet_uint();
    if (x == 13) return *(volatile int *)0;
    if (x == -77 && c == 'q' && f == 0.1f && b && u == 4000000000u) return 1;
    return 0;
}"#;

fn project() -> Project {
    let project = Project::with(&[]);
    project.write("a&b.c", VALUES);
    project
}

fn branches(project: &Project, arguments: &str) -> String {
    let scored = project.run(&format!("score {arguments}")).success().stdout;
    scored.lines().nth(1).unwrap().rsplit("%  ").next().unwrap().to_owned()
}

#[test]
fn an_exported_zip_has_test_comps_layout_and_scores_as_the_suite_does() {
    let project = project();
    assert_eq!(project.generate("a&b.c --execs 5000").coverage()[..2], [11, 12]);
    project.run("export out --format testcomp --out suite.zip").success();
    for suite in ["suite.zip", "out", "out/suite.json"] {
        assert_eq!(branches(&project, &format!("a&b.c {suite}")), "11 of 12", "{suite}");
    }

    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(project.path("suite.zip")).unwrap()).unwrap();
    let mut read = |name: &str| {
        std::io::read_to_string(zip.by_name(&format!("test-suite/{name}")).unwrap()).unwrap()
    };
    let (metadata, case) = (read("metadata.xml"), read("test-0001.xml"));
    for (xml, root) in [(&metadata, "test-metadata"), (&case, "testcase")] {
        let lines: Vec<_> = xml.lines().collect();
        assert!(
            lines[0].starts_with("<?xml ") && lines[1].starts_with(&format!("<!DOCTYPE {root} ")),
            "{xml}"
        );
    }
    let elements: Vec<_> =
        metadata.lines().filter_map(|line| line.strip_prefix("  <")?.split('>').next()).collect();
    let expected = "sourcecodelang producer specification programfile programhash entryfunction architecture creationtime";
    assert_eq!(elements.join(" "), expected);
    assert!(
        metadata.contains(">a&amp;b.c<")
            && metadata.contains(&project.shell("sha256sum a?b.c").stdout[..64])
    );

    project
        .run("export out --format testcomp --out a&b.c")
        .refused(2, &["is not a zip", "another --out"]);
    assert_eq!(project.read("a&b.c"), VALUES);
}

#[test]
fn a_suite_that_test_comp_cannot_hold_is_refused() {
    let project = crate::triangle();
    project.generate("triangle.c --execs 100");
    project
        .run("export out --format testcomp --out suite.zip")
        .refused(2, &["needs stdin", "only the nondet values"]);
    assert!(!project.path("suite.zip").exists());
}

#[test]
fn an_unreadable_or_crashing_test_is_named_and_the_others_count() {
    let project = project();
    let case = |inputs: &str| {
        format!("<testcase><input>{}</input></testcase>", inputs.replace(' ', "</input><input>"))
    };
    project.write("tool/test-suite/metadata.xml", "<test-metadata/>");
    project.write("tool/test-suite/good.xml", case("-77 'q' 0.1f 1 0xee6b2800U"));
    project.write("tool/test-suite/cut.xml", "<testcase><input>1");
    project.write("tool/test-suite/words.xml", case("seven"));
    project.write("tool/test-suite/crashes.xml", case("13 0 0 0 0"));
    let scored = project.run("score a&b.c tool").success().stdout;
    for part in [
        "6 of 12",
        "tests     1\n",
        "cut.xml: ",
        "words.xml: \"seven\" is not a number",
        "crashes.xml: the program dies of SIGSEGV",
    ] {
        assert!(scored.contains(part), "{scored}");
    }
    project
        .run("score a&b.c a&b.c")
        .refused(2, &["no known kind of suite", "Name a Test-Comp zip"]);
    project.write("cut.zip", "PK\x03\x04");
    project.run("score a&b.c cut.zip").refused(2, &["damaged zip", "Pack it again"]);
}

#[test]
fn cbmcs_tests_are_read_to_the_bit() {
    let value = |name: &str, c_type: &str, binary: String| json!({"id": "x", "value": {"name": name, "type": c_type, "binary": binary}});
    let inputs = [
        value("integer", "signed int", format!("{:032b}", -77i32)),
        value("integer", "char", format!("{:08b}", b'q')),
        value("float", "float", format!("{:032b}", 0.1f32.to_bits())),
        value("integer", "_Bool", "1".into()),
        value("integer", "unsigned int", format!("{:032b}", 4_000_000_000u32)),
    ];
    let unknown = [json!({"id": "p", "value": {"name": "unknown"}})];
    let project = project();
    project.write(
        "cbmc.json",
        json!([{"messageText": "hello"}, {"tests": [{"inputs": inputs}, {"inputs": unknown}]}])
            .to_string(),
    );
    let scored = project.run("score a&b.c cbmc.json").success().stdout;
    assert!(
        scored.contains("6 of 12") && scored.contains("test 2: its input \"p\" is not a number"),
        "{scored}"
    );
}

#[test]
fn raw_bytes_become_whatever_the_program_reads() {
    let project = project();
    let memory = [
        &(-77i32).to_le_bytes()[..],
        b"q",
        &0.1f32.to_le_bytes(),
        &[1],
        &4_000_000_000u32.to_le_bytes(),
        b"unread",
    ];
    project.write("values/one", memory.concat());
    project.write("text/default/queue/id:000000", "x 7");
    assert_eq!(branches(&project, "a&b.c values"), "6 of 12");
    for body in [
        "if (getchar() == 'x' && getchar() == ' ')",
        "FILE *file = fopen(argv[1], \"r\"); if (file && getc(file) == 'x')",
        "if (argc == 3 && argv[2][0] == '7')",
    ] {
        project.write("text.c", format!("#include <stdio.h>\nint main(int argc, char **argv) {{ {body} return 0;\nreturn 1; }}"));
        assert!(
            project
                .run("score text.c text")
                .stdout
                .contains("lines     50.0%  1 of 2\nbranches  50.0%  2 of 4"),
            "{body}"
        );
    }
}

#[test]
fn a_search_starts_from_a_suite_and_can_be_repeated() {
    let project = Project::with(&["tests/fixtures/subjects/klee_objects.c"]);
    project.run("gen klee_objects.c --goal branches --out earlier").success();
    assert_eq!(project.generate("klee_objects.c --execs 30").printing("objects"), None);

    let results = project.generate("klee_objects.c --execs 30 --from earlier");
    assert_eq!(
        results.printing("objects").unwrap()["values"],
        json!(["-300", "hex:61626300", "hex:0000c03f"])
    );
    project
        .run(&format!(
            "gen klee_objects.c --out again {}",
            results.report["repeat_with"].as_str().unwrap()
        ))
        .success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));
}
