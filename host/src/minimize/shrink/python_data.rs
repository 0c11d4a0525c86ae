//! The passes that make the data in a shrunk test of a Python module tell more.

use anyhow::Result;

use super::python::{leaves_where, sweep};
use super::shrinker::Shrinker;
use crate::model::field::{Leaf, Leaves};
use crate::model::python::{Parameter, Passing, Shape, Slot, TestCase, Value};
use crate::model::value::Number;

/// Makes the data small, distinct and not zero, so that a swap or a dropped term shows.
pub fn make_distinct(shrinker: &mut Shrinker) -> Result<()> {
    restore_types(shrinker)?;
    shorten_equal_texts(shrinker)?;
    make_texts_distinct(shrinker)?;
    replace_zeros_in_texts(shrinker)?;
    fill_empty_objects(shrinker)?;
    fill_used_attributes(shrinker)?;
    make_numbers_distinct(shrinker)?;
    restore_examples(shrinker)
}

/// A value of the wrong type stays only where a test is about that.
fn restore_types(shrinker: &mut Shrinker) -> Result<()> {
    let is_scalar =
        |value: &Value| value.depth() == 1 && !matches!(value, Value::Call(_) | Value::Result(_));
    let leaves = leaves_where(shrinker, |slot| {
        is_scalar(slot.value) && !slot.shape.admits(slot.value, None)
    });
    sweep(shrinker, leaves.len(), |case, nth| {
        let slots = case.slots();
        let shape = slots.iter().find(|slot| slot.leaf == leaves[nth]).map(|slot| slot.shape);
        let plain = [Value::Int(2), Value::text("ab")]
            .into_iter()
            .find(|each| shape.is_some_and(|shape| shape.admits(each, None)));
        if let (Some(plain), Some(value)) = (plain, case.value_mut(leaves[nth])) {
            *value = plain;
        }
    })
}

/// Puts a shape's own examples back where they will do. Shrinking makes a year 1, for example, which
/// looks odd, and which `strftime` writes differently on different systems.
fn restore_examples(shrinker: &mut Shrinker) -> Result<()> {
    let examples_for = |slot: &Slot| match slot.shape {
        Shape::Like(examples) if !examples.contains(slot.value) => {
            Some((slot.leaf, examples.clone()))
        }
        _ => None,
    };
    let slots = shrinker.input().python.iter().flat_map(TestCase::slots);
    for (leaf, examples) in Vec::from_iter(slots.filter_map(|slot| examples_for(&slot))) {
        shrinker.try_alternatives(examples, |input, example| {
            if let Some(value) = input.python.as_mut().and_then(|case| case.value_mut(leaf)) {
                *value = example;
            }
        })?;
    }
    Ok(())
}

/// An optional number mostly defaults to 0, which hides a wrong sign or a dropped term. So if the
/// function under test uses an attribute such as `years`, each constructor that has an optional
/// number of that name is given one.
fn fill_used_attributes(shrinker: &mut Shrinker) -> Result<()> {
    let main = shrinker.input().python.as_ref().and_then(TestCase::main_call);
    let names = main.map_or(Vec::new(), |(_, call)| call.function.attributes.clone());
    sweep(shrinker, names.len(), |case, nth| {
        let name = &names[nth];
        case.for_each_call(&mut |call| {
            let takes_it = call
                .function
                .parameter_named(name)
                .is_some_and(|parameter| parameter.name == *name && takes_a_number(parameter));
            let has_it = call.arguments().any(|(parameter, _)| parameter.name == *name);
            if call.function.is_constructor && takes_it && !has_it {
                call.keywords.push((name.clone(), Value::Int(2)));
            }
        });
    })
}

fn takes_a_number(parameter: &Parameter) -> bool {
    !matches!(parameter.shape, Shape::Unknown) && parameter.shape.admits(&Value::Int(2), None)
}

/// An argument that is made of nothing, such as `timedelta()`, is a zero too.
fn fill_empty_objects(shrinker: &mut Shrinker) -> Result<()> {
    let is_empty =
        |slot: &Slot| matches!(slot.value, Value::Call(call) if call.operands().count() == 0);
    let leaves = leaves_where(shrinker, is_empty);
    sweep(shrinker, leaves.len(), |case, nth| {
        if let Some(Value::Call(call)) = case.value_mut(leaves[nth])
            && let Some(first) = call.function.parameters.first()
            && matches!(first.kind, Passing::Keyword | Passing::Either)
            && takes_a_number(first)
        {
            call.keywords.push((first.name.clone(), Value::Int(2)));
        }
    })
}

fn text_leaves(shrinker: &Shrinker) -> Vec<Leaf> {
    leaves_where(shrinker, |slot| matches!(slot.value, Value::Text(_) | Value::Bytes(_)))
}

/// Texts that must be equal, such as a key that is stored and then looked up, cannot be shortened
/// one at a time.
fn shorten_equal_texts(shrinker: &mut Shrinker) -> Result<()> {
    const WORDS: [&str; 4] = ["key", "name", "item", "word"];
    let leaves = text_leaves(shrinker);
    sweep(shrinker, leaves.len(), |case, nth| {
        let slots = case.slots();
        let count = |value: &Value| slots.iter().filter(|slot| slot.value == value).count();
        let word = WORDS.into_iter().map(Value::text).find(|word| count(word) == 0);
        let is_worth_it = |old: &&Value| {
            matches!(old, Value::Text(text) if !WORDS.iter().any(|word| word.as_bytes() == text))
                && count(old) > 1
        };
        let (Some(old), Some(word)) = (case.value(leaves[nth]).filter(is_worth_it).cloned(), word)
        else {
            return;
        };
        for step in &mut case.steps {
            step.walk_mut(&mut |value| {
                if *value == old {
                    *value = word.clone();
                }
            });
        }
    })
}

/// The shrinker has put zeros wherever any numeral will do. The last of them gets another digit.
fn replace_zeros_in_texts(shrinker: &mut Shrinker) -> Result<()> {
    let mut zeros = Vec::new();
    for leaf in text_leaves(shrinker) {
        let text = shrinker.input().python.as_ref().map_or(&[][..], |case| case.text(leaf));
        let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
        let ends_zeros = |&at: &usize| {
            let mut digits = text[..=at].iter().rev().take_while(|byte| byte.is_ascii_digit());
            text[at] == b'0' && !is_digit(at + 1) && digits.all(|&digit| digit == b'0')
        };
        zeros.extend((0..text.len()).filter(ends_zeros).map(|at| (leaf, at)));
    }
    sweep(shrinker, zeros.len(), |case, nth| {
        let (leaf, at) = zeros[nth];
        if let Some(text) = case.text_mut(leaf) {
            text[at] = b'2' + (nth % 8) as u8;
        }
    })
}

fn make_texts_distinct(shrinker: &mut Shrinker) -> Result<()> {
    let texts = text_leaves(shrinker);
    sweep(shrinker, texts.len(), |case, nth| {
        let Some(Value::Text(text) | Value::Bytes(text)) = case.value_mut(texts[nth]) else {
            return;
        };
        let letter = |at: usize| b'a' + ((3 * nth + at) % 26) as u8;
        if text.is_empty() || text == b"a" {
            *text = vec![letter(0), letter(1)];
        } else {
            // The shrinker has put an `a` wherever any letter will do.
            for (at, byte) in text.iter_mut().filter(|byte| **byte == b'a').enumerate() {
                *byte = letter(at);
            }
        }
    })
}

fn make_numbers_distinct(shrinker: &mut Shrinker) -> Result<()> {
    // Numbers that must be equal, as the sides of `<=` at its boundary, can only change together.
    sweep(shrinker, 1, |case, _| {
        let zeros = case.numbers().into_iter().filter(|(_, number)| number.real() == 0.0);
        zeros.for_each(|(leaf, _)| case.set_number(leaf, Number::Int(2)));
    })?;
    let mut taken = vec![0.0];
    for leaf in leaves_where(shrinker, |slot| slot.value.number().is_some()) {
        let current = |shrinker: &Shrinker| shrinker.input().python.as_ref()?.value(leaf)?.number();
        let Some(number) = current(shrinker) else { continue };
        if taken.contains(&number.real()) {
            let unused = (2..).find(|&small| !taken.contains(&(small as f64))).unwrap_or(2);
            let others = [
                Number::Int(unused),
                Number::Int(1),
                number.plus(Number::Int(unused)),
                Number::Int(-unused),
            ];
            let others = others.into_iter().filter(|other| !taken.contains(&other.real()));
            shrinker.try_alternatives(others, |input, other| {
                input
                    .python
                    .iter_mut()
                    .filter_map(|case| case.value_mut(leaf))
                    .for_each(|value| value.set_number(other));
            })?;
        }
        taken.extend(current(shrinker).map(Number::real));
    }
    Ok(())
}
