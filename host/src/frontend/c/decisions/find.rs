//! Finds the decisions in a text, and their conditions.

use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::{Node, Tree};

use crate::frontend::c::syntax::{each_descendant, inside_parentheses, operator};
use crate::model::decision::Next;

/// Nothing within these is evaluated when the program runs.
const UNEVALUATED: [&str; 5] = [
    "sizeof_expression",
    "alignof_expression",
    "offsetof_expression",
    "macro_type_specifier",
    "attribute_specifier",
];

/// The same holds for the arguments of these, which look like calls.
const UNEVALUATED_CALLS: [&str; 9] = [
    "_Static_assert",
    "static_assert",
    "typeof",
    "__typeof",
    "__typeof__",
    "__builtin_constant_p",
    "__builtin_types_compatible_p",
    "__builtin_offsetof",
    "__builtin_classify_type",
];

pub struct FoundDecision {
    pub bytes: Range<usize>,
    pub row: usize,
    pub function: String,
    /// Where the body of the function starts, just after its brace.
    pub body: usize,
    pub conditions: Vec<FoundCondition>,
}

pub struct FoundCondition {
    pub bytes: Range<usize>,
    pub is_constant: bool,
    pub next: [Next; 2],
}

#[derive(Default)]
pub struct Found {
    /// In the order of their starts.
    pub decisions: Vec<FoundDecision>,
    /// The rows of each `&&` and `||` that the parser could make no sense of.
    pub unparsed: Vec<usize>,
}

/// `is_foreign` says whether a row comes from the body of a system header's macro. An operator there
/// is not the project's, so the expression that it joins is one condition.
pub fn find(tree: &Tree, text: &[u8], is_foreign: &dyn Fn(usize) -> bool) -> Found {
    let mut finder = Finder { text, is_foreign, constant_names: HashSet::new() };
    each_descendant(tree.root_node(), |node| {
        let name = match node.kind() {
            "enumerator" => node.child_by_field_name("name"),
            "type_identifier" => Some(node),
            _ => None,
        };
        finder.constant_names.extend(name.map(|name| &text[name.byte_range()]));
    });

    let mut found = Found::default();
    let mut pending = vec![(tree.root_node(), None)];
    while let Some((node, mut function)) = pending.pop() {
        if node.kind() == "function_definition" {
            function = Some(node);
        }
        let mut inner: Vec<_> = node.children(&mut node.walk()).collect();
        if finder.is_unevaluated(node) {
            continue;
        } else if finder.is_joined(node) {
            let mut operands = Vec::new();
            let conditions = finder.conditions(node, &mut operands);
            match function.and_then(|function| finder.name_and_body(function)) {
                _ if conditions.iter().all(|condition| condition.is_constant) => {}
                Some((function, body)) if !node.has_error() => {
                    let (bytes, row) = (node.byte_range(), node.start_position().row);
                    found.decisions.push(FoundDecision { bytes, row, function, body, conditions });
                }
                _ => found.unparsed.push(node.start_position().row),
            }
            inner = operands;
        } else if node.is_error() {
            let operators = inner.iter().filter(|child| matches!(child.kind(), "&&" | "||"));
            found.unparsed.extend(operators.map(|child| child.start_position().row));
        }
        pending.extend(inner.into_iter().rev().map(|child| (child, function)));
    }
    found
}

struct Finder<'a> {
    text: &'a [u8],
    is_foreign: &'a dyn Fn(usize) -> bool,
    /// The enumerators, and the types, whose casts look like calls to the parser.
    constant_names: HashSet<&'a [u8]>,
}

/// Where evaluation goes after a part of a decision, if it is false and if it is true.
type Exits = [Next; 2];

impl Finder<'_> {
    fn text_of(&self, node: Node) -> &str {
        std::str::from_utf8(&self.text[node.byte_range()]).unwrap_or_default()
    }

    fn name_and_body(&self, function: Node) -> Option<(String, usize)> {
        let mut name = function.child_by_field_name("declarator")?;
        while name.kind() != "identifier" {
            name = name.child_by_field_name("declarator").or_else(|| name.named_child(0))?;
        }
        Some((self.text_of(name).into(), function.child_by_field_name("body")?.start_byte() + 1))
    }

    fn is_unevaluated(&self, node: Node) -> bool {
        let callee = node.child_by_field_name("function");
        UNEVALUATED.contains(&node.kind())
            || callee.is_some_and(|callee| UNEVALUATED_CALLS.contains(&self.text_of(callee)))
    }

    fn is_joined(&self, node: Node) -> bool {
        let sign = node.child_by_field_name("operator");
        node.kind() == "binary_expression"
            && matches!(operator(node), "&&" | "||")
            && sign.is_some_and(|sign| !(self.is_foreign)(sign.start_position().row))
    }

    /// The `&&` or `||` that an operand is, behind any parentheses and `!`, and whether it is negated.
    fn joined_within<'t>(&self, mut node: Node<'t>) -> Option<(Node<'t>, bool)> {
        let mut is_negated = false;
        while !self.is_joined(node) {
            if node.kind() == "unary_expression" && operator(node) == "!" {
                is_negated = !is_negated;
                node = node.child_by_field_name("argument")?;
            } else {
                node = inside_parentheses(node)?;
            }
        }
        Some((node, is_negated))
    }

    /// The conditions in the order of the text. Their nodes are added to `operands`.
    fn conditions<'t>(
        &self,
        decision: Node<'t>,
        operands: &mut Vec<Node<'t>>,
    ) -> Vec<FoundCondition> {
        enum Task<'t> {
            Part(Node<'t>, Exits),
            /// The left side of an operator. One of its exits leads to the right side.
            Left(Node<'t>, Exits, usize),
        }
        // The right side of an operator goes first, since the left one leads to it. So conditions
        // are numbered from the last one for now.
        let mut conditions: Vec<FoundCondition> = Vec::new();
        let mut tasks = vec![Task::Part(decision, [Next::Outcome(false), Next::Outcome(true)])];
        while let Some(task) = tasks.pop() {
            let (node, mut exits) = match task {
                Task::Part(node, exits) => (node, exits),
                Task::Left(node, mut exits, goes_on_if) => {
                    exits[goes_on_if] = Next::Condition(conditions.len() - 1);
                    (node, exits)
                }
            };
            let sides = self.joined_within(node).and_then(|(joined, is_negated)| {
                let side = |name| joined.child_by_field_name(name);
                Some((side("left")?, operator(joined), side("right")?, is_negated))
            });
            if let Some((left, sign, right, is_negated)) = sides {
                if is_negated {
                    exits.reverse();
                }
                tasks.extend([
                    Task::Left(left, exits, (sign == "&&").into()),
                    Task::Part(right, exits),
                ]);
            } else {
                let is_constant = self.is_constant(node);
                conditions.push(FoundCondition {
                    bytes: node.byte_range(),
                    is_constant,
                    next: exits,
                });
                operands.push(node);
            }
        }
        let last = conditions.len() - 1;
        for next in conditions.iter_mut().flat_map(|condition| &mut condition.next) {
            if let Next::Condition(index) = next {
                *index = last - *index;
            }
        }
        conditions.reverse();
        operands.reverse();
        conditions
    }

    fn is_constant(&self, condition: Node) -> bool {
        let mut pending = vec![condition];
        while let Some(node) = pending.pop() {
            let varies = match node.kind() {
                _ if self.is_unevaluated(node) => continue,
                "identifier" => {
                    let name = &self.text[node.byte_range()];
                    !self.constant_names.contains(name) && !name.ends_with(b"_t")
                }
                // These read memory, which may be a register at a fixed address.
                "pointer_expression" | "field_expression" | "subscript_expression" => true,
                _ => false,
            };
            if varies {
                return false;
            }
            pending.extend(node.named_children(&mut node.walk()));
        }
        true
    }
}
