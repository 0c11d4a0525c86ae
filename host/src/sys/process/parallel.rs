//! Maps over items on several threads, for work that mostly waits for a child process or a server.
//!
//! Such work does not run on rayon's global pool, whose size is the search's `--jobs`. Each call
//! makes a pool of its own, whose threads end before the call returns. The kernel kills a confined
//! process when the thread that started it ends, so the work must not leave one running for later.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Sets the size of rayon's global pool, which includes this thread. The first call decides.
pub fn init_thread_pool(jobs: usize) {
    let _ = ThreadPoolBuilder::new().num_threads(jobs).use_current_thread().build_global();
}

/// Maps over `items` with one thread for each of `states`, which that thread alone may change.
///
/// Items are started in order, and the results keep that order. After an error no further item is
/// started, and the error of the earliest item that failed is returned.
pub fn parallel_map_with<S: Send, T: Sync, R: Send>(
    states: &mut [S],
    items: &[T],
    work: impl Fn(&mut S, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    if items.is_empty() || states.is_empty() {
        return Ok(Vec::new());
    }
    let states: Vec<_> = states.iter_mut().map(Mutex::new).collect();
    let mut results: Vec<Option<Result<R>>> = items.iter().map(|_| None).collect();
    in_new_pool(states.len(), || {
        // A bridge hands out one item at a time from the front, where `par_iter` would split them.
        items.iter().zip(&mut results).par_bridge().all(|(item, result)| {
            let thread = rayon::current_thread_index().expect("this runs in a pool");
            let mut state = states[thread].lock().unwrap_or_else(PoisonError::into_inner);
            result.insert(work(&mut state, item)).is_ok()
        })
    })?;
    results.into_iter().flatten().collect()
}

/// Maps over `items` on every core.
pub fn parallel_map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    parallel_map_with(&mut vec![(); cores()], items, |(), item| work(item))
}

/// Maps over a few `items`, each on a thread of its own.
pub fn concurrent_map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    parallel_map_with(&mut vec![(); items.len()], items, |(), item| work(item))
}

/// Runs `job` in a pool of `threads` threads, and waits until they have ended.
///
/// The pool is entered from a plain thread, because calls may be nested. A thread of an outer pool
/// that waited for the inner one would meanwhile steal the jobs that are meant to set its idle
/// siblings to work.
fn in_new_pool<R: Send>(threads: usize, job: impl FnOnce() -> R + Send) -> Result<R> {
    let run = || {
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        builder.build_scoped(ThreadBuilder::run, |pool| pool.install(job))
    };
    match std::thread::scope(|scope| scope.spawn(run).join()) {
        Ok(result) => Ok(result?),
        Err(panic) => std::panic::resume_unwind(panic),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::{Duration, Instant};

    use anyhow::{bail, ensure};

    use super::*;

    /// Waits until `count` threads have come here.
    fn meet(arrived: &AtomicUsize, count: usize) -> Result<()> {
        arrived.fetch_add(1, Ordering::SeqCst);
        let started = Instant::now();
        while arrived.load(Ordering::SeqCst) < count {
            ensure!(started.elapsed() < Duration::from_secs(20), "too few threads ran at once");
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    #[test]
    fn every_state_gets_a_thread_and_the_results_keep_their_order() {
        let items: Vec<_> = (0..100).collect();
        let mut counts = [0; 9];
        let arrived = AtomicUsize::new(0);
        let results = parallel_map_with(&mut counts, &items, |count, &item| {
            *count += 1;
            meet(&arrived, 9)?;
            Ok(item)
        });
        assert_eq!(results.unwrap(), items);
        assert!(counts.iter().all(|&count| count > 0));
    }

    #[test]
    fn nested_calls_all_run_at_once() {
        for _ in 0..20 {
            let arrived = AtomicUsize::new(0);
            concurrent_map(&[(); 7], |()| concurrent_map(&[(); 3], |()| meet(&arrived, 21)))
                .unwrap();
        }
    }

    #[test]
    fn the_earliest_error_is_reported_and_later_items_are_not_started() {
        let items: Vec<_> = (0..100).collect();
        let started = AtomicUsize::new(0);
        let result: Result<Vec<()>> = parallel_map_with(&mut [(); 2], &items, |(), &item| {
            meet(&started, 2)?;
            if item == 0 {
                std::thread::sleep(Duration::from_millis(20));
            }
            bail!("item {item}")
        });
        assert_eq!(result.unwrap_err().to_string(), "item 0");
        assert_eq!(started.into_inner(), 2);
    }
}
