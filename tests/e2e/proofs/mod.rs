//! Each branch ends with a test, a proof or an excuse, and each condition with a pair or a proof.

mod accounts;
mod budgets;
mod mcdc;
mod solved_inputs;
mod soundness;

use covhound_tests::{Project, Results};
use serde_json::Value;

/// Two of its six branches are infeasible.
const GAUGE: &str = r#"#include <stdio.h>
int main(void) {
    unsigned level = 0;
    scanf("%u", &level);
    unsigned rest = level % 6;
    if (rest > 5)
        puts("impossible");
    if (level < 10) {
        if (level == 20)
            puts("also impossible");
    }
    return 0;
}
"#;

fn project_of(name: &str, source: &str) -> Project {
    let project = Project::with(&[]);
    project.write(name, source);
    project
}

/// The line, the status and the reason of each branch that no test takes.
fn untaken(results: &Results) -> Vec<(u64, &str, &str)> {
    fn parts(branch: &Value) -> Option<(u64, &str, &str)> {
        Some((branch["line"].as_u64()?, branch["status"].as_str()?, branch["reason"].as_str()?))
    }
    let branches = results.report["untaken_branches"].as_array().unwrap();
    branches.iter().map(|branch| parts(branch).unwrap()).collect()
}

/// The lines that have a branch with this status, once for each such branch.
fn lines_with(results: &Results, wanted: &str) -> Vec<u64> {
    let branches = untaken(results).into_iter().filter(|&(_, status, _)| status == wanted);
    branches.map(|(line, ..)| line).collect()
}
