//! Runs gcc on a subject's sources: the command lines, and the errors that the user sees.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::compile_cache::{self, Origin};
use super::folder::BuildFolder;
use super::header_copies::{HeaderText, Mirror};
use super::sources::{self, Source};
use super::toolchain::Toolchain;
use super::{cpp, runtime};
use crate::frontend::diagnostics;
use crate::model::coverage::Place;
use crate::model::data_model::DataModel;
use crate::model::language::Language;
use crate::sys::error::bad_input;
use crate::sys::process::{Finished, parallel_map};
use crate::sys::temporary;
use crate::sys::text::visible_lines;
use crate::sys::tool::run_tool;

/// These make a new gcc accept C that an old one did.
pub const OLD_C_FLAGS: [&str; 2] = ["-std=gnu17", "-fpermissive"];

/// A worker needs fixed addresses, and none of the checks that differ between distributions.
pub const WORKER_FLAGS: [&str; 5] = [
    "-fno-pic",
    "-fno-pie",
    "-fno-stack-protector",
    "-fprofile-update=single",
    "-U_FORTIFY_SOURCE",
];

/// The subfolder of a build that holds the epilogues of a library's sources.
pub const EPILOGUES: &str = "covhound-epilogues";

/// The subfolder that holds changed copies of headers.
const MIRROR: &str = "covhound-headers";

/// These follow the user's flags, and so override them: coverage is defined at -O0, and covhound
/// must be able to read and rewrite the objects.
const OVERRIDING_FLAGS: [&str; 10] = [
    "-O0",
    "-w",
    "-pipe",
    "-g0",
    "-gz=none",
    "-gno-split-dwarf",
    "-fno-lto",
    "-fno-function-sections",
    "-fno-data-sections",
    "-fno-sanitize=all",
];

const MESSAGE_LINES_SHOWN: usize = 40;

/// gcc, set up for one list of sources. They need not compile.
pub struct Compiler {
    pub toolchain: Toolchain,
    /// The folder that the user's paths and flags are relative to.
    pub base: PathBuf,
    pub folder: BuildFolder,
    pub sources: Vec<Source>,
    /// The user's flags for all sources, with any that covhound had to add.
    pub flags: Vec<String>,
    /// Its flags come before all others, so that those of a source still win.
    pub data_model: DataModel,
    /// The macros that choose the widths of libc's types in a 32-bit build. The runtime needs the
    /// subject's, since the two pass such types to each other.
    pub width_macros: &'static [&'static str],
}

/// A command that compiles another text in the place of a source.
pub struct TextCommand {
    pub command: Command,
    /// The file that holds the text.
    pub path: PathBuf,
    pub mirror: Option<Mirror>,
    /// Holds that file, and has room for the command's output.
    pub folder: TempDir,
}

impl Compiler {
    pub fn new(
        toolchain: &Toolchain,
        base: PathBuf,
        sources: Vec<Source>,
        flags: Vec<String>,
        data_model: DataModel,
    ) -> Result<Self> {
        let folder = BuildFolder::new()?;
        for source in &sources {
            if let Some(name) = &source.derived_name {
                runtime::write(&folder.path(name), &source.text)?;
            }
        }
        let toolchain = toolchain.clone();
        Ok(Self { toolchain, base, folder, sources, flags, data_model, width_macros: &[] })
    }

    /// A compiler in a new folder, with another text for each source.
    pub fn with_texts(&self, texts: Vec<Vec<u8>>) -> Result<Self> {
        let mut sources = self.sources.clone();
        for (unit, (source, text)) in sources.iter_mut().zip(texts).enumerate() {
            source.text = text;
            source.probed = None;
            source.derived_name = Some(self.copy_name("changed", unit));
        }
        let mut changed = Self::new(
            &self.toolchain,
            self.base.clone(),
            sources,
            self.flags.clone(),
            self.data_model,
        )?;
        changed.width_macros = self.width_macros;
        // `__FILE__` must not tell a copy from its original, or their outputs would differ.
        for (copy, original) in changed.sources.iter().zip(&self.sources) {
            let from = changed.compiled_path(copy);
            let to = self.compiled_path(original);
            changed.flags.push(format!("-fmacro-prefix-map={}={}", from.display(), to.display()));
        }
        Ok(changed)
    }

    /// From now on, its changed sources are compiled with these texts of the project's headers.
    pub fn change_headers(&mut self, headers: &[HeaderText]) -> Result<()> {
        let mirror = Mirror::write(self.folder.path(MIRROR), headers)?;
        for source in &mut self.sources {
            source.mirror.clone_from(&mirror);
        }
        Ok(())
    }

    pub fn language(&self) -> Language {
        Language::of_all(self.sources.iter().map(|source| &source.name))
    }

    /// Where a changed copy of a source belongs under `folder`.
    pub fn copy_name(&self, folder: &str, unit: usize) -> String {
        sources::copy_name(folder, &self.sources[unit].path, &self.sources[..unit])
    }

    /// The file that gcc is given for a source: the user's own, or its changed copy.
    fn compiled_path(&self, source: &Source) -> PathBuf {
        match &source.derived_name {
            Some(name) => self.folder.path(name),
            None => source.path.clone(),
        }
    }

    /// Turns a path that gcc reports into the name that the user should see.
    pub fn name_file(&self, path: &str) -> String {
        let path = Path::new(path);
        if let Some(source) = self.sources.iter().find(|each| self.compiled_path(each) == path) {
            source.name.clone()
        } else if path.parent().is_some_and(|folder| folder.ends_with(EPILOGUES)) {
            Place::GENERATED_FILE.into()
        } else {
            path.strip_prefix(&self.base).unwrap_or(path).to_string_lossy().into_owned()
        }
    }

    /// gcc for the subject's data model, with no other arguments yet.
    pub fn command(&self) -> Command {
        let mut command = self.command_for_host();
        command.args(self.data_model.flags());
        command
    }

    /// gcc with no arguments yet.
    pub fn command_for_host(&self) -> Command {
        let mut command = self.toolchain.cc();
        command.current_dir(&self.base);
        // gcc's own temporary files then go away with the folder, even if it is killed.
        command.env("TMPDIR", self.folder.root());
        // `__DATE__` and `__TIME__` must be the same in every run.
        command.env("SOURCE_DATE_EPOCH", "1700000000");
        command
    }

    /// gcc with a source's flags, and with no file to compile yet.
    pub fn command_with_flags_of(&self, source: &Source) -> Command {
        let mut command = self.command();
        command.arg("-I").arg(self.folder.path("include"));
        let flags = source.flags.iter().chain(&self.flags);
        match &source.mirror {
            Some(mirror) => command.args(mirror.flags(flags, &self.base)),
            None => command.args(flags),
        };
        command.args(source.renames.iter().map(|(old, new)| format!("-D{old}={new}")));
        command.args(OVERRIDING_FLAGS);
        command
    }

    /// gcc with a source and its flags. The caller adds what to make of it.
    pub fn command_for(&self, source: &Source) -> Command {
        let mut command = self.command_with_flags_of(source);
        for prelude in &source.preludes {
            command.arg("-include").arg(prelude);
        }
        if source.derived_name.is_some() {
            // A copy lies elsewhere, and still needs the headers beside its original.
            if let Some(folder) = source.path.parent() {
                if let Some(mirror) = &source.mirror {
                    command.arg("-iquote").arg(mirror.twin(folder));
                }
                command.arg("-iquote").arg(folder);
            }
            command.arg("-include").arg(self.folder.path("mutants.h"));
        }
        let path = self.compiled_path(source);
        if let Some(epilogue) = &source.epilogue {
            command.arg("-include").arg(path).args(["-x", "c"]).arg(epilogue);
        } else if Language::of(&source.name) == Language::Cpp {
            command.arg(cpp::system_headers(source.flags.iter().chain(&self.flags)));
            command.args(["-x", "c++"]).arg(path);
        } else {
            command.args(["-x", "c"]).arg(path);
        }
        command
    }

    /// Like [`Self::command_for`], but on a file that holds the source's preprocessed text.
    pub fn command_for_preprocessed(&self, source: &Source, path: &Path) -> Command {
        let mut command = self.command_with_flags_of(source);
        command.args(["-x", "cpp-output"]).arg(path);
        command
    }

    /// Like [`Self::command_for`], but on another text of the source with index `unit`, and of the
    /// project's headers if any are given.
    pub fn command_for_text(
        &self,
        unit: usize,
        text: &[u8],
        headers: &[HeaderText],
    ) -> Result<TextCommand> {
        let original = &self.sources[unit];
        let folder = temporary::build_subfolder(self.folder.root())?;
        let path = folder.path().join(original.path.file_name().unwrap_or_default());
        std::fs::write(&path, text)?;
        let derived_name = Some(path.to_string_lossy().into_owned());
        let mirror = Mirror::write(folder.path().join(MIRROR), headers)?;
        let copy =
            Source { derived_name, epilogue: None, mirror: mirror.clone(), ..original.clone() };
        let mut command = self.command_for(&copy);
        // Two texts are compared by their object code, so the folder's random name must not be in it.
        command.arg(format!("-fmacro-prefix-map={}=", folder.path().display()));
        Ok(TextCommand { command, path, mirror, folder })
    }

    /// Runs gcc on the user's code and returns its stdout. A failure is bad input, whose message
    /// ends with the advice that `advise` gives for gcc's own.
    pub fn run(&self, command: &mut Command, advise: impl Fn(&str) -> String) -> Result<Vec<u8>> {
        self.stdout_of(run_tool(command)?, advise)
    }

    fn stdout_of(&self, finished: Finished, advise: impl Fn(&str) -> String) -> Result<Vec<u8>> {
        if finished.succeeded() {
            return Ok(finished.stdout);
        }
        let mut message = visible_lines(&finished.stderr);
        for source in &self.sources {
            message = message.replace(&*self.compiled_path(source).to_string_lossy(), &source.name);
        }
        let advice = advise(&message);
        let lines: Vec<_> = message.lines().take(MESSAGE_LINES_SHOWN).collect();
        Err(bad_input!("the subject does not build:\n{}\n{advice}", lines.join("\n")))
    }

    /// Like [`Self::run`], with the advice that fits a source which does not compile.
    pub fn compile(&self, command: &mut Command) -> Result<Vec<u8>> {
        self.stdout_of(run_tool(command)?, |message| self.advice_on_source(message))
    }

    /// Like [`Self::compile`], for a command that only writes these files. They come from the cache
    /// if an earlier run has made them.
    pub fn compile_cached(&self, command: &mut Command, outputs: &[PathBuf]) -> Result<()> {
        let finished = self.try_cached(command, outputs)?;
        self.stdout_of(finished, |message| self.advice_on_source(message))?;
        Ok(())
    }

    /// Like [`Self::compile_cached`], but code that does not compile is no error.
    pub fn try_cached(&self, command: &mut Command, outputs: &[PathBuf]) -> Result<Finished> {
        compile_cache::run(self, Origin::Subject, command, outputs)
    }

    fn advice_on_source(&self, message: &str) -> String {
        if diagnostics::lacks_cpp_compiler(message) {
            return "This gcc has no C++ compiler. Install g++ (on Debian, `apt install g++`)"
                .into();
        }
        let mut advice: Vec<_> = self
            .sources
            .iter()
            .filter_map(|source| Language::extension_note(&source.name))
            .collect();
        advice.push("Mend the source, or put the flags that it needs after `--`".into());
        advice.join("\n")
    }

    pub fn check_syntax(&self) -> Result<()> {
        parallel_map(&self.sources, |source| {
            self.compile_cached(self.command_for(source).arg("-fsyntax-only"), &[])
        })?;
        Ok(())
    }
}
