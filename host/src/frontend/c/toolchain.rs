//! The user's gcc, and the gcov and objcopy that belong to it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, bail};

use crate::sys::tool::tool_output;

const OLDEST_GCC: u32 = 11;
const CHOOSE_GCC: &str =
    "Install gcc 11 or later (on Debian, `apt install gcc libc6-dev`), or name one with --cc or CC";

/// Major and minor. The format of gcov's files is tied to both.
type Version = (u32, u32);

#[derive(Clone)]
pub struct Toolchain {
    /// The command as the user gave it.
    pub name: String,
    program: PathBuf,
    leading_arguments: Vec<String>,
    version: Version,
    objcopy: PathBuf,
}

fn tool_text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&tool_output(command)?).trim().to_owned())
}

/// Every program of this name, in the order that a shell would try them.
fn locate(name: impl AsRef<OsStr>) -> Vec<PathBuf> {
    let name = Path::new(name.as_ref());
    let folders = match name.components().count() {
        1 => std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect(),
        _ => vec![PathBuf::new()],
    };
    let paths =
        folders.into_iter().filter_map(|folder| std::path::absolute(folder.join(name)).ok());
    paths.filter(|path| path.is_file()).collect()
}

/// The version in a first line such as `gcov (Debian 12.2.0-14) 12.2.0`.
fn gcov_version(banner: &str) -> Option<Version> {
    let line = banner.lines().next().filter(|line| !line.contains("LLVM"))?;
    let mut numbers = line.split_once(") ")?.1.split(['.', ' ']);
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

impl Toolchain {
    /// `cc` may be a path, or several words such as `ccache gcc`.
    pub fn find(cc: Option<&str>) -> Result<Self> {
        let name = cc.filter(|cc| !cc.trim().is_empty()).unwrap_or("gcc");
        let split =
            shlex::split(name).filter(|words| !words.is_empty() && !Path::new(name).is_file());
        let mut words = split.unwrap_or_else(|| vec![name.to_owned()]);
        let Some(program) = locate(words.remove(0)).into_iter().next() else {
            bail!("the C compiler `{name}` was not found. {CHOOSE_GCC}");
        };
        let objcopy = PathBuf::new();
        let mut found =
            Self { name: name.into(), program, leading_arguments: words, version: (0, 0), objcopy };

        let macros =
            tool_text(found.cc().args(["-dM", "-E", "-x", "c", "/dev/null"])).map_err(|error| {
                error.context(format!("`{name}` does not work as a C compiler. {CHOOSE_GCC}"))
            })?;
        let number = |name: &str| {
            macros.lines().find_map(|line| {
                line.strip_prefix("#define ")?.strip_prefix(name)?.trim().parse().ok()
            })
        };
        if number("__clang__").is_some() {
            bail!("`{name}` is really clang, whose coverage data gcov cannot judge. {CHOOSE_GCC}");
        }
        found.version = match number("__GNUC__").zip(number("__GNUC_MINOR__")) {
            Some(version) if version.0 >= OLDEST_GCC => version,
            Some((major, minor)) => {
                bail!("`{name}` is gcc {major}.{minor}, which is too old. {CHOOSE_GCC}")
            }
            None => bail!("`{name}` is not gcc. {CHOOSE_GCC}"),
        };
        found.objcopy = found.companions("objcopy").into_iter().next().ok_or_else(|| {
            anyhow!("objcopy was not found. Install binutils (on Debian, `apt install binutils`)")
        })?;
        Ok(found)
    }

    /// Where a tool that goes with this compiler might be, the likeliest first.
    fn companions(&self, tool: &str) -> Vec<PathBuf> {
        let compilers = [Some(self.program.clone()), self.program.canonicalize().ok()];
        let siblings = compilers.into_iter().flatten().filter_map(|compiler| {
            let (before, after) = compiler.file_name()?.to_str()?.rsplit_once("gcc")?;
            Some(compiler.with_file_name(format!("{before}{tool}{after}")))
        });
        let told = tool_text(self.cc().arg(format!("-print-prog-name={tool}"))).ok();
        let names = told.into_iter().chain([format!("{tool}-{}", self.version.0), tool.to_owned()]);
        siblings.chain(names.map(PathBuf::from)).flat_map(locate).collect()
    }

    /// The gcov of the compiler's own version. `chosen` is the only one tried, if it is given.
    pub fn find_gcov(&self, chosen: Option<&Path>) -> Result<PathBuf> {
        let mut mismatch = None;
        for gcov in chosen.map_or_else(|| self.companions("gcov"), locate) {
            let version = tool_text(Command::new(&gcov).arg("--version"))
                .ok()
                .and_then(|text| gcov_version(&text));
            if version == Some(self.version) {
                return Ok(gcov);
            }
            let what = version.map_or("not GCC's gcov".into(), |(major, minor)| {
                format!("version {major}.{minor}")
            });
            mismatch.get_or_insert(format!("{} is {what}", gcov.display()));
        }
        bail!(
            "`{}` is gcc {version} and needs the gcov of that version, but {}. Install gcov {version}, or name it with --gcov",
            self.name,
            mismatch.unwrap_or("no gcov was found".into()),
            version = self.version(),
        )
    }

    pub fn version(&self) -> String {
        format!("{}.{}", self.version.0, self.version.1)
    }

    pub fn cc(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.leading_arguments);
        command
    }

    /// The words that start the compiler in a shell.
    pub fn words(&self) -> Vec<String> {
        let first = shlex::split(&self.name).and_then(|words| words.into_iter().next());
        let on_path = first.filter(|word| !word.contains('/'));
        let program = on_path.unwrap_or_else(|| self.program.to_string_lossy().into_owned());
        [&[program], &self.leading_arguments[..]].concat()
    }

    pub fn objcopy(&self) -> Command {
        Command::new(&self.objcopy)
    }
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
        assert_eq!(gcov_version(banner), version, "{banner}");
    }
}
