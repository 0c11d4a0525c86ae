//! Child processes: running one to its end, running several at once, and leaving none behind.
//!
//! - [`affinity`]: keeps a thread on one core while it takes turns with a child.
//! - [`capture`]: runs a command with a time limit, and collects its output.
//! - [`child`]: what is needed of a running process, however it was started.
//! - [`group`]: a child that is killed with its whole process group.
//! - [`orphans`]: adopts and kills the descendants that outlive their parents.
//! - [`parallel`]: maps over items on several threads.
//! - [`procfs`]: what /proc tells about a process.

mod affinity;
mod capture;
mod child;
mod group;
mod orphans;
mod parallel;
mod procfs;

pub use self::affinity::OnOneCore;
pub use self::capture::{Ending, Finished, follow, run, run_while_wanted};
pub use self::child::{Child, Pipes, give_up_if_blocked};
pub use self::group::Group;
pub use self::orphans::OrphanReaper;
pub use self::parallel::{
    concurrent_map, cores, init_thread_pool, parallel_map, parallel_map_with,
};
pub use self::procfs::{descends_from, parent_of, resident_bytes};
