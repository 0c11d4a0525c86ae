//! The user's gcc, and the gcov and objcopy that belong to it.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::model::data_model::DataModel;
use crate::model::language::Language;
use crate::sys::error::bad_input;
use crate::sys::temporary;
use crate::sys::tool::{run_tool, tool_output};

const OLDEST_GCC: u32 = 11;
const CHOOSE_GCC: &str =
    "Install gcc 11 or later (on Debian, `apt install gcc libc6-dev`), or name one with --cc or CC";

/// A version of gcc or gcov. The format of coverage files may change with either number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Version {
    major: u32,
    minor: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

#[derive(Clone)]
pub struct Toolchain {
    /// The command as the user gave it.
    pub name: String,
    program: PathBuf,
    /// The words of the command after the first, such as `gcc` in `ccache gcc`.
    leading_arguments: Vec<String>,
    version: Version,
    objcopy: PathBuf,
    /// It changes when the compiler is replaced or set up differently.
    identity: String,
    /// What it builds with unless it is given flags.
    pub data_model: DataModel,
}

impl Toolchain {
    /// `cc` may be a path, or several words such as `ccache gcc`.
    pub fn find(cc: Option<&str>) -> Result<Self> {
        let name = cc.filter(|cc| !cc.trim().is_empty()).unwrap_or("gcc");
        let mut words = command_words(name);
        let Some(program) = locate(words.remove(0)).into_iter().next() else {
            bail!("the C compiler `{name}` was not found. {CHOOSE_GCC}");
        };
        // The last four fields are filled in by running the compiler.
        let mut toolchain = Self {
            name: name.into(),
            program,
            leading_arguments: words,
            version: Version::default(),
            objcopy: PathBuf::new(),
            identity: String::new(),
            data_model: DataModel::HOST,
        };
        let macros = tool_text(toolchain.cc().args(["-dM", "-E", "-x", "c", "/dev/null"]))
            .with_context(|| format!("`{name}` does not work as a C compiler. {CHOOSE_GCC}"))?;
        toolchain.version = toolchain.supported_version(&macros)?;
        if macro_number(&macros, "__SIZEOF_POINTER__") == Some(4) {
            toolchain.data_model = DataModel::HOST.narrowed();
        }
        let installed = toolchain.program.metadata()?.modified()?;
        toolchain.identity = format!("{:?} {installed:?} {macros}", toolchain.program);
        let Some(objcopy) = toolchain.companions("objcopy").into_iter().next() else {
            bail!("objcopy was not found. Install binutils (on Debian, `apt install binutils`)");
        };
        toolchain.objcopy = objcopy;
        Ok(toolchain)
    }

    /// Reads the compiler's version from its predefined macros. It fails for anything but a gcc
    /// that is new enough.
    fn supported_version(&self, macros: &str) -> Result<Version> {
        let name = &self.name;
        // clang defines `__GNUC__` too.
        if macro_number(macros, "__clang__").is_some() {
            bail!("`{name}` is really clang, whose coverage data gcov cannot judge. {CHOOSE_GCC}");
        }
        let major = macro_number(macros, "__GNUC__");
        let minor = macro_number(macros, "__GNUC_MINOR__");
        let (Some(major), Some(minor)) = (major, minor) else {
            bail!("`{name}` is not gcc. {CHOOSE_GCC}");
        };
        let version = Version { major, minor };
        if major < OLDEST_GCC {
            bail!("`{name}` is gcc {version}, which is too old. {CHOOSE_GCC}");
        }
        if macro_number(macros, "__linux__").is_none() {
            return Err(bad_input!(
                "`{name}` is a cross compiler, and covhound searches on your PC. Leave out --cc and CC. With -p, \
                 covhound takes the data model of the compiler that the database names"
            ));
        }
        Ok(version)
    }

    /// The programs that may be this compiler's `tool`, the likeliest first.
    fn companions(&self, tool: &str) -> Vec<PathBuf> {
        let mut names = Vec::new();
        names.extend(sibling(&self.program, tool));
        if let Ok(link_target) = self.program.canonicalize() {
            names.extend(sibling(&link_target, tool));
        }
        if let Ok(name) = tool_text(self.cc().arg(format!("-print-prog-name={tool}"))) {
            names.push(name.into());
        }
        names.push(format!("{tool}-{}", self.version.major).into());
        names.push(tool.into());
        names.into_iter().flat_map(locate).collect()
    }

    /// The gcov of the compiler's own version. If the user has `chosen` one, no other is tried.
    pub fn find_gcov(&self, chosen: Option<&Path>) -> Result<PathBuf> {
        let candidates = match chosen {
            Some(chosen) => locate(chosen),
            None => self.companions("gcov"),
        };
        let mut first_mismatch = None;
        for gcov in candidates {
            let banner = tool_text(Command::new(&gcov).arg("--version")).unwrap_or_default();
            let found = match gcov_version(&banner) {
                Some(version) if version == self.version => return Ok(gcov),
                Some(version) => format!("version {version}"),
                None => "not GCC's gcov".into(),
            };
            first_mismatch.get_or_insert(format!("{} is {found}", gcov.display()));
        }
        bail!(
            "`{}` is gcc {version} and needs the gcov of that version, but {}. Install gcov {version}, or name it with --gcov",
            self.name,
            first_mismatch.unwrap_or("no gcov was found".into()),
            version = self.version,
        )
    }

    /// What keeps it from building and running 32-bit programs, and the remedy. Only a trial tells,
    /// since the headers, the libraries and the kernel's support all come apart.
    pub fn obstacle_to_32_bits(&self, language: Language) -> Result<Option<String>> {
        if cfg!(not(target_arch = "x86_64")) {
            return Ok(Some("covhound can run 32-bit code only on x86-64".into()));
        }
        let (file, library, packages) = match language {
            Language::Cpp => (
                "trial.cpp",
                Some("-lstdc++"),
                ["g++-multilib", "glibc-devel.i686 and libstdc++-devel.i686"],
            ),
            _ => ("trial.c", None, ["gcc-multilib", "glibc-devel.i686"]),
        };
        let folder = temporary::build_folder()?;
        let [source, program] = [file, "trial"].map(|name| folder.path().join(name));
        std::fs::write(&source, "#include <errno.h>\nint main(void) { return 0; }\n")?;
        let mut build = self.cc();
        build.arg("-m32").arg(source).args(library).arg("-o").arg(&program);
        if !run_tool(build.env("TMPDIR", folder.path()))?.succeeded() {
            let [debian, fedora] = packages;
            return Ok(Some(format!(
                "`{}` has no 32-bit libraries. Install {debian} (on Fedora, {fedora})",
                self.name
            )));
        }
        let runs = Command::new(program).output().is_ok_and(|ran| ran.status.success());
        Ok((!runs).then(|| {
            "this system does not run 32-bit programs. Its kernel needs IA32 emulation".into()
        }))
    }

    pub fn version(&self) -> String {
        self.version.to_string()
    }

    pub fn identity(&self) -> &[u8] {
        self.identity.as_bytes()
    }

    pub fn cc(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.leading_arguments);
        command
    }

    /// The words that start the compiler in a shell, in any folder. A name that was found on `PATH`
    /// stays a name, and a path becomes absolute.
    pub fn words(&self) -> Vec<String> {
        let given = shlex::split(&self.name).unwrap_or_default();
        let program = match given.first() {
            Some(name) if !name.contains('/') => name.clone(),
            _ => self.program.to_string_lossy().into_owned(),
        };
        [&[program], &self.leading_arguments[..]].concat()
    }

    pub fn objcopy(&self) -> Command {
        Command::new(&self.objcopy)
    }
}

/// Splits a command as a shell would, into at least one word. The path of a file is one word even
/// if it has spaces.
fn command_words(command: &str) -> Vec<String> {
    match shlex::split(command) {
        Some(words) if !words.is_empty() && !Path::new(command).is_file() => words,
        _ => vec![command.to_owned()],
    }
}

fn tool_text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&tool_output(command)?).trim().to_owned())
}

/// Every program of this name, in the order that a shell would try them.
fn locate(name: impl AsRef<OsStr>) -> Vec<PathBuf> {
    let name = Path::new(name.as_ref());
    let candidates = if name.components().count() == 1 {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&search_path).map(|folder| folder.join(name)).collect()
    } else {
        vec![name.to_owned()]
    };
    let absolute = candidates.into_iter().filter_map(|path| std::path::absolute(path).ok());
    absolute.filter(|path| path.is_file()).collect()
}

/// The path beside `compiler` with the tool's name in place of `gcc`. For example, the gcov of
/// `/opt/bin/x86_64-linux-gnu-gcc-12` is `/opt/bin/x86_64-linux-gnu-gcov-12`.
fn sibling(compiler: &Path, tool: &str) -> Option<PathBuf> {
    let (before, after) = compiler.file_name()?.to_str()?.rsplit_once("gcc")?;
    Some(compiler.with_file_name(format!("{before}{tool}{after}")))
}

/// The number that a macro is defined as, in the output of `gcc -dM -E`.
fn macro_number(macros: &str, name: &str) -> Option<u32> {
    let mut definitions = macros.lines().filter_map(|line| line.strip_prefix("#define "));
    definitions.find_map(|definition| definition.strip_prefix(name)?.trim().parse().ok())
}

/// The version in a first line such as `gcov (Debian 12.2.0-14) 12.2.0`.
fn gcov_version(banner: &str) -> Option<Version> {
    let line = banner.lines().next().filter(|line| !line.contains("LLVM"))?;
    let (_vendor, version) = line.split_once(") ")?;
    let mut numbers = version.split(['.', ' ']);
    let major = numbers.next()?.parse().ok()?;
    let minor = numbers.next()?.parse().ok()?;
    Some(Version { major, minor })
}

#[test]
fn gcov_versions_are_read_from_each_vendors_banner() {
    for (banner, version) in [
        ("gcov (Debian 12.2.0-14+deb12u1) 12.2.0\nCopyright", Some((12, 2))),
        ("gcov (GCC) 14.2.1 20240912 (Red Hat 14.2.1-3)", Some((14, 2))),
        ("gcov (conda-forge gcc 16.2.0-7) 16.2.0", Some((16, 2))),
        ("LLVM (http://llvm.org/) 14.0", None),
        ("", None),
    ] {
        let version = version.map(|(major, minor)| Version { major, minor });
        assert_eq!(gcov_version(banner), version, "{banner}");
    }
}
