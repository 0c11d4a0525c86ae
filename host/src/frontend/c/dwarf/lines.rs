//! The source line of each address in a linked program.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::units::{Unit, each_unit, string_of};
use crate::model::coverage::Place;

#[derive(Default)]
pub struct LineMap {
    files: Vec<String>,
    /// Sorted by address. Each row holds up to the address of the next.
    rows: Vec<Row>,
}

struct Row {
    address: u64,
    /// An index into `files`.
    file: usize,
    /// 0 where the code has no line, and at the end of a sequence of instructions.
    line: u32,
}

impl LineMap {
    /// `name_file` turns a path, as the compiler recorded it, into the name that reports use.
    pub fn read(file: &object::File, name_file: impl Fn(&str) -> String) -> Result<Self> {
        let mut map = Self::default();
        each_unit(file, |unit| map.add_unit(unit, &name_file))?;
        // Where one sequence ends at the address at which another starts, the start must win.
        map.rows.sort_by_key(|row| (row.address, row.line != 0));
        Ok(map)
    }

    fn add_unit(&mut self, unit: Unit, name_file: impl Fn(&str) -> String) -> Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let mut rows = program.rows();
        let mut known_files = BTreeMap::new();
        while let Some((header, row)) = rows.next_row()? {
            let file = *known_files.entry(row.file_index()).or_insert_with(|| {
                let mut path = PathBuf::new();
                if let Some(file) = row.file(header) {
                    path.extend(file.directory(header).and_then(|folder| string_of(unit, folder)));
                    path.extend(string_of(unit, file.path_name()));
                }
                self.files.push(name_file(&path.to_string_lossy()));
                self.files.len() - 1
            });
            let line = match row.line() {
                Some(line) if !row.end_sequence() => line.get() as u32,
                _ => 0,
            };
            self.rows.push(Row { address: row.address(), file, line });
        }
        Ok(())
    }

    pub fn place(&self, address: u64) -> Option<Place> {
        let next = self.rows.partition_point(|row| row.address <= address);
        let row = self.rows[..next].last()?;
        (row.line != 0).then(|| Place { file: self.files[row.file].clone(), line: row.line })
    }
}
