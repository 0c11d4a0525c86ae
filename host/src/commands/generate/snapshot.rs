//! Records what the sources are like when a suite is written.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::spans::{self, FunctionSpan};
use crate::frontend::Build;
use crate::frontend::source_index::SourceIndex;
use crate::model::coverage::{Coverage, Line};
use crate::model::document::Document;
use crate::model::snapshot::{Definition, FunctionRecord, Snapshot, hash_of_file, hash_of_line};

/// `lines` are the suite's coverage.
pub fn take(build: &dyn Build, index: &SourceIndex, lines: &[Line]) -> Result<Snapshot> {
    let spec = build.spec();
    let mut snapshot = Snapshot::default();
    for Document { name, text, .. } in &index.documents {
        // With another bound, the document is a changed copy of the file.
        let hash = if spec.derived.contains_key(name) {
            hash_of_file(&std::fs::read(name)?)
        } else {
            hash_of_file(text)
        };
        snapshot.files.insert(portable_name(name, &spec.sources), hash);
    }

    let functions = spans::of_functions(lines, index);
    // Static functions of several sources may share a name, and then share a record too.
    let mut by_name = BTreeMap::<_, (Coverage, BTreeSet<String>)>::new();
    for function in &functions {
        let (coverage, hashes) = by_name.entry(function.name).or_default();
        for (_, line) in &function.reported {
            coverage.add(line);
        }
        hashes.extend(function.text.iter().map(|line| hash_of_line(line)));
    }
    for definition in definitions(build, &functions, index)? {
        if let Some((coverage, hashes)) = by_name.get(definition.name.as_str()) {
            let lines = hashes.iter().map(String::as_str).collect();
            snapshot.functions.push(FunctionRecord {
                definition,
                covered: coverage.reached(),
                lines,
            });
        }
    }
    Ok(snapshot)
}

/// The front end's definitions, and one from the plain text of each other function.
pub fn definitions(
    build: &dyn Build,
    functions: &[FunctionSpan],
    index: &SourceIndex,
) -> Result<Vec<Definition>> {
    let mut definitions = build.definitions()?;
    let known: BTreeSet<_> = definitions.iter().map(|each| each.name.clone()).collect();
    for function in functions.iter().filter(|function| !known.contains(function.name)) {
        let source = &index.documents[function.document].name;
        definitions.push(Definition::new(source, function.name, &function.text.join(&b'\n')));
    }
    Ok(definitions)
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
