//! No branch that can be taken gets a proof.

use covhound_tests::soundness::{Generated, Tally, careless, check, csmith};
use covhound_tests::{Project, compilers, skip};

use super::{lines_with, project_of};

/// A fixture says beside each `if` whether its body can be reached. The search gets no budget, so
/// the prover has to judge them all.
#[track_caller]
fn assert_proves_just_the_infeasible(name: &str) {
    let project = Project::with(&[&format!("tests/fixtures/proofs/{name}")]);
    let source = project.read(name);
    let marked = source.lines().zip(1..).filter(|(text, _)| text.contains("/* infeasible */"));
    let infeasible: Vec<u64> = marked.map(|(_, line)| line).collect();
    for cc in compilers(name) {
        let results = project.generate(&format!("{name} --execs 0 --goal branches --cc {cc}"));
        assert!(
            results.report["proofs"]["conflict"].is_null(),
            "{cc}: {}",
            results.report["proofs"]
        );
        assert_eq!(lines_with(&results, "proved"), infeasible, "{cc}");
    }
}

#[test]
fn arithmetic_wraps_around() {
    assert_proves_just_the_infeasible("overflow.c");
}

#[test]
fn two_names_may_be_one_place() {
    assert_proves_just_the_infeasible("aliasing.c");
}

#[test]
fn a_pointer_may_come_back_from_a_pipe_or_a_text() {
    assert_proves_just_the_infeasible("travelling_pointers.c");
}

#[test]
fn an_uninitialised_or_out_of_bounds_read_gives_any_value() {
    assert_proves_just_the_infeasible("bad_reads.c");
}

#[test]
fn setjmp_and_a_computed_goto_cost_only_their_own_functions_proofs() {
    assert_proves_just_the_infeasible("jumps.c");
}

#[test]
fn a_volatile_register_can_change_between_two_reads() {
    assert_proves_just_the_infeasible("registers.c");
}

#[test]
fn a_function_may_be_called_through_a_pointer_or_by_libc() {
    assert_proves_just_the_infeasible("function_pointers.c");
}

#[test]
fn a_loop_may_run_past_the_unrolling() {
    assert_proves_just_the_infeasible("long_loops.c");
}

#[test]
fn a_library_has_any_callers_and_its_static_functions_have_only_their_own() {
    assert_proves_just_the_infeasible("callers.c");
}

#[track_caller]
fn assert_no_false_proof(generate: fn(u64) -> Generated) {
    let mut total = Tally::default();
    for (seed, cc) in (1..=6).zip(compilers("generated programs").iter().cycle()) {
        let tally = check(&generate(seed), cc, "--goal branches");
        assert!(tally.faults.is_empty(), "seed {seed} with {cc}: {:#?}", tally.faults);
        total.add(tally);
    }
    assert!(total.proved >= 10 && total.taken >= 10, "these programs show too little: {total:?}");
}

#[test]
fn no_run_of_a_careless_program_takes_a_proved_branch() {
    assert_no_false_proof(careless::program);
}

#[test]
fn no_run_of_a_csmith_program_takes_a_proved_branch() {
    if !csmith::is_installed() {
        return skip("csmith's programs", "csmith or libcsmith-dev is not installed");
    }
    assert_no_false_proof(csmith::program);
}

/// The write through `distance` breaks the assumption that no write leaves its object.
const WILD_WRITE: &str = "\
long __VERIFIER_nondet_long(void);
static char first[8] = {1}, second[8] = {1};
int main(void) {
    unsigned long distance = __VERIFIER_nondet_long() & 1 ? 8 : 0;
    first[distance] = 7;
    if (second[0] == 7)
        return 1;
    unsigned rest = distance % 6;
    if (rest > 5)
        return 2;
    return 0;
}
";

#[test]
fn a_run_that_contradicts_a_proof_withdraws_them_all() {
    let project = project_of("wild.c", WILD_WRITE);
    let ran = project.run("gen wild.c --out out --execs 200 --goal branches").success();
    let results = project.results("out");
    assert_eq!(results.report["proofs"]["conflict"]["line"], 6);
    assert_eq!(lines_with(&results, "proved"), [0; 0]);
    assert!(ran.stdout.contains("all proofs are withdrawn"), "{}", ran.stdout);
}

/// Here the wild write is in a caller that covhound never sees, so only the random runs can notice it.
#[test]
fn the_random_runs_would_show_a_false_proof() {
    let library = "\
static char first[8] = {1}, second[8] = {1};
char *buffer(void) { return first; }
int is_marked(void) {
    if (second[0] == 7)
        return 1;
    return 0;
}
";
    let caller = "\
char *buffer(void);
int is_marked(void);
int main(void) {
    buffer()[8] = 7;
    return is_marked();
}
";
    let program =
        Generated { source: library.into(), caller: Some(caller.into()), flags: Vec::new() };
    let faults = check(&program, "gcc", "--goal branches").faults;
    let is_the_false_proof =
        |fault: &str| fault.starts_with("a run takes") && fault.contains(r#""line":4"#);
    assert!(matches!(&faults[..], [only] if is_the_false_proof(only)), "{faults:?}");
}
