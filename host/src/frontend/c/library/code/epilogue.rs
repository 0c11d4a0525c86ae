//! The epilogue, which is generated C that follows a source in the same translation unit. It holds
//! the source's stubs, a function to call each of its own, and the addresses that the driver needs.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::frontend::c::compiler::{Compiler, EPILOGUES};
use crate::frontend::c::library::described::RESULT_PREFIX;
use crate::frontend::c::runtime;
use crate::frontend::c::sources::Source;
use crate::frontend::diagnostics;
use crate::frontend::scaffolding::Part;
use crate::model::api::{Api, Function, FunctionId, Symbol};
use crate::model::calls::Call;

/// Generated code is none of the subject's, so it gets no counters and logs no comparisons.
const UNCOUNTED: &str = "__attribute__((no_profile_instrument_function, no_sanitize_coverage))";

/// A line of C, and the symbol that must go if the line does not compile.
type Line = (Option<Symbol>, String);

/// Writes a unit's epilogue, without whatever does not compile. Returns its path, and the symbols
/// that had to go.
pub fn write(
    compiler: &Compiler,
    api: &Api,
    unit: usize,
    part: &Part,
) -> Result<(PathBuf, Vec<Symbol>)> {
    let path = compiler.folder.path(format!("{EPILOGUES}/epilogue-{unit}.c"));
    let mut lines = lines(api, unit, part, &compiler.folder.path("library/doubles/stubs.h"));
    let mut broken = Vec::new();
    loop {
        let text: String = lines.iter().map(|(_, text)| format!("{text}\n")).collect();
        runtime::write(&path, text.as_bytes())?;
        let Some(messages) = errors(compiler, &compiler.sources[unit], &path)? else {
            return Ok((path, broken));
        };
        let blame = |error: diagnostics::Diagnostic| {
            lines.get(error.line_in(&path.to_string_lossy())?.checked_sub(1)?)?.0
        };
        let blamed: Vec<_> = diagnostics::errors(&messages).filter_map(blame).collect();
        if blamed.is_empty() {
            let first: Vec<_> =
                diagnostics::errors(&messages).map(|error| error.text).take(5).collect();
            anyhow::bail!(
                "cannot make calls of the functions of {}:\n{}",
                api.units[unit],
                first.join("\n")
            );
        }
        lines.retain(|(symbol, _)| symbol.is_none_or(|symbol| !blamed.contains(&symbol)));
        broken.extend(blamed);
    }
}

/// The compiler's messages, or `None` if the source compiles with this epilogue.
fn errors(compiler: &Compiler, source: &Source, epilogue: &Path) -> Result<Option<String>> {
    let mut command =
        compiler.command_for(&Source { epilogue: Some(epilogue.into()), ..source.clone() });
    command.args(["-fsyntax-only", "-ftrack-macro-expansion=0", "-fdiagnostics-plain-output"]);
    let finished = compiler.try_cached(&mut command, &[])?;
    Ok((!finished.succeeded()).then(|| String::from_utf8_lossy(&finished.stderr).into_owned()))
}

fn lines(api: &Api, unit: usize, part: &Part, declarations: &Path) -> Vec<Line> {
    let mut lines = vec![(None, format!("#include \"{}\"", declarations.display()))];
    if unit == 0 {
        lines.extend(tables(api).into_iter().map(|line| (None, line)));
    }
    for stub in part.stubs.iter().chain(&part.callbacks) {
        let callback = api.stub_named(&stub.name).filter(|&id| api.stubs[id].is_callback);
        let attribute = if api.stub_named(&stub.name).is_some() { UNCOUNTED } else { "" };
        lines.push((
            callback.map(Symbol::Stub),
            format!("{attribute} {}", stub.text.replace('\n', " ")),
        ));
    }

    let mut export = |symbol: Symbol, definitions: String, address: String| {
        let index = api.symbol_index(symbol);
        let entry = format!(
            "const volatile void *const covhound_symbol_{index} = (const volatile void *){address};"
        );
        lines.push((Some(symbol), format!("{definitions} {entry}")));
    };
    let is_callable =
        |(_, function): &(usize, &Function)| function.unit == unit && function.obstacle.is_none();
    for (id, function) in api.functions.iter().enumerate().filter(is_callable) {
        export(
            Symbol::Caller(id),
            caller(api, id).unwrap_or_default(),
            format!("covhound_call_{id}"),
        );
        if function.wraps.is_none() && api.may_be_callback(id) {
            export(Symbol::Function(id), String::new(), function.name.clone());
        }
    }
    for (id, stub) in
        api.stubs.iter().enumerate().filter(|(_, stub)| stub.unit == unit && stub.is_callback)
    {
        export(Symbol::Stub(id), String::new(), stub.name.clone());
    }
    for (id, global) in api.globals.iter().enumerate().filter(|(_, global)| global.unit == unit) {
        export(Symbol::Global(id), String::new(), format!("&{}", global.name));
    }

    lines
}

/// A function that takes its arguments from an array of pointers, and calls one of the library's.
fn caller(api: &Api, id: FunctionId) -> Option<String> {
    let function = &api.functions[id];
    let types = &api.types;
    let pointer_to = |of| types.spell(types.unqualified(of), "(*)", Some(function.unit));
    let mut arguments = Vec::new();
    for (index, slot) in function.signature.parameters.iter().enumerate() {
        arguments.push(format!("*({})covhound_in[{index}]", pointer_to(slot.of)?));
    }
    if function.signature.is_variadic {
        // With 64 bits, integers and doubles travel in separate registers, so each kind keeps its
        // own order however the two are mixed. The callee takes only as many as it wants.
        let arrays = match types.pointer_size {
            4 => &[("unsigned long", Call::MOST_STACK_WORDS)][..],
            _ => &[("unsigned long", Call::MOST_EXTRAS), ("double", Call::MOST_EXTRAS)],
        };
        for (&(of, count), array) in arrays.iter().zip(arguments.len()..) {
            arguments
                .extend((0..count).map(|index| format!("(({of} *)covhound_in[{array}])[{index}]")));
        }
    }

    let name = &function.name;
    let call = format!("{name}({})", arguments.join(", "));
    let result = function.signature.result;
    let mut before = String::new();
    let mut body = format!("{call};");
    if !types.is_void(result) {
        // A struct with a `const` member cannot be assigned, so the result is copied.
        body = format!(
            "{} = {call}; __builtin_memcpy(covhound_out, (const void *)&covhound_got, sizeof covhound_got);",
            types.spell(types.unqualified(result), "covhound_got", Some(function.unit))?
        );
    }
    if function.returns_comparison && types.scalar(result).is_some() {
        before = format!(
            "static void {RESULT_PREFIX}{name}(int covhound_is) {{ if (covhound_is) __asm__ volatile(\"\"); }}"
        );
        body += &format!(" {RESULT_PREFIX}{name}(!!covhound_got);");
    }
    Some(format!(
        "{before} {UNCOUNTED} static void covhound_call_{id}(void **covhound_in, void *covhound_out) {{ {body} }}"
    ))
}

/// The tables that runtime/library/program.h declares. They stand before the symbols of their own
/// unit, and a symbol that no epilogue defines is null.
fn tables(api: &Api) -> Vec<String> {
    let mut lines = Vec::new();
    let mut entries = String::new();
    for index in 0..api.symbol_index(Symbol::Global(api.globals.len())) {
        lines.push(format!(
            "extern const volatile void *const covhound_symbol_{index} __attribute__((weak));"
        ));
        entries += &format!("&covhound_symbol_{index}, ");
    }
    let names: String = api.stubs.iter().map(|stub| format!("\"{}\", ", stub.name)).collect();
    let mut registers = String::new();
    for (id, global) in api.globals.iter().enumerate().filter(|(_, global)| global.is_register) {
        registers += &format!(
            "{{{}, {}}}, ",
            api.symbol_index(Symbol::Global(id)),
            api.types.size(global.of).max(1)
        );
    }
    lines.push(format!("const volatile void *const *const covhound_symbols[] = {{{entries}0}};"));
    lines.push(format!("const char *const covhound_stub_names[] = {{{names}0}};"));
    lines.push(format!("const unsigned long covhound_registers[][2] = {{{registers}{{0, 0}}}};"));
    lines
}
