//! The shell commands that build exported tests in C. They start from the base folder.

use std::path::{Path, PathBuf};

use super::bare_metal::{BareMetal, QEMU};
use super::flags;
use super::target::{Framework, Places};
use crate::frontend::scaffolding::SourceFile;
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
    /// Whether the tests need no operating system.
    pub is_bare_metal: bool,
    /// Present if they are built for an emulated board.
    emulation: Option<Emulation>,
}

/// What only the build for QEMU needs, and a build for a real board does not.
struct Emulation {
    machine: &'static str,
    arguments: Vec<String>,
}

/// What the compiler is given. Paths start from the base folder.
#[derive(Default)]
pub(super) struct Executable {
    pub files: Vec<String>,
    pub flags: Vec<String>,
    /// The files that need other flags than `files` do, and so are compiled beforehand.
    pub apart: Vec<Executable>,
}

/// An exported file that is compiled, with those of its source's flags that it needs.
pub(super) struct Compiled {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

fn word(text: &str) -> String {
    // shlex also quotes these signs, which mean nothing to a shell within an option.
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./=,+".contains(letter);
    if text.starts_with('-') && text.chars().all(is_plain) {
        return text.into();
    }
    shlex::try_quote(text).map_or(String::new(), Into::into)
}

/// Whether a flag, which is joined to its argument, means nothing before the last step.
fn is_only_for_linker(flag: &str) -> bool {
    !flag.starts_with('-')
        || ["-l", "-L", "-Wl,", "-static"].iter().any(|start| flag.starts_with(start))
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

/// A copy with another bound lies elsewhere, and still needs the headers beside the original.
pub(super) fn flags_for_copies(sources: &[SourceFile], places: &Places) -> Vec<String> {
    let copies = sources.iter().filter(|source| source.derived_name.is_some());
    let folders = copies.filter_map(|source| source.path.parent());
    flags::merged([&folders
        .map(|folder| format!("-iquote{}", from_base(folder, places)))
        .collect()])
}

impl Commands {
    fn new(build: &ManualBuild, framework: Framework, tests: Executable) -> Self {
        Self {
            framework,
            compiler: build.command.clone(),
            program: None,
            tests,
            ceedling_folder: None,
            is_bare_metal: false,
            emulation: None,
        }
    }

    /// The commands for a whole program, whose tests are the one file at `path`.
    pub(super) fn of_program(
        build: &ManualBuild,
        sources: &[SourceFile],
        framework: Framework,
        places: &Places,
        path: &Path,
        has_harness: bool,
    ) -> Self {
        let files = vec![from_base(path, places)];
        let mut program = Executable::default();
        // With HARNESS defined, the test file is the program's harness and holds no tests.
        if has_harness {
            let include = from_base(&places.suite.join(HARNESS_FOLDER).join("include"), places);
            let multiple = "-Wl,--allow-multiple-definition";
            program.flags = vec!["-DHARNESS".into(), format!("-I{include}"), multiple.into()];
            program.files.clone_from(&files);
        }
        program
            .files
            .extend(sources.iter().map(|source| from_base(&places.of_source(source), places)));
        program.flags.extend(flags_for_copies(sources, places));
        program.flags.extend_from_slice(&build.flags);
        program.flags.push("-lm".into());
        let tests = Executable { files, ..Executable::default() };
        Self { program: Some(program), ..Self::new(build, framework, tests) }
    }

    /// The commands for a library. `common` are the flags for all of its `files`, and `support` is
    /// the code that runs the tests, unless that lies in the only file.
    pub(super) fn of_library(
        build: &ManualBuild,
        framework: Framework,
        places: &Places,
        (files, support): (&[Compiled], Option<PathBuf>),
        common: &[String],
    ) -> Self {
        let own_flags: Vec<_> = files.iter().map(|file| &file.flags).collect();
        let all_flags = [flags::merged(own_flags.iter().copied()), common.to_vec()].concat();
        let is_ceedlings = framework == Framework::Ceedling && support.is_some();
        let needs_own_steps = all_flags.iter().any(|flag| flags::changes_layout(flag))
            || !flags::can_be_merged(&own_flags, places.base);

        let mut tests = Executable::default();
        if needs_own_steps && support.is_some() {
            let for_compiler = common.iter().filter(|flag| !is_only_for_linker(flag));
            for file in files {
                let flags: Vec<_> =
                    file.flags.iter().chain(for_compiler.clone()).cloned().collect();
                let path = from_base(&file.path, places);
                match tests.apart.iter_mut().find(|group| group.flags == flags) {
                    Some(group) => group.files.push(path),
                    None => {
                        tests.apart.push(Executable { files: vec![path], flags, apart: Vec::new() })
                    }
                }
            }
            tests.flags.extend(common.iter().filter(|flag| !flags::changes_layout(flag)).cloned());
        } else {
            tests.files.extend(files.iter().map(|file| from_base(&file.path, places)));
            tests.flags = all_flags;
        }
        tests.files.extend(support.map(|path| from_base(&path, places)));
        tests.flags.push("-lm".into());
        let ceedling_folder = is_ceedlings.then(|| from_base(places.out, places));
        Self { ceedling_folder, ..Self::new(build, framework, tests) }
    }

    /// Makes them the commands for bare metal. `start_up` is the file with the code that starts
    /// QEMU's board, unless that lies in the only file.
    pub(super) fn for_bare_metal(
        &mut self,
        bare_metal: &BareMetal,
        start_up: Option<PathBuf>,
        formats_reals: bool,
        places: &Places,
    ) {
        self.is_bare_metal = true;
        // With the first two, the marks around a source's variables would enclose none. A sanitizer
        // needs an operating system.
        let is_unfit = |flag: &String| {
            ["-fdata-sections", "-flto", "-fsanitize="].iter().any(|start| flag.starts_with(start))
        };
        self.tests.flags.retain(|flag| !is_unfit(flag));
        self.tests.apart.iter_mut().for_each(|group| group.flags.retain(|flag| !is_unfit(flag)));
        if let Some(machine) = bare_metal.machine {
            self.compiler.clone_from(&bare_metal.cross_compiler);
            // The compiler's own words already hold the flags that choose the data model.
            self.tests.flags.retain(|flag| !self.compiler.contains(flag));
            if formats_reals && self.compiler.iter().any(|word| word.ends_with("nano.specs")) {
                self.tests.flags.push("-Wl,-u,_printf_float".into());
            }
            let start_up = start_up.map_or("-DON_QEMU".into(), |path| from_base(&path, places));
            let arguments = [&start_up, "-nostartfiles", "--specs=nosys.specs", machine.placement];
            self.emulation = Some(Emulation {
                machine: machine.name,
                arguments: arguments.map(String::from).into(),
            });
        }
        if self.framework == Framework::Unity {
            let output = [
                "-DUNITY_OUTPUT_CHAR=test_putchar",
                "-DUNITY_OUTPUT_CHAR_HEADER_DECLARATION=test_putchar(int)",
            ];
            self.compiler.extend(output.map(String::from));
        }
    }

    /// With 32-bit pointers, Unity would compare only the lower half of a 64-bit integer.
    pub(super) fn compare_64_bits(&mut self) {
        if matches!(self.framework, Framework::Unity | Framework::Ceedling) {
            self.compiler.push("-DUNITY_SUPPORT_64".into());
        }
    }

    /// The programs that build and run the tests for an emulated board, if they are for one.
    pub fn emulation_tools(&self) -> Option<[&str; 2]> {
        self.emulation.as_ref().map(|_| [&self.compiler[0], QEMU])
    }

    /// Whether some files need other flags than the rest.
    pub fn has_files_apart(&self) -> bool {
        !self.tests.apart.is_empty()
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
        const UNITY_HEADERS: &str = r#" -I"$UNITY""#;
        const UNITY: &str = r#" -I"$UNITY" "$UNITY/unity.c""#;
        let compiler = self.compiler();
        let tests = if self.emulation.is_some() { "run-tests.elf" } else { "run-tests" };
        let [subject, tests, runner] = ["subject", tests, "run-tests.c"]
            .map(|name| word(&folder.join(name).to_string_lossy()));
        let arguments = |each: &Executable| joined(&[&each.files[..], &each.flags].concat());

        let mut steps = Vec::new();
        if let Some(program) = &self.program {
            steps.push(format!("{compiler} -w -o {subject} {}", arguments(program)));
        }
        // `-r` joins the objects of several files into one, so each set of flags takes one step.
        let mut objects = String::new();
        for (group, number) in self.tests.apart.iter().zip(1..) {
            let object = word(&folder.join(format!("run-tests-{number}.o")).to_string_lossy());
            let headers = if self.framework == Framework::Unity { UNITY_HEADERS } else { "" };
            steps.push(format!(
                "{compiler} -Wall -Wextra -r -o {object} {}{headers}",
                arguments(group)
            ));
            objects += &format!("{object} ");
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
        if let Some(emulation) = &self.emulation {
            objects += &format!("{} ", joined(&emulation.arguments));
        }
        steps.push(format!(
            "{compiler} -Wall -Wextra -o {tests} {objects}{}{framework}",
            arguments(&self.tests)
        ));
        steps.join(" && ")
    }

    /// The command that runs the tests, from the folder that they were built in.
    pub fn running(&self) -> String {
        match (&self.emulation, &self.program) {
            // The tests print to the board's UART, and give their exit status through semihosting.
            (Some(Emulation { machine, .. }), _) => {
                format!(
                    "{QEMU} -M {machine} -display none -serial stdio -semihosting -kernel run-tests.elf"
                )
            }
            (None, Some(_)) => "./run-tests subject".into(),
            (None, None) => "./run-tests".into(),
        }
    }

    pub fn for_user(&self) -> String {
        match &self.ceedling_folder {
            Some(folder) => format!("cd {} && ceedling test:all", word(folder)),
            None => format!("{} && {}", self.building(Path::new("")), self.running()),
        }
    }
}
