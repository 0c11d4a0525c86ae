//! The exported tests of a library.
//!
//! In a folder, each source `x.c` gets up to three files:
//! - `source_x.c` includes the source with the macros that it was tested with, and holds its stubs.
//! - `test_x.c` holds its public tests, and includes the library's public headers.
//! - `whitebox_x.c` holds its white-box tests.
//!
//! Tests that need a name which no public header has must be compiled together with the source. Their
//! file then includes the one before it in this list, and is compiled in place of that one. A single
//! exported file has the same parts in the same order, and then the code that runs the tests.
//!
//! - [`layout`]: which files there are, and which tests each holds. Start here.
//! - [`file_flags`]: the compiler's flags for each of those files.
//! - [`view`]: the includes and declarations through which tests see the library.
//! - [`description`]: what a test's name can say about it.
//! - [`fixtures`]: the set-up that several tests share.
//! - [`planning`]: chooses the fixture of each new test, and keeps those of the others.
//! - [`groups`]: writes the tests and their fixtures as functions.
//! - [`clashes`]: keeps the library's names apart from those of libc and of the tests' support.
//! - [`text`]: fills in the templates.

mod clashes;
mod description;
mod file_flags;
mod fixtures;
mod groups;
mod layout;
mod planning;
mod text;
mod view;

use anyhow::Result;

pub use self::description::of_test as describe;
use self::file_flags::FileFlags;
use self::layout::Layout;
pub use self::planning::plan_fixtures;
use self::text::Writer;
use super::bare_metal::{formats_reals, obstacle_to_one_file};
use super::command::{Commands, Compiled};
use super::flags;
use super::render::RenderedTests;
use super::target::{Places, Style};
use crate::frontend::ManualBuild;
use crate::frontend::scaffolding::{LibraryScaffolding, Scaffolding};
use crate::model::data_model::is_only_for_x86;
use crate::model::suite::Test;
use crate::sys::error::bad_input;

pub fn render(
    build: &ManualBuild,
    scaffolding: &Scaffolding,
    library: &LibraryScaffolding,
    tests: &[Test],
    style: Style,
    places: &Places,
) -> Result<RenderedTests> {
    let Style { framework, bare_metal } = style;
    let layout = Layout::new(&scaffolding.sources, library, tests, framework, places)?;
    if bare_metal.is_some()
        && places.is_one_file()
        && let Some(obstacle) = obstacle_to_one_file(library)
    {
        return Err(bad_input!("{obstacle}. Give --out a folder"));
    }
    let mut common_flags = flags::joined_to_arguments(&build.flags);
    if bare_metal.is_some_and(|bare_metal| bare_metal.machine.is_some()) {
        common_flags.retain(|flag| !is_only_for_x86(flag));
    }
    let flags = FileFlags::new(&scaffolding.sources, library, &common_flags, places);
    let compiled = layout.compiled().map(|file| Compiled {
        path: places.folder().join(&file.name),
        flags: flags::for_command_line(flags.own(layout.innermost(file))),
    });
    let support = (!places.is_one_file()).then(|| places.out.join(text::SUPPORT_CODE));
    let files = (&Vec::from_iter(compiled)[..], support);
    let mut commands =
        Commands::of_library(build, framework, places, files, &flags.for_all_commands);
    if let Some(bare_metal) = bare_metal {
        let start_up = (!places.is_one_file()).then(|| places.out.join(text::START_UP_CODE));
        commands.for_bare_metal(bare_metal, start_up, formats_reals(library), places);
    }
    if scaffolding.data_model.is_32_bit() || bare_metal.is_some() {
        commands.compare_64_bits();
    }

    let command = commands.for_user();
    let writer = Writer {
        scaffolding,
        library,
        layout: &layout,
        flags: &flags,
        framework,
        bare_metal,
        places,
        command: &command,
    };
    let files = writer.files(&clashes::resolve(&writer)?)?;
    let obsolete = layout.unused_names.iter().map(|name| places.folder().join(name)).collect();
    let groups = layout.files.iter().flat_map(|file| &file.groups);
    let names =
        groups.flat_map(|group| &group.tests).map(|test| test.exported_name().into()).collect();
    Ok(RenderedTests { files, obsolete, names, commands })
}
