//! The default suite of a driver catches bugs, and reads well.

use covhound_tests::Project;

use super::exported;

fn barometer() -> Project {
    Project::with(&[
        "tests/fixtures/subjects/barometer/barometer.c",
        "tests/fixtures/subjects/barometer/barometer.h",
    ])
}

/// The name and the body of each test in an exported file.
fn tests_in(text: &str) -> Vec<(&str, &str)> {
    let functions = text.split("static void test_").skip(1);
    functions.map(|rest| rest.split("\n}\n").next().unwrap().split_once('(').unwrap()).collect()
}

#[test]
fn the_default_suite_fails_on_each_planted_bug() {
    let project = barometer();
    let said = project.run("gen barometer.c --out out --execs 150000").success().stdout;
    assert!(said.contains("\nmutants   "), "{said}");
    let results = project.results("out");
    results.assert_full_coverage();
    let command = exported(&project, "c", "t");

    let source = project.read("barometer.c");
    for (right, wrong) in [
        ("calibration[1] << 8 | calibration[0]", "calibration[0] << 8 | calibration[1]"),
        ("raw * baro->gain / 10", "0"),
        ("baro->gain / 10", "baro->gain"),
        ("id != 0x58", "id == 0x58"),
        ("sample->is_stale = 0;", ""),
        ("raw + 1", "raw"),
        ("{low, high}", "{high, low}"),
        ("high > 9000", "high >= 9000"),
        ("hPa=", "kPa="),
        ("sum += pressure", "sum -= pressure"),
    ] {
        assert!(source.contains(right), "{right}");
        project.write("barometer.c", source.replace(right, wrong));
        let ran = project.shell(&command);
        assert!(
            ran.stderr.contains("t/test_barometer.c:"),
            "{wrong}: {}{}",
            ran.stdout,
            ran.stderr
        );
        assert_eq!(ran.code, Some(1), "{wrong}");
    }

    project.write("barometer.c", source);
    let smallest = project.generate("barometer.c --goal branches --execs 20000");
    smallest.assert_full_coverage();
    assert!(smallest.report["hunt"].is_null());
    let [few, more] = [&smallest, &results].map(|each| each.tests().len());
    assert!(few < more && more <= 2 * few, "{few} {more}");
}

#[test]
fn overflows_that_a_sensor_s_data_cause_are_findings() {
    let project = Project::with(&[]);
    project.write(
        "chip.c",
        "int i2c_read(unsigned char address, unsigned char *data, unsigned size);\n\
         int i2c_write(unsigned char address, const unsigned char *data, unsigned size);\n\
         static const int gains[4] = {1, 2, 4, 8};\n\
         int chip_gain(void) {\n unsigned char id, setting, wake = 1;\n \
         if (i2c_write(0x01, &wake, 1) || i2c_read(0xd0, &id, 1) || id != 0x60) return -1;\n \
         if (i2c_read(0xf4, &setting, 1)) return -1;\n return gains[setting & 7];\n}\n\
         int chip_scaled(void) {\n unsigned char raw[2] = {0};\n i2c_read(0xfa, raw, 2);\n \
         return raw[0] * raw[1] * 70000;\n}\n",
    );
    let results = project.generate("chip.c --execs 40000");
    let lines: Vec<_> = results.findings().iter().map(|(_, line, _)| *line).collect();
    assert_eq!(lines, [8, 13]);
}

#[test]
fn exported_tests_are_named_in_words_and_share_their_set_up() {
    let project = barometer();
    project.generate("barometer.c --execs 60000");
    let command = exported(&project, "c", "t");
    let text = project.read("t/test_barometer.c");
    for part in [
        "_returns_BARO_ERR_WRONG_CHIP(void)",
        "CHECK_INT(baro_init(&baro), BARO_ERR_BUS);",
        ".read = baro_read_callback",
        "static struct after_baro_init *after_baro_init(void) {",
        "CHECK_STRING(nth_stub_call(1), \"baro_read_callback(0xd0, ",
        "DECLARE_OUTPUT(struct baro_sample, sample);",
        "_then_baro_tally_get_sum_returns_",
        "baro_tally_free(tally);\n    CHECK_INT(allocated_blocks(), 0);",
    ] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    for (name, body) in tests_in(&text) {
        assert!(!name.contains("_case_") && !name.contains("minus_2"), "{name}");
        let function = body.split(['(', ' ']).rfind(|word| name.starts_with(&format!("{word}_")));
        let (_, from_call) = body.split_once(&format!("{}(", function.unwrap())).unwrap();
        let is_checked =
            from_call.contains("CHECK_") || body.contains(&format!("({}(", function.unwrap()));
        assert!(is_checked, "{name}: {body}");
    }
    for file in project.list("t") {
        let text = project.read(&format!("t/{file}"));
        assert_eq!(text.lines().find(|line| line.len() > 120), None, "{file}");
    }

    // A failure names the line of the check that failed.
    project.write(
        "barometer.c",
        project.read("barometer.c").replace("return BARO_ERR_RANGE", "return 77"),
    );
    let said = project.shell(&command).stderr;
    let (_, place) = said.split_once("t/test_barometer.c:").unwrap();
    let line: usize = place.split(':').next().unwrap().parse().unwrap();
    assert!(text.lines().nth(line - 1).unwrap().contains("BARO_ERR_RANGE);"), "{said}");
}
