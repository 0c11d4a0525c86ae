//! What the compiler knows about a subject's text: which files it takes in, and which functions it needs.

use std::collections::BTreeSet;

use anyhow::Result;
use object::{Object, ObjectSymbol};

use super::build::{Build, with_object};
use super::cpp;
use super::outline::document;
use crate::model::document::Document;

/// The names in a rule that `gcc -MM` wrote, without its target.
fn prerequisites(rule: &str) -> Vec<String> {
    let rule =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    rule.split_whitespace().skip(1).map(|name| name.replace('\0', " ")).collect()
}

impl Build {
    /// The sources in their order, and then the project's own headers that they include.
    pub fn documents(&self) -> Result<Vec<Document>> {
        let mut documents: Vec<_> =
            self.sources.iter().map(|source| document(&source.name, &source.text)).collect();
        for source in &self.sources {
            let rule =
                self.compile_subject(self.cc_on(source).args(["-MM", "-MT", "all", "-MF", "-"]))?;
            for path in prerequisites(&String::from_utf8_lossy(&rule)) {
                let (name, path) = (self.name_file(&path), self.base.join(path));
                if !path.starts_with(self.path(""))
                    && documents.iter().all(|known| known.name != name)
                {
                    documents.extend(std::fs::read(path).map(|text| document(&name, &text)));
                }
            }
        }
        Ok(documents)
    }

    /// The symbols that the linker keeps when it drops all that nothing refers to. That finds
    /// constructors, pasted names and replacements of libc's functions, which the text does not show.
    pub fn linked_symbols(&self) -> Result<BTreeSet<String>> {
        let (mut link, program) = (self.cc(), self.path("Collected"));
        for (unit, source) in self.sources.iter().enumerate() {
            let object = self.path(format!("Collected-{unit}.o"));
            let options = ["-ffunction-sections", "-fdata-sections", "-c", "-o"];
            self.compile_subject(self.cc_on(source).args(options).arg(&object))?;
            link.arg(object);
        }
        link.args(&self.flags).args([
            "-fno-sanitize=all",
            "-lm",
            "-Wl,--gc-sections,--unresolved-symbols=ignore-all",
        ]);
        self.compile_subject(link.arg("-o").arg(&program))?;
        with_object(&program, |file| {
            let names = file.symbols().filter_map(|symbol| symbol.name().ok());
            Ok(names.flat_map(|name| cpp::names_in(name).chain([name.to_owned()])).collect())
        })
    }
}

#[test]
fn a_rule_names_files_with_spaces_over_several_lines() {
    assert_eq!(prerequisites("all: /a\\ b/c.c \\\n inc/d$$.h\n"), ["/a b/c.c", "inc/d$.h"]);
}
