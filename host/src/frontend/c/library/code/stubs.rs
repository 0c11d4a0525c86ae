//! The definitions of stubs. They call the functions of runtime/library/doubles/stubs.h, and are the
//! same for the driver and for exported tests.

use super::stub_log::LogEntry;
use crate::model::api::{Api, Class, Global, ParameterRole, Stub, StubEffect, TypeId, Types};

/// `None` if C has no words for one of its types.
pub fn function(api: &Api, stub: &Stub) -> Option<String> {
    let writer = StubWriter { types: &api.types, stub };
    let head = api.types.spell_function(&stub.signature, &stub.name, argument, Some(stub.unit))?;
    let body: String = writer.statements()?.iter().map(|line| format!("    {line}\n")).collect();
    Some(format!("{head} {{\n{body}}}"))
}

/// The definition of a variable that nothing else defines. `symbol` is its name in the library. If
/// that is `const` there, the definition has another name in C, so that a test can set it.
pub fn variable(api: &Api, global: &Global, symbol: &str) -> Option<String> {
    let declaration = api.types.spell(global.of, &global.name, Some(global.unit));
    if global.name == symbol {
        return Some(declaration.unwrap_or_else(|| format!("__typeof__({symbol}) {symbol}")) + ";");
    }
    Some(format!("{} __asm__(\"{symbol}\");", declaration?))
}

pub(super) fn argument(index: usize) -> String {
    format!("arg{}", index + 1)
}

pub(super) struct StubWriter<'a> {
    pub types: &'a Types,
    pub stub: &'a Stub,
}

impl StubWriter<'_> {
    fn spell(&self, of: TypeId, name: &str) -> Option<String> {
        self.types.spell(self.types.unqualified(of), name, Some(self.stub.unit))
    }

    fn statements(&self) -> Option<Vec<String>> {
        let count = self.stub.signature.parameters.len();
        let unused: Vec<_> =
            (0..count).map(|index| format!("(void){};", argument(index))).collect();
        let last = match &self.stub.behaviour.effect {
            Some(StubEffect::Halts) => "stub_halt(__builtin_return_address(0));".into(),
            Some(StubEffect::Allocates { sizes, old }) => {
                let sizes: Vec<_> = sizes
                    .iter()
                    .map(|&index| format!("(__SIZE_TYPE__){}", argument(index)))
                    .collect();
                format!(
                    "return stub_allocate({}, {});",
                    old.map_or("0".into(), argument),
                    sizes.join(" * ")
                )
            }
            Some(StubEffect::Frees { block }) => {
                let result =
                    if self.types.is_void(self.stub.signature.result) { "" } else { " return 0;" };
                format!("stub_release({});{result}", argument(*block))
            }
            _ => return self.scripted_statements(),
        };
        Some(vec![unused.join(" "), last].into_iter().filter(|line| !line.is_empty()).collect())
    }

    fn scripted_statements(&self) -> Option<Vec<String>> {
        let Stub { name, signature, behaviour, .. } = self.stub;
        let LogEntry { before, format, values } = LogEntry::of(self);
        let call = match values.is_empty() {
            true => format!("stub_call(\"{name}\", \"%s\", \"\")"),
            false => format!("stub_call(\"{name}\", \"{format}\", {})", values.join(", ")),
        };
        let mut lines = before;
        lines.push(match self.types.scalar(signature.result) {
            Some(_) if behaviour.effect != Some(StubEffect::Stops) => {
                format!("if ({call}) return ({})stub_failure();", self.spell(signature.result, "")?)
            }
            _ => format!("{call};"),
        });
        if behaviour.effect == Some(StubEffect::Stops) {
            lines.push("stub_stop(-1);".into());
            return Some(lines);
        }
        lines.extend((0..signature.parameters.len()).filter_map(|index| self.output(index)));
        lines.extend(self.variadic_outputs());
        lines.extend(self.storing());
        lines.extend(self.result()?);
        Some(lines)
    }

    /// The size in bytes of the buffer in a parameter.
    pub fn buffer_size(&self, index: usize) -> Option<String> {
        let of = self.stub.signature.parameters[index].of;
        match *self.stub.behaviour.parameters.get(index)? {
            ParameterRole::Sends(length) | ParameterRole::Fills(length) => {
                let is_wide =
                    self.types.target(of).is_some_and(|target| self.types.size(target) > 1);
                let factor =
                    if is_wide { format!(" * sizeof *{}", argument(index)) } else { String::new() };
                Some(format!("(__SIZE_TYPE__){}{factor}", argument(length)))
            }
            ParameterRole::FillsBytes(size)
                if self.types.target(of).is_some_and(|target| self.types.size(target) == size) =>
            {
                Some(format!("sizeof *{}", argument(index)))
            }
            ParameterRole::SendsBytes(size) | ParameterRole::FillsBytes(size) => {
                Some(size.to_string())
            }
            _ => None,
        }
    }

    /// The block and the offset of an address in a device's storage.
    fn address(parameters: &[usize], has_offset: bool) -> String {
        let mut numbers: Vec<_> = parameters
            .iter()
            .map(|&index| format!("(unsigned long long){}", argument(index)))
            .collect();
        let offset = if has_offset { numbers.pop() } else { None };
        let block = numbers.into_iter().reduce(|high, low| format!("({high}) << 32 ^ {low}"));
        format!("{}, {}", block.unwrap_or("0".into()), offset.unwrap_or("0".into()))
    }

    /// The statement that writes through a parameter.
    fn output(&self, index: usize) -> Option<String> {
        let own = argument(index);
        let place = format!("\"{}\", {}, {own}", self.stub.name, index + 1);
        match (self.stub.behaviour.parameters.get(index)?, &self.stub.behaviour.effect) {
            (_, Some(StubEffect::Loads { device, address, buffer })) if *buffer == Some(index) => {
                let size = self.buffer_size(index)?;
                let address = Self::address(address, true);
                Some(format!(
                    "if (!stub_write({place}, {size}))\n        stub_load({device}, {address}, {own}, {size});"
                ))
            }
            (ParameterRole::Fills(_), None) if self.stub.behaviour.returns_count => {
                let size = self.buffer_size(index)?;
                Some(format!("long long received = (long long)stub_fill({place}, {size});"))
            }
            (ParameterRole::Fills(_) | ParameterRole::FillsBytes(_), _) => {
                Some(format!("stub_fill({place}, {});", self.buffer_size(index)?))
            }
            (ParameterRole::MayWrite, _) => Some(format!("stub_write({place}, sizeof *{own});")),
            _ => None,
        }
    }

    /// Which variable arguments are pointers differs from call to call, so one is written only if
    /// the test has queued something for it, and then with just that much.
    fn variadic_outputs(&self) -> Vec<String> {
        let named = self.stub.signature.parameters.len();
        let last = self.stub.variadic_outputs.iter().map(|(index, _)| *index).max();
        let Some(last) = last.filter(|_| named > 0) else { return Vec::new() };
        let mut lines = vec![
            "__builtin_va_list rest;".into(),
            format!("__builtin_va_start(rest, {});", argument(named - 1)),
        ];
        for index in named..=last {
            lines.push(format!(
                "stub_write_all(\"{}\", {}, __builtin_va_arg(rest, void *));",
                self.stub.name,
                index + 1
            ));
        }
        lines.push("__builtin_va_end(rest);".into());
        lines
    }

    fn storing(&self) -> Option<String> {
        match self.stub.behaviour.effect.as_ref()? {
            StubEffect::Stores { device, address, data } => {
                let own = argument(*data);
                let content = match self.buffer_size(*data) {
                    Some(size) => format!("{own}, {size}"),
                    None => format!("&{own}, sizeof {own}"),
                };
                // A device of single numbers keeps each in a block of its own, since the numbers at
                // neighbouring addresses would overlap if they are wider than a byte.
                let address = Self::address(address, self.buffer_size(*data).is_some());
                Some(format!("stub_store({device}, {address}, {content});"))
            }
            StubEffect::Erases { device, address, length } => {
                let size = length.map_or("~0ULL".into(), argument);
                Some(format!(
                    "stub_erase({device}, {}, {size});",
                    Self::address(address, length.is_some())
                ))
            }
            _ => None,
        }
    }

    /// The statements that return.
    fn result(&self) -> Option<Vec<String>> {
        let name = &self.stub.name;
        let of = self.stub.signature.result;
        if self.types.is_void(of) {
            return Some(Vec::new());
        }
        let cast = self.spell(of, "")?;
        if let Some(StubEffect::Loads { device, address, buffer: None }) =
            &self.stub.behaviour.effect
        {
            return Some(vec![
                format!("{};", self.spell(of, "stored")?),
                format!(
                    "stub_load({device}, {}, &stored, sizeof stored);",
                    Self::address(address, false)
                ),
                format!("return ({cast})stub_integer(\"{name}\", (long long)stored);"),
            ]);
        }
        Some(match self.types.scalar(of) {
            Some(scalar) if scalar.is_real() => {
                vec![format!("return ({cast})stub_real(\"{name}\");")]
            }
            Some(_) => {
                let usual = self.usual_result();
                let call = match self.stub.length_parameter().map(argument) {
                    Some(length) => format!("stub_count(\"{name}\", {usual}, (long long){length})"),
                    None => format!("stub_integer(\"{name}\", {usual})"),
                };
                vec![format!("return ({cast}){call};")]
            }
            None if self.types.target(of).is_some() => {
                vec![format!("return ({cast})stub_pointer(\"{name}\");")]
            }
            None => vec![
                format!("{};", self.spell(of, "result")?),
                format!("stub_object(\"{name}\", &result, sizeof result);"),
                "return result;".into(),
            ],
        })
    }

    /// A device works unless a test says otherwise, and has received only what the test has queued.
    fn usual_result(&self) -> String {
        let Stub { signature, behaviour, .. } = self.stub;
        let fills = behaviour.parameters.iter().any(|role| matches!(role, ParameterRole::Fills(_)));
        let is_bool = self.types.class(signature.result) == Some(Class::Bool);
        match self.stub.length_parameter().filter(|_| behaviour.returns_count) {
            Some(_) if fills && behaviour.effect.is_none() => "received".into(),
            Some(length) => format!("(long long){}", argument(length)),
            None if is_bool && behaviour.effect.is_some() => "1".into(),
            None => "0".into(),
        }
    }
}
