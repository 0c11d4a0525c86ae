//! A script for any POSIX shell that builds a whole program and runs one input, without covhound.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::report::RunContext;
use crate::frontend::{self, HARNESS_FOLDER};
use crate::model::suite::{BuildSpec, StoredInput};

/// `folder` is the suite's, and `context` is from its report, if it has one. The script runs in a
/// subshell, so that pasting it changes nothing in the user's own shell.
pub fn script(
    folder: &Path,
    spec: &BuildSpec,
    context: Option<&RunContext>,
    input: &StoredInput,
) -> Result<String> {
    let folder = folder.canonicalize()?;
    let base = RunContext::base_folder(context, &folder, &spec.sources).canonicalize()?;
    let mut script = Script { base, lines: Vec::new() };
    script.add("dir=$(mktemp -d); trap 'rm -rf \"$dir\"' EXIT");
    script.add(format!("cd {}", path_word(&script.base)));

    // A test that sets PATH itself would hide the program, which then needs its path spelt out.
    let sets_path = input.env.contains_key("PATH");
    let (search_path, program) = match frontend::script_interpreter(spec.language()) {
        Some((interpreter, options)) => {
            script.add(format!("script=$PWD/{}", script.relative(Path::new(&spec.sources[0]))));
            let interpreter = if sets_path {
                format!("\"$(command -v {interpreter})\"")
            } else {
                interpreter.into()
            };
            ("$PATH", format!("{interpreter} {options} \"$script\""))
        }
        None => {
            script.add(script.compile_command(&folder, spec, context));
            ("$dir", if sets_path { "../subject" } else { "subject" }.into())
        }
    };
    script.add_run(input, search_path, &program);
    Ok(format!("(\n  set -e\n  {}\n)", script.lines.join("\n  ")))
}

struct Script {
    /// The folder that the suite's paths are relative to.
    base: PathBuf,
    lines: Vec<String>,
}

impl Script {
    fn add(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    /// A path as a word, relative to the base folder if it lies in that.
    fn relative(&self, path: &Path) -> String {
        path_word(&Path::new(".").join(path.strip_prefix(&self.base).unwrap_or(path)))
    }

    fn compile_command(
        &self,
        folder: &Path,
        spec: &BuildSpec,
        context: Option<&RunContext>,
    ) -> String {
        let mut words = match context {
            Some(context) => context.compiler.iter().map(word).collect(),
            None => vec!["gcc".to_owned()],
        };
        words.push("-g -w -o \"$dir/subject\"".into());
        // The harness comes first, so that its assume function wins over the subject's own.
        let harness = folder.join(HARNESS_FOLDER);
        if harness.exists() {
            let include = self.relative(&harness.join("include"));
            words.push(format!("-I {include} {}/*.c", self.relative(&harness)));
        }
        for source in &spec.sources {
            if let Some(copy) = spec.derived.get(source) {
                let original = self.base.join(source);
                let headers = self.relative(original.parent().unwrap_or(&self.base));
                words.push(format!("-iquote {headers} {}", self.relative(&folder.join(copy))));
            } else {
                words.push(self.relative(Path::new(source)));
            }
        }
        let flags = context.map_or(&spec.flags, |context| &context.flags);
        words.extend(flags.iter().map(word));
        words.push("-lm".into());
        words.join(" ")
    }

    /// Runs the program in an empty folder and an empty environment, as a test does.
    fn add_run(&mut self, input: &StoredInput, search_path: &str, program: &str) {
        self.add("mkdir \"$dir/run\"; cd \"$dir/run\"");
        for (name, text) in &input.files {
            self.add(format!("{} > ./{}", printf(&text.0), word(name)));
        }
        let mut words =
            vec![format!("{} | env -i TZ=UTC0 PATH=\"{search_path}\"", printf(&input.stdin.0))];
        if !input.values.is_empty() {
            self.add(format!("printf '%s\\n' {} > ../values", input.values.join(" ")));
            words.push("COVHOUND_VALUES=../values".into());
        }
        for (number, (name, value)) in (1..).zip(&input.env) {
            words.push(format!("{name}={}", self.exact_word(&format!("var{number}"), &value.0)));
        }
        words.push(program.into());
        for (number, argument) in (1..).zip(&input.args) {
            words.push(self.exact_word(&format!("arg{number}"), &argument.0));
        }
        self.add(words.join(" "));
    }

    /// Like [`word`], for any bytes. A command substitution drops final newlines. So such a text goes
    /// into a variable with a dot after it, and the word takes the dot off again.
    fn exact_word(&mut self, variable: &str, text: &[u8]) -> String {
        if !text.ends_with(b"\n") {
            return word(text);
        }
        self.add(format!("{variable}={}", word([text, b"."].concat())));
        format!("\"${{{variable}%.}}\"")
    }
}

/// A `printf` command that prints any bytes, and is itself printable ASCII.
fn printf(bytes: &[u8]) -> String {
    let mut format = String::new();
    for (at, &byte) in bytes.iter().enumerate() {
        // A leading dash would be taken for an option.
        let is_special = matches!(byte, b'\\' | b'\'') || (at == 0 && byte == b'-');
        match byte {
            b'\n' => format += "\\n",
            b'%' => format += "%%",
            b' '..=b'~' if !is_special => format.push(byte.into()),
            _ => format += &format!("\\{byte:03o}"),
        }
    }
    format!("printf '{format}'")
}

/// One shell word that stands for exactly these bytes, unless they end in a newline.
fn word(bytes: impl AsRef<[u8]>) -> String {
    if let Ok(text) = std::str::from_utf8(bytes.as_ref())
        && !text.contains(char::is_control)
        && let Ok(quoted) = shlex::try_quote(text)
    {
        return quoted.into();
    }
    format!("\"$({})\"", printf(bytes.as_ref()))
}

fn path_word(path: &Path) -> String {
    word(path.as_os_str().as_encoded_bytes())
}
