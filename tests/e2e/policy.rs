//! `covhound policy train`, and the weights that `ppo` starts from.

use covhound_tests::{Project, repository};

fn first_checksum(project: &Project, options: &str) -> serde_json::Value {
    project.generate(&format!("triangle.c --episodes 1 {options}"));
    serde_json::from_str::<serde_json::Value>(&project.read("out/trace.jsonl")).unwrap()["weights_checksum"].take()
}

#[test]
fn training_repeats_at_any_jobs_and_gen_starts_from_its_weights() {
    let project = Project::with(&["examples/triangle.c", "examples/ring.c"]);
    let train = |options: &str, out: &str| {
        let said = project
            .run(&format!("policy train . --rounds 2 --execs 4000 --out {out} {options}"))
            .success()
            .stdout;
        assert!(said.starts_with("programs  2\nsearches  4\n"), "{said}");
        std::fs::read(project.path(out)).unwrap()
    };
    let weights = train("--untrained --jobs 1", "one");
    assert_eq!(weights, train("--untrained --jobs 2", "two"));
    assert_ne!(weights, train("--weights two", "two"), "training goes on from given weights");

    let stored = u32::from_le_bytes(*weights.last_chunk().unwrap());
    assert_eq!(first_checksum(&project, "--weights one"), stored);
    assert!(
        project.results("out").report["repeat_with"].as_str().unwrap().ends_with(" --weights=one")
    );
    let shipped =
        std::fs::read(repository().join("host/src/search/policy/shipped.weights")).unwrap();
    let shipped = u32::from_le_bytes(*shipped.last_chunk().unwrap());
    assert_eq!(first_checksum(&project, ""), shipped);
    assert_ne!(first_checksum(&project, "--untrained"), shipped);
}

#[test]
fn stored_weights_open_and_anything_else_is_refused_with_its_cause() {
    let project =
        Project::with(&["examples/triangle.c", "policy-core/tests/fixtures/weights-v1.bin"]);
    let mut bytes = std::fs::read(project.path("weights-v1.bin")).unwrap();
    assert_eq!(
        first_checksum(&project, "--weights weights-v1.bin"),
        u32::from_le_bytes(*bytes.last_chunk().unwrap())
    );
    project.write("short", &bytes[..100]);
    bytes[4] = 9;
    project.write("newer", bytes);
    for (options, phrase) in [
        ("--weights short", "the weights are damaged"),
        ("--weights /dev/zero", "the weights are damaged"),
        ("--weights newer", "the newer format 9"),
        ("--weights missing", "No such file"),
        ("--weights weights-v1.bin --policy bandit", "Use --policy ppo"),
        ("--weights weights-v1.bin --untrained", "cannot be used with"),
    ] {
        project.run(&format!("gen triangle.c {options}")).refused(2, &[phrase]);
    }
}

#[test]
fn weights_of_format_1_are_shown_the_features_that_they_were_trained_on() {
    let project =
        Project::with(&["training/lib_packer.c", "policy-core/tests/fixtures/weights-v1.bin"]);
    // The ninth feature was the length of the stall, and is now the kind of subject.
    let ninth_feature = |options: &str| {
        project
            .generate(&format!("lib_packer.c --goal branches --no-prove --episodes 1 {options}"));
        serde_json::from_str::<serde_json::Value>(&project.read("out/trace.jsonl")).unwrap()["state"][8].take()
    };
    assert_eq!(ninth_feature("--weights weights-v1.bin"), 0);
    assert_eq!(ninth_feature(""), 1 << 16);
    project.run("policy replay out --out replayed").success();
    assert_eq!(ninth_feature("--weights replayed"), 1 << 16);

    project
        .run("policy train lib_packer.c --rounds 1 --execs 500 --weights weights-v1.bin --out more")
        .success();
    assert_eq!(ninth_feature("--weights more"), 0);
}

#[test]
fn training_replaces_nothing_but_weights_and_names_a_broken_program() {
    let project = crate::triangle();
    let source = project.read("triangle.c");
    project
        .run("policy train triangle.c --execs 500 --out triangle.c")
        .refused(2, &["does not hold weights"]);
    assert_eq!(project.read("triangle.c"), source);
    project.write("broken.c", "int main(void) { return missing; }");
    project.run("policy train triangle.c broken.c").refused(2, &["broken.c:1:25"]);
    assert_eq!(project.list(""), ["broken.c", "triangle.c"]);
}

#[test]
fn ppo_gets_deeper_into_a_state_machine_than_uniform_choice() {
    let project = Project::with(&["training/deep_machine.c"]);
    let taken = |policy: &str| {
        project
            .generate(&format!(
                "deep_machine.c --goal branches --no-prove --execs 800 --policy {policy}"
            ))
            .coverage()[0]
    };
    let (uniform, ppo) = (taken("uniform"), taken("ppo"));
    assert!(ppo > uniform, "{ppo} against {uniform}");
}
