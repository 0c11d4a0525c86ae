//! The compiler that builds bare-metal tests, and the emulated board that runs them.

use serde::Serialize;

use crate::frontend::project::target::names_other_machine;
use crate::model::data_model::DataModel;
use crate::model::suite::BuildSpec;

pub const QEMU: &str = "qemu-system-arm";

/// One of QEMU's boards. Each has 4 MiB of RAM for the program, and 16 MiB more at `ram`.
#[derive(Serialize)]
pub struct Machine {
    pub name: &'static str,
    /// The values of `-mcpu` and `-march` whose code it runs.
    #[serde(skip)]
    processors: &'static [&'static str],
    /// These put the table of handlers where the processor looks for it, and the code after that.
    #[serde(skip)]
    pub placement: &'static str,
    ram: &'static str,
    uart: &'static str,
}

const AT_ZERO: &str = "-Wl,--section-start=.vectors=0";

const MACHINES: [Machine; 4] = [
    Machine {
        name: "mps2-an385",
        processors: &[
            "cortex-m0",
            "cortex-m0plus",
            "cortex-m1",
            "cortex-m3",
            "armv6-m",
            "armv6s-m",
            "armv7-m",
        ],
        placement: AT_ZERO,
        ram: "0x21000000",
        uart: "0x40004000",
    },
    Machine {
        name: "mps2-an386",
        processors: &["cortex-m4", "armv7e-m"],
        placement: AT_ZERO,
        ram: "0x21000000",
        uart: "0x40004000",
    },
    Machine {
        name: "mps2-an500",
        processors: &["cortex-m7"],
        placement: AT_ZERO,
        ram: "0x60000000",
        uart: "0x40004000",
    },
    Machine {
        name: "mps2-an505",
        processors: &["cortex-m23", "cortex-m33", "cortex-m35p", "armv8-m"],
        placement: "-Wl,--section-start=.vectors=0x10000000,-Ttext-segment=0x10008000",
        ram: "0x80000000",
        uart: "0x40200000",
    },
];

/// Where bare-metal tests are built and run.
#[derive(Clone, Default)]
pub struct BareMetal {
    /// The gcc for the target, and the flags that choose the processor. It is empty if none is known.
    pub cross_compiler: Vec<String>,
    /// Without one, the tests are built for the host and run there.
    pub machine: Option<&'static Machine>,
    /// They are built only to find out which of them need registers or an operating system.
    pub is_trial: bool,
}

impl BareMetal {
    /// `cc` is the compiler that the user named. If it is a cross compiler, it is taken from there,
    /// and replaces that of the suite.
    pub fn choose(spec: &BuildSpec, cc: &mut Option<String>) -> Self {
        let named = cc.as_deref().and_then(shlex::split).filter(|words| names_other_machine(words));
        let mut cross_compiler = spec.cross_compiler.clone();
        if let Some(named) = named {
            *cc = None;
            // A name alone leaves the choice of the processor to the suite.
            let is_name_alone = named.len() == 1;
            let processor =
                cross_compiler.into_iter().filter(|flag| is_name_alone && flag.starts_with("-m"));
            cross_compiler = named.into_iter().chain(processor).collect();
            let flags =
                flags_for_types(spec.data_model.unwrap_or(DataModel::HOST), &cross_compiler[0]);
            cross_compiler.extend(flags);
        }
        // The start-up code and the options of the linker are for gcc.
        if !cross_compiler.first().is_some_and(|program| program.contains("gcc")) {
            cross_compiler.clear();
        }
        Self { machine: machine_for(&cross_compiler), cross_compiler, is_trial: false }
    }

    pub fn for_trial() -> Self {
        Self { is_trial: true, ..Self::default() }
    }

    /// The cross compiler, if it is installed.
    pub fn installed_compiler(&self) -> Option<&[String]> {
        which::which(self.cross_compiler.first()?).is_ok().then_some(&self.cross_compiler)
    }

    /// What the user should know about where the tests were made, and where they run.
    pub fn notes(&self, spec: &BuildSpec) -> Vec<String> {
        let mut notes = Vec::new();
        if !spec.data_model.is_some_and(DataModel::is_32_bit) {
            let note = "the suite was made with 64-bit `long` and pointers, so some tests may fail on a 32-bit \
                        target. For its data model, run `gen --fresh -p` on the target's compile_commands.json";
            notes.push(note.into());
        }
        if self.machine.is_none() {
            let note = "the command runs the tests on your PC, since covhound knows an emulator only for a \
                        Cortex-M with gcc. For your target, build the same files with its start-up code";
            notes.push(note.into());
        }
        notes
    }
}

/// The flags that give another compiler the `char` and the enums that the suite was made with.
fn flags_for_types(model: DataModel, compiler: &str) -> Vec<String> {
    let mut flags = vec![if model.unsigned_char { "-funsigned-char" } else { "-fsigned-char" }];
    flags.push(if model.short_enums { "-fshort-enums" } else { "-fno-short-enums" });
    // Arm's newlib is built with short enums, but passes none to its callers.
    if !model.short_enums && compiler.contains("arm-") {
        flags.push("-Wl,--no-enum-size-warning");
    }
    flags.into_iter().map(String::from).collect()
}

fn machine_for(compiler: &[String]) -> Option<&'static Machine> {
    if compiler.iter().any(|flag| flag == "-mbig-endian") {
        return None;
    }
    let value_of = |option| compiler.iter().rev().find_map(|flag| flag.strip_prefix(option));
    // Extensions follow the name, as in `cortex-m33+nodsp` and `armv8-m.main`.
    let processor = value_of("-mcpu=").or(value_of("-march="))?.split(['+', '.']).next()?;
    MACHINES.iter().find(|machine| machine.processors.contains(&processor))
}

#[test]
fn the_board_follows_from_the_processor() {
    let board =
        |flags: &str| machine_for(&shlex::split(flags).unwrap()).map(|machine| machine.name);
    assert_eq!(board("-mthumb -mcpu=cortex-m0plus"), Some("mps2-an385"));
    assert_eq!(board("-march=armv7e-m -mcpu=cortex-m7+nofp.dp"), Some("mps2-an500"));
    assert_eq!(board("-march=armv8-m.main+dsp"), Some("mps2-an505"));
    assert_eq!(
        ["-mcpu=cortex-a9", "-march=rv32imac", "-mcpu=cortex-m3 -mbig-endian"].map(board),
        [None; 3]
    );
}
