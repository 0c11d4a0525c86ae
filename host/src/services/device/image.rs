//! The firmware's ELF file: where it lies in flash, and the texts of its log.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use defmt_decoder::Table;
use object::LittleEndian;
use object::elf::{EM_ARM, FileHeader32, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

use crate::sys::error::bad_input;

pub struct Image {
    pub path: PathBuf,
    pub flash_start: u64,
    pub flash_size: u64,
    texts: Table,
}

impl Image {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).map_err(|cause| {
            bad_input!(
                "cannot use {} as firmware: {cause}. Name a file that scripts/firmware.sh built",
                path.display()
            )
        })
    }

    fn parse(path: &Path) -> Result<Self> {
        ensure!(path.metadata()?.is_file(), "it is not a file");
        let bytes = std::fs::read(path)?;
        let header = FileHeader32::<LittleEndian>::parse(&*bytes)
            .ok()
            .filter(|header| header.e_machine(LittleEndian) == EM_ARM)
            .context("it is not an ELF file for 32-bit Arm")?;
        let mut loaded = Vec::new();
        for segment in header.program_headers(LittleEndian, &*bytes)? {
            let start = u64::from(segment.p_paddr(LittleEndian));
            let size = u64::from(segment.p_filesz(LittleEndian));
            if segment.p_type(LittleEndian) == PT_LOAD && size > 0 {
                loaded.push(start..start + size);
            }
        }
        let flash_start =
            loaded.iter().map(|range| range.start).min().context("it holds no code")?;
        let flash_end = loaded.iter().map(|range| range.end).fold(0, u64::max);
        let texts = Table::parse(&bytes)?.context("it has no defmt table")?;
        Ok(Self { path: path.into(), flash_start, flash_size: flash_end - flash_start, texts })
    }

    pub fn decode_log(&self, message: &[u8]) -> String {
        match self.texts.decode(message) {
            Ok((frame, _)) => frame.display(false).to_string(),
            Err(_) => format!("a message that {} does not explain", self.path.display()),
        }
    }
}
