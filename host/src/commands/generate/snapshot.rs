//! Records what the sources are like when a suite is written.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::frontend::Build;
use crate::model::coverage::{Coverage, Line};
use crate::model::document::Document;
use crate::model::snapshot::{FunctionRecord, Snapshot, hash_of_file};

/// `lines` are the suite's coverage.
pub fn take(build: &dyn Build, documents: &[Document], lines: &[Line]) -> Result<Snapshot> {
    let spec = build.spec();
    let mut snapshot = Snapshot::default();
    for Document { name, text, .. } in documents {
        // With another bound, the document is a changed copy of the file.
        let hash = if spec.derived.contains_key(name) {
            hash_of_file(&std::fs::read(name)?)
        } else {
            hash_of_file(text)
        };
        snapshot.files.insert(portable_name(name, &spec.sources), hash);
    }

    let mut covered = BTreeMap::<_, Coverage>::new();
    for line in lines {
        covered.entry(&line.function).or_default().add(line);
    }
    for definition in build.definitions()? {
        if let Some(coverage) = covered.get(&definition.name) {
            snapshot.functions.push(FunctionRecord { definition, covered: coverage.reached() });
        }
    }
    Ok(snapshot)
}

/// gcc names a header by an absolute path if it lies beside a source outside the current folder. The
/// suite names it as it does that source, so that it can move with its project.
fn portable_name(name: &str, sources: &[String]) -> String {
    let from_source = |source: &String| {
        let folder = Path::new(source).parent()?;
        let rest =
            Path::new(name).strip_prefix(Path::new(".").join(folder).canonicalize().ok()?).ok()?;
        Some(folder.join(rest).to_string_lossy().into_owned())
    };
    sources.iter().find_map(from_source).unwrap_or_else(|| name.into())
}
