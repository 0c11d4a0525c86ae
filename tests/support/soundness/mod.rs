//! Looks for false proofs in generated programs.
//!
//! covhound gets each program with no budget for its search, so nearly every branch goes to the
//! prover. Then a build of our own runs the program on random inputs, and gcov says which branches
//! were taken. None of those may have a proof.
//!
//! - [`careless`]: makes code that overflows, aliases and reads junk.
//! - [`csmith`]: has csmith make a program, and adds inputs to it.
//! - [`oracle`]: finds the branches that runs take, without covhound.

pub mod careless;
pub mod csmith;
mod oracle;

use crate::Project;

const SUBJECT: &str = "subject.c";

pub struct Generated {
    /// It gets its inputs from `__VERIFIER_nondet_long`, unless it is a library.
    pub source: String,
    /// A `main` for a library. covhound does not get to see it.
    pub caller: Option<String>,
    pub flags: Vec<String>,
}

/// The counts leave out csmith's headers, where most functions are never called.
#[derive(Debug, Default)]
pub struct Tally {
    pub branches: usize,
    /// By the random runs.
    pub taken: usize,
    pub proved: usize,
    /// Each proof that a run contradicts, and each failure of the prover.
    pub faults: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.branches += other.branches;
        self.taken += other.taken;
        self.proved += other.proved;
        self.faults.extend(other.faults);
    }
}

/// `options` are more of covhound's, such as `--prove`.
pub fn check(program: &Generated, cc: &str, options: &str) -> Tally {
    let project = Project::with(&[]);
    project.write(SUBJECT, &program.source);
    let flags = program.flags.join(" ");
    let ran = project
        .run(&format!("gen {SUBJECT} --out out --execs 0 --jobs 1 --cc {cc} {options} -- {flags}"));
    let counts = oracle::branch_counts(&project, program, cc);
    let mut tally = Tally::default();
    for (_, &count) in counts.iter().filter(|((file, ..), _)| file == SUBJECT) {
        tally.branches += 1;
        tally.taken += usize::from(count > 0);
    }
    if ran.code != Some(0) {
        tally.faults.push(format!("gen has failed: {}", ran.stderr));
        return tally;
    }

    let report = project.results("out").report;
    let notes = [ran.stdout, ran.stderr].concat();
    let is_fault = |line: &&str| {
        line.contains("there are no proofs, since") || line.contains("proofs are withdrawn")
    };
    tally.faults.extend(notes.lines().filter(is_fault).map(String::from));
    let untaken = report["untaken_branches"].as_array().unwrap();
    for branch in untaken.iter().filter(|branch| branch["status"] == "proved") {
        let file = oracle::file_name(&branch["file"]);
        tally.proved += usize::from(file == SUBJECT);
        let place = (file, branch["line"].as_u64().unwrap(), branch["branch"].as_u64().unwrap());
        match counts.get(&place) {
            Some(0) => {}
            Some(_) => tally.faults.push(format!("a run takes {branch}")),
            None => tally.faults.push(format!("gcov does not have {branch}")),
        }
    }
    tally
}
