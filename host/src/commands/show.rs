//! `covhound show`: one test or finding, and a shell command that runs it without covhound.

use std::path::Path;

use anyhow::Result;

use crate::frontend::c::HARNESS_FOLDER;
use crate::model::finding::Finding;
use crate::model::language::Language;
use crate::model::suite::{self, BuildSpec, StoredInput, Suite, Test};
use crate::output::report::Context;
use crate::sys::error::bad_input;

pub enum Item {
    Test(Test),
    Finding(Finding),
}

pub struct Shown {
    pub item: Item,
    /// For any POSIX shell, in any folder. A library's tests have none.
    pub command: Option<String>,
}

/// `name` may also be just a test's number.
pub fn run(folder: &Path, name: &str) -> Result<Shown> {
    let Suite { subject: spec, tests, .. } = Suite::load(&folder.join(suite::FILE_NAME))?;
    let mut context = Context::load(folder)?;
    let number = |name: &str| name.strip_prefix("test-").unwrap_or(name).parse::<usize>().ok();
    let test = tests.iter().find(|test| {
        test.name == name || number(name).is_some() && number(&test.name) == number(name)
    });
    let findings =
        context.as_mut().map_or(Vec::new(), |context| std::mem::take(&mut context.findings));
    let finding =
        findings.into_iter().find(|finding| finding.name == name && finding.input.flaw().is_none());
    let Some(item) = test.cloned().map(Item::Test).or(finding.map(Item::Finding)) else {
        let known = tests.first().zip(tests.last());
        let known = known.map_or("It has no tests".into(), |(first, last)| {
            format!("Its tests go from {} to {}", first.name, last.name)
        });
        return Err(bad_input!(
            "{} has no test or finding named {name}. {known}",
            folder.display()
        ));
    };
    let (Item::Test(Test { input, .. }) | Item::Finding(Finding { input, .. })) = &item;
    let command = format!(
        "(\n  set -e\n  {}\n)",
        script(&folder.canonicalize()?, &spec, context.as_ref(), input)?.join("\n  ")
    );
    Ok(Shown { item, command: (!spec.tests_functions()).then_some(command) })
}

/// A `printf` of any bytes, written in printable ASCII.
fn printf(bytes: &[u8]) -> String {
    let escape = |(at, &byte): (usize, &u8)| match byte {
        b'\n' => "\\n".into(),
        b'%' => "%%".into(),
        b' '..=b'~' if !b"\\'".contains(&byte) && (at, byte) != (0, b'-') => {
            char::from(byte).to_string()
        }
        _ => format!("\\{byte:03o}"),
    };
    format!("printf '{}'", bytes.iter().enumerate().map(escape).collect::<String>())
}

/// One shell word that stands for exactly these bytes, unless they end in a newline.
fn word(bytes: impl AsRef<[u8]>) -> String {
    let printable =
        std::str::from_utf8(bytes.as_ref()).ok().filter(|text| !text.contains(char::is_control));
    let quoted = printable.and_then(|text| shlex::try_quote(text).ok());
    quoted.map_or_else(|| format!("\"$({})\"", printf(bytes.as_ref())), Into::into)
}

fn path_word(path: &Path) -> String {
    word(path.as_os_str().as_encoded_bytes())
}

fn script(
    folder: &Path,
    spec: &BuildSpec,
    context: Option<&Context>,
    input: &StoredInput,
) -> Result<Vec<String>> {
    let base = Context::base_folder(context, folder, &spec.sources).canonicalize()?;
    let near =
        |path: &Path| path_word(&Path::new(".").join(path.strip_prefix(&base).unwrap_or(path)));
    let is_python = spec.language() == Language::Python;
    let mut build: Vec<_> =
        context.map_or(vec!["gcc".into()], |context| context.compiler.iter().map(word).collect());
    build.extend(["-g -w -o \"$dir/subject\"".to_string()]);
    // The harness comes first, so that its assume function wins over the subject's own.
    let harness = folder.join(HARNESS_FOLDER);
    if harness.exists() {
        build.push(format!("-I {} {}/*.c", near(&harness.join("include")), near(&harness)));
    }
    for source in &spec.sources {
        match spec.derived.get(source) {
            Some(copy) => build.push(format!(
                "-iquote {} {}",
                near(base.join(source).parent().unwrap_or(&base)),
                near(&folder.join(copy))
            )),
            None => build.push(near(Path::new(source))),
        }
    }
    build.extend(
        context
            .map_or(&spec.flags, |context| &context.flags)
            .iter()
            .map(word)
            .chain(["-lm".into()]),
    );

    let mut lines = vec![
        "dir=$(mktemp -d); trap 'rm -rf \"$dir\"' EXIT".into(),
        format!("cd {}", path_word(&base)),
        if is_python {
            format!("script=$PWD/{}", near(Path::new(&spec.sources[0])))
        } else {
            build.join(" ")
        },
        "mkdir \"$dir/run\"; cd \"$dir/run\"".into(),
    ];
    lines.extend(
        input.files.iter().map(|(name, text)| format!("{} > ./{}", printf(&text.0), word(name))),
    );
    let mut run = format!(
        "{} | env -i TZ=UTC0 PATH=\"{}\"",
        printf(&input.stdin.0),
        if is_python { "$PATH" } else { "$dir" }
    );
    if !input.values.is_empty() {
        lines.push(format!("printf '%s\\n' {} > ../values", input.values.join(" ")));
        run.push_str(" COVHOUND_VALUES=../values");
    }
    let mut exact_word = |name: String, text: &[u8]| {
        if !text.ends_with(b"\n") {
            return word(text);
        }
        // A command substitution drops final newlines, so a dot guards them.
        lines.push(format!("{name}={}", word([text, b"."].concat())));
        format!("\"${{{name}%.}}\"")
    };
    for (number, (name, value)) in (1..).zip(&input.env) {
        run.push_str(&format!(" {name}={}", exact_word(format!("var{number}"), &value.0)));
    }
    // A test's own PATH would hide the program.
    run.push_str(match (is_python, input.env.contains_key("PATH")) {
        (true, false) => " python3 -X utf8 \"$script\"",
        (true, true) => " \"$(command -v python3)\" -X utf8 \"$script\"",
        (false, false) => " subject",
        (false, true) => " ../subject",
    });
    for (number, argument) in (1..).zip(&input.args) {
        run.push_str(&format!(" {}", exact_word(format!("arg{number}"), &argument.0)));
    }
    lines.push(run);
    Ok(lines)
}
