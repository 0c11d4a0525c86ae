//! The declarations of a function, and the types of its SSA names.
//!
//! The dump declares a name such as `_5` by itself. A name such as `i_7` has the type of the
//! variable `i`. But two blocks can each have an `i` of another type, and then only the statements
//! around it tell which one is meant.

use std::collections::{HashMap, HashSet};

use crate::frontend::c::dwarf::{Layout, LayoutId, Layouts};
use crate::frontend::c::gimple::functions::{Declaration, DumpedFunction};
use crate::frontend::c::gimple::syntax::{Expression, Operand, Statement};
use crate::frontend::c::gimple::tokens::declared_name;
use crate::frontend::c::gimple::type_names::layout_of;

/// The operators whose operands and result all have one type, if that is an integer.
const UNIFORM_OPERATORS: [&str; 10] = ["+", "-", "*", "/", "%", "&", "|", "^", "__MIN", "__MAX"];

pub struct Names<'a> {
    /// By the word that declares each.
    declarations: HashMap<&'a str, &'a Declaration<'a>>,
    /// The layouts of the parameters and variables of each name.
    variables: HashMap<&'a str, Vec<LayoutId>>,
    /// The SSA names that a statement which could be parsed assigns to.
    assigned: HashSet<&'a str>,
    /// What has been worked out for the SSA names whose variable is not clear.
    inferred: HashMap<&'a str, LayoutId>,
}

/// The variable that an SSA name is a version of. It is empty for a temporary.
pub fn variable_of(name: &str) -> &str {
    name.rsplit_once('_').map_or(name, |(variable, _)| variable)
}

impl<'a> Names<'a> {
    pub fn of(function: &'a DumpedFunction<'a>) -> Self {
        let mut declarations = HashMap::new();
        let mut variables = HashMap::<_, Vec<_>>::new();
        for declaration in function.parameters.iter().chain(&function.locals) {
            declarations.insert(declaration.word, declaration);
            if let Some(name) = declared_name(declaration.word).filter(|name| !name.is_empty()) {
                variables.entry(name).or_default().push(declaration.layout);
            }
        }
        Self { declarations, variables, assigned: HashSet::new(), inferred: HashMap::new() }
    }

    pub fn declaration(&self, word: &str) -> Option<&'a Declaration<'a>> {
        self.declarations.get(word).copied()
    }

    /// How many parameters and variables have this name.
    pub fn count_of(&self, variable: &str) -> usize {
        self.variables.get(variable).map_or(0, Vec::len)
    }

    /// Whether a word that ends like a declaration is a version of a variable such as `portD`.
    pub fn is_ssa_name(&self, word: &str) -> bool {
        !self.declarations.contains_key(word) && self.count_of(variable_of(word)) > 0
    }

    pub fn is_assigned(&self, name: &str) -> bool {
        self.assigned.contains(name)
    }

    pub fn layout(&self, name: &str, layouts: &mut Layouts) -> LayoutId {
        if let Some(known) = self.known_layout(name) {
            return known;
        }
        let is_pointer = |&id: &LayoutId| matches!(layouts.get(id), Layout::Pointer(_));
        match self.variables.get(variable_of(name)) {
            Some(all) if all.iter().all(is_pointer) => {
                layouts.intern(Layout::Pointer(Layouts::UNKNOWN))
            }
            _ => Layouts::UNKNOWN,
        }
    }

    fn known_layout(&self, name: &str) -> Option<LayoutId> {
        if let Some(temporary) = self.declarations.get(name) {
            return Some(temporary.layout);
        }
        let (first, others) = self.variables.get(variable_of(name))?.split_first()?;
        let is_clear = others.iter().all(|other| other == first);
        if is_clear { Some(*first) } else { self.inferred.get(name).copied() }
    }

    /// Notes which names the statements assign to, and what they show about their types.
    pub fn learn_from<'s>(
        &mut self,
        statements: impl Iterator<Item = &'s Statement<'a>>,
        layouts: &mut Layouts,
    ) where
        'a: 's,
    {
        let mut groups = Vec::new();
        for statement in statements {
            let group = uniform_operands(statement);
            if let Statement::Assign { to: Some(Operand::Name { name, .. }), from, .. } = statement
            {
                self.assigned.insert(name);
                if let Expression::Cast(of, _) = from
                    && self.known_layout(name).is_none()
                {
                    self.infer(name, layout_of(of, layouts), layouts);
                }
            }
            if group.iter().any(|name| self.known_layout(name).is_none()) {
                groups.push(group);
            }
        }
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, self.inferred.len()) != count {
            for group in &groups {
                let Some(id) = group.iter().find_map(|name| self.known_layout(name)) else {
                    continue;
                };
                for name in group {
                    self.infer(name, id, layouts);
                }
            }
        }
    }

    /// Only a choice among integers is made, since an integer also meets a pointer in one statement.
    fn infer(&mut self, name: &'a str, id: LayoutId, layouts: &Layouts) {
        let Some(candidates) = self.variables.get(variable_of(name)) else { return };
        let is_integer = |&id: &LayoutId| layouts.register_type(id).is_integer();
        if candidates.contains(&id) && candidates.iter().all(is_integer) {
            self.inferred.entry(name).or_insert(id);
        }
    }
}

/// The SSA names of a statement that have the same type, if they are all integers.
fn uniform_operands<'a>(statement: &Statement<'a>) -> Vec<&'a str> {
    let operands = match statement {
        Statement::If(_, left, right) => vec![left, right],
        Statement::Assign { to: Some(to), from, .. } => match from {
            Expression::Plain(operand) => vec![to, operand],
            Expression::Phi(values) => values.iter().map(|(_, value)| value).chain([to]).collect(),
            Expression::Binary(operator, left, right)
                if UNIFORM_OPERATORS.contains(&&**operator) =>
            {
                vec![to, left, right]
            }
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    let name_of = |operand: &Operand<'a>| match *operand {
        Operand::Name { name, .. } => Some(name),
        _ => None,
    };
    operands.into_iter().filter_map(name_of).collect()
}
