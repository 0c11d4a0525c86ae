//! Reads covhound.toml, in which a project says how its functions are to be built and called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::model::finding::Acceptance;
use crate::model::interface::Interface;
use crate::sys::error::bad_input;
use crate::sys::text::{nearest, without_byte_order_mark};

const FILE_NAME: &str = "covhound.toml";
const MAX_DEPTH: u8 = 8;

/// TOML reads `f.x = ...` as a table, and `"f.x" = ...` as one key.
#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected [least, most] for a range, or a name in quotes for a length or a type"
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
    support: Vec<String>,
    types: BTreeMap<String, Dotted<String>>,
    assertions: BTreeSet<String>,
    allocators: BTreeSet<String>,
    stubs: BTreeSet<String>,
    pub accept: Vec<Acceptance>,
}

/// A table with one `f.x` key for each entry, however the user spelled it.
fn flattened<T: Clone>(table: &BTreeMap<String, Dotted<T>>) -> BTreeMap<String, T> {
    let mut flat = BTreeMap::new();
    for (key, value) in table {
        match value {
            Dotted::Whole(value) => {
                flat.insert(key.clone(), value.clone());
            }
            Dotted::Parts(parts) => {
                for (part, value) in parts {
                    flat.insert(format!("{key}.{part}"), value.clone());
                }
            }
        }
    }
    flat
}

/// Names the line of a mistake in `text`, and for an unknown key the one that was likely meant.
fn parse_error(path: &Path, text: &str, error: &toml::de::Error) -> anyhow::Error {
    let shown = path.display();
    let offset = error.span().map_or(0, |span| span.start);
    let line = 1 + text[..offset].matches('\n').count();
    if let Some(rest) = error.message().strip_prefix("unknown field `")
        && let Some((key, expected)) = rest.split_once('`')
    {
        // The message goes on to list the keys that there are, each in backticks.
        let meant = nearest(key, expected.split('`').skip(1).step_by(2)).unwrap_or_default();
        return bad_input!("{shown}:{line}: there is no key `{key}`. Did you mean `{meant}`?");
    }
    bad_input!("{shown}:{line}: {}", error.message())
}

impl Config {
    /// Reads the named file, or else the one in the current folder if there is one.
    pub fn load(named: Option<&Path>) -> Result<Self> {
        let path = named.unwrap_or(Path::new(FILE_NAME));
        if named.is_none() && !path.exists() {
            return Ok(Self::default());
        }
        let shown = path.display();
        let bytes =
            std::fs::read(path).map_err(|error| bad_input!("cannot read {shown}: {error}"))?;
        let content = without_byte_order_mark(&bytes).map_err(|utf16| utf16.in_file(&shown))?;
        let text = std::str::from_utf8(content)
            .map_err(|_| bad_input!("{shown} is not in UTF-8. Save it as that"))?;
        let config: Self = toml::from_str(text).map_err(|error| parse_error(path, text, &error))?;
        config.validate(path)?;
        Ok(config)
    }

    fn validate(&self, path: &Path) -> Result<()> {
        let shown = path.display();
        for (key, [least, most]) in flattened(&self.ranges) {
            if least > most || !(most - least).is_finite() {
                return Err(bad_input!(
                    "{shown}: the range of {key} must be two finite numbers, the lesser first"
                ));
            }
        }
        for (entry, number) in self.accept.iter().zip(1..) {
            if entry.reason.trim().is_empty() {
                return Err(bad_input!(
                    "{shown}: [[accept]] number {number} needs a `reason` that is not empty"
                ));
            }
            if entry.kind.is_none() && entry.function.is_none() && entry.file.is_none() {
                return Err(bad_input!(
                    "{shown}: [[accept]] number {number} must name a `kind`, a `function` or a `file`"
                ));
            }
        }
        if self.depth.is_some_and(|depth| depth > MAX_DEPTH) {
            return Err(bad_input!("{shown}: `depth` may be at most {MAX_DEPTH}"));
        }
        Ok(())
    }

    /// The part of a library's interface that the user decides. The front end fills in the rest.
    pub fn interface(&self) -> Interface {
        let mut interface = Interface {
            depth: self.depth.unwrap_or(Interface::DEFAULT_DEPTH),
            ranges: flattened(&self.ranges),
            lengths: flattened(&self.lengths),
            types: flattened(&self.types),
            support: self.support.clone(),
            assertions: self.assertions.clone(),
            allocators: self.allocators.clone(),
            stubbed: self.stubs.clone(),
            ..Interface::unconfigured()
        };
        interface.selection.excluded = self.exclude.clone();
        interface
    }
}
