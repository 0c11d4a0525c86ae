//! A recording that grows by a line as each reply arrives, so that not even a kill loses one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::exchange::{Ending, Question};
use super::recording::{self, Exchange, FILE_NAME, Setup};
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
    /// `file` is where the exchanges come from.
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

    /// What an earlier run left in the folder. Replies that were paid for are never written over.
    pub fn found_in(out: &OutDir, setup: &Setup) -> Result<Self> {
        let file = out.path().join(FILE_NAME);
        let mut bytes = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        // A kill may have cut the last line.
        let last_line = bytes.iter().rposition(|&byte| byte == b'\n').map(|end| end + 1);
        if let Some(start) = last_line
            && serde_json::from_slice::<Exchange>(&bytes[start..]).is_err()
        {
            bytes.truncate(start);
        }
        let (earlier, exchanges) = recording::parse(&file, &bytes)?;
        let terms = |setup: &Setup| {
            let temperature =
                setup.temperature.map_or(String::new(), |at| format!(" at temperature {at}"));
            format!(
                "{}{temperature}, up to {} tokens long",
                setup.model,
                setup.reply_room(setup.context)
            )
        };
        let journal = Self::of(exchanges, &file)?;
        if terms(&earlier) != terms(setup) && journal.answered().next().is_some() {
            return Err(bad_input!(
                "{} holds replies of {}, and this run wants those of {}. \
                 Resume with the earlier options, or choose another --out",
                out.path().display(),
                terms(&earlier),
                terms(setup)
            ));
        }
        Ok(journal)
    }

    /// It takes the place of an earlier attempt at the same call.
    fn insert(&mut self, exchange: Exchange) {
        let known = self.by_label.entry(exchange.label.clone().unwrap_or_default()).or_default();
        known.retain(|known| known.request != exchange.request);
        known.push(exchange);
    }

    pub fn add(&mut self, exchange: Exchange) -> Result<()> {
        let line = serde_json::to_string(&exchange)? + "\n";
        self.insert(exchange);
        let written = self.file.as_mut().map_or(Ok(()), |file| file.write_all(line.as_bytes()));
        written.with_context(|| format!("cannot write {FILE_NAME}. Free some space, and run again"))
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
        let holds =
            |one: &Exchange| self.labelled(one.label.as_deref().unwrap_or_default()).contains(one);
        other.answered().all(holds)
    }

    /// Writes it whole, in the order of the labels, and appends to that file from now on.
    pub fn save(&mut self, setup: &Setup, out: &OutDir) -> Result<()> {
        let bytes = recording::to_bytes(setup, self.by_label.values().flatten())?;
        out.commit(vec![out.stage(FILE_NAME, &bytes)?])?;
        self.file = Some(File::options().append(true).open(out.path().join(FILE_NAME))?);
        Ok(())
    }
}
