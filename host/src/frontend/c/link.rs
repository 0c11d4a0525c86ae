//! Linking a subject's objects with the runtime, after pointing their symbols at it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::build::{Build, Purpose, with_object};
use super::conventions::ASSUMES;
use super::cpp;
use super::symbols::{Symbols, plain_name};
use crate::sys::tool::tool_output;

pub const CODE_SECTION: &str = "covhound_text";
pub const DATA_SECTIONS: [&str; 2] = ["covhound_data", "covhound_bss"];

fn symbols_of(path: &Path) -> Result<Symbols> {
    with_object(path, |file| Ok(Symbols::of(file)))
}

impl Build {
    pub(super) fn link(&self, purpose: Purpose) -> Result<()> {
        let runtime = self.runtime(purpose).into_iter().chain(["conventions.c"]);
        let runtime: Vec<_> = runtime.map(|file| self.runtime_object(file)).collect();
        let objects: Vec<_> =
            (0..self.sources.len()).map(|unit| self.object(purpose, unit)).collect();
        let read_all = |paths: &[PathBuf]| {
            paths.iter().map(|path| symbols_of(path)).collect::<Result<Vec<_>>>()
        };
        let (units, mut ours) = (read_all(&objects)?, Symbols::joined(&read_all(&runtime)?));
        if purpose == Purpose::Judge {
            ours.needed.extend(self.needs_of_libgcov()?);
        }
        let subject = Symbols::joined(&units);
        let renames = renames(purpose, &subject, &ours);
        for (unit, (object, symbols)) in objects.iter().zip(&units).enumerate() {
            self.rewire(purpose, unit, object, symbols, &renames)?;
        }

        let mut command = self.cc();
        command.args(&objects).args(&runtime).args(&self.flags).args([
            "-fno-sanitize=all",
            "-lm",
            "-pthread",
            "-lrt",
            "-ldl",
        ]);
        // runtime/subject.h asks only whether these names are defined, so any address will do.
        let facts = [
            ("tests_functions", self.library.is_some()),
            ("uses_time_zone", subject.uses_time_zone()),
        ];
        for (fact, _) in facts.iter().filter(|(_, holds)| *holds) {
            command.arg(format!("-Wl,--defsym,covhound_{fact}=hook_sleep"));
        }
        command.args(self.conventions().iter().flat_map(|found| &found.aliases));
        let defined =
            units.iter().flat_map(|unit| &unit.defined).filter(|_| purpose == Purpose::Trace);
        command.args(defined.filter_map(|name| {
            Some(format!("-Wl,--defsym,{name}={}", cpp::traced_comparison(name)?))
        }));
        // Binding at the start keeps the dynamic linker's work off the subject's stack.
        command.args(match purpose {
            Purpose::Trace | Purpose::Search => {
                &["-no-pie", "-static-libgcc", "-Wl,-z,now,-z,relro"][..]
            }
            Purpose::Judge => &["--coverage", "-Wl,-u,__gcov_dump"],
            Purpose::Sanitized => &["-fsanitize=address,undefined"],
            Purpose::Plain | Purpose::Path => &[],
        });
        self.run(command.arg("-o").arg(self.program(purpose)), |message| {
            if message.contains("multiple definition") {
                "If old code defines a variable in a header, add `-- -fcommon`".into()
            } else {
                "Name the other source files too, put the libraries that it needs after `--`, or get stubs with `--function main`. \
                 Coverage is measured at -O0, where a plain `inline` function needs `-- -fgnu89-inline`".into()
            }
        })
        .map(drop)
    }

    fn needs_of_libgcov(&self) -> Result<BTreeSet<String>> {
        let path = tool_output(self.cc().arg("-print-file-name=libgcov.a"))?;
        let archive = std::fs::read(&*String::from_utf8_lossy(path.trim_ascii()))
            .context("cannot read this gcc's libgcov.a; install its development files")?;
        let mut members = Vec::new();
        for member in object::read::archive::ArchiveFile::parse(&*archive)?.members() {
            members.push(Symbols::of(&object::File::parse(member?.data(&*archive)?)?));
        }
        Ok(Symbols::joined(&members).needed)
    }

    /// Points an object's symbols at the runtime, and for a worker gathers its sections.
    fn rewire(
        &self,
        purpose: Purpose,
        unit: usize,
        object: &Path,
        symbols: &Symbols,
        renames: &str,
    ) -> Result<()> {
        let mut command = self.toolchain.objcopy();
        command.args(ASSUMES.map(|name| format!("--weaken-symbol={name}")));
        let mut renames = renames.to_owned();
        if purpose.is_worker() {
            for name in &symbols.counters {
                writeln!(renames, "{name} {}", counter_symbol(unit, &name["__gcov0.".len()..]))?;
            }
            let moved = |name| Some(format!("--rename-section={name}={}", worker_section(name)?));
            command.args(symbols.sections.iter().map(String::as_str).filter_map(moved));
        }
        let list = object.with_extension("renames");
        std::fs::write(&list, renames)?;
        tool_output(command.arg("--redefine-syms").arg(list).arg(object)).map(drop)
    }
}

/// The name of a function's counters in a worker. Static functions of two units may share a name.
pub fn counter_symbol(unit: usize, function: &str) -> String {
    format!("__gcov0.{unit}.{function}")
}

fn worker_section(name: &str) -> Option<&'static str> {
    match name {
        // Priority 100 is gcov's own, which a worker never runs.
        _ if name.ends_with(".00100") => Some("covhound_unused"),
        _ if name.starts_with(".init_array") => Some("covhound_init"),
        _ if name.starts_with(".fini_array") => Some("covhound_fini"),
        ".text" => Some(CODE_SECTION),
        // C++ gives each inline function a section.
        _ if name
            .strip_prefix(".text.")
            .is_some_and(|own| own.starts_with("_Z") && !cpp::is_standard(own)) =>
        {
            Some(CODE_SECTION)
        }
        ".data" => Some(DATA_SECTIONS[0]),
        ".bss" => Some(DATA_SECTIONS[1]),
        _ => None,
    }
}

/// objcopy's list of symbols to rename, for every unit of the subject.
fn renames(purpose: Purpose, subject: &Symbols, runtime: &Symbols) -> String {
    let prefixes = if purpose == Purpose::Trace { &["hook_", "traced_"][..] } else { &["hook_"] };
    let hooked = subject.needed.iter().filter_map(|name| {
        let mut hooks = prefixes.iter().map(|prefix| format!("{prefix}{}", plain_name(name)));
        // A worker has no libgcov to supply its wrappers of exec.
        let unwrapped = (purpose.is_worker() && name.starts_with("__gcov_exec"))
            .then(|| plain_name(name).into());
        Some((name, hooks.find(|hook| runtime.defined.contains(hook)).or(unwrapped)?))
    });
    // A subject's own `read` or `time` must not become the runtime's.
    let clashes = |name: &&String| {
        let is_main = *name == "main" && purpose.is_worker();
        (is_main || runtime.needed.contains(*name) || runtime.defined.contains(*name))
            && !ASSUMES.contains(&name.as_str())
    };
    let own =
        subject.defined.iter().filter(clashes).map(|name| (name, format!("covhound_own_{name}")));
    // objcopy refuses two symbols with one new name, so each further variant of a function stays unhooked.
    let by_new_name: BTreeMap<_, _> = hooked.chain(own).map(|(old, new)| (new, old)).collect();
    by_new_name.iter().fold("covhound_none covhound_nothing\n".into(), |list, (new, old)| {
        format!("{list}{old} {new}\n")
    })
}
