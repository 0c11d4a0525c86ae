//! Makes nested documents out of the flat ones that a parser accepts.
//!
//! A recursive parser takes the same branches for `[[]]` as for `[]` and `[[`, so a smallest suite
//! would never show that it comes back from a level. One accepted test is therefore put inside a pair
//! of brackets or tags that the search has met.

use std::collections::BTreeSet;

use anyhow::Result;

use super::candidate::Candidate;
use super::oracle::run_with_counts;
use crate::exec::Executor;
use crate::model::brackets::groups;
use crate::model::input::Input;
use crate::model::run::{End, Limits};

/// Only the shortest containers are tried.
const MOST_CONTAINERS: usize = 32;

/// The text before and after a place where a value may stand, such as `{"a":` and `}`.
pub struct Container {
    opening: Vec<u8>,
    closing: Vec<u8>,
}

/// The readable containers in the stdin of these inputs, the shortest first.
pub fn containers<'a>(inputs: impl Iterator<Item = &'a Input>) -> Vec<Container> {
    let mut by_length = BTreeSet::new();
    for Input { stdin: text, .. } in inputs {
        for group in groups(text) {
            let after_key = text[group.inside.clone()].iter().position(|&byte| byte == b':');
            let slot = group.inside.start + after_key.map_or(0, |colon| colon + 1);
            let opening = &text[group.whole.start..slot];
            let closing = &text[group.inside.end..group.whole.end];
            if !closing.is_empty() && opening.iter().all(|byte| (b' '..=b'~').contains(byte)) {
                by_length.insert((opening.len() + closing.len(), opening, closing));
            }
        }
    }
    let shortest = by_length.into_iter().take(MOST_CONTAINERS);
    shortest
        .map(|(_, opening, closing)| Container { opening: opening.into(), closing: closing.into() })
        .collect()
}

/// The input with its last outermost group inside each of the containers.
pub fn wrapped(input: &Input, containers: &[Container]) -> Vec<Input> {
    let Some(group) = groups(&input.stdin).pop() else { return Vec::new() };
    let (before, after) = (&input.stdin[..group.whole.start], &input.stdin[group.whole.end..]);
    let value = &input.stdin[group.whole];
    let wrap = |Container { opening, closing }: &Container| Input {
        stdin: [before, opening, value, closing, after].concat(),
        ..input.clone()
    };
    containers.iter().map(wrap).collect()
}

/// Whether stdin has a group inside another, and the subject shows by its exit code that it cares:
/// it accepts the input, but not without the end of the outer group.
pub fn is_well_formed(executor: &mut Executor, limits: Limits, input: &Input) -> Result<bool> {
    let all = groups(&input.stdin);
    let [.., inner, outer] = &all[..] else { return Ok(false) };
    if inner.whole.start < outer.inside.start {
        return Ok(false);
    }
    let mut unclosed = input.clone();
    unclosed.stdin.drain(outer.inside.end..outer.whole.end);
    let mut accepts = |input| -> Result<bool> {
        Ok(run_with_counts(executor, limits, input)?.end == End::Exit(0))
    };
    Ok(accepts(input)? && !accepts(&unclosed)?)
}

/// Whether any of the tests is a nested, well-formed document already.
pub fn has_one(executor: &mut Executor, limits: Limits, tests: &[Candidate]) -> Result<bool> {
    for test in tests {
        if is_well_formed(executor, limits, &test.input)? {
            return Ok(true);
        }
    }
    Ok(false)
}
