//! What each symbol of the sources stands for once they are linked, and what the variables hold at
//! the start. All this is read from objects in which each symbol has a section of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use object::{Object as _, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolKind};

use crate::frontend::c::conventions::ASSUMES;
use crate::frontend::c::symbols::THUNK_PREFIX;
use crate::model::program::{Content, Function, FunctionId, Object, Program, Storage, Value};

/// gcc calls these for a copy or a comparison of structs, and libc calls the allocator. No statement
/// shows such a call.
const CALLED_UNSEEN: [&str; 8] =
    ["memcpy", "memmove", "memset", "memcmp", "malloc", "calloc", "realloc", "free"];

/// The sections in which gcc puts a symbol unless it is told otherwise.
const USUAL_SECTIONS: [&str; 7] =
    [".text.", ".data.", ".bss.", ".rodata.", ".tdata.", ".tbss.", ".lbss."];

/// Which of the global symbols code outside the sources can use.
pub enum Exports {
    All,
    Only(BTreeSet<String>),
}

pub struct Linkage {
    /// Its functions have no blocks yet.
    pub program: Program,
    /// What a use of each name stands for. The first part of a key is the source of a static name.
    meanings: HashMap<(Option<usize>, String), Value>,
    /// The function that each source defines under a name, even if another may take its place.
    definitions: HashMap<(usize, String), FunctionId>,
    /// The names that some source needs and none defines. Weak ones are not among them.
    undefined: BTreeSet<String>,
}

type File<'a> = object::File<'a>;
type Symbol<'a, 'f> = object::Symbol<'a, 'f>;

/// The symbols that an object defines, without those that `--coverage` and the compiler add.
fn own_symbols<'a, 'f>(file: &'f File<'a>) -> impl Iterator<Item = (&'a str, Symbol<'a, 'f>)> {
    file.symbols().filter_map(|symbol| {
        let name = symbol.name().ok()?;
        let is_added = ["__gcov", "_sub_I_", "_sub_D_", THUNK_PREFIX]
            .iter()
            .any(|start| name.starts_with(start));
        let is_defined = !symbol.is_undefined()
            && matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data | SymbolKind::Tls);
        (is_defined && !is_added).then_some((name, symbol))
    })
}

impl Linkage {
    /// `files` has the object of each source, in order.
    pub fn read(program: Program, files: &[File], exports: &Exports) -> Result<Self> {
        let mut linkage = Self {
            program,
            meanings: HashMap::new(),
            definitions: HashMap::new(),
            undefined: BTreeSet::new(),
        };
        let mut defined = Vec::new();
        for (unit, file) in files.iter().enumerate() {
            defined.push(linkage.add_symbols(unit, file, exports)?);
        }
        for (unit, (file, by_section)) in files.iter().zip(&defined).enumerate() {
            for symbol in file.symbols().filter(|symbol| symbol.is_undefined()) {
                if !symbol.is_weak() && linkage.meaning(unit, symbol.name()?).is_none() {
                    linkage.undefined.insert(symbol.name()?.into());
                }
            }
            Data { linkage: &mut linkage, unit, file, by_section }.read()?;
        }
        Ok(linkage)
    }

    /// Returns what each section of the object holds.
    fn add_symbols(&mut self, unit: usize, file: &File, exports: &Exports) -> Result<BySection> {
        let mut by_section = BySection::new();
        for (name, symbol) in own_symbols(file) {
            let section =
                symbol.section_index().map(|index| file.section_by_index(index)).transpose()?;
            let section_name = section.as_ref().map_or(Ok(".bss."), ObjectSection::name)?;
            let key = (symbol.is_local().then_some(unit), name.to_owned());
            let earlier = self.meanings.get(&key).copied();
            let value = match earlier {
                _ if symbol.kind() == SymbolKind::Text => self.add_function(unit, name),
                // Several sources may each have a tentative or a weak definition of one variable.
                Some(object @ Value::Object(_)) => object,
                _ => self.add_variable(name, symbol.size(), section_name),
            };
            let is_replaceable = symbol.is_weak() || earlier.is_some();
            let is_exported = match exports {
                Exports::All => true,
                Exports::Only(names) => names.contains(name) || CALLED_UNSEEN.contains(&name),
            };
            if symbol.is_global() && ASSUMES.contains(&name) {
                // Each call goes to the function of that name in covhound's runtime.
                if let Value::Function(id) = value {
                    self.program.functions[id].is_replaced = true;
                }
                continue;
            }
            if is_replaceable && symbol.kind() == SymbolKind::Text {
                // Which of the definitions a call gets is up to the linker.
                self.share(value);
                self.share(earlier.unwrap_or(value));
                self.meanings.insert(key, Value::Foreign);
            } else {
                self.meanings.insert(key, value);
            }
            if symbol.is_global() && is_exported {
                self.share(value);
            }
            // A variable in a section of the user's choice may be reached by the section's address.
            if !USUAL_SECTIONS.iter().any(|start| section_name.starts_with(start)) {
                self.distrust(value);
            }
            if let Some(section) = section {
                by_section.entry(section.index().0).or_default().push((value, symbol.is_weak()));
            }
        }
        // Symbols share a section if one is an alias of another.
        for &(value, _) in by_section.values().filter(|values| values.len() > 1).flatten() {
            self.distrust(value);
        }
        Ok(by_section)
    }

    fn add_function(&mut self, unit: usize, name: &str) -> Value {
        let id = self.program.functions.len();
        self.program.functions.push(Function { name: name.into(), unit, ..Function::default() });
        self.definitions.insert((unit, name.into()), id);
        Value::Function(id)
    }

    fn add_variable(&mut self, name: &str, size: u64, section: &str) -> Value {
        let is_read_only = section.starts_with(".rodata") || section.starts_with(".data.rel.ro");
        let storage = if is_read_only { Storage::ReadOnly } else { Storage::Static };
        let content = Some(Content::default());
        self.add_object(Object { name: name.into(), content, ..Object::new(storage, Some(size)) })
    }

    pub fn add_object(&mut self, object: Object) -> Value {
        self.program.objects.push(object);
        Value::Object(self.program.objects.len() - 1)
    }

    /// `bytes` does not hold the NUL at its end.
    pub fn add_string(&mut self, bytes: Vec<u8>) -> Value {
        let object = Object::new(Storage::ReadOnly, Some(bytes.len() as u64 + 1));
        self.add_object(Object { content: Some(Content { bytes, ..Content::default() }), ..object })
    }

    /// Notes that code outside the sources can call a function, or get at a variable.
    pub fn share(&mut self, value: Value) {
        match value {
            Value::Function(id) => self.program.functions[id].is_shared = true,
            Value::Object(id) => self.program.objects[id].is_shared = true,
            _ => {}
        }
    }

    /// Gives up on knowing who uses a function or a variable.
    fn distrust(&mut self, value: Value) {
        self.share(value);
        if let Value::Object(id) = value {
            self.program.objects[id].is_volatile = true;
        }
    }

    /// What a name stands for in a source, if one of the sources defines it.
    pub fn meaning(&self, unit: usize, name: &str) -> Option<Value> {
        let in_scope = |scope| self.meanings.get(&(scope, name.to_owned())).copied();
        in_scope(Some(unit)).or_else(|| in_scope(None))
    }

    pub fn definition(&self, unit: usize, name: &str) -> Option<FunctionId> {
        self.definitions.get(&(unit, name.to_owned())).copied()
    }

    /// The object for a variable that no source defines, such as `stdin`. It is `None` for one that
    /// may not be in memory at all, as a weak one or one that is bound to a register.
    pub fn external_variable(&mut self, name: &str, size: Option<u64>) -> Option<Value> {
        self.undefined.contains(name).then(|| self.shared_object(name, size))
    }

    /// An object outside the sources. The same name always gives the same one.
    pub fn shared_object(&mut self, name: &str, size: Option<u64>) -> Value {
        let key = (None, name.to_owned());
        if let Some(&known) = self.meanings.get(&key) {
            return known;
        }
        let object = Object::new(Storage::Static, size);
        let value = self.add_object(Object { name: name.into(), is_shared: true, ..object });
        self.meanings.insert(key, value);
        value
    }
}

/// The functions and variables in each section by its index, each with whether it is weak.
type BySection = BTreeMap<usize, Vec<(Value, bool)>>;

/// Reads the data sections of one object.
struct Data<'l, 'a> {
    linkage: &'l mut Linkage,
    unit: usize,
    file: &'l File<'a>,
    by_section: &'l BySection,
}

impl Data<'_, '_> {
    fn read(&mut self) -> Result<()> {
        for section in self.file.sections() {
            let name = section.name()?;
            let is_code_or_debug = section.kind() == SectionKind::Text
                || [".debug", ".eh_frame", ".sframe"].iter().any(|start| name.starts_with(start));
            if is_code_or_debug || name.contains("__gcov") {
                continue;
            }
            let content = self.content_of(&section)?;
            match self.by_section.get(&section.index().0).map(Vec::as_slice) {
                Some(&[(Value::Object(id), false)]) => {
                    let object = &mut self.linkage.program.objects[id];
                    object.content = object.content.is_some().then_some(content);
                }
                // The table of a `switch` points into its own function.
                None if name.starts_with(".rodata") => {}
                others => self.give_up_on(name, others.unwrap_or_default(), &content),
            }
        }
        Ok(())
    }

    /// Whoever reads such a section, as the start-up code reads `.init_array`, gets its pointers.
    fn give_up_on(&mut self, section: &str, symbols: &[(Value, bool)], content: &Content) {
        for &(value, _) in symbols {
            if let Value::Object(id) = value {
                self.linkage.program.objects[id].content = None;
                self.linkage.share(value);
            }
        }
        let runs_first = section.contains("init_array") || section.starts_with(".ctors");
        for &(value, _) in content.pointers.values() {
            self.linkage.share(value);
            self.linkage.program.has_constructors |=
                runs_first && matches!(value, Value::Function(_));
        }
    }

    fn content_of(&mut self, section: &object::Section) -> Result<Content> {
        let mut content = Content { bytes: section.data()?.to_vec(), ..Content::default() };
        let pointer = self.linkage.program.pointer;
        for (offset, relocation) in section.relocations() {
            let mut addend = i128::from(relocation.addend());
            if relocation.has_implicit_addend() {
                let Some(stored) = content.bytes.get(offset as usize..) else { continue };
                addend += stored.first_chunk().map_or(0, |bytes| i32::from_le_bytes(*bytes).into());
            }
            let mut target = (Value::Foreign, 0);
            if let RelocationTarget::Symbol(index) = relocation.target() {
                target = self.target(&self.file.symbol_by_index(index)?, addend)?;
            }
            let is_whole_address = relocation.kind() == object::RelocationKind::Absolute
                && u32::from(relocation.size()) == pointer.bits;
            if !is_whole_address && !section.name()?.starts_with(".rodata") {
                self.linkage.share(target.0);
            }
            content
                .pointers
                .insert(offset, if is_whole_address { target } else { (Value::Foreign, 0) });
        }
        Ok(content)
    }

    /// What a relocation points to, and how far into that.
    fn target(&mut self, symbol: &Symbol, addend: i128) -> Result<(Value, i128)> {
        if let Some(value) = self.linkage.meaning(self.unit, symbol.name()?) {
            return Ok((value, addend));
        }
        let Some(index) = symbol.section_index() else { return Ok((Value::Foreign, 0)) };
        let offset = i128::from(symbol.address()) + addend;
        let section = self.file.section_by_index(index)?;
        Ok(match self.by_section.get(&index.0).map(Vec::as_slice) {
            Some(&[(value, _)]) => (value, offset),
            None if section.name()?.starts_with(".rodata") => {
                let rest = section.data()?.get(offset as usize..).unwrap_or_default();
                let text = rest.split(|&byte| byte == 0).next().unwrap_or_default();
                if text.len() < rest.len() {
                    (self.linkage.add_string(text.to_vec()), 0)
                } else {
                    (Value::Foreign, 0)
                }
            }
            _ => (Value::Foreign, 0),
        })
    }
}
