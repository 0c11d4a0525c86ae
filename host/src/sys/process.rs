//! Child processes: running one to its end, running several at once, and leaving none behind.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, WaitOptions};

use super::error::Interrupted;
use super::interrupt;

/// What /proc says of a process.
struct Status {
    parent: Option<Pid>,
    /// It waits for something other than the processor or the disk.
    is_blocked: bool,
}

impl Status {
    fn of(process: Pid) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{}/stat", process.as_raw_nonzero())).ok()?;
        let after_name = String::from_utf8_lossy(stat.rsplit(|&byte| byte == b')').next()?);
        let mut fields = after_name.split_whitespace();
        let is_blocked = matches!(fields.next()?, "S" | "T");
        Some(Self { parent: Pid::from_raw(fields.next()?.parse().ok()?), is_blocked })
    }
}

/// A process counts as its own descendant.
pub fn descends_from(process: Pid, ancestor: Pid) -> bool {
    let mut line = std::iter::successors(Some(process), |&process| Status::of(process)?.parent);
    line.any(|process| process == ancestor)
}

/// A child in a process group of its own, which the terminal's Ctrl-C does not reach.
/// Dropping it kills the group.
pub struct Group {
    child: Child,
    status: Option<ExitStatus>,
}

impl Group {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        Ok(Self { child: command.process_group(0).spawn()?, status: None })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    fn has_ended(&self) -> bool {
        // Not reaped, so that the group's number cannot pass to a stranger before it is killed.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(rustix::process::waitid(WaitId::Pid(self.id()), options), Ok(None))
    }

    /// Whether to stop waiting for a subject that has blocked for this long, because the user has pressed Ctrl-C.
    pub fn is_given_up(&self, waited: Duration) -> bool {
        let is_blocked = || Status::of(self.id()).is_some_and(|status| status.is_blocked);
        let is_given_up = interrupt::patience().is_some_and(|most| waited > most) && is_blocked();
        if is_given_up {
            interrupt::lose_patience();
        }
        is_given_up
    }

    /// Kills whatever is left of the group, and tells how its leader ended.
    pub fn end(&mut self) -> std::io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let _ = rustix::process::kill_process_group(self.id(), Signal::KILL);
        let _ = self.child.kill();
        Ok(*self.status.insert(self.child.wait()?))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Status(ExitStatus),
    TimedOut,
    TooMuchOutput,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        matches!(self.ending, Ending::Status(status) if status.success())
    }
}

fn nonblocking(pipe: Option<impl Into<OwnedFd>>) -> Option<File> {
    let pipe = pipe?.into();
    rustix::fs::fcntl_setfl(&pipe, rustix::fs::OFlags::NONBLOCK).ok()?;
    Some(pipe.into())
}

/// Takes what a pipe holds now, keeps no more than `most` bytes in all, and drops it at its end.
fn drain(pipe: &mut Option<File>, into: &mut Vec<u8>, most: usize) {
    const PIPE_FULL: u64 = 1 << 20;
    let Some(file) = pipe else { return };
    match file.take(PIPE_FULL).read_to_end(into) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => {}
        Ok(taken) if taken as u64 == PIPE_FULL => {}
        _ => *pipe = None,
    }
    into.truncate(most);
}

/// Runs a command with pipes for its three streams.
pub fn run(
    command: &mut Command,
    stdin: &[u8],
    time: Duration,
    max_stdout: usize,
) -> Result<Finished> {
    run_until(command, stdin, max_stdout, |_, waited| waited > time)
}

/// Like [`run`], but after Ctrl-C a process that blocks is timed out early.
pub fn run_subject(
    command: &mut Command,
    stdin: &[u8],
    time: Duration,
    max_stdout: usize,
) -> Result<Finished> {
    run_until(command, stdin, max_stdout, |group, waited| {
        waited > time || group.is_given_up(waited)
    })
}

fn run_until(
    command: &mut Command,
    mut stdin: &[u8],
    max_stdout: usize,
    is_overdue: impl Fn(&Group, Duration) -> bool,
) -> Result<Finished> {
    const MAX_STDERR: usize = 1 << 16;
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut group = Group::spawn(command)
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let mut feed = nonblocking(group.child.stdin.take());
    let mut pipes =
        [nonblocking(group.child.stdout.take()), nonblocking(group.child.stderr.take())];
    let watch = rustix::process::pidfd_open(group.id(), PidfdFlags::empty()).ok().map(File::from);
    // With a pidfd the end wakes the poll, and the time-out only serves to notice an interrupt.
    let nap = Timespec { tv_sec: 0, tv_nsec: if watch.is_some() { 50_000_000 } else { 1_000_000 } };

    let (started, mut stdout, mut stderr) = (Instant::now(), Vec::new(), Vec::new());
    let ending = loop {
        match feed.as_mut().map(|pipe| pipe.write(stdin)) {
            Some(Ok(written)) if written < stdin.len() => stdin = &stdin[written..],
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            _ => feed = None,
        }
        let ended = group.has_ended();
        drain(&mut pipes[0], &mut stdout, max_stdout.saturating_add(1));
        drain(&mut pipes[1], &mut stderr, MAX_STDERR);
        if stdout.len() > max_stdout {
            break Ending::TooMuchOutput;
        } else if ended {
            break Ending::Status(group.end()?);
        } else if is_overdue(&group, started.elapsed()) {
            break Ending::TimedOut;
        } else if interrupt::must_stop() {
            return Err(Interrupted.into());
        }
        let readable =
            pipes.iter().chain([&watch]).flatten().map(|file| PollFd::new(file, PollFlags::IN));
        let writable = feed.iter().map(|file| PollFd::new(file, PollFlags::OUT));
        let _ = poll(&mut readable.chain(writable).collect::<Vec<_>>(), Some(&nap));
    };
    Ok(Finished { ending, stdout, stderr })
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Maps over `items` with one thread for each lane. The results keep the items' order.
pub fn in_lanes<L: Send, T: Sync, R: Send>(
    lanes: &mut [L],
    items: &[T],
    work: impl Fn(&mut L, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let serve = |lane: &mut L| {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            let result = work(lane, item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = lanes.iter_mut().map(|lane| scope.spawn(|| serve(lane))).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Maps over a few `items` that mostly wait, each on a thread of its own.
pub fn all_at_once<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    in_lanes(&mut vec![(); items.len()], items, |(), item| work(item))
}

/// Sets how many threads rayon uses, this one among them. The first call decides.
pub fn share_work_among(jobs: usize) {
    let _ = rayon::ThreadPoolBuilder::new().num_threads(jobs).use_current_thread().build_global();
}

/// Maps over `items` on every core.
pub fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    in_lanes(&mut vec![(); cores()], items, |(), item| work(item))
}

/// While it lives, a descendant that loses its parent becomes this process's child.
/// Dropping it kills them all, even one that left its process group.
pub struct Orphanage {
    /// Children from before this program started, such as the `tee` of a shell's `>(tee log)`.
    inherited: Vec<Pid>,
}

impl Orphanage {
    pub fn open() -> Self {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        Self { inherited: Self::children(&[]) }
    }

    fn children(except: &[Pid]) -> Vec<Pid> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let processes =
            entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        let me = Some(rustix::process::getpid());
        let is_child = |process: Pid| Status::of(process).is_some_and(|status| status.parent == me);
        processes.filter(|&process| is_child(process) && !except.contains(&process)).collect()
    }
}

impl Drop for Orphanage {
    fn drop(&mut self) {
        // Each round makes orphans of the next generation.
        while let children @ [_, ..] = Self::children(&self.inherited).as_slice() {
            for &child in children {
                let _ = rustix::process::kill_process(child, Signal::KILL);
                let _ = rustix::process::waitpid(Some(child), WaitOptions::empty());
            }
        }
    }
}
