//! Keeps a thread on one core while it takes turns with a child process.
//!
//! Only one of the two runs at a time, but the kernel wakes each on an idle core. That wake-up costs
//! far more than a short run does, above all in a virtual machine.

use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// While this lives, the thread that made it stays on its present core. Threads and processes that
/// it starts meanwhile stay there for good. If the system refuses, the work is only slower.
pub struct OnOneCore {
    allowed_before: Option<CpuSet>,
}

impl OnOneCore {
    pub fn enter() -> Self {
        let allowed_before = sched_getaffinity(None).ok();
        if allowed_before.is_some() {
            let mut present = CpuSet::new();
            present.set(sched_getcpu());
            let _ = sched_setaffinity(None, &present);
        }
        Self { allowed_before }
    }
}

impl Drop for OnOneCore {
    fn drop(&mut self) {
        if let Some(allowed) = &self.allowed_before {
            let _ = sched_setaffinity(None, allowed);
        }
    }
}

#[test]
fn a_thread_gets_all_its_cores_back() {
    let count = || sched_getaffinity(None).unwrap().count();
    let before = count();
    let on_one_core = OnOneCore::enter();
    assert_eq!(count(), 1);
    drop(on_one_core);
    assert_eq!(count(), before);
}
