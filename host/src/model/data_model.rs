//! The data model that a subject is built with, and the flags that give it to the host's gcc.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Those properties of C's types that differ between machines, and that gcc can change on a PC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataModel {
    /// The width of `long` too. It is 32 or 64.
    pub pointer_bits: u8,
    pub unsigned_char: bool,
    /// An enum is only as large as its values need.
    pub short_enums: bool,
    /// In a struct, a `long long` or a `double` lies at a multiple of this many bytes.
    pub wide_alignment: u8,
    /// The width of `time_t`.
    pub time_bits: u8,
    /// Reals keep more digits within an expression than their type has, as on the x87.
    pub excess_precision: bool,
}

/// The flags of x86 alone that [`DataModel::with_flags`] takes in. No cross compiler knows them.
const X86_FLAGS: [&str; 6] =
    ["-m32", "-m64", "-malign-double", "-mno-align-double", "-msse", "-mfpmath="];

/// glibc gives 32-bit code a wide `time_t` only together with wide file offsets.
pub const WIDE_TIME_FLAGS: [&str; 2] = ["-D_TIME_BITS=64", "-D_FILE_OFFSET_BITS=64"];

pub fn is_only_for_x86(flag: &str) -> bool {
    X86_FLAGS.iter().any(|start| flag.starts_with(start))
}

impl DataModel {
    /// That of this machine's gcc with no flags.
    pub const HOST: Self = Self {
        pointer_bits: 64,
        unsigned_char: std::ffi::c_char::MIN == 0,
        short_enums: false,
        wide_alignment: 8,
        time_bits: 64,
        excess_precision: false,
    };

    pub fn is_32_bit(self) -> bool {
        self.pointer_bits == 32
    }

    /// Whether the target has a C library for bare metal. Only such a one is given a wide `time_t`.
    pub fn is_for_bare_metal(self) -> bool {
        self.is_32_bit() && self.time_bits == 64
    }

    pub fn pointer_size(self) -> usize {
        usize::from(self.pointer_bits / 8)
    }

    /// What gcc makes of it under `-m32`.
    pub fn narrowed(self) -> Self {
        if self.is_32_bit() {
            return self;
        }
        Self { pointer_bits: 32, wide_alignment: 4, time_bits: 32, excess_precision: true, ..self }
    }

    /// As much of it as a 64-bit build can have.
    pub fn widened(self) -> Self {
        Self { unsigned_char: self.unsigned_char, short_enums: self.short_enums, ..Self::HOST }
    }

    /// The data model that results if the user adds these flags.
    pub fn with_flags(mut self, flags: &[String]) -> Self {
        // The flags that follow refine this choice, wherever it stands among them.
        match flags.iter().rfind(|flag| *flag == "-m32" || *flag == "-m64").map(String::as_str) {
            Some("-m32") => self = self.narrowed(),
            Some(_) => self = self.widened(),
            None => {}
        }
        for flag in flags {
            match flag.as_str() {
                "-funsigned-char" | "-fno-signed-char" => self.unsigned_char = true,
                "-fsigned-char" | "-fno-unsigned-char" => self.unsigned_char = false,
                "-fshort-enums" => self.short_enums = true,
                "-fno-short-enums" => self.short_enums = false,
                _ if !self.is_32_bit() => {}
                "-malign-double" => self.wide_alignment = 8,
                "-mno-align-double" => self.wide_alignment = 4,
                "-mfpmath=sse" => self.excess_precision = false,
                "-mfpmath=387" => self.excess_precision = true,
                _ => {}
            }
        }
        self
    }

    /// The flags with which the host's gcc has this data model.
    pub fn flags(self) -> Vec<&'static str> {
        let mut flags = Vec::new();
        if self.is_32_bit() {
            flags.push("-m32");
            if self.wide_alignment == 8 {
                flags.push("-malign-double");
            }
            if !self.excess_precision {
                flags.extend(["-msse2", "-mfpmath=sse"]);
            }
            if self.time_bits == 64 {
                flags.extend(WIDE_TIME_FLAGS);
            }
        }
        if self.unsigned_char != Self::HOST.unsigned_char {
            flags.push(if self.unsigned_char { "-funsigned-char" } else { "-fsigned-char" });
        }
        if self.short_enums {
            flags.push("-fshort-enums");
        }
        flags
    }

    /// Why a stored one cannot be built with, if it cannot.
    pub fn flaw(self) -> Option<&'static str> {
        let is_possible =
            [self.pointer_bits, self.time_bits].iter().all(|bits| [32, 64].contains(bits))
                && [4, 8].contains(&self.wide_alignment);
        (!is_possible).then_some("its data model has widths other than 32 and 64 bits")
    }
}

impl fmt::Display for DataModel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.unsigned_char { "unsigned" } else { "signed" };
        write!(formatter, "{}-bit `long` and pointers, {sign} `char`", self.pointer_bits)?;
        if self.short_enums {
            formatter.write_str(", short enums")?;
        }
        if self.is_32_bit() {
            let arithmetic = if self.excess_precision { "x87" } else { "IEEE" };
            write!(
                formatter,
                ", 64-bit members aligned to {} bytes, {}-bit `time_t`, {arithmetic} arithmetic",
                self.wide_alignment, self.time_bits
            )?;
        }
        Ok(())
    }
}

#[test]
fn the_users_flags_win_in_any_order() {
    let with = |model: DataModel, flags: &str| model.with_flags(&shlex::split(flags).unwrap());
    let sse = with(DataModel::HOST, "-mfpmath=sse -fsigned-char -m64 -m32");
    assert_eq!((sse.pointer_bits, sse.wide_alignment, sse.excess_precision), (32, 4, false));

    let arm =
        DataModel { pointer_bits: 32, unsigned_char: true, short_enums: true, ..DataModel::HOST };
    assert_eq!(with(arm, "-m32 -O2"), arm);
    let wide = with(arm, "-m64 -fno-short-enums -mno-align-double");
    assert_eq!(wide, DataModel { unsigned_char: true, ..DataModel::HOST });
}
