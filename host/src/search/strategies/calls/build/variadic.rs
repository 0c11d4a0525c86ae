//! The arguments that follow a variadic function's named ones, and the format that asks for them.

use super::builder::Builder;
use crate::model::api::{NO_SLOT, TypeId, Variadic};
use crate::model::calls::{Call, Value};

impl Builder<'_> {
    /// Replaces any variable arguments that the call has, and its format or its count with them.
    pub fn draw_extra_arguments(&mut self, call: &mut Call) -> Option<()> {
        let function = &self.api.functions[call.function];
        let Some(variadic) = &function.variadic else { return Some(()) };
        call.arguments.truncate(function.signature.parameters.len());
        call.extra_types.clear();
        let count = self.rng.small(Call::MOST_EXTRAS - 1);
        match variadic {
            Variadic::Format { format, pieces } => {
                let mut text = Vec::new();
                for _ in 0..=count {
                    let (piece, types) = self.rng.pick(pieces)?;
                    text.extend(piece.bytes());
                    call.extra_types.extend(types);
                }
                call.arguments[*format] = Value::Format(text);
            }
            Variadic::Repeated { of, count: count_in } => {
                call.extra_types = vec![*of; count];
                if let Some(index) = count_in {
                    call.arguments[*index] = Value::Fixed(count as i128);
                }
            }
        }
        for of in call.extra_types.clone() {
            call.arguments.push(self.extra_argument(of)?);
        }
        if let Variadic::Repeated { of, count: None } = variadic {
            call.extra_types.push(*of);
            call.arguments.push(Value::Fixed(0));
        }
        Some(())
    }

    fn extra_argument(&mut self, of: TypeId) -> Option<Value> {
        match self.api.types.target(of) {
            Some(target) => {
                let pointer = self.pointer_to_something(of, target, NO_SLOT, 1)?;
                // Nothing says how much the function writes there.
                self.mark_as_guessed(&pointer);
                Some(pointer)
            }
            None => self.api.types.scalar(of).map(|_| self.number(of, NO_SLOT)),
        }
    }
}
