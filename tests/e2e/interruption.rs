//! Ctrl-C, a kill, a full disk and a second run never damage results or leave a process behind.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use covhound_tests::{Project, Ran, skip};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::triangle;

/// How many processes run a program that was built for this project.
pub fn processes_of(project: &Project) -> usize {
    let programs = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.path().join("exe").read_link().ok());
    programs.filter(|program| program.starts_with(project.temporary.path())).count()
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A long run, once its trace shows that it is searching.
fn searching(project: &Project) -> Child {
    let mut command = project.command("gen triangle.c --out out --time 200");
    let child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the search began", || {
        let mut files = std::fs::read_dir(project.path("out")).into_iter().flatten().flatten();
        files.any(|file| {
            file.file_name().to_string_lossy().starts_with('.')
                && file.metadata().is_ok_and(|m| m.len() > 0)
        })
    });
    child
}

#[test]
fn ctrl_c_saves_a_valid_suite_that_can_be_repeated() {
    let project = triangle();
    let child = searching(&project);
    assert!(processes_of(&project) > 0);
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).code, Some(130));

    assert_eq!(processes_of(&project), 0);
    assert_eq!(std::fs::read_dir(&project.temporary).unwrap().count(), 0);
    let report = project.results("out").report;
    assert_eq!(report["stopped_by"], "interrupted");
    assert!(report["tests"].as_u64().unwrap() > 3);
    project.run("check out").success();
    project
        .run(&format!("gen triangle.c --out again {}", report["repeat_with"].as_str().unwrap()))
        .success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));
}

#[test]
fn ctrl_c_does_not_wait_for_a_subject_that_blocks() {
    let project = Project::with(&[]);
    project.write(
        "stuck.c",
        "#include <unistd.h>\nint stuck(int n) {\n int ends[2];\n if (n && !pipe(ends)) return read(ends[0], &n, 1);\n return 0;\n}\n",
    );
    let mut command = project.command("gen stuck.c --out out --time 200");
    let child =
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("a worker ran", || processes_of(&project) > 1);
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    Ran::from(child.wait_with_output().unwrap()).refused(130, &["interrupted: saving"]);
    assert_eq!(processes_of(&project), 0);
    assert_eq!(project.results("out").report["stopped_by"], "interrupted");
}

#[test]
fn a_second_run_is_refused_and_a_killed_one_leaves_the_earlier_results() {
    let project = triangle();
    project.generate("triangle.c --execs 100");
    let (files, suite) = (project.list("out"), project.read("out/suite.json"));
    let mut child = searching(&project);
    project
        .run("gen triangle.c --out out")
        .refused(2, &["another covhound run is using out", "another --out"]);

    kill_process(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    wait_until("the workers died", || processes_of(&project) == 0);
    assert_eq!(project.read("out/suite.json"), suite);
    project.generate("triangle.c --execs 100");
    assert_eq!(project.list("out"), files);
}

/// Runs a script where the folder `disk` is a file system with these options.
fn on_own_disk(project: &Project, options: &str, script: &str) -> Ran {
    project.shell(&format!(
        "mkdir -p disk && unshare -rm sh -c 'mount -t tmpfs -o {options} none disk && {script}'"
    ))
}

#[test]
fn a_temporary_folder_that_is_full_or_noexec_is_named_as_the_cause() {
    let project = Project::with(&["examples/triangle.c"]);
    project.write("library.c", "int twice(int n) { return 2 * n; }");
    if on_own_disk(&project, "noexec", "true").code != Some(0) {
        return skip("a temporary folder that does not work", "this user may not mount one");
    }
    // The sizes run out while the runtime is unpacked, compiled, and linked.
    let full =
        ["size=16k", "size=300k", "size=500k", "size=700k"].map(|size| (size, "disk is full"));
    for (options, cause) in full.into_iter().chain([("noexec", "disk is mounted noexec")]) {
        for source in ["triangle.c", "library.c"] {
            let ran = on_own_disk(
                &project,
                options,
                &format!("TMPDIR=$PWD/disk $COVHOUND gen {source} --execs 10"),
            );
            ran.refused(3, &[cause, "TMPDIR"]);
            assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
        }
    }
}

#[test]
fn a_full_disk_leaves_the_earlier_results() {
    let project = triangle();
    if on_own_disk(&project, "size=64k", "true").code != Some(0) {
        return skip("a full disk", "this user may not mount a small one");
    }
    let ran = on_own_disk(
        &project,
        "size=64k",
        "$COVHOUND gen triangle.c --execs 50 --out disk/out && cp -r disk/out before; cat /dev/zero > disk/filler; \
         $COVHOUND gen triangle.c --execs 500 --out disk/out; code=$?; diff -r before disk/out && exit $code",
    );
    ran.refused(3, &["No space left", "earlier results stand", "Free some space"]);
}
