//! A recording that grows by a line as each reply arrives, so that a killed run loses no reply.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::exchange::{Ending, Question};
use super::recording::{self, Exchange, FILE_NAME};
use super::setup::Setup;
use crate::sys::error::bad_input;
use crate::sys::outdir::OutDir;

#[derive(Default)]
pub struct Journal {
    by_label: BTreeMap<String, Vec<Exchange>>,
    file: Option<File>,
}

impl Exchange {
    /// Whether the model itself answered. Any other call is worth making again.
    pub fn is_answered(&self) -> bool {
        !matches!(self.reply.ending, Ending::Failed | Ending::TooLong)
    }
}

impl Journal {
    /// `file` names the source of the exchanges in an error.
    pub fn of(exchanges: Vec<Exchange>, file: &Path) -> Result<Self> {
        let mut journal = Self::default();
        for exchange in exchanges {
            if exchange.label.is_none() {
                return Err(bad_input!(
                    "{} was not recorded by `covhound blackbox`. Name another folder",
                    file.display()
                ));
            }
            journal.insert(exchange);
        }
        Ok(journal)
    }

    /// The journal that an earlier run left in the folder. It fails if that holds replies under
    /// other settings, since replies that were paid for must not be written over.
    pub fn found_in(out: &OutDir, setup: &Setup) -> Result<Self> {
        let file = out.path().join(FILE_NAME);
        let mut bytes = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        drop_unfinished_line(&mut bytes);
        let (earlier, exchanges) = recording::parse(&file, &bytes)?;
        let journal = Self::of(exchanges, &file)?;
        if reply_settings(&earlier) != reply_settings(setup) && journal.answered().next().is_some()
        {
            return Err(bad_input!(
                "{} holds replies of {}, and this run wants those of {}. \
                 Resume with the earlier options, or choose another --out",
                out.path().display(),
                reply_settings(&earlier),
                reply_settings(setup)
            ));
        }
        Ok(journal)
    }

    /// The exchange takes the place of any earlier attempt at the same call.
    fn insert(&mut self, exchange: Exchange) {
        let known = self.by_label.entry(exchange.label.clone().unwrap_or_default()).or_default();
        known.retain(|known| known.request != exchange.request);
        known.push(exchange);
    }

    pub fn add(&mut self, exchange: Exchange) -> Result<()> {
        let line = serde_json::to_string(&exchange)? + "\n";
        self.insert(exchange);
        if let Some(file) = &mut self.file {
            file.write_all(line.as_bytes()).with_context(|| {
                format!("cannot write {FILE_NAME}. Free some space, and run again")
            })?;
        }
        Ok(())
    }

    pub fn labelled(&self, label: &str) -> &[Exchange] {
        self.by_label.get(label).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, label: &str, question: &Question) -> Option<&Exchange> {
        self.labelled(label).iter().find(|known| known.request == *question)
    }

    fn answered(&self) -> impl Iterator<Item = &Exchange> {
        self.by_label.values().flatten().filter(|exchange| exchange.is_answered())
    }

    pub fn has_every_reply_of(&self, other: &Self) -> bool {
        other.answered().all(|exchange| {
            let label = exchange.label.as_deref().unwrap_or_default();
            self.labelled(label).contains(exchange)
        })
    }

    /// Writes the whole recording in the order of the labels. Later exchanges are appended to it.
    pub fn save(&mut self, setup: &Setup, out: &OutDir) -> Result<()> {
        let bytes = recording::to_bytes(setup, self.by_label.values().flatten())?;
        out.commit(vec![out.stage(FILE_NAME, &bytes)?])?;
        self.file = Some(File::options().append(true).open(out.path().join(FILE_NAME))?);
        Ok(())
    }
}

/// A run that was killed may have written only part of its last exchange.
fn drop_unfinished_line(bytes: &mut Vec<u8>) {
    let Some(line_feed) = bytes.iter().rposition(|&byte| byte == b'\n') else { return };
    let last_line = line_feed + 1;
    if serde_json::from_slice::<Exchange>(&bytes[last_line..]).is_err() {
        bytes.truncate(last_line);
    }
}

/// Describes the settings that must match for one run to reuse the replies of another.
fn reply_settings(setup: &Setup) -> String {
    let mut words = setup.model.to_string();
    words.extend(setup.temperature.map(|at| format!(" at temperature {at}")));
    words.extend(setup.top_p.map(|share| format!(" with top-p {share}")));
    words.extend(setup.effort.map(|effort| format!(" with effort {effort:?}").to_lowercase()));
    format!("{words}, up to {} tokens long", setup.reply_room(setup.context))
}
