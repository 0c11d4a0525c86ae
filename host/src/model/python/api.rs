//! What the tests of some Python modules can call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;

use super::case::TestCase;
use super::shape::Shape;
use super::value::{Call, Value};
use crate::model::field::parse_numeral;
use crate::model::value::Number;

/// A function, a constructor, a method, a property or an operator.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Callable {
    /// Its module and its path in that, as in `shop.cart:Cart.add`. A constructor has the name of
    /// its class, and the setter of a property has `.setter` at its end.
    pub name: String,
    /// The shape of its object, if it needs one.
    pub receiver: Option<Shape>,
    pub parameters: Vec<Parameter>,
    /// Present unless it is written as an ordinary call.
    pub syntax: Option<Syntax>,
    /// The keys of its result's class and of the bases of that, where those are known.
    pub makes: Vec<String>,
    /// The attributes that its body names.
    pub attributes: Vec<String>,
    /// Tests are wanted for it. Any other only serves to make arguments.
    pub is_target: bool,
    pub is_constructor: bool,
    /// It may read or change a global that calls change.
    pub has_state: bool,
    /// Its step opens a `with` block.
    pub is_entered: bool,
    /// Its users are not meant to call it, so a test does so only for code that no other reaches.
    pub is_last_resort: bool,
    /// For a method, the keys of the subclasses that have one of their own in its place.
    pub overridden_by: Vec<String>,
    /// The module and the name of its definition, if the project has one.
    pub defined_as: Option<(String, String)>,
    /// Indices into [`Api::constants`], for the code that it may run. The nearest come first.
    pub constants: Vec<usize>,
    /// The counter of its true results. The next counts the false ones.
    pub result_counter: Option<u32>,
}

#[derive(Debug, Deserialize)]
pub struct Syntax {
    /// Such as `{1} in {0}`, where each number is that of an operand.
    pub template: String,
    pub is_statement: bool,
    /// The modules that the template names.
    pub imports: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// For `*args` and `**kwargs`, that of each of them.
    pub shape: Shape,
    pub kind: Passing,
    #[serde(default)]
    pub is_optional: bool,
    /// No hint settles its shape.
    #[serde(default)]
    pub is_guessed: bool,
    /// It reads better by its name, although it could be passed by its position.
    #[serde(default)]
    pub is_named: bool,
    /// For each example call in the docstrings or the code, its value there if it has one.
    #[serde(default)]
    pub examples: Vec<Vec<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passing {
    Positional,
    Either,
    Keyword,
    /// `*args`
    Rest,
    /// `**kwargs`
    Keywords,
}

impl Parameter {
    pub fn has_position(&self) -> bool {
        matches!(self.kind, Passing::Positional | Passing::Either)
    }
}

impl PartialEq for Callable {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Callable {}

impl std::hash::Hash for Callable {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl Callable {
    pub fn module(&self) -> &str {
        self.name.split_once(':').map_or("", |(module, _)| module)
    }

    /// Its name within its module.
    pub fn path(&self) -> &str {
        self.name.split_once(':').map_or(&self.name, |(_, path)| path)
    }

    /// Its name without its class: `add`, or `total.setter`.
    pub fn member(&self) -> &str {
        let path = self.path();
        let own = path.strip_suffix(".setter").or(path.strip_suffix(".deleter")).unwrap_or(path);
        &path[own.rfind('.').map_or(0, |dot| dot + 1)..]
    }

    /// The path of the class that holds it, or an empty one if its module does.
    pub fn class(&self) -> &str {
        self.path().strip_suffix(self.member()).unwrap_or_default().trim_end_matches('.')
    }

    /// Whether a call of this method on the result of `maker` would run a subclass's method.
    pub fn is_overridden_for(&self, maker: Option<&Self>) -> bool {
        maker
            .is_some_and(|maker| self.overridden_by.iter().any(|class| maker.makes.contains(class)))
    }

    fn parameter_for(&self, kind: Passing) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.kind == kind)
    }

    pub fn parameter_at(&self, position: usize) -> Option<&Parameter> {
        let mut positional = self.parameters.iter().filter(|each| each.has_position());
        positional.nth(position).or_else(|| self.parameter_for(Passing::Rest))
    }

    pub fn parameter_named(&self, name: &str) -> Option<&Parameter> {
        let has_name = |each: &&Parameter| {
            each.name == name && matches!(each.kind, Passing::Either | Passing::Keyword)
        };
        self.parameters.iter().find(has_name).or_else(|| self.parameter_for(Passing::Keywords))
    }
}

/// Why no test calls a function by itself.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// It is left to its callers.
    Private,
    /// It is a special method that only Python calls, such as `__del__`.
    Implicit,
    /// Its definition did not run, or the module has deleted it.
    Undefined,
}

/// The constants of one function, one table or one pattern.
#[derive(Debug, Default, Deserialize)]
#[serde(from = "WrittenConstants")]
pub struct Constants {
    pub texts: Vec<Vec<u8>>,
    pub numbers: Vec<Number>,
}

#[derive(Deserialize)]
struct WrittenConstants {
    texts: Vec<String>,
    numbers: Vec<String>,
}

impl From<WrittenConstants> for Constants {
    fn from(WrittenConstants { texts, numbers }: WrittenConstants) -> Self {
        Self {
            texts: texts.iter().filter_map(|digits| hex::decode(digits).ok()).collect(),
            numbers: numbers.iter().filter_map(|text| parse_numeral(text.as_bytes())).collect(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(from = "WrittenApi")]
pub struct Api {
    /// In the order of the sources.
    pub callables: Vec<Arc<Callable>>,
    pub targets: Vec<Arc<Callable>>,
    pub constants: Vec<Constants>,
    /// The exceptions that a test may raise inside a `with` block.
    pub exceptions: Vec<String>,
    by_name: BTreeMap<String, Arc<Callable>>,
    /// By the key of a class, what makes its objects, and what takes them.
    makers: BTreeMap<String, Vec<Arc<Callable>>>,
    users: BTreeMap<String, Vec<Arc<Callable>>>,
}

#[derive(Deserialize)]
struct WrittenApi {
    callables: Vec<Arc<Callable>>,
    constants: Vec<Constants>,
    exceptions: Vec<String>,
}

impl From<WrittenApi> for Api {
    fn from(WrittenApi { callables, constants, exceptions }: WrittenApi) -> Self {
        let mut makers = BTreeMap::<_, Vec<_>>::new();
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for callable in &callables {
            for class in &callable.makes {
                makers.entry(class.clone()).or_default().push(Arc::clone(callable));
            }
            let shapes = callable.parameters.iter().map(|each| &each.shape);
            let options = shapes.chain(&callable.receiver).flat_map(|shape| match shape {
                Shape::Union(options) => &options[..],
                other => std::slice::from_ref(other),
            });
            let classes = options.filter_map(|shape| match shape {
                Shape::Object(class) => Some(class),
                _ => None,
            });
            for class in BTreeSet::from_iter(classes) {
                users.entry(class.clone()).or_default().push(Arc::clone(callable));
            }
        }
        Self {
            targets: callables.iter().filter(|each| each.is_target).cloned().collect(),
            by_name: callables.iter().map(|each| (each.name.clone(), Arc::clone(each))).collect(),
            callables,
            constants,
            exceptions,
            makers,
            users,
        }
    }
}

impl Api {
    pub fn makers_of(&self, class: &str) -> &[Arc<Callable>] {
        self.makers.get(class).map_or(&[], Vec::as_slice)
    }

    /// The methods of a class, and the functions that take one of its objects.
    pub fn users_of(&self, class: &str) -> &[Arc<Callable>] {
        self.users.get(class).map_or(&[], Vec::as_slice)
    }

    /// Gives each call of a test today's description of its function. An error says why one does
    /// not fit. `modules` are those under test, of which the API lists all that a test can call.
    pub fn bind(&self, case: &mut TestCase, modules: &[String]) -> Result<(), String> {
        let mut misfit = None;
        case.for_each_call(&mut |call| {
            // A method may have moved to a base class.
            let is_moved = |each: &&Arc<Callable>| {
                each.receiver.is_some() && each.member() == call.function.member()
            };
            let is_own = modules.iter().any(|module| module == call.function.module());
            let found = self.by_name.get(&call.function.name).or_else(|| {
                self.callables.iter().filter(|_| is_own && call.on.is_some()).find(is_moved)
            });
            let path = call.function.path().to_owned();
            match found {
                Some(function) => call.function = Arc::clone(function),
                None if is_own => misfit = Some(format!("there is no function {path}")),
                None => return,
            }
            if misfit.is_none() && !has_right_arguments(call) {
                misfit =
                    Some(format!("there is no function {path} with the parameters that it had"));
            }
        });
        misfit.map_or(Ok(()), Err)
    }
}

fn has_right_arguments(call: &Call) -> bool {
    let is_given = |wanted: &Parameter| call.arguments().any(|(each, _)| each.name == wanted.name);
    call.on.is_some() == call.function.receiver.is_some()
        && call.arguments().count() == call.args.len() + call.keywords.len()
        && call.function.parameters.iter().all(|each| each.is_optional || is_given(each))
}
