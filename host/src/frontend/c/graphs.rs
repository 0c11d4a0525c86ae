//! Reads the flow graphs of all functions in one program of a build.

use anyhow::{Context, Result};

use super::build::CBuild;
use super::decisions::{RECORDER_PREFIX, vector_at};
use super::exceptions::{self, Hidden};
use super::folder::ProgramKind;
use super::gcno;
use crate::frontend::flow::Graph;
use crate::model::language::Language;

pub struct Graphs {
    /// Each with the number that identifies its function in the `.gcda` file of its source.
    pub functions: Vec<(u32, Graph)>,
    /// The lines and branches of C++ that exist only for exceptions, and are not counted.
    pub hidden: Hidden,
}

pub fn read(build: &CBuild, kind: ProgramKind) -> Result<Graphs> {
    let compiler = &build.compiler;
    let mut functions = Vec::new();
    for unit in 0..compiler.sources.len() {
        let path = compiler.folder.object(kind, unit).with_extension("gcno");
        let graphs = std::fs::read(path)
            .map_err(Into::into)
            .and_then(|bytes| gcno::read_graphs(&bytes, |file| compiler.name_file(file)))
            .context("cannot read the .gcno file of this gcc; choose another version with --cc")?;
        for (number, mut graph) in graphs {
            graph.unit = unit;
            // A function that the user did not select has no goals, like one that gcc made up.
            if let Some(library) = &build.library {
                graph.artificial |= !library.counts(unit, &graph.name);
            }
            if graph.name.starts_with(RECORDER_PREFIX) {
                add_vectors(&mut graph);
            }
            functions.push((number, graph));
        }
    }
    let hidden = if compiler.language() == Language::Cpp {
        exceptions::hide(functions.iter_mut().map(|(_, graph)| graph), &build.documents()?)
    } else {
        Hidden::default()
    };
    Ok(Graphs { functions, hidden })
}

/// The blocks of a recorder stand for vectors, and are no code of the subject's.
fn add_vectors(recorder: &mut Graph) {
    recorder.artificial = true;
    for (block, runs) in recorder.blocks.iter().enumerate() {
        for (file, lines) in runs {
            let vectors = lines.iter().filter_map(|&line| vector_at(file, line));
            recorder.vectors.extend(vectors.map(|vector| (block, vector)));
        }
    }
}
