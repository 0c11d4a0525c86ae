//! What the sources were like when a suite was made. It tells later what has been edited since.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::sys::json;
use crate::sys::text::with_line_feeds;

const LINE_HASH_DIGITS: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The hash of each source and of each header of the project, by its name.
    pub files: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "json::one_to_a_line")]
    pub functions: Vec<FunctionRecord>,
}

/// A function as it is defined now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// The source that it is compiled in.
    pub source: String,
    pub name: String,
    /// A hash of its code. In C it does not depend on layout, on comments, or on the names of
    /// variables and of the project's functions.
    pub fingerprint: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FunctionRecord {
    #[serde(flatten)]
    pub definition: Definition,
    /// How many of its lines and branches the suite covered.
    pub covered: usize,
    /// The [`hash_of_line`] of each of its lines, joined.
    #[serde(default)]
    pub lines: String,
}

impl FunctionRecord {
    pub fn had_line(&self, text: &[u8]) -> bool {
        let wanted = hash_of_line(text);
        self.lines.as_bytes().chunks(LINE_HASH_DIGITS).any(|hash| hash == wanted.as_bytes())
    }
}

impl Definition {
    /// `code` must be without whatever the fingerprint is not to depend on.
    pub fn new(source: &str, name: &str, code: &[u8]) -> Self {
        const FINGERPRINT_BYTES: usize = 6;
        let fingerprint = hex::encode(&Sha256::digest(code)[..FINGERPRINT_BYTES]);
        Self { source: source.into(), name: name.into(), fingerprint }
    }

    /// Whether the two are one function, which may have been edited or else moved.
    fn goes_by_name_of(&self, other: &Self) -> bool {
        self.name == other.name
            && (self.source == other.source || self.fingerprint == other.fingerprint)
    }
}

/// A checkout on Windows has other line endings, and is no edit.
pub fn hash_of_file(content: &[u8]) -> String {
    hex::encode(Sha256::digest(with_line_feeds(content)))
}

/// The hash is short, to keep suites small. If an edited line has the hash of an old one by chance,
/// the only cost is that its mutants are not hunted.
pub fn hash_of_line(text: &[u8]) -> String {
    hex::encode(&Sha256::digest(text.trim_ascii())[..LINE_HASH_DIGITS / 2])
}

impl Snapshot {
    /// An earlier release stored none.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The files that have been edited or removed since. Their names are relative to `base`.
    pub fn changed_files(&self, base: &Path) -> Vec<&str> {
        let is_changed = |(name, hash): &(&String, &String)| {
            !std::fs::read(base.join(name)).is_ok_and(|content| hash_of_file(&content) == **hash)
        };
        self.files.iter().filter(is_changed).map(|(name, _)| name.as_str()).collect()
    }

    /// Each function that now has another name and the same code, as it was and as it is. If
    /// several new functions have that code, none is taken for it.
    pub fn renames<'a>(&'a self, now: &'a [Definition]) -> Vec<(&'a Definition, &'a Definition)> {
        let before = || self.functions.iter().map(|record| &record.definition);
        let added: Vec<_> =
            now.iter().filter(|new| !before().any(|old| old.goes_by_name_of(new))).collect();
        let mut renames = Vec::new();
        for old in before().filter(|old| !now.iter().any(|new| old.goes_by_name_of(new))) {
            let alike: Vec<_> =
                added.iter().filter(|new| new.fingerprint == old.fingerprint).collect();
            if let [new] = alike[..] {
                renames.push((old, *new));
            }
        }
        renames
    }

    /// For each function whose code is as it was, how much of it the suite covered then.
    pub fn unchanged<'a>(&self, now: &'a [Definition]) -> Vec<(&'a Definition, usize)> {
        let renames = self.renames(now);
        let mut unchanged = Vec::new();
        for new in now {
            let is_same = |old: &Definition| {
                (old.name == new.name && old.fingerprint == new.fingerprint)
                    || renames.contains(&(old, new))
            };
            let record = self.functions.iter().find(|record| is_same(&record.definition));
            unchanged.extend(record.map(|record| (new, record.covered)));
        }
        unchanged
    }
}

#[test]
fn a_function_is_followed_through_a_rename_but_not_through_an_edit() {
    let defined = |source: &str, name: &str, fingerprint: &str| Definition {
        source: source.into(),
        name: name.into(),
        fingerprint: fingerprint.into(),
    };
    let before =
        [defined("a.c", "moved", "1"), defined("a.c", "old", "2"), defined("a.c", "edited", "3")];
    let records = before.iter().map(|each| FunctionRecord {
        definition: each.clone(),
        covered: 5,
        lines: String::new(),
    });
    let snapshot = Snapshot { functions: records.collect(), ..Snapshot::default() };

    let now = [
        defined("b.c", "moved", "1"),
        defined("a.c", "new", "2"),
        defined("a.c", "edited", "4"),
        defined("a.c", "copy_of_moved", "1"),
    ];
    assert_eq!(snapshot.renames(&now), [(&before[1], &now[1])]);
    assert_eq!(snapshot.unchanged(&now), [(&now[0], 5), (&now[1], 5)]);
}
