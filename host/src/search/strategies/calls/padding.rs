//! Gives the branch explorer one more byte to steer at the end of a text.
//!
//! A loop that checks a key one character at a time rejects a text that is too short at its NUL,
//! which is no field. The corpus holds just such texts, because its tests are trimmed.

use crate::model::calls::{Leaf, TestCase};
use crate::model::field::Leaves;
use crate::sys::rng::Rng;

/// The explorer looks for the check that fails, so this must be a byte that few keys have.
const FILLER: u8 = b'~';

pub fn pad_one_text(case: &mut TestCase, rng: &mut Rng) {
    let texts = case.texts();
    if let Some(&leaf) = texts.get(rng.late(texts.len())) {
        pad(case, leaf);
    }
}

/// Pads each text whose last byte has changed since `before`, as it has if a check got that far.
pub fn pad_used_up_texts(case: &mut TestCase, before: &TestCase) {
    for leaf in case.texts() {
        if case.text(leaf).last() != before.text(leaf).last() {
            pad(case, leaf);
        }
    }
}

fn pad(case: &mut TestCase, leaf: Leaf) {
    if let Some(text) = case.text_mut(leaf) {
        text.push(FILLER);
    }
}
