//! All that an agent may know of a function, and the tests that it writes from that.

use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize)]
pub struct Specification {
    pub function: String,
    /// The signature and docstring, after the declarations that they need.
    pub text: String,
    /// The import statements among those declarations.
    pub imports: Vec<String>,
    /// The other names that those declarations define, which a test may use.
    pub helpers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Test {
    /// Statements that need no other test. Unless it is flawed, Python has printed them from their
    /// syntax tree, so two tests with the same tree have the same code.
    pub code: String,
    /// Why it cannot be run as a test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaw: Option<String>,
}
