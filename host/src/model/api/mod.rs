//! What a C library offers its callers, for all its files together: functions, types, globals and
//! stubs, with what covhound has inferred about how each is meant to be used.
//!
//! - [`library`]: [`Api`], with its functions, globals and assertions. Start here.
//! - [`types`]: C's types.
//! - [`spelling`]: writes a type as a C declaration.
//! - [`usage`]: what the code does with a parameter, a member or a global.
//! - [`stubs`]: the functions that covhound supplies, and how each behaves.
//! - [`constraints`]: the rules about arguments that crashes have taught.
//! - [`inferences`]: says in words what has been inferred.

mod constraints;
mod inferences;
mod library;
mod spelling;
mod stubs;
mod types;
mod usage;

pub use self::constraints::{Constraint, Constraints};
pub use self::library::{
    Api, Assertion, Constant, Function, FunctionId, Global, GlobalId, Obstacle, Success, Symbol,
    Variadic,
};
pub use self::stubs::{
    ParameterRole, Promoted, Stub, StubBehaviour, StubEffect, StubId, VariadicRole,
};
pub use self::types::{Class, Record, Scope, Signature, Slot, Type, TypeId, Types, VOID};
pub use self::usage::{Geometry, Length, Lifecycle, NO_SLOT, SlotId, Usage};
