//! The flags under which each exported file of a library means what it did during the search.

use super::layout::File;
use crate::frontend::scaffolding::{LibraryScaffolding, SourceFile};
use crate::output::export::c::command::flags_for_copies;
use crate::output::export::c::flags;
use crate::output::export::c::target::Places;

pub struct FileFlags<'a> {
    sources: &'a [SourceFile],
    /// The flags with which the public headers were examined.
    of_headers: &'a [String],
    /// The flags that the user gave for all sources.
    pub common: &'a [String],
    /// Those of them that no file holds as a directive.
    pub for_all_commands: Vec<String>,
}

impl<'a> FileFlags<'a> {
    pub fn new(
        sources: &'a [SourceFile],
        library: &LibraryScaffolding<'a>,
        common: &'a [String],
        places: &Places,
    ) -> Self {
        let mut for_all_commands = flags_for_copies(sources, places);
        for_all_commands.extend(common.iter().filter(|flag| !flags::forces_header(flag)).cloned());
        Self { sources, of_headers: library.header_flags, common, for_all_commands }
    }

    /// The flags, apart from the common ones, of a file that starts a translation unit.
    pub fn own(&self, file: &File) -> &'a [String] {
        if file.holds == [file.unit] { &self.sources[file.unit].flags } else { self.of_headers }
    }

    /// All the flags on the command line that compiles such a file.
    pub fn for_command_line(&self, file: &File) -> Vec<String> {
        [flags::for_command_line(self.own(file)), self.for_all_commands.clone()].concat()
    }
}
