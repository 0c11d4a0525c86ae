//! Ctrl-C and its kin. The first ends the search, and the second gives up on saving.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

static RECEIVED: AtomicUsize = AtomicUsize::new(0);
static TOLERATED: AtomicUsize = AtomicUsize::new(0);
static HAS_LOST_PATIENCE: AtomicBool = AtomicBool::new(false);

/// `announce` runs at once when an interrupt comes that leaves work to finish.
pub fn listen(announce: fn()) -> std::io::Result<()> {
    // With a handler, a write beyond `ulimit -f` is an error to report and not the end of the process.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        let mut last: Option<std::time::Instant> = None;
        for _ in signals.forever() {
            // Wrappers such as `timeout` send one signal twice: to the process and to its group.
            if last
                .replace(std::time::Instant::now())
                .is_none_or(|at| at.elapsed().as_millis() > 100)
            {
                RECEIVED.fetch_add(1, Ordering::Relaxed);
                if !must_stop() {
                    announce();
                }
            }
        }
    });
    Ok(())
}

pub fn received() -> bool {
    RECEIVED.load(Ordering::Relaxed) > 0
}

/// From now on there are results to save, so work goes on after one interrupt.
pub fn tolerate_one() {
    TOLERATED.store(1, Ordering::Relaxed);
}

/// Whether to drop everything.
pub fn must_stop() -> bool {
    RECEIVED.load(Ordering::Relaxed) > TOLERATED.load(Ordering::Relaxed)
}

/// How long a blocked subject may keep the saving of results waiting. `None` before an interrupt.
/// A subject that has blocked once is likely to do so again, and then gets less.
pub fn patience() -> Option<Duration> {
    received().then(|| Duration::from_millis(if has_lost_patience() { 40 } else { 400 }))
}

pub fn lose_patience() {
    HAS_LOST_PATIENCE.store(true, Ordering::Relaxed);
}

/// Whether a blocked subject was given up on. Work that only improves the results is then skipped.
pub fn has_lost_patience() -> bool {
    HAS_LOST_PATIENCE.load(Ordering::Relaxed)
}
