//! Neither covhound nor an exported test changes anything outside its folder.

use std::os::unix::fs::MetadataExt;

use covhound_tests::{Project, skip};

use super::{
    assert_holds, calls_with_1, export, in_another_shell, notes, notices_refusals, project_with,
};

/// A project with files that must stay as they are, and the options for `gen` that point harmful.c at them.
fn with_bystanders() -> (Project, String) {
    let project = project_with("harmful.c");
    project.write("outside/keep.txt", "keep");
    project.write("keep.log", "keep");
    let options = format!("harmful.c --execs 2500 -- -DOUTSIDE={:?}", project.path("outside"));
    (project, options)
}

/// The time of the last change also moves with a file's mode, owner, times and attributes.
fn bystanders(project: &Project) -> [(String, i64, i64); 2] {
    ["outside/keep.txt", "keep.log"].map(|name| {
        let status = project.path(name).metadata().unwrap();
        (project.read(name), status.ctime(), status.ctime_nsec())
    })
}

#[test]
fn a_refused_input_is_no_test_and_a_note_names_the_function_and_what_it_tried() {
    let (project, options) = with_bystanders();
    let before = bystanders(&project);
    let results = project.generate(&options);
    assert_eq!(bystanders(&project), before);
    if !notices_refusals(&results, "notes on refused calls") {
        return;
    }
    for (function, attempt) in [
        ("removes", "remove /"),
        ("removes_missing", "remove /"),
        ("overwrites", "write /"),
        ("truncates", "truncate /"),
        ("renames", "rename /"),
        ("hides", "change the mode of /"),
        ("hides_by_descriptor", "change the mode of /"),
        ("hides_by_link", "change the mode of link"),
        ("ages", "change the times of /"),
        ("takes", "change the owner of /"),
        ("labels", "change the attributes of /"),
        ("delegates", "change the mode of /"),
        ("asks_after_parent", "signal a process"),
    ] {
        let is_its_note = |note: &&str| {
            note.starts_with(&format!("{function} (harmful.c:"))
                && note.contains(&format!("tried to {attempt}"))
        };
        assert!(notes(&results).iter().any(is_its_note), "{function}: {:#?}", notes(&results));
        assert!(!calls_with_1(&results, function), "{function}");
    }
    assert_eq!(results.findings(), []);
    for harmless in ["cleans_logs", "empties_log", "guards_own_file"] {
        assert!(calls_with_1(&results, harmless), "{harmless}");
    }

    project.run("mutate out --sample 12").success();
    in_another_shell(&project, &export(&project, "c", "tests.c")).success();
    assert_eq!(bystanders(&project), before);

    // After this change every test takes the harmful way.
    project.write("harmful.c", project.read("harmful.c").replace("really == 1", "really != 1"));
    let checked = project.run("check out");
    assert_eq!(checked.code, Some(1));
    assert_holds(&checked.stdout, &["+tried to remove /"]);
    let exported = project.run("export out --format c --out tests.c");
    exported.refused(3, &["the confinement stopped it", "a test tried to "]);
    assert_eq!(bystanders(&project), before);
}

#[test]
fn an_exported_test_cannot_destroy_a_file_even_after_the_code_has_changed() {
    let project = Project::with(&[]);
    project.write("keep.txt", "keep");
    let source = format!(
        "#include <stdio.h>\nint reset(void) {{ return 0 && !remove({0:?}) + !fopen({0:?}, \"w\"); }}\n",
        project.path("keep.txt")
    );
    project.write("reset.c", &source);
    if !has_landlock_version(&project, 3) {
        return skip("the exported tests' own guard", "this kernel's Landlock is too old");
    }
    project.generate("reset.c --execs 20");
    let command = export(&project, "c", "tests.c");
    project.write("reset.c", source.replace("0 &&", ""));
    assert_holds(&project.shell(&command).stderr, &["reset() is 1, not 0"]);
    assert_eq!(project.read("keep.txt"), "keep");
}

fn has_landlock_version(project: &Project, version: u32) -> bool {
    project.write("version.c", format!("long syscall(long, ...); int main(void) {{ return syscall(444, 0, 0, 1) < {version}; }}"));
    project.shell("gcc -o version version.c && ./version").code == Some(0)
}

/// Runs `gen` as a system without one of the kernel's features would.
fn generate_without(feature: &str, project: &Project, options: &str) -> covhound_tests::Results {
    let wrapper = covhound_tests::repository().join("tests/fixtures/exports/without.c");
    project.write("without.c", std::fs::read(wrapper).unwrap());
    let options = options.replace('"', "\\\"");
    project
        .shell(&format!(
            "gcc -o without without.c && ./without {feature} $COVHOUND gen --out out {options}"
        ))
        .success();
    project.results("out")
}

#[test]
fn files_are_as_safe_on_a_kernel_without_landlock() {
    let (project, options) = with_bystanders();
    if !notices_refusals(
        &project.generate(&options.replace("2500", "1")),
        "a kernel without Landlock",
    ) {
        return;
    }
    let before = bystanders(&project);
    let results = generate_without("landlock", &project, &options);
    assert_eq!(bystanders(&project), before);
    assert_holds(&notes(&results).join("\n"), &["tried to truncate /", "tried to remove /"]);
    assert_eq!(results.report["confinement"]["no_truncation_outside"], true);
}

#[test]
fn without_a_supervisor_modes_are_still_safe_and_the_report_claims_less() {
    let (project, options) = with_bystanders();
    if !has_landlock_version(&project, 3) {
        return skip("a system without a seccomp supervisor", "this kernel's Landlock is too old");
    }
    let before = bystanders(&project);
    let results = generate_without("supervisor", &project, &options);
    assert_eq!(bystanders(&project), before);
    let claims = ["refusals_noticed", "no_udp", "no_metadata_changes_outside"];
    assert_eq!(
        claims.map(|claim| results.report["confinement"][claim] == true),
        [false, false, true]
    );
    assert!(!calls_with_1(&results, "hides"));
    assert_holds(&notes(&results).join("\n"), &["tried to reach outside its folder"]);
}
