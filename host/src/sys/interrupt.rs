//! Ctrl-C, SIGTERM and SIGHUP. The first ends the search, and the second gives up on saving.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

/// Signals this close together count as one. Wrappers such as `timeout` send theirs twice: to the
/// process and to its group.
const DEBOUNCE: Duration = Duration::from_millis(100);
const FIRST_GRACE_PERIOD: Duration = Duration::from_millis(400);
const LATER_GRACE_PERIOD: Duration = Duration::from_millis(40);

static RECEIVED: AtomicUsize = AtomicUsize::new(0);
static TOLERATED: AtomicUsize = AtomicUsize::new(0);
static HAS_LOST_PATIENCE: AtomicBool = AtomicBool::new(false);

/// Starts counting interrupts. `announce` runs at once for one that leaves work to finish.
pub fn listen(announce: fn()) -> std::io::Result<()> {
    // With a handler, a write beyond `ulimit -f` gives an error to report, and does not kill us.
    signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())?;
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::spawn(move || {
        let mut previous: Option<Instant> = None;
        for _ in signals.forever() {
            let is_repeat = previous.is_some_and(|at| at.elapsed() <= DEBOUNCE);
            previous = Some(Instant::now());
            if is_repeat {
                continue;
            }
            RECEIVED.fetch_add(1, Ordering::Relaxed);
            if !must_stop() {
                announce();
            }
        }
    });
    Ok(())
}

/// Whether any interrupt has come, so that no new search should start or go on.
pub fn received() -> bool {
    RECEIVED.load(Ordering::Relaxed) > 0
}

/// From now on there are results to save, so work goes on after one interrupt.
pub fn tolerate_one() {
    TOLERATED.store(1, Ordering::Relaxed);
}

/// Whether to give up at once, without saving anything.
pub fn must_stop() -> bool {
    RECEIVED.load(Ordering::Relaxed) > TOLERATED.load(Ordering::Relaxed)
}

/// How long a blocked subject may hold up the saving of results, or `None` before an interrupt.
/// A subject that has blocked once is likely to do so again, and then gets less time.
pub fn grace_period() -> Option<Duration> {
    if !received() {
        None
    } else if gave_up_on_blocked_subject() {
        Some(LATER_GRACE_PERIOD)
    } else {
        Some(FIRST_GRACE_PERIOD)
    }
}

/// Records that a blocked subject has outlasted its grace period.
pub fn lose_patience() {
    HAS_LOST_PATIENCE.store(true, Ordering::Relaxed);
}

/// Whether a blocked subject was given up on. Work that only improves the results is then skipped.
pub fn gave_up_on_blocked_subject() -> bool {
    HAS_LOST_PATIENCE.load(Ordering::Relaxed)
}
