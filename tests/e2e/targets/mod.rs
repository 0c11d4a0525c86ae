//! Tests for another machine than the host: 32-bit builds, data models and bare metal.

mod bare_metal;
mod data_models;
mod formatting;
mod narrow;

use covhound_tests::{Project, Results, skip};
use serde_json::json;

const CORTEX_M3: &str = "arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb";

fn project_with(fixture: &str) -> Project {
    Project::with(&[&format!("tests/fixtures/targets/{fixture}")])
}

fn works(test: &str, script: &str, lacking: &str) -> bool {
    let works = Project::with(&[]).shell(script).code == Some(0);
    if !works {
        skip(test, lacking);
    }
    works
}

fn has_32_bits(test: &str) -> bool {
    let script = "printf '#include <errno.h>\\nint main(void) {}' | gcc -m32 -x c - && ./a.out";
    works(test, script, "gcc has no 32-bit libraries")
}

fn has_cross_compiler(test: &str) -> bool {
    let script = "echo '#include <time.h>' | arm-none-eabi-gcc -E -";
    has_32_bits(test) && works(test, script, "arm-none-eabi-gcc and newlib are not installed")
}

fn has_emulator(test: &str) -> bool {
    has_cross_compiler(test) && works(test, "qemu-system-arm --version", "QEMU is not installed")
}

fn write_database(project: &Project, compiler: &str, source: &str) {
    let entry =
        json!({"directory": ".", "file": source, "command": format!("{compiler} -c {source}")});
    project.write("compile_commands.json", json!([entry]).to_string());
}

fn notes(results: &Results) -> String {
    results.report["notes"].to_string()
}
