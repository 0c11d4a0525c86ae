//! Fills in the templates of a library's exported files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::clashes::{Adjustments, OWN_PREFIX};
use super::file_flags::FileFlags;
use super::groups;
use super::layout::{File, Layout, Role};
use super::view::View;
use crate::frontend::scaffolding::{Header, Include, LibraryScaffolding, Scaffolding, Stub};
use crate::model::calls::identifiers;
use crate::model::document::words;
use crate::model::suite::Test;
use crate::output::export::c::bare_metal::{self, BareMetal};
use crate::output::export::c::flags;
use crate::output::export::c::render::common_variables;
use crate::output::export::c::target::{Framework, Places};
use crate::output::export::c::wrapping::{COMMENT_MARGIN, filled, wrapped};
use crate::output::templates;
use crate::sys::error::bad_input;

pub const SUPPORT_CODE: &str = "support.c";
pub const START_UP_CODE: &str = "support_qemu.c";
const MARKS: &str = "support_marks.h";
const SUPPORT_INTERFACE: &str = "support.h";
const STUB_INTERFACE: &str = "support_stubs.h";

#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub scaffolding: &'a Scaffolding<'a>,
    pub library: &'a LibraryScaffolding<'a>,
    pub layout: &'a Layout<'a>,
    pub flags: &'a FileFlags<'a>,
    pub framework: Framework,
    pub bare_metal: Option<&'a BareMetal>,
    pub places: &'a Places<'a>,
    /// The command that builds and runs the tests.
    pub command: &'a str,
}

fn names_used_by<'a>(tests: impl Iterator<Item = &'a Test>) -> BTreeSet<String> {
    tests.flat_map(|test| identifiers::used_by(&test.input.steps)).collect()
}

impl Writer<'_> {
    /// Each file after its path.
    pub fn files(&self, adjustments: &Adjustments) -> Result<Vec<(PathBuf, String)>> {
        let folder = self.places.folder();
        let used = names_used_by(self.layout.files.iter().flat_map(File::tests));
        let mut variables = self.variables();
        variables["support_names"] = json!(adjustments.support_names);
        if self.places.is_one_file() {
            let mut undefined = self.macros_that_would_change(&self.support_code()?);
            undefined.extend(self.library.replaced_functions);
            undefined.insert("main");
            undefined.extend(adjustments.renamed[0].iter().map(String::as_str));
            variables["undefined_for_support"] = json!(undefined);
            variables["redeclared"] = json!(adjustments.redeclared);
        }

        let mut files = Vec::new();
        for (index, file) in self.layout.files.iter().enumerate() {
            variables["file"] = self.describe(index, &used, adjustments)?;
            let path = folder.join(&file.name);
            if let Some(preamble) = self.preamble_of(file) {
                files.push((folder.join(preamble), templates::render("preamble.inc", &variables)?));
            }
            files.push((path, templates::render("library.c", &variables)?));
        }
        if !self.places.is_one_file() {
            files.extend(self.support_files(folder)?);
        }
        Ok(files)
    }

    /// Ceedling would build and link each source whose header a file of tests includes. So the
    /// file's includes lie in another file, which has this name.
    fn preamble_of(&self, file: &File) -> Option<String> {
        let is_apart = self.layout.builds_each_alone && file.role != Role::Source;
        is_apart.then(|| Path::new(&file.name).with_extension("inc").to_string_lossy().into())
    }

    /// Fills in a template that is the same for all sources.
    pub fn template(&self, name: &str) -> Result<String> {
        templates::render(name, &self.variables())
    }

    /// The code that runs the tests.
    pub fn support_code(&self) -> Result<String> {
        self.template(if self.bare_metal.is_some() { "bare_metal/support.c" } else { SUPPORT_CODE })
    }

    fn variables(&self) -> Value {
        let library = self.library;
        let units = self.layout.stems.iter().zip(library.parts);
        let with_registers = units.filter(|(_, part)| !part.registers.is_empty());
        let groups = self.layout.files.iter().flat_map(|file| &file.groups);
        let (optional, required): (Vec<_>, Vec<_>) =
            groups.partition(|group| group.is_white_box && !self.places.is_one_file());

        let mut variables = common_variables(self.scaffolding, self.framework);
        variables["command"] = json!(filled(self.command, COMMENT_MARGIN));
        variables["is_one_file"] = json!(self.places.is_one_file());
        variables["own_prefix"] = json!(OWN_PREFIX);
        variables["runners"] = required.iter().map(|group| json!(group.runner)).collect();
        variables["optional_runners"] = optional.iter().map(|group| json!(group.runner)).collect();
        variables["stems_with_registers"] = with_registers.map(|(stem, _)| json!(stem)).collect();
        variables["doubles"] = json!(library.doubles);
        variables["hosted_doubles"] = json!(library.hosted_doubles);
        if let Some(bare_metal) = self.bare_metal {
            let tests: Vec<_> = self.layout.files.iter().flat_map(File::tests).collect();
            variables["bare_metal"] =
                bare_metal::variables(bare_metal, library, &self.layout.stems, &tests);
        }
        variables["clock"] = json!(library.clock);
        variables["asks_for_terminal"] = json!(library.asks_for_terminal);
        variables["has_constructors"] = json!(library.has_constructors);
        variables["replaces_libc"] = json!(!library.shadowing_libc.is_empty());
        variables["is_neutralised"] = json!(library.neutral_prelude.is_some());
        variables["is_relabelled"] = json!(library.parts[0].is_relabelled);
        variables
    }

    fn stub_interface(&self) -> Header {
        Header { name: STUB_INTERFACE, text: self.library.stub_declarations }
    }

    fn support_files(&self, folder: &Path) -> Result<Vec<(PathBuf, String)>> {
        let preludes = self.library.parts.iter().flat_map(|part| part.preludes.iter().copied());
        let headers: BTreeSet<_> = preludes.chain([self.stub_interface()]).collect();
        let mut files: Vec<_> =
            headers.iter().map(|header| (folder.join(header.name), header.text.into())).collect();
        files.push((folder.join(SUPPORT_INTERFACE), self.template(SUPPORT_INTERFACE)?));
        let features = if self.bare_metal.is_some_and(|each| !each.is_trial) {
            ""
        } else {
            "#define _GNU_SOURCE\n"
        };
        let heading = format!(
            "/* Runs the tests that were made by covhound. */\n{features}#include \"{SUPPORT_INTERFACE}\"\n\
             #include \"{STUB_INTERFACE}\"\n\n"
        );
        files.push((folder.join(SUPPORT_CODE), heading + &self.support_code()?));
        if self.bare_metal.is_some() && self.library.variables.iter().any(|each| each.has_hidden) {
            files.push((folder.join(MARKS), self.template("bare_metal/marks.h")?));
        }
        if self.bare_metal.is_some_and(|each| each.machine.is_some()) {
            files.push((folder.join(START_UP_CODE), self.template("bare_metal/qemu.c")?));
        }
        Ok(files)
    }

    /// What the template library.c is told of one file. `used` has the names that any test uses.
    fn describe(
        &self,
        index: usize,
        used: &BTreeSet<String>,
        adjustments: &Adjustments,
    ) -> Result<Value> {
        let files = &self.layout.files;
        let file = &files[index];
        let renamed = &adjustments.renamed[file.unit];
        let taken = renamed.intersection(&adjustments.support_names).map(String::as_str).collect();
        let groups: Vec<_> = file
            .groups
            .iter()
            .map(|group| groups::write(group, self.library.api, &taken, self.framework))
            .collect();
        let mut sources = Vec::new();
        for &unit in &file.holds {
            let variables = self.bare_metal.map(|_| &self.library.variables[unit]);
            sources.push(json!({
                "include": self.include_path(&self.places.of_source(&self.scaffolding.sources[unit]))?,
                "stem": self.layout.stems[unit],
                "stubs": self.stubs(unit, used).map(|stub| wrapped(&stub.text, 0)).collect::<Vec<_>>(),
                "registers": self.bare_metal.is_none_or(|each| each.is_trial).then_some(&self.library.parts[unit].registers),
                "variables": variables.map(|variables| &variables.names),
                "has_marks": variables.is_some_and(|variables| variables.has_hidden),
            }));
        }
        Ok(json!({
            "role": file.role,
            "source": self.scaffolding.sources[file.unit].name,
            "builds_on": file.builds_on.map(|inner| files[inner].name.to_string_lossy()),
            "opening": file.builds_on.is_none().then(|| self.opening(file, used)).transpose()?,
            "preamble": self.preamble_of(file),
            "linked_with": self.layout.linked_with(file).map(|other| other.name.to_string_lossy()).collect::<Vec<_>>(),
            "renamed": renamed,
            "silenced": adjustments.silenced[file.unit],
            "sources": sources,
            "view": self.view(index)?,
            "groups": groups,
        }))
    }

    /// A unit's stubs, and those of its callbacks that a test passes.
    fn stubs(&self, unit: usize, used: &BTreeSet<String>) -> impl Iterator<Item = &Stub> {
        let part = &self.library.parts[unit];
        let mut callbacks: Vec<_> =
            part.callbacks.iter().filter(|each| used.contains(&each.name)).collect();
        // They are found in the order of their members, which may change.
        callbacks.sort_by_key(|each| &each.name);
        part.stubs.iter().chain(callbacks)
    }

    /// The macros, forced headers and preludes with which a translation unit starts.
    fn opening(&self, file: &File, used: &BTreeSet<String>) -> Result<Value> {
        let own_flags = self.flags.own(file);
        let mut definitions = flags::directives(own_flags, self.flags.common);
        for (old, new) in
            file.holds.iter().flat_map(|&unit| &self.scaffolding.sources[unit].renames)
        {
            definitions.push(format!("#define {old} {new}"));
        }
        let mut forced = Vec::new();
        for name in flags::forced_headers(own_flags, self.flags.common) {
            // gcc looks in the current folder first, and then wherever it looks for any header.
            forced.push(match self.places.base.join(name).canonicalize() {
                Ok(path) => self.include_path(&path)?,
                Err(_) => includable(name.into())?,
            });
        }

        let mut preludes = self.library.parts[file.unit].preludes.clone();
        if file.holds != [file.unit] {
            let missing = self.library.neutral_prelude.filter(|each| !preludes.contains(each));
            preludes.splice(..0, missing);
        }
        if file.holds.iter().any(|&unit| self.stubs(unit, used).next().is_some()) {
            preludes.push(self.stub_interface());
        }

        let prelude = |header: &Header| {
            if self.places.is_one_file() {
                header.text.to_owned()
            } else {
                format!("#include \"{}\"", header.name)
            }
        };
        let preludes: Vec<_> = preludes.iter().map(prelude).collect();
        Ok(json!({"definitions": definitions, "forced": forced, "preludes": preludes}))
    }

    /// What comes before the tests of a translation unit. It is in the first file that has any.
    fn view(&self, index: usize) -> Result<Value> {
        let files = &self.layout.files;
        let chain = self.layout.compiled_together(index);
        let first = chain.iter().find(|&&each| !files[each].groups.is_empty());
        if first != Some(&index) && !self.places.is_one_file() {
            return Ok(Value::Null);
        }
        let used = names_used_by(chain.iter().flat_map(|&each| files[each].tests()));
        let view = View { library: self.library, units: &files[chain[0]].holds, used: &used };
        let mut includes = Vec::new();
        for include in view.includes() {
            includes.push(match include {
                Include::Project(path) => format!("#include \"{}\"", self.include_path(path)?),
                Include::System(_) => include.directive(),
            });
        }
        let mut macros = self.macros_that_would_change(&self.template(SUPPORT_INTERFACE)?);
        macros.retain(|name| !used.contains(*name));
        let declarations: Vec<_> =
            view.declarations().iter().map(|text| wrapped(text, 0)).collect();
        Ok(json!({"includes": includes, "declarations": declarations, "macros": macros}))
    }

    /// The library's macros that must be undefined before a part of the support code.
    fn macros_that_would_change(&self, code: &str) -> BTreeSet<&str> {
        let is_meant_to_be_a_macro = |word: &&str| {
            word.starts_with('_')
                || *word == "NULL"
                || self.library.replaced_functions.contains(word)
        };
        let protected: BTreeSet<_> =
            words(code.as_bytes()).filter(|word| !is_meant_to_be_a_macro(word)).collect();
        let macros = self.library.parts.iter().flat_map(|part| &part.macros);
        macros.map(String::as_str).filter(|name| protected.contains(name)).collect()
    }

    /// The path by which an exported file includes one of the user's.
    fn include_path(&self, file: &Path) -> Result<String> {
        let path = pathdiff::diff_paths(file, self.places.folder()).unwrap_or_default();
        includable(path.to_string_lossy().into_owned())
    }
}

fn includable(path: String) -> Result<String> {
    if path.contains(['"', '\n']) {
        return Err(bad_input!(
            "C cannot include {path}, which has a quote or a line break in its path. Rename it"
        ));
    }
    Ok(path)
}
