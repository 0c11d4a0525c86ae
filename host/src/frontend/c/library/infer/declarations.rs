//! Lists the functions, globals and constants of all sources, and says who can see each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::bodies::constant_of_text;
use super::draft::{Body, Draft, External, Sources, UnitNames};
use super::names;
use crate::frontend::c::library::examine::debug_info::DeclaredFunction;
use crate::frontend::c::library::examine::headers::has_internal_name;
use crate::frontend::c::library::examine::type_table::TypeTable;
use crate::model::api::{Constant, Function, Global, Scope, Signature, Type, TypeId};

/// A variable that no source defines is defined under its name with this prefix, and not as `const`,
/// so that a test can set it.
pub const WRITABLE_PREFIX: &str = "stub_";
/// The number of elements that an array gets if nothing says how many it has.
const GUESSED_LENGTH: usize = 256;

impl<'a> Draft<'a> {
    pub fn new(sources: Sources<'a>, table: TypeTable) -> Self {
        let mut draft = Self {
            sources,
            table,
            functions: Vec::new(),
            bodies: Vec::new(),
            scopes: sources.examined.iter().map(|_| UnitNames::default()).collect(),
            globals: Vec::new(),
            constants: Vec::new(),
            assertions: Vec::new(),
            stubs: Vec::new(),
            externals: BTreeMap::new(),
            flows: Vec::new(),
            lasting: BTreeSet::new(),
            given: BTreeMap::new(),
            member_facts: Default::default(),
            handles: BTreeSet::new(),
            opened_handles: BTreeSet::new(),
        };
        draft.name_members();
        let units = 0..sources.examined.len();
        for unit in units.clone() {
            draft.add_definitions(unit);
            draft.add_constants(unit);
        }
        for unit in units {
            draft.add_uses(unit);
        }
        draft
    }

    /// A record without a tag goes by the name of its first typedef.
    fn name_members(&mut self) {
        let types = &self.table.types;
        let mut typedefs = BTreeMap::new();
        for (id, each) in types.list.iter().enumerate() {
            if let Type::Alias(name, _) = each {
                typedefs.entry(types.identity(id)).or_insert(name);
            }
        }
        for id in self.records() {
            let types = &self.table.types;
            let tag = types.record(id).and_then(|record| record.tag.as_ref());
            let owner = tag.or(typedefs.get(&id).copied()).map_or("", String::as_str);
            for member in types.members(id) {
                let usage = &mut self.table.usages[member.id];
                usage.key = format!("{owner}.{}", member.name);
                usage.variable_name = names::variable_name(&member.name).into();
                self.lasting.insert(member.id);
            }
        }
    }

    /// A copy of a signature whose parameters have slots, and the names that `prototypes` has.
    pub fn with_slots(
        &mut self,
        owner: &str,
        signature: &Signature,
        names: &[String],
    ) -> Signature {
        let mut signature = signature.clone();
        for (index, slot) in signature.parameters.iter_mut().enumerate() {
            if slot.name.is_empty() {
                slot.name = names.get(index).cloned().unwrap_or_default();
            }
            slot.id = self.table.new_slot(format!("{owner}.{}", slot.name));
            self.usage_mut(slot.id).variable_name = names::variable_name(&slot.name).into();
        }
        signature
    }

    /// The headers that declare a name, in any source.
    fn headers_of(&self, name: &str) -> Vec<&'a Path> {
        let files =
            self.sources.examined.iter().filter_map(|each| each.prototypes.declared_in.get(name));
        let is_header = |file: &&Path| file.extension().is_some_and(|extension| extension == "h");
        files.flatten().map(|file| file.as_path()).filter(is_header).collect()
    }

    /// Where a name can be used without a declaration of the test's own.
    fn scope_of(&self, name: &str, unit: usize, is_static: bool) -> Scope {
        let mut scope = Scope::of_unit(unit);
        if is_static {
            return scope;
        }
        // A header has the name that the source gives it, and not the one from a macro of ours.
        let is_renamed = self.sources.examined[unit].source.renames.values().any(|new| new == name);
        scope.in_headers = !is_renamed
            && self.headers_of(name).iter().any(|each| self.sources.headers.files.contains(*each));
        for (other, examined) in self.sources.examined.iter().enumerate() {
            if examined.prototypes.declared_in.contains_key(name) {
                scope.add(Some(other));
            }
        }
        scope
    }

    fn add_definitions(&mut self, unit: usize) {
        let declared = &self.sources.declared[unit];
        let symbols = &self.sources.examined[unit].symbols;
        for function in declared.functions.iter().filter(|function| function.is_defined) {
            self.add_function(unit, function);
        }
        for variable in &declared.variables {
            let is_defined = variable.is_static || symbols.defined.contains(&variable.name);
            if is_defined && !self.scopes[unit].globals.contains_key(&variable.name) {
                let id = self.add_global(&variable.name, variable.of, unit, variable.is_static);
                self.scopes[unit].globals.insert(variable.name.clone(), id);
            }
        }
    }

    fn add_function(&mut self, unit: usize, declared: &DeclaredFunction) {
        let name = &declared.name;
        let is_support = unit >= self.sources.first_support;
        let mut function = Function {
            name: name.clone(),
            signature: self.with_slots(name, &declared.signature, &[]),
            result_slot: self.result_slot(name, declared.signature.result),
            unit,
            scope: self.scope_of(name, unit, declared.is_static),
            is_public: !declared.is_static && (is_support || self.is_meant_for_users(declared)),
            is_support,
            ..Function::default()
        };
        // With one source and no header, the tests include that source, and so see all its types.
        let is_alone = self.sources.examined.len() == 1 && !self.sources.headers.declares_functions;
        if function.is_public
            && !function.scope.in_headers
            && !is_alone
            && self.can_be_declared(&function)
        {
            function.scope.in_headers = true;
            function.needs_prototype = true;
        }
        self.scopes[unit].functions.insert(name.clone(), self.functions.len());
        self.functions.push(function);
        self.bodies.push(Body {
            is_in_header: declared.is_in_header,
            is_static: declared.is_static,
            never_returns: declared.never_returns,
            ..Body::default()
        });
    }

    /// A test names an object that a function returns after its type, and any other result `result`.
    fn result_slot(&mut self, function: &str, of: TypeId) -> usize {
        let types = self.types();
        let record = types.target(of).filter(|&target| types.record(target).is_some());
        let spelled = record.and_then(|record| {
            types.spell(types.unqualified(record), "", types.scopes[record].units.first().copied())
        });
        let words = spelled.map_or(Vec::new(), |name| names::words_of(&name));
        let is_noise = |word: &&String| {
            word.len() < 3 || names::is_among(word, "struct union def type handle definition")
        };
        let name =
            words.iter().rfind(|word| !is_noise(word)).map_or("result", String::as_str).into();
        let slot = self.table.new_slot(function.into());
        self.usage_mut(slot).variable_name = name;
        slot
    }

    /// A function of an internal header still counts as public if it takes only numbers and bytes
    /// to read, as a checksum does. No call of it can bring about an impossible state.
    fn is_meant_for_users(&self, function: &DeclaredFunction) -> bool {
        let types = self.types();
        let headers = self.headers_of(&function.name);
        let is_called =
            self.sources.examined.iter().any(|each| each.symbols.needed.contains(&function.name));
        let takes_plain_data =
            function.signature.parameters.iter().all(|slot| match types.target(slot.of) {
                Some(target) => types.is_const(target) && types.is_byte_or_void(target),
                None => types.scalar(slot.of).is_some(),
            });
        let is_public = |header: &&Path| {
            !self.sources.headers.internal.contains(*header)
                || (takes_plain_data && !has_internal_name(header))
        };
        !(function.name.starts_with('_') && is_called)
            && (headers.is_empty() || headers.iter().any(is_public))
    }

    /// A helper that only lacks the word `static` is not public: the library calls it, and the
    /// header of its source leaves it out. One that nothing calls, such as an interrupt handler,
    /// stays public. The bodies must have been read.
    pub fn hide_undeclared_helpers(&mut self) {
        let called = self.called_functions();
        let declared = self.functions.iter().zip(&self.bodies).filter(|(function, body)| {
            function.is_public && !body.is_in_header && !self.headers_of(&function.name).is_empty()
        });
        let units_with_header: BTreeSet<_> = declared.map(|(function, _)| function.unit).collect();
        for id in called {
            let function = &self.functions[id];
            if !function.is_support
                && units_with_header.contains(&function.unit)
                && !self.bodies[id].is_in_header
                && self.headers_of(&function.name).is_empty()
            {
                self.functions[id].is_public = false;
            }
        }
    }

    /// Whether a file that has only the public headers can declare the function and call it.
    fn can_be_declared(&self, function: &Function) -> bool {
        let types = self.types();
        let signature = &function.signature;
        let mut all = signature.parameters.iter().map(|slot| slot.of).chain([signature.result]);
        let is_known =
            |of| types.record(of).is_none() || types.scopes[types.identity(of)].in_headers;
        signature.has_prototype
            && all.all(is_known)
            && types.spell_function(signature, "f", |_| String::new(), None).is_some()
    }

    fn add_global(&mut self, name: &str, of: TypeId, unit: usize, is_static: bool) -> usize {
        let slot = self.table.new_slot(name.into());
        self.lasting.insert(slot);
        let mut global = Global {
            name: name.into(),
            of,
            slot,
            unit,
            scope: self.scope_of(name, unit, is_static),
            is_support: unit >= self.sources.first_support,
            ..Global::default()
        };
        if global.is_support && !is_static && !global.scope.in_headers {
            self.declare_everywhere(&mut global);
        }
        // A caller who has only the headers cannot name what they do not declare.
        let has_headers =
            self.sources.headers.files.iter().any(|file| self.declares_any_of(file, unit));
        let usage = self.usage_mut(slot);
        usage.is_private = is_static || (has_headers && !global.scope.in_headers);
        usage.variable_name = names::variable_name(name).into();
        self.globals.push(global);
        self.globals.len() - 1
    }

    fn declares_any_of(&self, header: &Path, unit: usize) -> bool {
        let examined = &self.sources.examined[unit];
        let mut declaring = examined
            .symbols
            .defined
            .iter()
            .filter_map(|name| examined.prototypes.declared_in.get(name));
        declaring.any(|files| files.iter().any(|file| file == header))
    }

    /// Lets a test declare a global itself, if the public headers have the types for that.
    fn declare_everywhere(&self, global: &mut Global) {
        let types = self.types();
        let element = types.elements(global.of).map_or(global.of, |(element, _)| element);
        let is_known =
            types.record(element).is_none() || types.scopes[types.identity(element)].in_headers;
        if is_known && types.spell(global.of, "v", None).is_some() {
            global.scope.in_headers = true;
            global.needs_declaration = true;
        }
    }

    /// Ties the names that a unit only uses to their definitions, or else to stubs.
    fn add_uses(&mut self, unit: usize) {
        let declared = &self.sources.declared[unit];
        for function in declared.functions.iter().filter(|function| !function.is_defined) {
            let is_meant = |&id: &usize| {
                self.functions[id].name == function.name && !self.bodies[id].is_static
            };
            // A function of a support file wins over the library's weak default, as it does in the link.
            match (0..self.functions.len()).rfind(is_meant) {
                Some(id) => {
                    self.scopes[unit].functions.entry(function.name.clone()).or_insert(id);
                }
                None => self.add_external(unit, function),
            }
        }
        for variable in &declared.variables {
            if self.scopes[unit].globals.contains_key(&variable.name) {
                continue;
            }
            let is_static = |global: &Global| {
                self.sources.declared[global.unit]
                    .variable(&variable.name)
                    .is_some_and(|each| each.is_static)
            };
            let is_meant = |global: &Global| {
                self.usage(global.slot).key == variable.name && !is_static(global)
            };
            let id = match self.globals.iter().position(is_meant) {
                Some(id) => id,
                None if self.sources.missing.names.contains(&variable.name) => {
                    self.add_stub_variable(&variable.name, variable.of, unit)
                }
                None => continue,
            };
            self.scopes[unit].globals.insert(variable.name.clone(), id);
        }
    }

    fn add_external(&mut self, unit: usize, function: &DeclaredFunction) {
        let name = &function.name;
        if self.externals.get(name).is_some_and(|known| known.signature.has_prototype) {
            return;
        }
        let prototypes = &self.sources.examined[unit].prototypes;
        let named =
            prototypes.parameters_of(name, function.signature.parameters.len()).unwrap_or_default();
        let names: Vec<_> = named.iter().map(|each| each.name.clone()).collect();
        let external = External {
            signature: self.with_slots(name, &function.signature, &names),
            result_slot: self.table.new_slot(name.clone()),
            unit,
            never_returns: function.never_returns,
            is_called_normally: false,
            is_called_by_assertion: false,
            variadic_outputs: Vec::new(),
            variadic_values: None,
            is_given_format: false,
        };
        self.externals.insert(name.clone(), external);
    }

    fn add_stub_variable(&mut self, name: &str, declared: TypeId, unit: usize) -> usize {
        let is_const = self.types().is_const(declared);
        let of = self.writable(declared);
        let id = self.add_global(name, of, unit, false);
        let mut global = Global { is_stub: true, ..self.globals[id].clone() };
        if is_const {
            global.name = format!("{WRITABLE_PREFIX}{name}");
            global.scope = Scope::of_unit(unit);
        }
        if !global.scope.in_headers && self.sources.examined.len() > 1 {
            self.declare_everywhere(&mut global);
        }
        self.usage_mut(global.slot).is_private = false;
        self.globals[id] = global;
        id
    }

    /// The type without `const`, and with a length if it is an array that has none.
    fn writable(&mut self, of: TypeId) -> TypeId {
        match *self.types().real(of) {
            Type::Array(element, count) => {
                let element = self.writable(element);
                self.table.intern(Type::Array(element, count.or(Some(GUESSED_LENGTH))))
            }
            _ if self.types().is_const(of) => self.types().unqualified(of),
            _ => of,
        }
    }

    fn add_constants(&mut self, unit: usize) {
        let examined = &self.sources.examined[unit];
        let declared = &self.sources.declared[unit];
        for (name, &(value, of)) in &declared.enumerators {
            let in_headers = self.types().scopes[of].in_headers;
            self.add_constant(unit, name, value, in_headers);
        }
        for (name, expansion) in &examined.expansions.of {
            let is_plain = examined
                .preprocessed
                .macros
                .get(name)
                .is_some_and(|each| each.parameters.is_none());
            let enumerator = |name: &str| declared.enumerators.get(name).map(|(value, _)| *value);
            if is_plain && let Some(value) = constant_of_text(expansion, &enumerator) {
                let in_headers = self.sources.headers.agree_on_macro(name, &examined.preprocessed);
                self.add_constant(unit, name, value, in_headers);
            }
        }
    }

    fn add_constant(&mut self, unit: usize, name: &str, value: i128, in_headers: bool) {
        let mut earlier = self.scopes[..unit].iter().filter_map(|scope| scope.constants.get(name));
        let id =
            earlier.find(|&&id| self.constants[id].value == value).copied().unwrap_or_else(|| {
                let scope = Scope { in_headers, units: Vec::new() };
                self.constants.push(Constant { name: name.into(), value, scope });
                self.constants.len() - 1
            });
        self.constants[id].scope.add(Some(unit));
        self.scopes[unit].constants.insert(name.into(), id);
    }
}
