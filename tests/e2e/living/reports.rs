//! Coverage and findings in the forms that other tools accept.

use covhound_tests::{Project, skip};
use serde_json::Value;

use super::{add_function, pump};
use crate::exports::assert_holds;

fn lcov(project: &Project, folder: &str) -> (String, String) {
    let said =
        project.run(&format!("export {folder} --format lcov --out out.info")).success().stdout;
    (said, project.read("out.info"))
}

#[test]
fn coverage_is_measured_again_once_a_source_has_changed() {
    let (project, results) = pump();
    let [taken, branches, ..] = results.coverage();
    let (said, stored) = lcov(&project, "out");
    assert_eq!(said, "Wrote out.info\n");
    assert_holds(&stored, &[&format!("BRF:{branches}\nBRH:{taken}\n")]);

    add_function(&project);
    let (said, now) = lcov(&project, "out");
    assert_holds(&said, &["measured again", "pump.c, pump.h"]);
    assert_holds(
        &now,
        &[&format!("BRF:{}\nBRH:{taken}\n", branches + 2), "FN:3,pump_is_fast", "DA:4,0\n"],
    );
    project.run("export out --format cobertura --out out.xml").success();
    assert_holds(&project.read("out.xml"), &[&format!("branches-valid=\"{}\"", branches + 2)]);
    project
        .run("export out --format sarif --out out.sarif")
        .refused(2, &["pump.c has changed", "gen"]);

    // A team may commit the suite alone.
    project.write("alone/suite.json", project.read("out/suite.json"));
    assert_eq!(lcov(&project, "alone").1, now);
}

#[test]
fn an_inline_function_has_each_line_once_with_the_counts_of_all_its_copies() {
    let project = Project::with(&[]);
    project.write(
        "inc/sign.h",
        "static inline int sign(int n) {\n    if (n < 0)\n        return -1;\n    return 1;\n}\n",
    );
    project
        .write("src/down.c", "#include \"../inc/sign.h\"\nint down(void) { return sign(-4); }\n");
    project.write("src/up.c", "#include \"sign.h\"\nint up(void) { return sign(4); }\n");
    project.generate("src/down.c src/up.c --execs 200 --goal branches -- -Iinc");

    let (_, text) = lcov(&project, "out");
    assert_eq!(text.matches("sign.h\n").count(), 1, "{text}");
    assert_holds(
        &text,
        &["BRDA:2,0,0,1\nBRDA:2,0,1,1\nBRF:2\nBRH:2\nDA:1,2\nDA:2,2\nDA:3,1\nDA:4,1\n"],
    );
    project.run("export out --format cobertura --out out.xml").success();
    let xml = project.read("out.xml");
    assert_holds(&xml, &["filename=\"inc/sign.h\"", "condition-coverage=\"100% (2/2)\""]);
    assert_eq!(xml.matches("<line number=\"3\"").count(), 1, "{xml}");
    project.run("export out --format sarif --out out.sarif").success();
    assert_holds(&project.read("out.sarif"), &["\"results\": []"]);
}

#[test]
fn generated_code_is_reported_where_it_is_written_if_its_origin_is_missing() {
    let project = Project::with(&[]);
    project.write("parse.c", "#line 700 \"grammar.y\"\nint action(int n) {\n    return n > 2 ? 3 : 7;\n}\n#line 900 \"parse.c\"\nint reset(void) { return 0; }\n");
    project.generate("parse.c --execs 300 --goal branches");
    let (_, text) = lcov(&project, "out");
    assert!(!text.contains("grammar.y"), "{text}");
    assert_holds(&text, &["FN:2,action\nFN:6,reset\n", "BRDA:3,0,1,1\n"]);
    if project.shell("genhtml --version").code == Some(0) {
        project.shell("genhtml -q -o html out.info").success();
    } else {
        skip("genhtml on generated code", "lcov is not installed");
    }

    project.write("grammar.y", "\n".repeat(800));
    assert_holds(&lcov(&project, "out").1, &["grammar.y\nFN:700,action\n"]);
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let project = Project::with(&[]);
    project.write(".git/HEAD", "");
    let source = "#include <stdio.h>\n#include <unistd.h>\nint main(void) {\n    int c = getchar();\n    if (c == 'k') kill(getpid(), 9);\n    if (c == 'z') return 9 / (c - 'z');\n    return c > 300 ? 1 : 0;\n}\n";
    project.write("firmware/my src/a.c", format!("#include <signal.h>\n{source}"));
    project
        .shell("cd firmware && $COVHOUND gen 'my src/a.c' --execs 1500 --goal branches")
        .success();
    project.run("export firmware/covhound-out --format sarif --out out.sarif").success();

    let sarif: Value = serde_json::from_str(&project.read("out.sarif")).unwrap();
    assert!(sarif["$schema"].is_string());
    let run = &sarif["runs"][0];
    let results = run["results"].as_array().unwrap();
    assert!(results.iter().any(|result| result["ruleId"] == "untaken-branch"));
    assert_eq!(results.iter().filter(|result| result["level"] == "error").count(), 2, "{sarif:#}");
    for result in results {
        let location = &result["locations"][0]["physicalLocation"];
        assert_eq!(location["artifactLocation"]["uri"], "firmware/my%20src/a.c");
        assert!(
            ["startLine", "startColumn", "endLine", "endColumn"]
                .iter()
                .all(|key| location["region"][key].as_u64() >= Some(1))
        );
        let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|key| rule[key]["text"].is_string())
        );
    }
}
