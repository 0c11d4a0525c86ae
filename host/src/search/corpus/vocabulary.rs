//! The words and lines that a subject has been seen to understand.
//!
//! The source's strings miss a keyword that is put together at run time, and say nothing of what
//! follows a keyword. So words are also taken from what runs compare, and whole lines from the inputs
//! that reached something new. Those have been trimmed, so each of their lines does something.

use std::collections::BTreeMap;

use crate::model::field::numerals;
use crate::model::input::{Input, lines};
use crate::sys::rng::Rng;

const MOST_WORDS: usize = 512;
const MOST_SHAPES: usize = 128;
const EXAMPLES_PER_SHAPE: usize = 4;
const LONGEST_LINE: usize = 120;

#[derive(Default)]
pub struct Vocabulary {
    words: Vec<Vec<u8>>,
    /// For each shape, its latest examples. `put 3 10` and `put 7 2` have the same *shape*, since
    /// they differ only in their numerals.
    examples: Vec<Vec<Vec<u8>>>,
    /// The index in `examples` of each shape.
    shapes: BTreeMap<Vec<u8>, usize>,
}

impl Vocabulary {
    pub fn learn_word(&mut self, word: &[u8]) {
        let is_known = self.words.iter().any(|known| known == word);
        if !word.is_empty() && !is_known && self.words.len() < MOST_WORDS {
            self.words.push(word.to_vec());
        }
    }

    pub fn learn_lines(&mut self, input: &Input) {
        for text in input.streams().map(|channel| input.text(channel)) {
            for line in lines(text).filter(|line| line.len() <= LONGEST_LINE) {
                self.learn_line(text[line].trim_ascii_end());
            }
        }
    }

    fn learn_line(&mut self, line: &[u8]) {
        let shape = shape_of(line);
        if !self.shapes.contains_key(&shape) && self.shapes.len() < MOST_SHAPES && !line.is_empty()
        {
            self.shapes.insert(shape.clone(), self.examples.len());
            self.examples.push(Vec::new());
        }
        let Some(&index) = self.shapes.get(&shape) else { return };
        let examples = &mut self.examples[index];
        if examples.iter().all(|known| known != line) {
            examples.insert(0, line.to_vec());
            examples.truncate(EXAMPLES_PER_SHAPE);
        }
    }

    pub fn pick_word(&self, rng: &mut Rng) -> Option<&[u8]> {
        rng.pick(&self.words).map(Vec::as_slice)
    }

    /// The line has no line feed. Later shapes are likelier, since they got further.
    pub fn pick_line(&self, rng: &mut Rng) -> Option<&[u8]> {
        let examples = self.examples.get(rng.late(self.examples.len()))?;
        rng.pick(examples).map(Vec::as_slice)
    }
}

fn shape_of(line: &[u8]) -> Vec<u8> {
    let mut shape = Vec::new();
    let mut end = 0;
    for numeral in numerals(line) {
        shape.extend_from_slice(&line[end..numeral.start]);
        shape.push(b'0');
        end = numeral.end;
    }
    [&shape, &line[end..]].concat()
}

#[test]
fn a_common_shape_does_not_crowd_out_a_rare_one() {
    let mut vocabulary = Vocabulary::default();
    let puts: String = (0..500).map(|count| format!("put {count} -1.5\n")).collect();
    vocabulary.learn_lines(&Input { stdin: (puts + "\nquit").into(), ..Input::default() });
    assert_eq!(vocabulary.shapes.keys().collect::<Vec<_>>(), [&b"put 0 0"[..], b"quit"]);
    assert_eq!(vocabulary.examples[0][0], b"put 499 -1.5");
}
