//! The mutants of Python sources, as the runtime's `mutants.py` lists them.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::build::{PythonBuild, last_lines, run_module};
use crate::frontend::mutants::{InterpretedMutants, MutantChoice};
use crate::model::mutant::{Edit, Kind, Mutant};

#[derive(Deserialize)]
struct ListedFile {
    /// In UTF-8 and with line feeds, however the file is saved.
    text: String,
    mutants: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    kind: Kind,
    range: (usize, usize),
    text: String,
    in_condition: bool,
    statement_line: u32,
}

pub fn list(build: &PythonBuild, choice: &MutantChoice) -> Result<InterpretedMutants> {
    let finished = run_module(&build.interpreter, &build.root, "mutants", &build.root)?;
    let listed: Vec<ListedFile> = serde_json::from_slice(&finished.stdout)
        .with_context(|| format!("cannot list the mutants:\n{}", last_lines(&finished.stderr)))?;

    let mut all = Vec::new();
    let mut texts = Vec::new();
    for (unit, (ListedFile { text, mutants }, file)) in
        listed.into_iter().zip(&build.facts.files).enumerate()
    {
        let line_starts: Vec<_> =
            crate::model::input::lines(text.as_bytes()).map(|line| line.start).collect();
        for Listed { kind, range: (start, end), text, in_condition, statement_line } in mutants {
            let line = line_starts.partition_point(|&line_start| line_start <= start);
            let mutant = Mutant {
                edit: Edit { kind, range: start..end, text },
                unit,
                place: file.place(line as u32),
                column: start - line_starts[line - 1] + 1,
                in_condition,
            };
            if choice.kinds.contains(&kind) && file.counts(statement_line) {
                all.push((mutant, file.place(statement_line)));
            }
        }
        texts.push(text.into_bytes());
    }

    let total = all.len();
    if let Some(sample) = choice.sample {
        all = sample.of(all);
    }
    let (mutants, statements) = all.into_iter().unzip();
    Ok(InterpretedMutants { program: build.program("mutated"), mutants, statements, total, texts })
}
