//! Finds assertions. Once macros are expanded, an assertion is a condition with a branch that
//! aborts, spins or calls a handler, where the user's own line shows no such branch.

use tree_sitter::Node;

use super::constants::bare;
use super::reader::Reader;
use crate::frontend::c::library::infer::names::{self, HALTING};
use crate::frontend::c::syntax::each_descendant;
use crate::model::api::Assertion;
use crate::model::coverage::Place;
use crate::model::document::words;

impl Reader<'_, '_> {
    /// Whether a loop has no condition that could end it.
    pub fn is_unconditional_loop(&self, node: Node) -> bool {
        let is_loop = matches!(node.kind(), "while_statement" | "for_statement" | "do_statement");
        let condition = node.child_by_field_name("condition");
        is_loop && condition.is_none_or(|each| self.constant(each).is_some_and(|value| value != 0))
    }

    /// Whether it is an endless loop that does nothing.
    pub fn is_spin(&self, node: Node) -> bool {
        let is_idle =
            |body: Node| words(self.text(body).as_bytes()).all(|word| word.contains("asm"));
        self.is_unconditional_loop(node) && node.child_by_field_name("body").is_some_and(is_idle)
    }

    fn is_configured(&self, name: &str) -> bool {
        self.draft.sources.interface.assertions.contains(name)
    }

    /// The name of the function that a node calls, if it is such a call.
    fn called_name(&self, node: Node) -> Option<&str> {
        let callee =
            node.child_by_field_name("function").filter(|_| node.kind() == "call_expression")?;
        Some(self.text(bare(callee, false)))
    }

    /// The part of a branch that tells of a failed assertion, if the branch is of one.
    pub fn failure_in<'t>(&self, branch: Node<'t>, decision: Node) -> Option<Node<'t>> {
        let written: Vec<_> = words(self.written_line(decision)).collect();
        let is_from_macro = !written.contains(&"if") && !written.contains(&"else");
        let is_named_assertion = written
            .iter()
            .any(|word| self.is_configured(word) || word.to_lowercase().contains("assert"));

        let mut failure = None;
        let mut is_straight = true;
        each_descendant(branch, |node| {
            is_straight &=
                !matches!(node.kind(), "if_statement" | "return_statement" | "goto_statement");
            let tells_of_failure = match self.called_name(node) {
                Some(name) if self.is_configured(name) || names::has_word(name, HALTING) => true,
                Some(name) => is_from_macro && (is_named_assertion || self.never_returns(name)),
                None => is_from_macro && self.is_spin(node),
            };
            if tells_of_failure {
                failure = Some(node);
            }
        });
        failure.filter(|_| is_straight)
    }

    /// `exit` is left out, since a test can outlive it and check its status.
    fn never_returns(&self, name: &str) -> bool {
        let own = self.draft.scopes[self.unit].functions.get(name);
        let external = self
            .draft
            .externals
            .get(name)
            .filter(|_| !name.contains("exit") && !name.contains("longjmp"));
        own.is_some_and(|&id| self.draft.bodies[id].never_returns)
            || external.is_some_and(|each| each.never_returns)
    }

    pub fn add_assertion(&mut self, condition: Node, failure: Node) {
        let preprocessed = &self.draft.sources.examined[self.unit].preprocessed;
        let Some(&(file, line)) = preprocessed.origins.get(failure.start_position().row) else {
            return;
        };
        let place = Place {
            file: (self.draft.sources.name_file)(&preprocessed.files[file].reported),
            line,
        };

        let mut operands = Vec::new();
        each_descendant(condition, |node| {
            let is_base_of_member =
                node.parent().is_some_and(|parent| parent.kind() == "field_expression");
            if matches!(node.kind(), "identifier" | "field_expression") && !is_base_of_member {
                operands.push(node);
            }
        });
        let slots = operands.into_iter().filter_map(|node| self.own_slot(node)).collect();
        // Before a function has changed anything, an assertion can only be about what it was given.
        // `handles` later also rules out those that look at anything which callers set.
        let assertion = Assertion { place, slots, is_invariant: self.has_written };
        self.body.assertions.push(self.draft.assertions.len());
        self.draft.assertions.push(assertion);
    }
}
