//! What the kernel enforces with no help from a supervisor: resource limits, the loss of
//! privileges, and Landlock's rules.

use std::path::Path;

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, AccessNet, NetPort, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, path_beneath_rules,
};
use rustix::process::{Resource, Rlimit};
use rustix::thread::{CapabilitiesSecureBits, CapabilitySet, CapabilitySets};

pub const MAX_ADDRESS_SPACE: u64 = 1536 << 20;
pub const MAX_FILE_SIZE: u64 = 16 << 20;
const MAX_STACK: u64 = 8 << 20;
const STACK_UNTIL_EXEC: usize = 64 << 10;
const MAX_OPEN_FILES: u64 = 1024;
const MAX_NEW_PROCESSES: u64 = 512;

/// How a process's address space is laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addresses {
    /// The same in every process, where the system allows it.
    Fixed,
    Random,
    /// Fixed, and with no limit on its size. A sanitizer reserves terabytes, and some sanitizers
    /// fail under wide randomisation.
    Sanitized,
}

/// Rules that allow writes only beneath `writable`, no TCP, and no signals to other processes.
pub fn landlock_ruleset(writable: &[&Path]) -> Result<RulesetCreated> {
    let writes = AccessFs::from_write(ABI::V3);
    let ruleset = Ruleset::default()
        .handle_access(writes)?
        .handle_access(AccessNet::from_all(ABI::V4))?
        .scope(Scope::from_all(ABI::V6))?
        .create()?;
    let paths = writable.iter().copied().chain([Path::new("/dev/null")]);
    let any_port = NetPort::new(0, AccessNet::BindTcp);
    Ok(ruleset.add_rules(path_beneath_rules(paths, writes))?.add_rule(any_port)?)
}

/// The kernel's limit on processes counts all of the user's, so it must start above the number
/// that exist now.
pub fn process_limit() -> Option<u64> {
    // In "0.20 0.18 0.12 1/80 11206", 80 is the number of threads on the machine.
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    let existing: u64 = load.split(['/', ' ']).nth(4)?.parse().ok()?;
    Some(existing + MAX_NEW_PROCESSES)
}

/// Limits the calling process. It allocates nothing, so it may run between fork and exec.
pub fn limit_resources(addresses: Addresses, max_processes: Option<u64>) -> std::io::Result<()> {
    let address_space = match addresses {
        Addresses::Fixed | Addresses::Random => Some(MAX_ADDRESS_SPACE),
        Addresses::Sanitized => None,
    };
    grow_stack();
    set_limit(Resource::As, address_space)?;
    set_limit(Resource::Fsize, Some(MAX_FILE_SIZE))?;
    set_limit(Resource::Stack, Some(MAX_STACK))?;
    set_limit(Resource::Core, Some(0))?;
    set_limit(Resource::Nofile, Some(MAX_OPEN_FILES))?;
    set_limit(Resource::Nproc, max_processes)
}

/// Until exec, a child has all of covhound's mappings, which may well exceed its limit on address
/// space. The kernel would then refuse its stack another page, and kill it. So the stack gets the
/// room for the remaining calls before that limit is set.
#[inline(never)]
fn grow_stack() {
    std::hint::black_box(&mut [0_u8; STACK_UNTIL_EXEC]);
}

/// `None` means unlimited. The user's own hard limit stays if it is lower, as it cannot be raised.
fn set_limit(resource: Resource, wanted: Option<u64>) -> std::io::Result<()> {
    let hard_limit = rustix::process::getrlimit(resource).maximum;
    let limit = wanted.into_iter().chain(hard_limit).min();
    Ok(rustix::process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// Leaves the calling process with no capabilities, even under root, and keeps exec from restoring
/// them. It allocates nothing, so it may run between fork and exec.
pub fn drop_privileges() -> std::io::Result<()> {
    // Without this bit the kernel would treat root's exec as setuid, and randomise addresses again.
    let _ = rustix::thread::set_capabilities_secure_bits(CapabilitiesSecureBits::NO_ROOT);
    rustix::thread::set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    let capabilities = CapabilitySets { effective: none, permitted: none, inheritable: none };
    Ok(rustix::thread::set_capabilities(None, capabilities)?)
}
