//! Has gcc dump each source, and puts the program together from the dumps.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use object::{Architecture, Object, ObjectSymbol};

use super::arcs::match_edges;
use super::functions::Functions;
use super::linkage::{Exports, Linkage};
use super::lower::{Lowered, Surroundings, lower};
use crate::frontend::c::build::CBuild;
use crate::frontend::c::dwarf::Layouts;
use crate::frontend::c::folder::ProgramKind;
use crate::frontend::c::object_file::with_object;
use crate::frontend::flow::{Flow, Graph};
use crate::model::goal::Goal;
use crate::model::program::{Function, Program, Type, Value};
use crate::sys::process::parallel_map;

/// With these, the dump and the object tell all that the translation needs.
const FLAGS: [&str; 7] = [
    "-g",
    "-gdwarf-5",
    "-fno-eliminate-unused-debug-types",
    "-ffunction-sections",
    "-fdata-sections",
    "-fprofile-update=single",
    "-fno-section-anchors",
];

/// Under these flags, a comparison of reals need not follow IEEE 754.
const LOOSE_REALS: [&str; 5] =
    ["-ffast-math", "-Ofast", "-ffinite-math-only", "-funsafe-math", "-mfpmath"];

/// The libraries that use nothing of the program's without being handed a pointer to it.
const SYSTEM_LIBRARIES: [&str; 5] = ["-lm", "-lc", "-lpthread", "-lrt", "-ldl"];

/// With these, the linker can lead a call or a use to a function or a variable of the program's.
const REWIRING_FLAGS: [&str; 8] =
    ["-static", "--wrap", "-wrap", "--defsym", "-T", "-init", "-e", "--entry"];

/// A program whose branches gcov counts.
pub struct Counted<'a> {
    pub kind: ProgramKind,
    /// Those of all its functions, in the order in which `flow` was made from them.
    pub graphs: &'a [Graph],
    pub flow: &'a Flow,
}

/// What gcc wrote for one source.
struct Dump {
    text: String,
    object: Vec<u8>,
}

pub fn read(build: &CBuild, counted: &Counted) -> Result<Program> {
    let units: Vec<_> = (0..build.measured_sources().len()).collect();
    let dumps = parallel_map(&units, |&unit| dump(build, counted.kind, unit))?;
    let files = dumps.iter().map(|dump| object::File::parse(&*dump.object));
    let files = files.collect::<Result<Vec<_>, _>>()?;
    ensure!(files.iter().all(Object::is_little_endian), "the target is big-endian");
    let mut layouts = files.iter().map(Layouts::read).collect::<Result<Vec<_>>>()?;

    let empty = Program {
        functions: Vec::new(),
        objects: Vec::new(),
        pointer: layouts.first().map_or(Type::UNKNOWN, |layouts| layouts.pointer),
        main: None,
        has_constructors: false,
        is_concurrent: false,
    };
    let mut linkage = Linkage::read(empty, &files, &exports(build)?)?;
    let mut graphs = HashMap::new();
    let mut first_arc = 0;
    for graph in counted.graphs {
        // A star marks a name that an `asm` label gave.
        graphs.insert((graph.unit, graph.name.trim_start_matches('*')), (graph, first_arc));
        first_arc += graph.arcs.len();
    }

    for (unit, (dump, layouts)) in dumps.iter().zip(&mut layouts).enumerate() {
        let surroundings = surroundings(build, unit, files[unit].architecture());
        let mut functions = Functions::of(&dump.text);
        while let Some(dumped) = functions.next(layouts) {
            let id = linkage.definition(unit, dumped.name);
            let id = id.with_context(|| format!("the object has no function {}", dumped.name))?;
            let mut lowered = lower(&dumped, &surroundings, layouts, &mut linkage);
            let mut is_in_header = false;
            match graphs.get(&(unit, dumped.name)) {
                Some(&(graph, first_arc)) => {
                    add_goals(&mut lowered, graph, first_arc, counted);
                    is_in_header = graph.start.as_ref().is_some_and(|at| at.file.ends_with(".h"));
                }
                None => lowered.function.is_opaque = true,
            }
            let function = &mut linkage.program.functions[id];
            // A library's callers get a copy of their own of each function in its headers.
            lowered.function.is_shared =
                function.is_shared || (is_in_header && build.library.is_some());
            *function = Function { is_replaced: function.is_replaced, ..lowered.function };
        }
    }
    finish(linkage, build)
}

fn dump(build: &CBuild, kind: ProgramKind, unit: usize) -> Result<Dump> {
    let compiler = &build.compiler;
    let object = compiler.folder.path(format!("Dumped{kind:?}-{unit}.o"));
    let path: PathBuf = object.with_extension("gimple");
    let mut command = build.command_without_epilogue(kind, unit)?;
    command.args(FLAGS).arg("-c").arg("-o").arg(&object);
    command.arg(format!("-fdump-ipa-profile-gimple-lineno-uid-asmname={}", path.display()));
    compiler.compile_cached(&mut command, &[object.clone(), path.clone()])?;
    // gcc writes no dump for a source without functions.
    let text = std::fs::read(&path).unwrap_or_default();
    Ok(Dump { text: String::from_utf8_lossy(&text).into_owned(), object: std::fs::read(object)? })
}

fn exports(build: &CBuild) -> Result<Exports> {
    let links_more = |flag: &String| {
        let mut words = flag.split(',').skip(usize::from(flag.starts_with("-Wl,")));
        words.any(|word| {
            let is_file = [".a", ".o", ".so", ".s", ".S"].iter().any(|end| word.ends_with(end));
            let is_library = word.starts_with("-l") && !SYSTEM_LIBRARIES.contains(&word);
            is_file || is_library || REWIRING_FLAGS.iter().any(|start| word.starts_with(start))
        })
    };
    if build.library.is_some() || build.compiler.flags.iter().any(links_more) {
        return Ok(Exports::All);
    }
    // The linker has listed those of the program's symbols that libc uses, such as `opterr`.
    with_object(&build.compiler.folder.program(ProgramKind::Plain), |file| {
        let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
        let names = defined.map(|symbol| Ok(symbol.name()?.to_owned()));
        Ok(Exports::Only(names.collect::<Result<BTreeSet<_>>>()?))
    })
}

fn surroundings(build: &CBuild, unit: usize, architecture: Architecture) -> Surroundings<'_> {
    let mut flags = build.compiler.sources[unit].flags.iter().chain(&build.compiler.flags);
    let has_loose_reals = flags.any(|flag| LOOSE_REALS.iter().any(|start| flag.starts_with(start)));
    Surroundings {
        unit,
        defined: &build.inspection.symbols.defined,
        supplied: &build.inspection.conventions.supplied,
        // The x87 keeps more digits in a register than in memory.
        has_exact_reals: !has_loose_reals && architecture != Architecture::I386,
        tests_whole_bool: matches!(architecture, Architecture::X86_64 | Architecture::I386),
    }
}

fn add_goals(lowered: &mut Lowered, graph: &Graph, first_arc: usize, counted: &Counted) {
    let Lowered { function, counters, order } = lowered;
    match match_edges(function, (counters, order), graph) {
        Some(matches) if !function.is_opaque => {
            for (block, edge, arc) in matches {
                // The program with probes has other branches than the user's, and only its vectors count.
                let is_wanted = |goal: &Goal| match goal {
                    Goal::Branch(_) => counted.kind != ProgramKind::Vectors,
                    other => matches!(other, Goal::Vector(_)),
                };
                let goals = counted.flow.goals_of((first_arc + arc) as u32);
                function.blocks[block].edges[edge].goals = goals.filter(is_wanted).collect();
            }
        }
        _ => function.is_opaque = true,
    }
}

fn finish(mut linkage: Linkage, build: &CBuild) -> Result<Program> {
    if build.library.is_none() {
        let main = linkage.meaning(0, "main");
        let Some(Value::Function(main)) = main else { anyhow::bail!("`main` is weak") };
        linkage.program.main = Some(main);
    }
    // An alias has no body, and shares its section with the function that has. For any other
    // function, the calls that it makes would be missed.
    let mut functions = linkage.program.functions.iter();
    if let Some(missing) = functions.find(|each| each.blocks.is_empty() && !each.is_shared) {
        anyhow::bail!("gcc's dump lacks the function {}", missing.name);
    }
    Ok(linkage.program)
}
