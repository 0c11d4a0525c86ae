//! Finds out which guarantees this system gives, so that a report can state them.

use landlock::{ABI, LandlockStatus};
use serde::Serialize;

use super::confinement::best_filter;
use super::filter::Filter;
use super::restrictions::{MAX_ADDRESS_SPACE, MAX_FILE_SIZE, landlock_ruleset};

/// What this kernel and user let covhound enforce.
#[derive(Clone, Debug, Serialize)]
pub struct Enforced {
    pub address_space_bytes: u64,
    pub file_size_bytes: u64,
    /// The kernel exempts root from this limit. The runtime still counts a subject's own `fork`s.
    pub process_limit: bool,
    pub no_writes_outside: bool,
    pub no_truncation_outside: bool,
    /// Metadata means a file's mode, owner, times and attributes.
    pub no_metadata_changes_outside: bool,
    pub no_tcp: bool,
    pub no_udp: bool,
    pub no_signals_outside: bool,
    /// covhound learns of each refusal, and so can keep that input from being a test.
    pub refusals_noticed: bool,
}

pub fn enforced() -> Enforced {
    let abi = landlock_version();
    let filter = best_filter();
    let is_supervised = matches!(filter, Filter::Notifying(_));
    Enforced {
        address_space_bytes: MAX_ADDRESS_SPACE,
        file_size_bytes: MAX_FILE_SIZE,
        process_limit: !rustix::process::getuid().is_root(),
        no_writes_outside: is_supervised || abi >= ABI::V1,
        no_truncation_outside: is_supervised || abi >= ABI::V3,
        no_metadata_changes_outside: !matches!(filter, Filter::None),
        no_tcp: is_supervised || abi >= ABI::V4,
        no_udp: is_supervised,
        no_signals_outside: is_supervised || abi >= ABI::V6,
        refusals_noticed: is_supervised,
    }
}

fn landlock_version() -> ABI {
    // Landlock binds only the thread that asks for it, so a spare thread can try it out.
    let trial = std::thread::spawn(|| landlock_ruleset(&[]).ok()?.restrict_self().ok());
    let status = trial.join().ok().flatten();
    match status.map(|status| status.landlock) {
        Some(LandlockStatus::Available { effective_abi, .. }) => effective_abi,
        _ => ABI::Unsupported,
    }
}
