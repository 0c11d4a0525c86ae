//! The generated program that the benchmarks share.

use std::fmt::Write;

/// A reactive program: each rule fires for one input in one state, and the states lie deep.
pub fn state_machine(rules: usize, bound: usize) -> String {
    let mut seed = 1u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    let (mut states, mut transitions) = (vec![[0; 5]], Vec::new());
    while transitions.len() < rules {
        let (from, symbol) = (states[states.len() - 1 - below(states.len().min(14))], 1 + below(6));
        let mut to = from;
        (0..2).for_each(|_| to[below(5)] = below(7));
        if transitions
            .iter()
            .all(|&(other, other_symbol, _)| (other, other_symbol) != (from, symbol))
        {
            transitions.insert(below(transitions.len() + 1), (from, symbol, to));
            states.extend(Some(to).filter(|to| !states.contains(to)));
        }
    }
    let mut source = String::from(
        "#include <stdio.h>\nint __VERIFIER_nondet_int(void);\nstatic int v0, v1, v2, v3, v4;\nstatic int react(int symbol) {\n",
    );
    for (number, (from, symbol, to)) in transitions.into_iter().enumerate() {
        let mut guards: Vec<_> = (0..5)
            .map(|i| format!("v{i} == {}", from[i]))
            .chain([format!("symbol == {symbol}")])
            .collect();
        guards.rotate_left(below(6));
        let updates: Vec<_> =
            (0..5).filter(|&i| to[i] != from[i]).map(|i| format!("v{i} = {};", to[i])).collect();
        writeln!(
            source,
            "  if ({}) {{\n    {}\n    return {number};\n  }}",
            guards.join(" && "),
            updates.join(" ")
        )
        .unwrap();
    }
    source
        + &format!(
            "  return -1;\n}}\nint main(void) {{\n  for (int turn = 0; turn < {bound}; turn++) {{\n    int symbol = __VERIFIER_nondet_int();\n    \
             if (symbol < 1 || symbol > 6) return 2;\n    printf(\"%d\\n\", react(symbol));\n  }}\n}}\n"
        )
}
