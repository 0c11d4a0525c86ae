//! covhound.toml.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::model::interface::Interface;
use crate::sys::error::bad_input;
use crate::sys::text::{nearest, without_byte_order_mark};

const FILE_NAME: &str = "covhound.toml";
const KEYS: [&str; 6] = ["flags", "exclude", "exclude_files", "depth", "ranges", "lengths"];
const DEEPEST: u8 = 8;

/// TOML reads `f.x = ...` as a table, and `"f.x" = ...` as one key.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected [least, most] for a range, or a name in quotes for a length"
)]
enum Dotted<T> {
    Whole(T),
    Parts(BTreeMap<String, T>),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub flags: Vec<String>,
    exclude: Vec<String>,
    pub exclude_files: Vec<String>,
    depth: Option<u8>,
    ranges: BTreeMap<String, Dotted<[f64; 2]>>,
    lengths: BTreeMap<String, Dotted<String>>,
}

fn joined<T: Clone>(table: &BTreeMap<String, Dotted<T>>) -> BTreeMap<String, T> {
    let entries = |(key, value): (&String, &Dotted<T>)| match value {
        Dotted::Whole(value) => vec![(key.clone(), value.clone())],
        Dotted::Parts(parts) => {
            parts.iter().map(|(part, value)| (format!("{key}.{part}"), value.clone())).collect()
        }
    };
    table.iter().flat_map(entries).collect()
}

impl Config {
    /// The named file, or else the one in the current folder if there is one.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let Some(path) = named.or(Some(Path::new(FILE_NAME)).filter(|path| path.exists())) else {
            return Ok(Self::default());
        };
        let shown = path.display();
        let bytes =
            std::fs::read(path).map_err(|error| bad_input!("cannot read {shown}: {error}"))?;
        let text = std::str::from_utf8(without_byte_order_mark(&bytes))
            .map_err(|_| bad_input!("{shown} is not in UTF-8. Save it as that"))?;
        let config: Self = toml::from_str(text).map_err(|error| {
            let line = 1 + text[..error.span().map_or(0, |span| span.start)].matches('\n').count();
            match error
                .message()
                .strip_prefix("unknown field `")
                .and_then(|rest| rest.split_once('`'))
            {
                Some((key, _)) => bad_input!(
                    "{shown}:{line}: there is no key `{key}`. Did you mean `{}`?",
                    nearest(key, KEYS.into_iter()).unwrap_or_default()
                ),
                None => bad_input!("{shown}:{line}: {}", error.message()),
            }
        })?;
        let is_sound = |[least, most]: &[f64; 2]| least <= most && (most - least).is_finite();
        if let Some((key, _)) = joined(&config.ranges).iter().find(|(_, range)| !is_sound(range)) {
            return Err(bad_input!(
                "{shown}: the range of {key} must be two finite numbers, the lesser first"
            ));
        } else if config.depth > Some(DEEPEST) {
            return Err(bad_input!("{shown}: `depth` may be at most {DEEPEST}"));
        }
        Ok(config)
    }

    pub fn interface(&self) -> Interface {
        let mut interface = Interface {
            depth: self.depth.unwrap_or(Interface::DEFAULT_DEPTH),
            ranges: joined(&self.ranges),
            lengths: joined(&self.lengths),
            ..Interface::default()
        };
        interface.selection.excluded = self.exclude.clone();
        interface
    }
}
