//! Finds the macros that count as functions. A header may define `codec_init(stream, level)` to
//! call `codec_init_(stream, level, VERSION, sizeof(stream_t))`, and its callers use only the macro.

use tree_sitter::Node;

use super::bodies::{bare, with_expression};
use super::draft::{Body, Draft};
use crate::frontend::c::library::examine::ARGUMENT_PREFIX;
use crate::model::api::{Function, FunctionId, Length, Scope, Signature, Slot};

/// All that is known about the wrapped functions must have been inferred.
pub fn add_wrappers(draft: &mut Draft) {
    for (unit, examined) in draft.sources.examined.iter().enumerate() {
        for (name, expansion) in &examined.expansions.of {
            let Some(definition) = examined.preprocessed.macros.get(name) else { continue };
            let is_new = !draft.functions.iter().any(|function| function.name == *name);
            let is_in_header =
                examined.preprocessed.files[definition.file].path != examined.source.path;
            let Some(parameters) =
                definition.parameters.as_ref().filter(|_| is_new && is_in_header)
            else {
                continue;
            };
            let read =
                |call: Node, code: &[u8]| wrapped_call(draft, unit, parameters.len(), call, code);
            if let Some((target, positions)) = with_expression(expansion, read)
                && (draft.sources.headers.define_macro(name)
                    || !draft.functions[target].scope.in_headers)
            {
                add_wrapper(draft, (name, parameters), target, &positions);
            }
        }
    }
}

/// The function that an expansion calls, and for each parameter of the macro the position at which
/// it is passed on. Each must be passed whole and once, and be used nowhere else.
fn wrapped_call(
    draft: &Draft,
    unit: usize,
    parameter_count: usize,
    expansion: Node,
    code: &[u8],
) -> Option<(FunctionId, Vec<usize>)> {
    let text = |node: Node| str::from_utf8(&code[node.byte_range()]).unwrap_or_default();
    let call = Some(bare(expansion, false)).filter(|node| node.kind() == "call_expression")?;
    let &target = draft.scopes[unit].functions.get(text(call.child_by_field_name("function")?))?;
    let list = call.child_by_field_name("arguments")?;
    let arguments: Vec<_> =
        list.named_children(&mut list.walk()).map(|each| text(bare(each, true))).collect();
    let function = &draft.functions[target];
    let is_plain_call = function.is_public
        && function.unit == unit
        && arguments.len() == function.signature.parameters.len()
        && !function.signature.is_variadic
        && text(expansion).matches(ARGUMENT_PREFIX).count() == parameter_count;
    let position = |index| {
        arguments.iter().position(|argument| *argument == format!("{ARGUMENT_PREFIX}{index}"))
    };
    let positions = (0..parameter_count).map(position).collect::<Option<_>>()?;
    is_plain_call.then_some((target, positions))
}

fn add_wrapper(
    draft: &mut Draft,
    (name, names): (&str, &[String]),
    target: FunctionId,
    positions: &[usize],
) {
    let wrapped = draft.functions[target].clone();
    let own_index = |theirs: &usize| positions.iter().position(|position| position == theirs);
    let mut parameters = Vec::new();
    for (&position, own_name) in positions.iter().zip(names) {
        let theirs = &wrapped.signature.parameters[position];
        let mut usage = draft.usage(theirs.id).clone();
        usage.key = format!("{name}.{own_name}");
        usage.length = match &usage.length {
            Some(Length::In(sibling)) => own_index(sibling).map(Length::In),
            Some(Length::Behind(sibling)) => own_index(sibling).map(Length::Behind),
            Some(Length::UpTo(sibling)) => own_index(sibling).map(Length::UpTo),
            Some(Length::Product(siblings)) => {
                siblings.iter().map(own_index).collect::<Option<_>>().map(Length::Product)
            }
            other => other.clone(),
        };
        let id = draft.table.new_slot(String::new());
        *draft.usage_mut(id) = usage;
        parameters.push(Slot { id, ..theirs.clone() });
    }
    // A length whose buffer the macro supplies is a plain number to the macro's callers.
    for (index, slot) in parameters.iter().enumerate() {
        let mut lengths =
            parameters.iter().filter_map(|other| draft.usage(other.id).length.as_ref());
        let is_length = lengths.any(|length| length.siblings().contains(&index));
        draft.usage_mut(slot.id).is_length = is_length;
    }

    let in_headers = draft.sources.headers.define_macro(name);
    draft.functions.push(Function {
        name: name.into(),
        signature: Signature { parameters, ..wrapped.signature.clone() },
        scope: Scope { in_headers, ..Scope::of_unit(wrapped.unit) },
        wraps: Some(target),
        returns_comparison: false,
        ..wrapped
    });
    draft.bodies.push(Body { callees: [target].into(), ..Body::default() });
}
