//! Accounts for each branch that no test takes, and for each condition.
//!
//! - [`branches`]: says of each such branch whether it is proved, excused, an assertion's, or open.
//! - [`markers`]: the exclusion markers of lcov and gcovr.
//! - [`conditions`]: the truth table of each decision, and the pair of each condition.

mod branches;
mod conditions;
mod markers;

pub use self::branches::{Accountant, BranchAccount};
pub use self::conditions::account_for_conditions;
