//! Tests of functions: their arguments, projects, exported tests and reports.

mod configuration;
mod exports;
mod functions;
mod handles;
mod projects;
mod reports;
mod shapes;
mod state;
mod strength;

use covhound_tests::{Project, Ran};

/// The statements and checks of each test of the suite in `out`, as `show` prints them.
struct Statements(Vec<String>);

impl Statements {
    fn of(project: &Project) -> Self {
        let results = project.results("out");
        let names = results.tests().iter().map(|test| test["name"].as_str().unwrap());
        Self(names.map(|name| project.run(&format!("show out {name}")).success().stdout).collect())
    }

    fn holding(&self, parts: &[&str]) -> Option<&String> {
        self.0.iter().find(|test| parts.iter().all(|part| test.contains(part)))
    }

    #[track_caller]
    fn assert_one_holds(&self, parts: &[&str]) {
        assert!(self.holding(parts).is_some(), "no test has {parts:?}:\n{}", self.0.join("\n"));
    }
}

/// Exports the suite in `out`, and gives the printed command that builds and runs the tests.
fn exported(project: &Project, format: &str, to: &str) -> String {
    let said = project.run(&format!("export out --format {format} --out {to}")).success().stdout;
    said.lines().last().unwrap().to_owned()
}

#[track_caller]
fn assert_passes_without_warning(ran: Ran) {
    let ran = ran.success();
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
}

pub fn has_cmocka(test: &str) -> bool {
    let has = Project::with(&[]).shell("echo '#include <cmocka.h>' | gcc -E -").code == Some(0);
    if !has {
        covhound_tests::skip(&format!("{test} with cmocka"), "it is not installed");
    }
    has
}

pub fn example(name: &str) -> Project {
    let (project, example) =
        (Project::with(&[]), covhound_tests::repository().join(format!("examples/{name}/.")));
    Ran::of(std::process::Command::new("cp").arg("-r").arg(example).arg(project.path("")))
        .success();
    project
}
