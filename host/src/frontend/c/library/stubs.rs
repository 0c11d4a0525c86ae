//! The C of stubs, which is the same for the driver and for exported tests.

use super::roles;
use super::types::{Class, Declared, Id, Signature, Type};

/// A function that notes its arguments, and takes what it gives back from the test. `None` if C cannot spell it.
pub fn function(
    declared: &Declared,
    name: &str,
    signature: &Signature,
    never_returns: bool,
) -> Option<String> {
    let argument = |at: usize| format!("arg{}", at + 1);
    let lengths = roles::lengths(declared, &signature.parameters, |_| false, |_| None);
    let (mut patterns, mut values, mut effects) = (Vec::new(), String::new(), Vec::new());
    for (at, parameter) in signature.parameters.iter().enumerate() {
        let (own, target) = (argument(at), declared.target(parameter.of));
        let is_bytes = target.is_some_and(|target| {
            matches!(declared.real(target), Type::Void) || declared.size(target) == 1
        });
        let is_sent = target.is_some_and(|target| {
            declared.is_const(target) || is_bytes && roles::sends_its_buffer(name)
        });
        let length = lengths[at].filter(|_| is_bytes).map(argument);
        let (pattern, value) = match (declared.class(parameter.of), target, &length) {
            (Some(Class::Real), ..) => ("%.17g", format!("(double){own}")),
            (Some(Class::Signed), ..) => ("%lld", format!("(long long){own}")),
            (Some(_), ..) => ("%llu", format!("(unsigned long long){own}")),
            (_, _, Some(length)) if is_sent => ("%s", format!("stub_bytes({own}, {length})")),
            (_, Some(target), _) if is_sent && declared.is_named(target, "char") => {
                ("%s", format!("stub_text((const char *){own})"))
            }
            (_, Some(_), _) => ("%s", format!("{own} ? \"pointer\" : \"NULL\"")),
            _ => ("%s", format!("((void){own}, \"value\")")),
        };
        patterns.push(pattern);
        values += &format!(", {value}");
        effects.extend(target.filter(|_| !is_sent).and_then(|target| match length {
            Some(length) => Some(format!("stub_fill(\"{name}\", {own}, {length});")),
            None => Some(format!("if ({own}) *{own} = {};", scalar(declared, target, name)?)),
        }));
    }
    let result = signature.result;
    effects.extend(match declared.real(result) {
        _ if never_returns => Some("stub_stop(-1);".into()),
        Type::Void => None,
        &Type::Pointer(target) if !matches!(declared.real(target), Type::Function(_)) => {
            Some(format!("return stub_block(\"{name}\");"))
        }
        _ => Some(match scalar(declared, result, name) {
            Some(value) => format!("return {value};"),
            None => format!(
                "{{ static {}; return nothing; }}",
                declared.spell(declared.unqualified(result), "nothing")?
            ),
        }),
    });
    let head = declared.spell_function(signature, name, argument)?;
    let body: String = effects.iter().map(|effect| format!("    {effect}\n")).collect();
    Some(format!(
        "{head} {{\n    stub_call(\"{name}({})\"{values});\n{body}}}",
        patterns.join(", ")
    ))
}

fn scalar(declared: &Declared, id: Id, stub: &str) -> Option<String> {
    let call = match declared.class(id)? {
        Class::Real => format!("stub_real(\"{stub}\")"),
        Class::Bool => format!("stub_integer(\"{stub}\", 0, 0)"),
        class => format!(
            "stub_integer(\"{stub}\", {}, {})",
            declared.size(id),
            u8::from(class == Class::Signed)
        ),
    };
    Some(format!("({}){call}", declared.spell(declared.unqualified(id), "")?))
}

/// The definition of a variable that nothing else defines.
pub fn variable(declared: &Declared, name: &str, of: Id) -> String {
    const GUESSED_LENGTH: usize = 256;
    let declaration = match *declared.real(of) {
        Type::Array(element, None) => declared.spell(element, &format!("{name}[{GUESSED_LENGTH}]")),
        _ => declared.spell(of, name),
    };
    declaration.unwrap_or(format!("__typeof__({name}) {name}")) + ";"
}
