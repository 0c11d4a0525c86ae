//! The shell commands that build exported tests in C. They start from the base folder.

use std::path::{Path, PathBuf};

use super::target::{Framework, Places};
use crate::frontend::scaffolding::{Scaffolding, SourceFile};
use crate::frontend::{HARNESS_FOLDER, ManualBuild};

pub struct Commands {
    pub framework: Framework,
    /// The words that start the compiler.
    pub(super) compiler: Vec<String>,
    /// For a whole program, what builds it.
    pub(super) program: Option<Executable>,
    pub(super) tests: Executable,
    /// The folder of the tests from the base folder, if Ceedling builds them.
    ceedling_folder: Option<String>,
}

/// What the compiler is given. Paths start from the base folder.
#[derive(Default)]
pub(super) struct Executable {
    pub files: Vec<String>,
    pub flags: Vec<String>,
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

fn joined(words: &[String]) -> String {
    words.iter().map(|each| word(each)).collect::<Vec<_>>().join(" ")
}

/// A path for a command that runs in the base folder.
fn from_base(path: &Path, places: &Places) -> String {
    let path = pathdiff::diff_paths(path, places.base).unwrap_or(path.into());
    match &*path.to_string_lossy() {
        "" => ".".into(),
        like_an_option if like_an_option.starts_with('-') => format!("./{like_an_option}"),
        plain => plain.into(),
    }
}

/// The flags of all sources, without those that an earlier source had. An option's argument has
/// been joined to it, so each flag stands alone.
fn flags_of_sources(sources: &[SourceFile], places: &Places) -> Vec<String> {
    let mut all = Vec::new();
    for source in sources {
        let others = source.flags.iter().filter(|flag| as_directive(flag).is_none());
        let mut flags: Vec<_> = others.cloned().collect();
        // A copy with another bound lies elsewhere, and still needs the headers beside the original.
        if source.derived_name.is_some()
            && let Some(folder) = source.path.parent()
        {
            flags.push(format!("-iquote{}", from_base(folder, places)));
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
        let files: Vec<_> = files.iter().map(|file| from_base(file, places)).collect();
        let mut flags = flags_of_sources(&scaffolding.sources, places);
        flags.extend_from_slice(&build.flags);
        flags.push("-lm".into());
        let is_ceedlings = framework == Framework::Ceedling && !places.is_one_file();
        let mut commands = Self {
            framework,
            compiler: build.command.clone(),
            program: None,
            tests: Executable { files: files.clone(), flags: Vec::new() },
            ceedling_folder: is_ceedlings.then(|| from_base(places.out, places)),
        };
        if scaffolding.library.is_some() {
            commands.tests.flags = flags;
            return commands;
        }

        let mut program = Executable::default();
        // With HARNESS defined, the test file is the program's harness and holds no tests.
        if has_harness {
            let include = from_base(&places.suite.join(HARNESS_FOLDER).join("include"), places);
            let multiple = "-Wl,--allow-multiple-definition";
            program.flags = vec!["-DHARNESS".into(), format!("-I{include}"), multiple.into()];
            program.files = files;
        }
        let sources = scaffolding.sources.iter();
        program.files.extend(sources.map(|source| from_base(&places.of_source(source), places)));
        program.flags.extend(flags);
        commands.program = Some(program);
        commands
    }

    pub fn compiler(&self) -> String {
        joined(&self.compiler)
    }

    /// Whether Ceedling builds the tests, so that [`Self::building`] does not apply.
    pub fn needs_ceedling(&self) -> bool {
        self.ceedling_folder.is_some()
    }

    /// The command that builds `run-tests`, and `subject` if there is a whole program, in `folder`.
    /// An empty path means the base folder.
    pub fn building(&self, folder: &Path) -> String {
        const UNITY: &str = r#" -I"$UNITY" "$UNITY/unity.c""#;
        let compiler = self.compiler();
        let [subject, tests, runner] = ["subject", "run-tests", "run-tests.c"]
            .map(|name| word(&folder.join(name).to_string_lossy()));
        let arguments = |each: &Executable| joined(&[&each.files[..], &each.flags].concat());

        let mut steps = Vec::new();
        if let Some(program) = &self.program {
            steps.push(format!("{compiler} -w -o {subject} {}", arguments(program)));
        }
        let framework = match self.framework {
            Framework::C => String::new(),
            Framework::Cmocka => " -lcmocka".into(),
            Framework::Unity => UNITY.into(),
            Framework::Ceedling => {
                let script = r#"ruby "$UNITY/../auto/generate_test_runner.rb""#;
                steps.push(format!("{script} {} {runner}", joined(&self.tests.files)));
                format!(" {runner}{UNITY}")
            }
        };
        steps.push(format!(
            "{compiler} -Wall -Wextra -o {tests} {}{framework}",
            arguments(&self.tests)
        ));
        steps.join(" && ")
    }

    /// The command that runs the tests, from the folder that they were built in.
    pub fn running(&self) -> &'static str {
        if self.program.is_some() { "./run-tests subject" } else { "./run-tests" }
    }

    pub fn for_user(&self) -> String {
        match &self.ceedling_folder {
            Some(folder) => format!("cd {} && ceedling test:all", word(folder)),
            None => format!("{} && {}", self.building(Path::new("")), self.running()),
        }
    }
}
