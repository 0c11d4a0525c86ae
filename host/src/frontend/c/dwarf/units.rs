//! Opens the compilation units of an object file or of a linked program.

use anyhow::Result;
use gimli::{AttributeValue, EndianSlice, NativeEndian, Reader as _, RelocateReader};
use object::read::RelocationMap;
use object::{Object, ObjectKind, ObjectSection};

type Reader<'a> = RelocateReader<EndianSlice<'a, NativeEndian>, &'a Section<'a>>;
pub type Unit<'a> = gimli::UnitRef<'a, Reader<'a>>;
pub type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// A debug section. Until an object file is linked, its references to other sections, such as the
/// offset of a name in `.debug_str`, are only right once their relocations are applied.
#[derive(Debug, Default)]
pub struct Section<'a> {
    bytes: &'a [u8],
    relocations: RelocationMap,
}

impl<'a> Section<'a> {
    /// A section that the file lacks is empty.
    fn load(file: &object::File<'a>, name: &str) -> Result<Self> {
        let Some(section) = file.section_by_name(name) else { return Ok(Self::default()) };
        let mut relocations = RelocationMap::default();
        if file.kind() == ObjectKind::Relocatable {
            for (offset, relocation) in section.relocations() {
                // The map refuses some kinds, such as the offset of a thread-local variable.
                // Nothing that we read depends on those.
                let _ = relocations.add(file, offset, relocation);
            }
        }
        Ok(Self { bytes: section.data()?, relocations })
    }

    fn reader(&'a self) -> Reader<'a> {
        RelocateReader::new(EndianSlice::new(self.bytes, NativeEndian), self)
    }
}

impl gimli::Relocate for &Section<'_> {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.relocations.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        gimli::ReaderOffset::from_u64(self.relocations.relocate(offset as u64, value as u64))
    }
}

pub fn each_unit(file: &object::File, mut visit: impl FnMut(Unit) -> Result<()>) -> Result<()> {
    let sections = gimli::DwarfSections::load(|id| Section::load(file, id.name()))?;
    let dwarf = sections.borrow(Section::reader);
    // `Unit` has one lifetime for the unit and for its sections, so the units must outlive the
    // loop.
    let mut units = Vec::new();
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        units.push(dwarf.unit(header)?);
    }
    for unit in &units {
        visit(unit.unit_ref(&dwarf))?;
    }
    Ok(())
}

/// The text of an attribute, whether it is stored in place or in a string section.
pub fn string_of<'a>(unit: Unit<'a>, value: AttributeValue<Reader<'a>>) -> Option<String> {
    let bytes = unit.attr_string(value).ok()?;
    Some(bytes.to_string_lossy().ok()?.into_owned())
}

pub fn name_of<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<String> {
    string_of(unit, entry.attr_value(gimli::DW_AT_name)?)
}
