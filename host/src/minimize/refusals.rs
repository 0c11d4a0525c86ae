//! Notes on inputs that are no tests because an exported test must not do what they did.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::exec::replay::Replayer;
use crate::frontend::Subject;
use crate::model::coverage::Line;
use crate::model::run::Refusal;
use crate::search::failures::FailingInput;
use crate::sys::text::visible;

pub fn note(who: &str, deed: &str) -> String {
    format!("{who} {deed}, so such an input is not a test")
}

/// One for each place. `lines` tell which function that is in.
pub fn refusal_notes(
    subject: &Subject,
    refused: &[(Refusal, u32, FailingInput)],
    lines: &[Line],
) -> Result<Vec<String>> {
    let mut by_place = BTreeMap::new();
    for (refusal, site, failing_input) in refused {
        by_place.entry((subject.place_of_site(*site), *refusal)).or_insert(&failing_input.input);
    }
    let mut replayer = Replayer::new()?;
    let mut notes = Vec::new();
    for ((place, refusal), input) in by_place {
        // A worker learns only that something was refused. Another run tells what it was.
        let deed = match refusal {
            Refusal::LeftConfinement => replayer.run(&subject.plain, &input.stored(), 0)?.deed(),
            Refusal::SleptLong | Refusal::ChangedProcess => None,
        };
        let line = lines.iter().find(|line| Some(&line.place) == place.as_ref());
        let who = match (line, &place) {
            (Some(line), _) => format!("{} ({})", line.function, line.place),
            (None, Some(place)) => place.to_string(),
            (None, None) => "the subject".into(),
        };
        notes.push(note(&visible(who), deed.as_deref().unwrap_or(refusal.deed())));
    }
    Ok(notes)
}
