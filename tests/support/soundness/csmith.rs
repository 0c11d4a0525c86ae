//! Has csmith make a program, and adds inputs to it.

use std::process::Command;

use fastrand::Rng;

use super::Generated;
use crate::{Project, Ran};

const HEADERS: &str = "/usr/include/csmith";

/// These keep a program to a few hundred lines.
const OPTIONS: &str = "--no-argc --no-checksum --concise --max-funcs 3 --max-block-depth 3 \
                       --max-block-size 3 --max-expr-complexity 4 --max-array-len-per-dim 4";

pub fn is_installed() -> bool {
    std::path::Path::new(HEADERS).exists()
}

pub fn program(seed: u64) -> Generated {
    let mut rng = Rng::with_seed(seed);
    // csmith leaves a file in the folder that it runs in.
    let folder = Project::with(&[]);
    loop {
        let mut csmith = Command::new("csmith");
        csmith.args(OPTIONS.split_whitespace()).current_dir(folder.path(""));
        csmith.args(["--seed", &rng.u32(..).to_string()]);
        // Without its safe arithmetic a program overflows, and shifts by too much.
        if rng.bool() {
            csmith.arg("--no-safe-math");
        }
        let source = Ran::of(&mut csmith).success().stdout;
        let inputs = assignments_of_inputs(&source, &mut rng);
        if source.contains("if (") && !inputs.is_empty() {
            let start = "platform_main_begin();";
            let source = source.replace(start, &format!("{start}\n{inputs}"));
            return Generated {
                source: format!("long __VERIFIER_nondet_long(void);\n{source}"),
                caller: None,
                flags: vec![format!("-I{HEADERS}")],
            };
        }
    }
}

/// Sets about half of the global integers, which are declared as in `static int8_t g_2 = 1;`.
fn assignments_of_inputs(source: &str, rng: &mut Rng) -> String {
    let mut assignments = String::new();
    for line in source.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        if let ["static", of, name, "=", _] = words[..]
            && of.ends_with("_t")
            && name.starts_with("g_")
            && !name.contains('[')
            && rng.bool()
        {
            assignments += &format!("    {name} = __VERIFIER_nondet_long();\n");
        }
    }
    assignments
}
