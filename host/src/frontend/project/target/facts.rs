//! What is known of the machine that a project is compiled for.

use crate::model::data_model::DataModel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    // These are sizes in bytes.
    pub int: u8,
    pub long: u8,
    pub pointer: u8,
    pub double: u8,
    pub long_double: u8,
    pub wide_char: u8,
    /// That of `int_fast8_t`.
    pub fast_byte: u8,
    pub time: u8,

    /// The alignment of a `long long` in a struct.
    pub wide_alignment: u8,
    pub unsigned_char: bool,
    pub short_enums: bool,
    pub excess_precision: bool,
    pub is_big_endian: bool,
    pub has_linux: bool,
}

impl Target {
    /// The host, as its gcc builds with a data model.
    pub fn of_host(model: DataModel) -> Self {
        Self {
            int: 4,
            long: model.pointer_bits / 8,
            pointer: model.pointer_bits / 8,
            double: 8,
            long_double: if model.is_32_bit() { 12 } else { 16 },
            wide_char: 4,
            fast_byte: 1,
            time: model.time_bits / 8,
            wide_alignment: model.wide_alignment,
            unsigned_char: model.unsigned_char,
            short_enums: model.short_enums,
            excess_precision: model.excess_precision,
            is_big_endian: false,
            has_linux: true,
        }
    }

    /// The nearest that the host can come.
    pub fn nearest_model(&self) -> DataModel {
        let model = DataModel {
            pointer_bits: 32,
            unsigned_char: self.unsigned_char,
            short_enums: self.short_enums,
            wide_alignment: self.wide_alignment.clamp(4, 8),
            // glibc's wide time_t also renames `open`, `ioctl` and the like. A stub for one of
            // those would then take the calls of the code that runs the exported tests.
            time_bits: if self.time == 8 && !self.has_linux { 64 } else { 32 },
            excess_precision: self.excess_precision,
        };
        if self.pointer > 4 { model.widened() } else { model }
    }
}
