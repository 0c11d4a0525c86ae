//! Notes on inputs that cannot be tests, because an exported test must not do what they did.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::coverage::Line;
use crate::model::run::{End, Refusal};
use crate::search::failures::FailingInput;
use crate::sys::text::visible;

pub fn note(who: &str, attempt: &str) -> String {
    format!("{who} {attempt}, so such an input is not a test")
}

/// Returns one note for each place and kind of refusal. `lines` tell which function a place is in.
pub fn notes(subject: &Subject, refused: &[FailingInput], lines: &[Line]) -> Result<Vec<String>> {
    let mut by_place = BTreeMap::new();
    for each in refused {
        if let End::Refused(refusal) = each.end {
            by_place.entry((subject.place_of_site(each.place), refusal)).or_insert(&each.input);
        }
    }
    let mut replayer = Replayer::new(&*subject.build)?;
    let mut notes = Vec::new();
    for ((place, refusal), input) in by_place {
        // A worker learns only that a call was refused. A fresh process tells what the call was.
        let attempt = match refusal {
            Refusal::LeftConfinement => {
                replayer.run(&subject.plain, &input.stored(), 0)?.describe_refusal()
            }
            Refusal::SleptLong | Refusal::ChangedProcess => None,
        };
        let line = lines.iter().find(|line| Some(&line.place) == place.as_ref());
        let who = match (line, &place) {
            (Some(line), _) => format!("{} ({})", line.function, line.place),
            (None, Some(place)) => place.to_string(),
            (None, None) => "the subject".into(),
        };
        notes.push(note(&visible(who), attempt.as_deref().unwrap_or(refusal.describe_refusal())));
    }
    Ok(notes)
}
