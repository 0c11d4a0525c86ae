//! Which files the export of a library has, and which tests each holds.

use std::ffi::OsString;

use anyhow::Result;
use serde::Serialize;

use crate::frontend::scaffolding::{LibraryScaffolding, SourceFile};
use crate::model::api::Api;
use crate::model::calls::named::Step;
use crate::model::suite::Test;
use crate::output::export::c::target::{Framework, Places, stem};
use crate::sys::error::bad_input;
use crate::sys::text::as_identifier;

pub struct Layout<'a> {
    /// For each unit, the name of its file as an identifier that no other has.
    pub stems: Vec<String>,
    pub files: Vec<File<'a>>,
    /// The names that files of tests would have, had there been tests for them.
    pub unused_names: Vec<OsString>,
    /// Each file of tests is a program of its own, as Ceedling has it.
    pub builds_each_alone: bool,
}

/// What a file's heading says that it is.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Source,
    Tests,
    WhiteBox,
}

pub struct File<'a> {
    pub name: OsString,
    pub role: Role,
    /// The source that it is named after.
    pub unit: usize,
    /// The units whose code it includes itself.
    pub holds: Vec<usize>,
    /// The exported file that it starts by including, as an index into [`Layout::files`].
    pub builds_on: Option<usize>,
    pub groups: Vec<TestGroup<'a>>,
}

pub struct TestGroup<'a> {
    /// The function that runs them.
    pub runner: String,
    pub is_white_box: bool,
    pub tests: Vec<&'a Test>,
}

impl<'a> Layout<'a> {
    pub fn new(
        sources: &[SourceFile],
        library: &LibraryScaffolding,
        tests: &'a [Test],
        framework: Framework,
        places: &Places,
    ) -> Result<Self> {
        let builds_each_alone = framework == Framework::Ceedling && !places.is_one_file();
        let mut layout = Self {
            stems: stems(sources),
            files: Vec::new(),
            unused_names: Vec::new(),
            builds_each_alone,
        };
        let mut groups_of_units = Vec::new();
        for (unit, stem) in layout.stems.iter().enumerate() {
            let own: Vec<_> =
                tests.iter().filter(|test| unit_of(test, library.api) == unit).collect();
            groups_of_units
                .push([false, true].map(|is_white_box| TestGroup::new(stem, is_white_box, &own)));
        }

        if !places.is_one_file() {
            for (unit, groups) in groups_of_units.into_iter().enumerate() {
                layout.add_files_of(unit, groups);
            }
            return Ok(layout);
        }
        if library.source_count > 1 {
            return Err(bad_input!(
                "the suite tests {} sources, and each needs a file of its own. Give --out a folder",
                library.source_count
            ));
        }
        let mut groups: Vec<_> = groups_of_units.into_iter().flatten().collect();
        groups.retain(|group| !group.tests.is_empty());
        groups.sort_by_key(|group| group.is_white_box);
        layout.files.push(File {
            name: places.out.file_name().unwrap_or_default().into(),
            role: Role::Tests,
            unit: 0,
            holds: (0..sources.len()).collect(),
            builds_on: None,
            groups,
        });
        Ok(layout)
    }

    fn add_files_of(&mut self, unit: usize, groups: [TestGroup<'a>; 2]) {
        let stem = &self.stems[unit];
        let mut with_source = self.files.len();
        self.files.push(File {
            name: format!("source_{stem}.c").into(),
            role: Role::Source,
            unit,
            holds: vec![unit],
            builds_on: None,
            groups: Vec::new(),
        });
        for group in groups {
            let (role, name) = match (group.is_white_box, self.builds_each_alone) {
                (false, _) => (Role::Tests, format!("test_{stem}.c")),
                (true, false) => (Role::WhiteBox, format!("whitebox_{stem}.c")),
                // Ceedling takes only such a name for that of a file of tests.
                (true, true) => (Role::WhiteBox, format!("test_{stem}_white_box.c")),
            };
            let name = name.into();
            if group.tests.is_empty() {
                self.unused_names.push(name);
                continue;
            }
            let mut builds_on = None;
            if group.tests.iter().any(|test| test.input.compiled_with.is_some()) {
                builds_on = Some(with_source);
                if !self.builds_each_alone {
                    with_source = self.files.len();
                }
            }
            let groups = vec![group];
            self.files.push(File { name, role, unit, holds: Vec::new(), builds_on, groups });
        }
    }

    /// The files that no other includes.
    pub fn compiled(&self) -> impl Iterator<Item = &File<'a>> {
        let is_included = |index| self.files.iter().any(|file| file.builds_on == Some(index));
        let indices = (0..self.files.len()).filter(move |&index| !is_included(index));
        indices.map(|index| &self.files[index])
    }

    /// The file with which the translation unit of this one starts.
    pub fn innermost<'f>(&'f self, mut file: &'f File<'a>) -> &'f File<'a> {
        while let Some(inner) = file.builds_on {
            file = &self.files[inner];
        }
        file
    }

    /// The files with sources that a file of tests needs beside it, if it is built alone.
    pub fn linked_with(&self, file: &File) -> impl Iterator<Item = &File<'a>> {
        let included = file.builds_on;
        let sources = self.files.iter().enumerate().filter(|(_, other)| other.role == Role::Source);
        sources.filter(move |(index, _)| Some(*index) != included).map(|(_, other)| other)
    }

    /// The files that make one translation unit with this one, from the innermost outwards.
    pub fn compiled_together(&self, index: usize) -> Vec<usize> {
        let mut chain = vec![index];
        while let Some(inner) = self.files[chain[0]].builds_on {
            chain.insert(0, inner);
        }
        while !self.builds_each_alone
            && let Some(outer) =
                self.files.iter().position(|file| file.builds_on == chain.last().copied())
        {
            chain.push(outer);
        }
        chain
    }
}

impl File<'_> {
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.groups.iter().flat_map(|group| &group.tests).copied()
    }
}

impl<'a> TestGroup<'a> {
    fn new(stem: &str, is_white_box: bool, of_unit: &[&'a Test]) -> Self {
        let tests = of_unit.iter().filter(|test| test.white_box == is_white_box).copied().collect();
        let kind = if is_white_box { "white_box_tests" } else { "tests" };
        Self { runner: format!("run_{kind}_of_{stem}"), is_white_box, tests }
    }
}

/// A source whose file name an earlier one has is known by its folder too. A number would change
/// whenever the project gains a source.
fn stems(sources: &[SourceFile]) -> Vec<String> {
    let mut stems = Vec::new();
    for source in sources {
        let mut own = stem(source);
        let mut folders = source.path.iter().rev().skip(1);
        while stems.contains(&own) {
            let folder = folders.next().unwrap_or_default().to_string_lossy();
            own = format!("{}_{own}", as_identifier(&folder));
        }
        stems.push(own);
    }
    stems
}

/// A test goes with the source whose private names it needs, or else with that of its last call.
pub fn unit_of(test: &Test, api: &Api) -> usize {
    let called = test.input.steps.iter().rev().filter_map(|step| match step {
        Step::Call { function, .. } => Some(function),
        _ => None,
    });
    let mut functions =
        called.flat_map(|name| api.functions_named(name)).map(|id| &api.functions[id]);
    let last = functions.find(|function| function.scope.in_headers && !function.is_support);
    let needed = test.input.compiled_with.filter(|&unit| unit < api.units.len());
    needed.or(last.map(|function| function.unit)).unwrap_or(0)
}
