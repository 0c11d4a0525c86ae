//! report.html, the formats of other tools, and the options for CI.

use covhound_tests::Project;
use serde_json::Value;

use crate::{generate, triangle};

#[test]
fn the_page_tells_why_each_branch_is_untaken() {
    let project = Project::with(&[]);
    project.write(
        "lib.c",
        "int f(unsigned char n) {\n int wide = n % 2;\n if (wide > 300) {\n  if (n == 7) return 2;\n }\n return 0;\n}\n",
    );
    project.generate("lib.c --execs 2000 --no-prove");
    let page = project.read("out/report.html");
    for part in [
        "wide &gt; 300",
        "Reached and missed.",
        "1 against 300, 299 apart",
        "n == 7",
        "Never reached.",
        "SHA-256",
    ] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    assert!(page.contains("Run <code>covhound mutate</code>"));
    project.run("mutate out").success();
    assert!(project.read("out/report.html").contains("<td>relational</td>"));
}

#[test]
fn markup_in_a_subject_stays_text() {
    let project = Project::with(&["tests/fixtures/awkward/markup.c"]);
    project.generate("markup.c --execs 20000");
    let page = project.read("out/report.html");
    assert!(page.contains("&lt;b&gt;bold"));
    assert!(!page.contains("<b>bold") && !page.contains("<script") && !page.contains("</script"));

    project.write("markup.c", "int main(void) { return 9; }\n");
    assert_eq!(project.run("check out --junit results.xml").code, Some(1));
    let junit = project.read("results.xml");
    assert!(
        junit.contains("<failure") && junit.contains("&lt;") && !junit.contains("]]>"),
        "{junit}"
    );
}

#[test]
fn other_tools_get_the_same_figures() {
    let (project, results) = generate("faulty_library.c", "--execs 50000");
    let [taken, branches, run, lines] = results.coverage();
    for format in ["lcov", "cobertura", "sarif"] {
        project.run(&format!("export out --format {format} --out {format}")).success();
    }
    let lcov = project.read("lcov");
    assert!(lcov.contains(&format!("BRF:{branches}\nBRH:{taken}\n")), "{lcov}");
    assert!(lcov.contains(&format!("LF:{lines}\nLH:{run}\n")), "{lcov}");
    let counts = format!("branches-covered=\"{taken}\" branches-valid=\"{branches}\"");
    assert!(project.read("cobertura").contains(&counts));
    let sarif: Value = serde_json::from_str(&project.read("sarif")).unwrap();
    let rules = sarif["runs"][0]["results"].as_array().unwrap().iter().map(|each| &each["ruleId"]);
    assert_eq!(
        rules.collect::<Vec<_>>(),
        ["crash", "crash", "sanitizer", "untaken-branch", "untaken-branch"]
    );
}

#[test]
fn an_intended_change_is_accepted_and_lost_coverage_fails() {
    let project = triangle();
    project.generate("triangle.c --execs 60000 --fail-under 100");
    let changed =
        project.read("triangle.c").replace("\"equilateral\"", "a < 0 ? \"\" : \"regular\"");
    project.write("triangle.c", changed);
    assert_eq!(project.run("check out").code, Some(1));
    assert!(project.run("check out --update").success().stdout.ends_with("0 failed, 1 updated\n"));
    assert!(project.results("out").printing("regular").is_some());

    project.run("check out --fail-under 90").success();
    let ran = project.run("check out --fail-under 100");
    assert!(ran.code == Some(1) && ran.stdout.contains("is below --fail-under 100"), "{ran:?}");
    project.run("check out --fail-under 101").refused(2, &["--fail-under"]);
}

#[test]
fn a_shell_learns_the_commands() {
    let ran = Project::with(&[]).shell(
        "$COVHOUND completions bash > script && bash -c 'source ./script; \
         COMP_WORDS=(covhound mer); COMP_CWORD=1; _covhound covhound mer covhound; echo $COMPREPLY'",
    );
    assert_eq!(ran.success().stdout, "merge\n");
}
