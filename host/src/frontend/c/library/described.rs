//! A library once it has been examined, and the names that covhound gives its parts.

use crate::frontend::scaffolding::Part;
use crate::model::input::{Input, InputChannels};
use crate::model::interface::Interface;
use crate::model::value::{Number, Scalar, Value};
use crate::sys::rng::Rng;

/// A source's own `main` is renamed with this prefix, and becomes a function like the others.
pub const MAIN_PREFIX: &str = "main_of_";
pub const RESULT_PREFIX: &str = "covhound_result_of_";
pub const REGISTER_PROBE: &str = "covhound_register_";
/// The functions of libc that the driver replaces, so that it knows which blocks are live.
pub const TRACKED: [&str; 6] = ["malloc", "calloc", "realloc", "strdup", "free", "exit"];
const OPENING_VALUES: usize = 96;

pub struct Library {
    pub interface: Interface,
    pub parts: Vec<Part>,
    pub channels: InputChannels,
}

impl Library {
    pub fn counts(&self, function: &str) -> bool {
        self.interface.counts(function.strip_prefix(RESULT_PREFIX).unwrap_or(function))
    }

    /// A few calls of each function that counts, since a search seldom comes upon a large first value.
    pub fn openings(&self) -> Vec<Input> {
        let (mut inputs, mut rng) = (Vec::new(), Rng::new(0));
        for (index, _) in self
            .interface
            .functions()
            .enumerate()
            .filter(|(_, (_, function))| self.counts(&function.name))
        {
            for most in [1, 3, 8, 8, 8, 256] {
                let values =
                    [index].into_iter().chain((0..OPENING_VALUES).map(|_| rng.below(most)));
                let values = values
                    .map(|number| Value::new(Scalar::INT, Number::Int(number as i128)))
                    .collect();
                inputs.push(Input {
                    values,
                    stdin: b"a1\0b2".iter().take(most).copied().collect(),
                    ..Input::default()
                });
            }
        }
        inputs
    }
}
