//! What follows a source in its unit: stubs, a function to call each of its own, and the tables of
//! runtime/library/tables.h.

use std::collections::{BTreeMap, BTreeSet};

use super::described::{REGISTER_PROBE, RESULT_PREFIX};
use super::types::{Class, Declared, Function, Id, Member, Type, VOID};
use super::{roles, stubs};
use crate::frontend::scaffolding::Stub;
use crate::model::interface::{self, Interface};
use crate::model::literal::literal_value;
use crate::sys::text::c_literal;

const MOST_PARAMETERS: usize = 32;
const LARGEST_OBJECT: u64 = 1 << 16;
/// What a test's statements call, of those names that a parameter or a member could have too.
const SUPPORT_NAMES: [&str; 7] = [
    "allocated_blocks",
    "captured_output",
    "exit_status",
    "give_stdin",
    "set_bytes",
    "stdout",
    "stub_calls",
];
const UNCOUNTED: &str = "__attribute__((no_profile_instrument_function))";

/// A line of C, and the name of what must go if it does not compile.
pub type Line = (Option<String>, String);

#[derive(Default)]
struct Slot {
    name: String,
    of: Id,
    flags: Vec<&'static str>,
    length_slot: Option<usize>,
    length: i128,
    offset: i64,
    width: u64,
    range: Option<[f64; 2]>,
    address: Option<String>,
}

pub struct Tables<'a> {
    declared: &'a Declared,
    interface: &'a Interface,
    unit: &'a interface::Unit,
    /// What has failed to compile.
    broken: &'a BTreeSet<String>,
    slots: Vec<Slot>,
    lines: Vec<Line>,
    pub callbacks: Vec<Stub>,
    /// The keys of the interface's ranges and lengths that name something here.
    pub keys: BTreeSet<String>,
}

/// Why a function cannot be called with arguments that are drawn.
pub fn obstacle(declared: &Declared, function: &Function) -> Option<&'static str> {
    let (signature, mut types) =
        (&function.signature, function.signature.parameters.iter().map(|parameter| parameter.of));
    let is_list = |id: Id| {
        declared.target(id).is_some_and(|target| declared.is_named(target, "__va_list_tag"))
            || declared.is_named(id, "va_list")
    };
    let is_unusable = |id: Id| {
        let is_unsized = declared
            .target(id)
            .is_some_and(|target| matches!(declared.real(target), Type::Array(_, None)));
        is_unsized
            || declared.spell(id, "").is_none()
            || matches!(declared.real(id), Type::Base { class: Class::Other, .. })
            || declared.size(id) > LARGEST_OBJECT
    };
    if signature.is_variadic || types.clone().any(is_list) {
        Some("it takes a variable list of arguments")
    } else if signature.parameters.len() > MOST_PARAMETERS {
        Some("it has too many parameters")
    } else if types.any(is_unusable) || is_unusable(signature.result) {
        Some("it takes or returns a type that a test cannot make")
    } else {
        None
    }
}

fn flags(names: impl IntoIterator<Item = &'static str>) -> String {
    names.into_iter().fold("0".into(), |all, name| format!("{all} | COVHOUND_{name}"))
}

fn set(pairs: impl IntoIterator<Item = (bool, &'static str)>) -> Vec<&'static str> {
    pairs.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| name).collect()
}

impl<'a> Tables<'a> {
    pub fn new(
        declared: &'a Declared,
        interface: &'a Interface,
        unit: usize,
        broken: &'a BTreeSet<String>,
    ) -> Self {
        let (unit, keys) = (&interface.units[unit], BTreeSet::new());
        Self {
            declared,
            interface,
            unit,
            broken,
            slots: Vec::new(),
            lines: Vec::new(),
            callbacks: Vec::new(),
            keys,
        }
    }

    fn line(&mut self, text: impl Into<String>) {
        self.lines.push((None, text.into()));
    }

    fn array(&mut self, head: &str, rows: impl IntoIterator<Item = Line>) {
        self.line(format!("static const struct covhound_{head}[] = {{"));
        self.lines.extend(rows);
        self.line("{0}};");
    }

    /// A name for a test's variable, which hides nothing that the test may need.
    fn free_name(&self, name: &str) -> String {
        let is_type = |of: &Type| match of {
            Type::Alias(alias, _) => alias == name,
            Type::Enum { values, .. } => values.iter().any(|(value, _)| value == name),
            _ => false,
        };
        let is_taken = SUPPORT_NAMES.contains(&name)
            || self.declared.function(name).is_some()
            || self.declared.global(name).is_some()
            || self.declared.types.iter().any(is_type);
        if is_taken { self.free_name(&format!("my_{name}")) } else { name.into() }
    }

    fn range(&mut self, key: String) -> Option<[f64; 2]> {
        let range = self.interface.ranges.get(&key).copied();
        self.keys.extend(range.map(|_| key));
        range
    }

    /// Adds parameters or members as slots, and gives the index of the first.
    fn add_siblings(
        &mut self,
        owners: &[&str],
        siblings: &[Member],
        facts: Option<&interface::Function>,
    ) -> usize {
        let (first, none) = (self.slots.len(), interface::Function::default());
        let known = facts.unwrap_or(&none);
        let keys = |member: &Member| {
            owners.iter().map(|owner| format!("{owner}.{}", member.name)).collect::<Vec<_>>()
        };
        let stated = |member: &Member| {
            let configured = keys(member).iter().find_map(|key| self.interface.lengths.get(key));
            configured.or(known.sizes.get(&member.name)).cloned()
        };
        let mut lengths = roles::lengths(
            self.declared,
            siblings,
            |member| known.indexed.contains(&member.name),
            stated,
        );
        for (at, pair) in siblings.windows(2).enumerate().filter(|_| facts.is_some()) {
            if stated(&pair[0]).is_none() && roles::marks_end(self.declared, &pair[0], &pair[1]) {
                (lengths[at], lengths[at + 1]) = (Some(at + 1), None);
            }
        }
        for (at, member) in siblings.iter().enumerate() {
            let fixed = stated(member).and_then(|size| literal_value(size.as_bytes()));
            let is_understood = lengths[at].is_some() || fixed.is_some();
            self.keys.extend(
                keys(member)
                    .into_iter()
                    .filter(|key| is_understood && self.interface.lengths.contains_key(key)),
            );
            let slot = Slot {
                name: member.name.clone(),
                of: member.of,
                flags: set([
                    (known.nullable.contains(&member.name), "NULLABLE"),
                    (known.indexed.contains(&member.name), "INDEXED"),
                    (lengths.contains(&Some(at)), "LENGTH"),
                ]),
                length_slot: lengths[at],
                length: fixed.map_or(0, |size| size.int().clamp(0, LARGEST_OBJECT.into())),
                offset: member.offset as i64,
                width: member.width,
                range: keys(member).into_iter().find_map(|key| self.range(key)),
                address: None,
            };
            self.slots.push(slot);
        }
        first
    }

    fn type_rows(&mut self) -> Vec<Line> {
        let (declared, mut parts) = (self.declared, BTreeMap::new());
        for (id, each) in declared.types.iter().enumerate() {
            let aliases = declared.types.iter().filter_map(|other| match other {
                Type::Alias(name, inner) if *inner == id => Some(name.as_str()),
                _ => None,
            });
            match each {
                Type::Record { tag, members, .. } => {
                    let owners: Vec<_> = tag.as_deref().into_iter().chain(aliases).collect();
                    parts.insert(
                        id,
                        (self.add_siblings(&owners, members, None), members.len() as u64),
                    );
                }
                Type::Enum { values, .. } => {
                    parts.insert(id, (self.slots.len(), values.len() as u64));
                    self.slots.extend(values.iter().map(|(name, value)| Slot {
                        name: name.clone(),
                        offset: *value,
                        ..Slot::default()
                    }));
                }
                Type::Array(_, length) => {
                    _ = parts.insert(id, (0, length.unwrap_or(0).min(i32::MAX as u64)))
                }
                Type::Function(signature) => {
                    let name = format!("callback_{}", self.callbacks.len() + 1);
                    let text = stubs::function(declared, &name, signature, false)
                        .filter(|_| !self.broken.contains(&name));
                    parts.extend(text.is_some().then_some((id, (self.callbacks.len(), 0))));
                    self.callbacks.push(Stub {
                        name,
                        text: text.map_or(String::new(), |text| format!("static {text}")),
                    });
                }
                _ => {}
            }
        }
        let row = |id: Id| {
            let (identity, (first, count)) = (
                declared.identity(id),
                parts.get(&declared.identity(id)).copied().unwrap_or_default(),
            );
            let (kind, target) = match (declared.real(id), declared.class(id)) {
                (_, Some(class)) => (format!("{class:?}").to_uppercase(), VOID),
                (Type::Void, _) => ("VOID".into(), VOID),
                (&Type::Pointer(target), _) => ("POINTER".into(), target),
                (&Type::Array(element, _), _) => ("ARRAY".into(), element),
                _ if declared.is_named(id, "_IO_FILE") => ("STREAM".into(), VOID),
                _ if self.interface.revision >= 1 && declared.belongs_to_libc(id) => {
                    ("OPAQUE".into(), VOID)
                }
                (Type::Record { is_union, .. }, _) => {
                    (if *is_union { "UNION" } else { "STRUCT" }.into(), VOID)
                }
                (Type::Function(_), _) => ("FUNCTION".into(), VOID),
                _ => ("OPAQUE".into(), VOID),
            };
            let flags = flags(set([
                (declared.is_named(id, "char"), "CHAR"),
                (kind == "POINTER" && declared.is_const(target), "TO_CONST"),
                (declared.has_pointers(id), "HAS_POINTERS"),
                (declared.is_handled(id), "HANDLED"),
            ]));
            let spelling = declared.spell(declared.unqualified(id), "@");
            let around = spelling.as_ref().and_then(|text| text.split_once('@'));
            let around = around.map_or("0, 0".into(), |(before, after)| {
                format!("{}, {}", c_literal(before), c_literal(after))
            });
            let stand_in = match self
                .callbacks
                .get(first)
                .filter(|_| kind == "FUNCTION" && parts.contains_key(&identity))
            {
                Some(Stub { name, .. }) => format!("(void (*)(void)){name}, \"{name}\""),
                None => "0, 0".into(),
            };
            let size = declared.size(id);
            (
                None,
                format!(
                    "{{COVHOUND_{kind}, {flags}, {size}, {around}, {identity}, {target}, {first}, {count}, {stand_in}}},"
                ),
            )
        };
        (0..declared.types.len()).map(row).collect()
    }

    /// Gives the index of each global's slot by its name.
    fn add_globals(&mut self) -> BTreeMap<String, usize> {
        let (declared, mut indices) = (self.declared, BTreeMap::new());
        let is_used = |name: &String| {
            self.unit.written.contains(name)
                || self.unit.functions.iter().any(|function| function.reads.contains(name))
        };
        let globals = declared.globals.iter().filter(|global| {
            is_used(&global.name) && !["stdin", "stdout", "stderr"].contains(&&*global.name)
        });
        let globals = globals.map(|global| {
            (
                &global.name,
                global.of,
                set([(global.is_static || self.unit.written.contains(&global.name), "INTERNAL")]),
            )
        });
        let registers = self.unit.registers.iter().enumerate().filter_map(|(number, name)| {
            Some((
                name,
                declared.target(declared.global(&format!("{REGISTER_PROBE}{number}"))?.of)?,
                vec!["REGISTER"],
            ))
        });
        for (name, of, flags) in globals.chain(registers).collect::<Vec<_>>() {
            if !indices.contains_key(name) && !self.broken.contains(name) {
                indices.insert(name.clone(), self.slots.len());
                let (range, address) = (self.range(name.clone()), Some(format!("&({name})")));
                self.slots.push(Slot {
                    name: name.clone(),
                    of,
                    flags,
                    range,
                    address,
                    ..Slot::default()
                });
            }
        }
        indices
    }

    fn function_row(
        &mut self,
        index: usize,
        facts: &interface::Function,
        globals: &BTreeMap<String, usize>,
    ) -> Line {
        let (declared, name) = (self.declared, &facts.name);
        let usable = declared
            .function(name)
            .filter(|own| obstacle(declared, own).is_none() && !self.broken.contains(name));
        let Some(function @ Function { signature, .. }) = usable else {
            return (None, format!("{{{}, 0, 0, 0, 0, 0, -1, 0}},", c_literal(name)));
        };
        let spell =
            |id: Id, name: &str| declared.spell(declared.unqualified(id), name).unwrap_or_default();
        let arguments = signature
            .parameters
            .iter()
            .enumerate()
            .map(|(at, each)| format!("*({})covhound_in[{at}]", spell(each.of, "(*)")));
        let mut body = format!("{name}({});", arguments.collect::<Vec<_>>().join(", "));
        if !matches!(declared.real(signature.result), Type::Void) {
            body = format!(
                "{} = {body} __builtin_memcpy(covhound_out, &covhound_got, sizeof covhound_got);",
                spell(signature.result, "covhound_got")
            );
        }
        if facts.returns_comparison && declared.class(signature.result).is_some() {
            // Its branch makes both results goals, although the comparison itself has none.
            self.line(format!("static void {RESULT_PREFIX}{name}(int covhound_is) {{ if (covhound_is) __asm__ volatile(\"\"); }}"));
            body += &format!(" {RESULT_PREFIX}{name}(!!covhound_got);");
        }
        let thunk = format!(
            "{UNCOUNTED} static void covhound_call_{index}(void **covhound_in, void *covhound_out) {{ {body} }}"
        );
        self.lines.push((Some(name.clone()), thunk));
        let reads: String = facts
            .reads
            .iter()
            .filter_map(|name| globals.get(name))
            .map(|slot| format!("{slot}, "))
            .collect();
        self.line(format!("static const int covhound_reads_{index}[] = {{{reads}-1}};"));

        let (first, is_public) =
            (self.add_siblings(&[name], &signature.parameters, Some(facts)), !facts.is_internal);
        let flags = flags(set([
            (facts.is_internal, "INTERNAL"),
            (facts.is_endless, "ENDLESS"),
            (facts.follows_register, "FOLLOWS_REGISTER"),
            (facts.inspects_addresses, "INSPECTS_ADDRESSES"),
            (facts.has_state || !facts.reads.is_empty(), "HAS_STATE"),
            (roles::initialised_by(declared, function).is_some(), "INITIALISES"),
            (roles::releases(function), "RELEASES"),
            (
                is_public
                    && !self.unit.written.is_empty()
                    && roles::sets_up_module(declared, function),
                "SETS_UP",
            ),
        ]));
        let makes =
            roles::made_by(declared, function).filter(|_| is_public).map_or(-1, |id| id as i64);
        let (result, count) = (signature.result, signature.parameters.len());
        (
            None,
            format!(
                "{{\"{name}\", covhound_call_{index}, {flags}, {result}, {first}, {count}, {makes}, covhound_reads_{index}}},"
            ),
        )
    }

    pub fn write(&mut self, stubs: &[Stub]) -> Vec<Line> {
        self.line("#include \"../library/tables.h\"");
        let types = self.type_rows();
        for Stub { name, text } in
            stubs.iter().chain(&self.callbacks).filter(|stub| !stub.text.is_empty())
        {
            let attribute = if text.ends_with('}') { UNCOUNTED } else { "" };
            self.lines
                .push((Some(name.clone()), format!("{attribute} {}", text.replace('\n', " "))));
        }
        let first_global = self.slots.len();
        let globals = self.add_globals();
        let functions: Vec<_> = self
            .unit
            .functions
            .iter()
            .enumerate()
            .map(|(index, facts)| self.function_row(index, facts, &globals))
            .collect();
        let slots = std::mem::take(&mut self.slots).into_iter().map(|slot| {
            let Slot { name, of, length, offset, width, .. } = &slot;
            let (flags, [least, most]) = (flags(slot.flags.iter().copied().chain(slot.range.map(|_| "RANGED"))), slot.range.unwrap_or_default());
            let (length_slot, address) = (slot.length_slot.map_or(-1, |at| at as i64), slot.address.as_deref().unwrap_or("0"));
            let is_variable = *of != VOID;
            let variable = if is_variable { c_literal(self.free_name(if name.is_empty() { "object" } else { name })) } else { "0".into() };
            let row = format!("{{{}, {variable}, {of}, {flags}, {length_slot}, {length}, {offset}LL, {width}, {least:?}, {most:?}, {address}}},", c_literal(name));
            (slot.address.is_some().then(|| name.clone()), row)
        });
        let slots: Vec<_> = slots.collect();
        self.array("type covhound_types", types);
        self.array("slot covhound_slots", slots);
        self.array("function covhound_functions", functions);
        let (count, allocates) = (self.unit.functions.len(), u8::from(self.unit.allocates));
        self.line(format!(
            "static const struct covhound_unit covhound_unit = {{covhound_types, covhound_slots, covhound_functions, {count}, {first_global}, {}, {allocates}, {}, {}, {}}};",
            globals.len(),
            self.interface.depth,
            self.interface.revision,
            c_literal(self.free_name("result"))
        ));
        self.line("__attribute__((section(\"covhound_units\"), used)) static const struct covhound_unit *const covhound_entry = &covhound_unit;");
        std::mem::take(&mut self.lines)
    }
}
