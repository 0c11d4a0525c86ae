//! Mutation analysis of Python.

use covhound_tests::{Project, python};

use super::{mutate, status};

const MODULE: &str = "\
LIMIT = 10


def fee(weight: int) -> int:
    if weight > LIMIT:
        return 7
    unused = weight * 3
    return 4


def count_down(n: int) -> int:
    n = min(n, 5)
    while n > 0:
        n -= 1
    return n
";

#[test]
fn a_modules_mutants_are_killed_by_its_checks_or_survive_and_its_source_stays() {
    let Some(python) = python("mutants of a Python module") else { return };
    let project = Project::with(&[]);
    project.write("post.py", MODULE);
    project.generate(&format!("post.py --execs 1000 --python {python}"));
    let (said, report) = mutate(&project, &format!("--python {python}"));
    for killed in ["weight [->-]{+>=+} LIMIT", "[-10-]{+(10 + 1)+}", "[-7-]{+0+}"] {
        assert_eq!(status(&report, killed), "killed", "{killed}");
    }
    assert_eq!(status(&report, "n [--=-]{++=+} 1"), "timed-out");
    assert_eq!(status(&report, "weight [-*-]{+++} 3"), "survived");
    assert!(said.contains("post.py:7:"), "{said}");
    assert_eq!(project.read("post.py"), MODULE);
    project.run(&format!("mutate out --equivalents --python {python}")).refused(2, &["Python"]);
}

#[test]
fn a_scripts_mutants_are_killed_by_its_output() {
    let Some(python) = python("mutants of a Python script") else { return };
    let project = Project::with(&[]);
    project.write("ask.py", "if input() == 'yes':\n    print(6 * 7)\n");
    project.generate(&format!("ask.py --execs 500 --python {python}"));
    let (_, report) = mutate(&project, &format!("--python {python}"));
    assert_eq!(status(&report, "6 [-*-]{+++} 7"), "killed");
}
