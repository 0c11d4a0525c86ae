//! Gives a build as much of its target's data model as the host can have, and says what is left.

use std::collections::BTreeMap;

use anyhow::Result;

use super::facts::Target;
use super::{known, probe};
use crate::frontend::Tools;
use crate::frontend::c::Toolchain;
use crate::model::data_model::DataModel;
use crate::model::language::Language;
use crate::model::suite::BuildSpec;

/// Unless their flags say otherwise, these build for the host.
const HOST_COMPILERS: [&str; 3] = ["gcc", "cc", "clang"];

/// The part of a compilation's command that decides which machine it is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetCompiler {
    /// As the database has it.
    pub program: String,
    pub flags: Vec<String>,
}

/// How the facts of a target came to be known.
enum Learnt {
    /// From the compiler that this command starts.
    Asked(String),
    Guessed,
}

/// Sets the data model and the cross compiler of a spec. `compilers` has the compiler of each of its
/// sources. Returns the notes for the user.
pub fn adopt(
    spec: &mut BuildSpec,
    compilers: &[TargetCompiler],
    tools: &Tools,
) -> Result<Vec<String>> {
    let mut sources_by_compiler = BTreeMap::<_, Vec<&str>>::new();
    for (compiler, source) in compilers.iter().zip(&spec.sources) {
        sources_by_compiler.entry(compiler).or_default().push(source);
    }
    let mut groups = Vec::new();
    for (compiler, sources) in sources_by_compiler {
        groups.push((compiler, examine(compiler)?, sources));
    }
    // All sources are linked into one program, so the data model that most of them have wins.
    let model_of =
        |known: &Option<(Target, Learnt)>| known.as_ref().map(|(target, _)| target.nearest_model());
    let sources_where = |is_meant: &dyn Fn(Option<DataModel>) -> bool| -> Vec<&str> {
        let meant = groups.iter().filter(|(_, known, _)| is_meant(model_of(known)));
        meant.flat_map(|(_, _, sources)| sources.iter().copied()).collect()
    };
    let largest = groups.iter().max_by_key(|(_, known, sources)| {
        (sources_where(&|model| model == model_of(known)).len(), known.is_some(), sources.len())
    });
    let Some((compiler, known, _)) = largest else { return Ok(Vec::new()) };
    let width = |model: Option<DataModel>| model.unwrap_or(DataModel::HOST).pointer_bits;
    let strays = sources_where(&|model| width(model) != width(model_of(known)));

    let mut notes = Vec::new();
    if !strays.is_empty() {
        notes.push(format!(
            "{} are built for another machine than most sources, and get the data model of those. Use --target to test them apart",
            strays.join(", ")
        ));
    }
    let name = probe::file_name(&compiler.program);
    let Some((target, learnt)) = known else {
        if !HOST_COMPILERS.contains(&name) && probe::installed(&compiler.program).is_none() {
            notes.push(format!(
                "{name} could not be asked, so it is taken to be a compiler for your PC"
            ));
        }
        return Ok(notes);
    };

    let mut model = target.nearest_model().with_flags(&spec.flags);
    // With the user's own `-m32`, missing libraries are an error when the build starts.
    if model.is_32_bit()
        && !DataModel::HOST.with_flags(&spec.flags).is_32_bit()
        && let Some(obstacle) =
            Toolchain::find(tools.cc.as_deref())?.obstacle_to_32_bits(Language::C)?
    {
        model = model.widened();
        notes.push(format!(
            "warning: the tests are made with 64 bits, and may fail on the target, since {obstacle}"
        ));
    }
    let program = match learnt {
        Learnt::Asked(command) => command.clone(),
        Learnt::Guessed => {
            notes.push(format!(
                "{name} could not be asked, so its data model is taken from its name and flags"
            ));
            name.into()
        }
    };
    notes.extend(unmatched(target, model, &spec.sources));
    spec.cross_compiler = [vec![program], compiler.flags.clone()].concat();
    spec.data_model = Some(model);
    Ok(notes)
}

/// `None` if the compiler is for the host, or for a machine that nothing is known of.
fn examine(compiler: &TargetCompiler) -> Result<Option<(Target, Learnt)>> {
    let TargetCompiler { program, flags } = compiler;
    let name = probe::file_name(program);
    let guessed = known::guess(program, flags);
    if guessed.is_none() && HOST_COMPILERS.contains(&name) {
        return Ok(None);
    }
    let installed = probe::installed(program);
    let asked = installed.as_ref().map(|path| probe::ask(path, flags)).transpose()?.flatten();
    let (Some(path), Some(mut target)) = (&installed, asked) else {
        return Ok(guessed.map(|target| (target, Learnt::Guessed)));
    };
    if target.time == 0 {
        target.time = guessed.map_or(target.long, |guessed| guessed.time);
    }
    if target == Target::of_host(DataModel::HOST.with_flags(flags).widened()) {
        return Ok(None);
    }
    // A name alone also works on a machine that has the compiler elsewhere.
    let is_on_path = which::which(name).is_ok_and(|found| found == *path);
    Ok(Some((target, Learnt::Asked(if is_on_path { name } else { program }.into()))))
}

/// The note on what differs between the target and the host with this data model.
fn unmatched(target: &Target, model: DataModel, sources: &[String]) -> Option<String> {
    let host = Target::of_host(model);
    let mut differences = Vec::new();
    let mut compare = |what: &str, there: u8, here: u8| {
        if there != here {
            let [there, here] = [there, here].map(|bytes| 8 * u32::from(bytes));
            differences.push(format!("{what} has {there} bits there and {here} here"));
        }
    };
    compare("`int`", target.int, host.int);
    compare("`long`", target.long, host.long);
    compare("a pointer", target.pointer, host.pointer);
    compare("`double`", target.double, host.double);

    // These types are rare, so they are worth a word only if a source names them.
    let texts: Vec<_> = sources.iter().filter_map(|source| std::fs::read(source).ok()).collect();
    for (what, mark, there, here) in [
        ("`long double`", "long double", target.long_double, host.long_double),
        ("`wchar_t`", "wchar_t", target.wide_char, host.wide_char),
        ("`int_fast8_t`", "int_fast8_t", target.fast_byte, host.fast_byte),
        ("`time_t`", "time_t", target.time, host.time),
    ] {
        if texts.iter().any(|text| memchr::memmem::find(text, mark.as_bytes()).is_some()) {
            compare(what, there, here);
        }
    }
    if target.wide_alignment < host.wide_alignment {
        differences.push("structs have less padding there".into());
    }
    if target.is_big_endian {
        differences.push("it is big-endian, and your PC is not".into());
    }
    (!differences.is_empty()).then(|| {
        format!(
            "the target cannot be matched in full: {}. A test that depends on that fails there",
            differences.join("; ")
        )
    })
}
