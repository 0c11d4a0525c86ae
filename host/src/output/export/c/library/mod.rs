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
//! - [`view`]: the includes and declarations through which tests see the library.
//! - [`description`]: what a test's name can say about it.
//! - [`fixtures`]: the set-up that several tests share.
//! - [`groups`]: writes the tests and their fixtures as functions.
//! - [`clashes`]: keeps the library's names apart from those of libc and of the tests' support.
//! - [`text`]: fills in the templates.

mod clashes;
mod description;
mod fixtures;
mod groups;
mod layout;
mod text;
mod view;

use anyhow::Result;

use self::layout::Layout;
use self::text::Writer;
use super::command::Commands;
use super::render::RenderedTests;
use super::target::{Framework, Places};
use crate::frontend::ManualBuild;
use crate::frontend::scaffolding::{LibraryScaffolding, Scaffolding};
use crate::model::document::Document;
use crate::model::suite::Test;

pub fn render(
    build: &ManualBuild,
    scaffolding: &Scaffolding,
    library: &LibraryScaffolding,
    tests: &[Test],
    documents: &[Document],
    framework: Framework,
    places: &Places,
) -> Result<RenderedTests> {
    let layout = Layout::new(&scaffolding.sources, library, tests, documents, framework, places)?;
    let mut compiled: Vec<_> =
        layout.compiled().map(|file| places.folder().join(&file.name)).collect();
    if !places.is_one_file() {
        compiled.push(places.out.join(text::SUPPORT_CODE));
    }
    let commands = Commands::new(build, scaffolding, framework, places, &compiled, false);

    let command = commands.for_user();
    let writer =
        Writer { scaffolding, library, layout: &layout, framework, places, command: &command };
    let files = writer.files(&clashes::resolve(&writer)?)?;
    let obsolete = layout.unused_names.iter().map(|name| places.folder().join(name)).collect();
    let groups = layout.files.iter().flat_map(|file| &file.groups);
    let names = groups.flat_map(|group| &group.tests).map(|(name, _)| name.clone()).collect();
    Ok(RenderedTests { files, obsolete, names, commands })
}
