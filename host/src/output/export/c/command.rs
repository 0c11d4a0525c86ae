//! The shell commands that build exported tests in C. They start from the base folder.

use std::path::{Path, PathBuf};

use super::target::{Framework, Places};
use crate::frontend::scaffolding::{Scaffolding, SourceFile};
use crate::frontend::{HARNESS_FOLDER, ManualBuild};

pub struct Commands {
    pub framework: Framework,
    pub compiler: String,
    /// For a whole program, the compiler's arguments that build it.
    program: Option<String>,
    /// The compiler's arguments that build the tests.
    runner: String,
}

/// Turns `-D` and `-U` into directives, so that one command can build all sources.
pub fn as_directive(flag: &str) -> Option<String> {
    if let Some(definition) = flag.strip_prefix("-D") {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        return Some(format!("#define {name} {value}"));
    }
    flag.strip_prefix("-U").map(|name| format!("#undef {name}"))
}

fn word(text: &str) -> String {
    shlex::try_quote(text).map_or(String::new(), Into::into)
}

/// A path as a word of a command that runs in the base folder.
fn path_word(path: &Path, places: &Places) -> String {
    let path = pathdiff::diff_paths(path, places.base).unwrap_or(path.into());
    match &*path.to_string_lossy() {
        "" => ".".into(),
        like_an_option if like_an_option.starts_with('-') => word(&format!("./{like_an_option}")),
        plain => word(plain),
    }
}

/// The flags of all sources, without those that an earlier source had. An option's argument has
/// been joined to it, so each flag stands alone.
fn flags_of_sources(sources: &[SourceFile], places: &Places) -> Vec<String> {
    let mut all = Vec::new();
    for source in sources {
        let others = source.flags.iter().filter(|flag| as_directive(flag).is_none());
        let mut flags: Vec<_> = others.map(|flag| word(flag)).collect();
        // A copy with another bound lies elsewhere, and still needs the headers beside the original.
        if source.derived_name.is_some()
            && let Some(folder) = source.path.parent()
        {
            flags.push(format!("-iquote{}", path_word(folder, places)));
        }
        flags.retain(|flag| !all.contains(flag));
        all.extend(flags);
    }
    all
}

impl Commands {
    /// `files` are those of the exported files that are compiled.
    pub(super) fn new(
        build: &ManualBuild,
        scaffolding: &Scaffolding,
        framework: Framework,
        places: &Places,
        files: &[PathBuf],
        has_harness: bool,
    ) -> Self {
        let compiler = build.command.iter().map(|part| word(part)).collect::<Vec<_>>().join(" ");
        let files: Vec<_> = files.iter().map(|file| path_word(file, places)).collect();
        let mut flags = flags_of_sources(&scaffolding.sources, places);
        flags.extend(build.flags.iter().map(|flag| word(flag)));
        let framework_flags = match framework {
            Framework::C => Vec::new(),
            Framework::Cmocka => vec!["-lcmocka".into()],
            Framework::Unity => vec![r#"-I"$UNITY" "$UNITY/unity.c""#.into()],
        };
        let math = vec!["-lm".to_owned()];
        if scaffolding.library.is_some() {
            let runner = [files, flags, framework_flags, math].concat().join(" ");
            return Self { framework, compiler, program: None, runner };
        }

        let mut program = Vec::new();
        // With HARNESS defined, the test file is the program's harness and holds no tests.
        if has_harness {
            let include = path_word(&places.suite.join(HARNESS_FOLDER).join("include"), places);
            program.push(format!("-DHARNESS -I{include} -Wl,--allow-multiple-definition"));
            program.extend_from_slice(&files);
        }
        for source in &scaffolding.sources {
            program.push(path_word(&places.of_source(source), places));
        }
        let program = Some([program, flags, math].concat().join(" "));
        Self { framework, compiler, program, runner: [files, framework_flags].concat().join(" ") }
    }

    /// The command that builds `run-tests`, and `subject` if there is a whole program, in `folder`.
    /// An empty path means the base folder.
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

    /// The command that runs the tests, from the folder that they were built in.
    pub fn running(&self) -> &'static str {
        if self.program.is_some() { "./run-tests subject" } else { "./run-tests" }
    }

    pub fn for_user(&self) -> String {
        format!("{} && {}", self.building(Path::new("")), self.running())
    }
}
