//! The usual properties of common targets, for a cross compiler that cannot be asked.

use super::facts::Target;
use super::probe::file_name;
use crate::model::data_model::DataModel;

/// Most 32-bit microcontrollers with newlib are like this.
const BARE_32: Target = Target {
    int: 4,
    long: 4,
    pointer: 4,
    double: 8,
    long_double: 8,
    wide_char: 4,
    fast_byte: 4,
    time: 8,
    wide_alignment: 8,
    unsigned_char: true,
    short_enums: false,
    excess_precision: false,
    is_big_endian: false,
    has_linux: false,
};
const LINUX_32: Target = Target { fast_byte: 1, time: 4, has_linux: true, ..BARE_32 };
const BARE_16: Target = Target {
    int: 2,
    pointer: 2,
    double: 4,
    wide_char: 2,
    fast_byte: 1,
    time: 4,
    wide_alignment: 1,
    unsigned_char: false,
    ..BARE_32
};

/// Whether a command starts a compiler that is known to be for another machine than the host.
pub fn names_other_machine(words: &[String]) -> bool {
    words
        .split_first()
        .and_then(|(program, flags)| guess(program, flags))
        .is_some_and(|target| !target.has_linux)
}

/// `None` if nothing in the name or the flags points to a known target.
pub fn guess(program: &str, flags: &[String]) -> Option<Target> {
    let name = file_name(program).to_lowercase();
    let said = format!("{name} {}", flags.join(" ").to_lowercase());
    let says = |hints: &[&str]| hints.iter().any(|hint| said.contains(hint));
    let usual = if says(&["linux"]) { LINUX_32 } else { BARE_32 };
    let wide = Target { long: 8, pointer: 8, long_double: 16, time: 8, ..usual };

    let target = if says(&["aarch64", "arm64"]) {
        wide
    } else if says(&["avr", "-mmcu=at", "xc8", "sdcc"]) {
        BARE_16
    } else if says(&["msp430", "cl430", "xc16"]) {
        Target { double: 8, wide_alignment: 2, ..BARE_16 }
    } else if says(&["arm", "thumb", "cortex"]) {
        // Arm's ABI leaves the size of an enum open. gcc for bare metal and IAR's compiler make
        // it small, whereas clang and Linux do not.
        Target { short_enums: !says(&["linux", "clang"]), ..usual }
    } else if says(&["riscv", "-march=rv"]) {
        let is_narrow = says(&["riscv32", "rv32", "ilp32", "riscv-none"]) && !says(&["rv64"]);
        if is_narrow { Target { long_double: 16, ..usual } } else { wide }
    } else if says(&["xtensa"]) {
        usual
    } else if says(&["powerpc-"]) {
        Target { is_big_endian: true, ..usual }
    } else if says(&["m68k"]) {
        Target { is_big_endian: true, unsigned_char: false, wide_alignment: 2, ..usual }
    } else if says(&["xc32", "mipsel-", "mips-"]) {
        Target { is_big_endian: says(&["mips-"]), unsigned_char: false, ..usual }
    } else if name == "cl" || says(&["clang-cl", "x86_64-w64-mingw"]) {
        Target { long: 4, wide_char: 2, has_linux: false, ..Target::of_host(DataModel::HOST) }
    } else if says(&["-m32", "i386", "i486", "i586", "i686"]) {
        Target::of_host(DataModel::HOST.narrowed())
    } else {
        return None;
    };

    let model = target.nearest_model().with_flags(flags);
    let is_big_endian = says(&["-mbig-endian", "armeb", " -eb"])
        || (target.is_big_endian && !says(&["-mlittle-endian", " -el"]));
    Some(Target {
        unsigned_char: model.unsigned_char,
        short_enums: model.short_enums,
        excess_precision: model.excess_precision,
        is_big_endian,
        ..target
    })
}

#[test]
fn a_target_is_told_by_the_compilers_name_and_flags() {
    let of = |command: &str| {
        let words: Vec<_> = command.split(' ').map(String::from).collect();
        let target = guess(&words[0], &words[1..])?;
        Some((
            target.int,
            target.pointer,
            target.unsigned_char,
            target.short_enums,
            target.is_big_endian,
        ))
    };
    assert_eq!(of(r"C:\tools\arm-none-eabi-gcc.exe"), Some((4, 4, true, true, false)));
    assert_eq!(
        of("arm-none-eabi-gcc -fno-short-enums -mbig-endian"),
        Some((4, 4, true, false, true))
    );
    assert_eq!(of("arm-linux-gnueabihf-gcc -fsigned-char"), Some((4, 4, false, false, false)));
    assert_eq!(of("clang --target=thumbv8m.main-none-eabi"), Some((4, 4, true, false, false)));
    assert_eq!(of("riscv64-unknown-elf-gcc -march=rv32imac"), Some((4, 4, true, false, false)));
    assert_eq!(of("aarch64-none-elf-gcc -march=armv8-a"), Some((4, 8, true, false, false)));
    assert_eq!(of("avr-gcc -mmcu=atmega328p"), Some((2, 2, false, false, false)));
    assert_eq!(of("cl.exe"), Some((4, 8, false, false, false)));
    assert_eq!(of("/opt/farm/bin/gcc -march=native"), None);
}
