//! The shell commands that build exported tests in C. They start from the base folder.

use std::path::{Path, PathBuf};

use super::{Framework, Places, as_directive};
use crate::frontend::c::{Build, HARNESS_FOLDER};

pub struct Commands {
    pub framework: Framework,
    pub compiler: String,
    /// For a whole program, the compiler's arguments that build it.
    program: Option<String>,
    /// Its arguments that build the tests.
    runner: String,
}

fn word(text: &str) -> String {
    shlex::try_quote(text).map_or(String::new(), Into::into)
}

/// A path as a word of a command.
fn near(path: &Path, places: &Places) -> String {
    let path = pathdiff::diff_paths(path, places.base).unwrap_or(path.into());
    match &*path.to_string_lossy() {
        "" => ".".into(),
        option if option.starts_with('-') => word(&format!("./{option}")),
        plain => word(plain),
    }
}

/// The flags of all sources, each once. An option's argument has been joined to it.
fn flags(build: &Build, places: &Places) -> Vec<String> {
    let mut all = Vec::new();
    for source in &build.sources {
        let own = source.flags.iter().filter(|flag| as_directive(flag).is_none());
        // A copy with another bound lies elsewhere, and still needs the headers beside the original.
        let folder = source.path.parent().filter(|_| source.derived_name.is_some());
        let beside = folder.map(|folder| format!("-iquote{}", near(folder, places)));
        let new: Vec<_> =
            own.map(|flag| word(flag)).chain(beside).filter(|flag| !all.contains(flag)).collect();
        all.extend(new);
    }
    all.extend(build.flags_by_hand().iter().map(|flag| word(flag)));
    all
}

impl Commands {
    /// `files` are the exported ones that are compiled.
    pub(super) fn new(
        build: &Build,
        framework: Framework,
        places: &Places,
        files: &[PathBuf],
        has_harness: bool,
    ) -> Self {
        let compiler: Vec<_> = build.toolchain.words().iter().map(|part| word(part)).collect();
        let compiler = compiler.join(" ");
        let files: Vec<_> = files.iter().map(|file| near(file, places)).collect();
        let (flags, math) = (flags(build, places), vec!["-lm".to_owned()]);
        let of_framework = match framework {
            Framework::C => Vec::new(),
            Framework::Cmocka => vec!["-lcmocka".into()],
            Framework::Unity => vec![r#"-I"$UNITY" "$UNITY/unity.c""#.into()],
        };
        if build.library.is_some() {
            let runner = [files, flags, of_framework, math].concat().join(" ");
            return Self { framework, compiler, program: None, runner };
        }
        let mut program = Vec::new();
        if has_harness {
            let include = near(&places.suite.join(HARNESS_FOLDER).join("include"), places);
            program.push(format!("-DHARNESS -I{include} -Wl,--allow-multiple-definition"));
            program.extend(files.iter().cloned());
        }
        program.extend(build.sources.iter().map(|source| near(&places.of_source(source), places)));
        let program = Some([program, flags, math].concat().join(" "));
        Self { framework, compiler, program, runner: [files, of_framework].concat().join(" ") }
    }

    /// Builds `run-tests`, and `subject` if there is a program, in a folder. An empty path is the base folder.
    pub fn building(&self, folder: &Path) -> String {
        let Self { compiler, runner, .. } = self;
        let [subject, tests] =
            ["subject", "run-tests"].map(|name| word(&folder.join(name).to_string_lossy()));
        let tests = format!("{compiler} -Wall -Wextra -o {tests} {runner}");
        match &self.program {
            Some(program) => format!("{compiler} -w -o {subject} {program} && {tests}"),
            None => tests,
        }
    }

    /// Runs the tests, from the folder that they were built in.
    pub fn running(&self) -> &'static str {
        if self.program.is_some() { "./run-tests subject" } else { "./run-tests" }
    }

    pub fn for_user(&self) -> String {
        format!("{} && {}", self.building(Path::new("")), self.running())
    }
}
