//! A subject cannot reach beyond its scratch folder.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use covhound_tests::{Project, Ran, skip};

#[test]
fn a_subject_changes_no_file_outside_makes_no_connection_and_sees_no_secret() {
    let project = Project::with(&["tests/fixtures/subjects/reaches_outside.c"]);
    project.write("outside.txt", "safe");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = project.command("gen reaches_outside.c --out out --execs 1500 --");
    command.arg(format!("-DOUTSIDE={:?}", project.path("outside.txt")));
    Ran::of(
        command.arg(format!("-DPORT={}", listener.local_addr().unwrap().port())).env("SECRET", "1"),
    )
    .success();

    let results = project.results("out");
    assert!(results.printing("secret 0").is_some());
    if results.report["confinement"]["refusals_noticed"] != true {
        return skip("refused calls", "this system allows no seccomp supervisor");
    }
    assert!(results.printing("done").is_none());
    let notes = results.report["notes"].to_string();
    for attempt in ["change the mode of /", "write /", "remove /", "use the network"] {
        assert!(notes.contains(&format!("tried to {attempt}")), "{notes}");
    }
    assert_eq!(project.read("outside.txt"), "safe");
    assert_ne!(project.path("outside.txt").metadata().unwrap().permissions().mode() & 0o777, 0);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn forks_are_limited_and_daemons_do_not_outlive_the_run() {
    let (project, results) = crate::generate("starts_processes.c", "--execs 600");
    assert_eq!(results.report["forked_because"], "it calls fork");
    assert!(results.with_stdin("11\n").is_some());
    assert_eq!(results.findings(), [("memory-limit", 13, "12\n")]);
    assert_eq!(crate::interruption::processes_of(&project), 0);
}
