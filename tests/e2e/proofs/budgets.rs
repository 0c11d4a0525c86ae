//! The prover's budget counts work, so a run repeats. Ctrl-C keeps what it has.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use covhound_tests::Ran;
use rustix::process::{Pid, Signal, kill_process_group};

use super::{GAUGE, lines_with, project_of};
use crate::interruption::wait_until;

/// The first branch is easy to prove. The second is true by algebra, which is beyond a SAT solver.
const HARD: &str = "\
unsigned long __VERIFIER_nondet_ulong(void);
int main(void) {
    unsigned long a = __VERIFIER_nondet_ulong(), b = __VERIFIER_nondet_ulong(), rest = a % 6;
    if (rest > 5)
        return 1;
    unsigned long sum = a + b, difference = a - b, aa = a * a, bb = b * b;
    if (sum * difference != aa - bb)
        return 2;
    return 0;
}
";

#[test]
fn no_prove_leaves_the_branches_open() {
    let project = project_of("gauge.c", GAUGE);
    let results = project.generate("gauge.c --execs 500 --no-prove");
    assert_eq!(lines_with(&results, "open"), [6, 9]);
    assert_eq!(results.report["proofs"]["work"], 0);
    project.run("gen gauge.c --prove --no-prove").refused(2, &["--prove", "--no-prove"]);
}

#[test]
fn a_budget_that_ends_does_so_at_the_same_point_on_any_number_of_cores() {
    let project = project_of("hard.c", HARD);
    let ran = project.run("gen hard.c --out out --execs 200 --jobs 1").success();
    assert!(
        ran.stdout.contains("1 proved infeasible, 1 open; --prove tries harder"),
        "{}",
        ran.stdout
    );
    project.run("gen hard.c --out again --execs 200 --jobs 2").success();
    let [first, second] = ["out", "again"].map(|out| project.results(out));
    assert_eq!(first.report["proofs"]["cut_short"], true);
    assert_eq!(first.report["proofs"], second.report["proofs"]);
    assert_eq!(first.suite, second.suite);
}

#[test]
fn ctrl_c_keeps_the_tests_and_the_proofs_so_far() {
    let project = project_of("hard.c", HARD);
    let mut command = project.command("gen hard.c --out out --execs 200 --goal branches --prove");
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    // All that comes before the hard question takes far less of covhound's own processor time.
    const TICKS: u64 = 300;
    wait_until("the prover was at the hard question", || {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap();
        stat.split(' ').nth(13).unwrap().parse::<u64>().unwrap() > TICKS
    });
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).code, Some(130));

    let results = project.results("out");
    assert_eq!((lines_with(&results, "proved"), lines_with(&results, "open")), (vec![4], vec![7]));
    assert_eq!(results.report["proofs"]["cut_short"], true);
    project.run("check out --no-prove").success();
}
