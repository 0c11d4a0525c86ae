//! What one run of a subject showed. A subject's crash is a value here, never an error.

use std::sync::Arc;
use std::time::Duration;

use super::calls::{Event, EventKind, Reading, StepOutcome};
use super::input::{Channel, Input};
use super::value::{Part, Scalar};

/// How long a test may take in a fresh process.
pub const FRESH_TIME_LIMIT: Duration = Duration::from_secs(5);

/// A limit that ends a run which passes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Limit {
    Steps,
    /// It kept reading after its input had run out.
    ReadsPastEnd,
    /// It waited for something, or outlasted the wall-clock watchdog.
    Waiting,
    Output,
    Memory,
    Processes,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum End {
    Exit(u8),
    Abort,
    Crash {
        signal: u8,
    },
    Over(Limit),
    /// The input says nothing about the subject, as when a library's driver cannot make arguments
    /// from it.
    Unfit,
    Refused(Refusal),
}

/// Something that an exported test must not do. An input that does it is neither a test nor a
/// finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Refusal {
    /// It aimed at a file, a process or an address that is not its own.
    LeftConfinement,
    /// A whole program slept for over a second.
    SleptLong,
    /// A Python function started, ended or replaced a process, or changed its folder. The exported
    /// tests share one process, so this would affect the others.
    ChangedProcess,
}

impl Refusal {
    /// What happened, in words that follow the name of a function.
    pub fn describe_refusal(self) -> &'static str {
        match self {
            Self::LeftConfinement => "tried to reach outside its folder",
            Self::SleptLong => "slept for over a second",
            Self::ChangedProcess => "tried to start or end a process, or to change its folder",
        }
    }
}

impl End {
    /// The end of a process that this signal killed. SIGSYS comes from the confinement.
    pub fn by_signal(signal: u8) -> Self {
        match signal.into() {
            libc::SIGSYS => Self::Refused(Refusal::LeftConfinement),
            _ => Self::Crash { signal },
        }
    }

    pub fn can_be_a_test(self) -> bool {
        matches!(self, Self::Exit(_) | Self::Abort)
    }

    /// Whether it met one of the [`Limits`], and so might end well with more room.
    pub fn might_need_more_room(self) -> bool {
        matches!(self, Self::Over(limit) if !matches!(limit, Limit::Waiting | Limit::Processes))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Counted arcs of the flow graph.
    pub steps: u64,
    pub heap: u64,
    pub output: u64,
    pub reads_past_end: u64,
}

impl Limits {
    /// Beyond these, an input is a finding.
    pub const FULL: Self =
        Self { steps: 100_000_000, heap: 256 << 20, output: 1 << 20, reads_past_end: 100_000 };
    /// What the search starts with, so that a hang costs it a millisecond.
    pub const QUICK: Self =
        Self { steps: 500_000, heap: 4 << 20, output: 64 << 10, reads_past_end: 32 };

    /// Raises one limit fourfold, but not beyond [`Self::FULL`].
    pub fn widen(&mut self, limit: Limit) {
        let (room, full) = match limit {
            Limit::Steps => (&mut self.steps, Self::FULL.steps),
            Limit::ReadsPastEnd => (&mut self.reads_past_end, Self::FULL.reads_past_end),
            Limit::Output => (&mut self.output, Self::FULL.output),
            Limit::Memory => (&mut self.heap, Self::FULL.heap),
            Limit::Waiting | Limit::Processes => return,
        };
        *room = full.min(*room * 4);
    }
}

/// One directive of a `scanf` format. `most` is its greatest width.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Literal(u8),
    Space,
    Integer {
        radix: u8,
    },
    Real,
    Word {
        most: usize,
    },
    Bytes(usize),
    /// A run of these bytes.
    Set {
        members: Vec<u8>,
        most: usize,
    },
}

/// What a read asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Want {
    Value(Scalar),
    Format(Arc<[Token]>),
    Line {
        room: usize,
    },
    Bytes(usize),
    /// A file of this name, which was not there.
    File(Arc<[u8]>),
    /// The environment variable of this name, whether or not it was set.
    Variable(Arc<[u8]>),
}

/// One call with which a subject read its input. `start..end` is the part of the channel it took.
#[derive(Clone, Debug)]
pub struct Read {
    pub want: Want,
    pub channel: Channel,
    pub start: u32,
    pub end: u32,
    /// The call that made it.
    pub site: u32,
    /// A hash of the site and of the subject's globals at that moment.
    pub state: u64,
    /// A coarser hash, equal for states whose numbers lie between the same constants of the source.
    /// If the source compares with 10 and 20, a counter at 12 and one at 17 are in one region.
    pub region: u32,
}

impl Read {
    pub fn is_of_variable(&self) -> bool {
        matches!(self.want, Want::Variable(_))
    }

    pub fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operands {
    Ints {
        left: u64,
        right: u64,
        bytes: u8,
        right_is_constant: bool,
    },
    Reals {
        left: f64,
        right: f64,
    },
    /// A call such as `memcmp`. With `is_text` it is one such as `strcmp`, and each side ends where
    /// its string does.
    Memory {
        sides: Arc<[Vec<u8>; 2]>,
        is_text: bool,
    },
}

/// One comparison that a run made, as the tracing build logs it.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub site: u32,
    /// How often the run had been at this site before.
    pub visit: u16,
    /// Which way it went. Only equality between two outcomes of a site has a meaning.
    pub outcome: u32,
    pub operands: Operands,
}

/// A hash of how often each condition went each way, and how many conditions were evaluated. Only a
/// build for mutation analysis records it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    pub hash: u32,
    pub decisions: u32,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub end: End,
    /// Where it ended: an address, or for [`Limit::Steps`] the hottest counter. 0 if unknown.
    /// If it exited, this is the address of its first undefined operation.
    pub place: u32,
    pub steps: u64,
    /// Its counted cost, in units of about a nanosecond.
    pub work: u64,
    /// It did something that a test should not rely on, such as an index out of bounds.
    pub doubtful: bool,
    /// An argument of a library's function was a guess, which a real caller might never pass. A bad
    /// end is then no finding.
    pub guessed: bool,
    /// It asked for more than the input held.
    pub starved: bool,
    /// It is 0 unless the run reached a goal that the filter asks for. Runs that reached the same
    /// such goals have the same signature.
    pub signature: u32,
    /// Counters and their counts. With `has_all_counts` these are all that are not zero, and
    /// otherwise only those above their ceilings.
    pub counts: Vec<(u32, u32)>,
    pub has_all_counts: bool,
    /// The types that its values were read as. They are left out if the run showed nothing new.
    pub types: Option<Vec<(Scalar, Part)>>,
    /// For a test of functions, what became of each step. It is left out when `types` would be.
    pub outcomes: Option<Vec<StepOutcome>>,
    /// For such a test, what the library asked of its stubs. They come with the log of reads.
    pub events: Vec<Event>,
    pub values_read: usize,
    pub stdin_used: u32,
    /// A hash of its stdout, if the request asked for one.
    pub output_hash: u32,
    pub reads: Vec<Read>,
    pub comparisons: Vec<Comparison>,
    pub path: Path,
    /// In a run with no mutant turned on, a bit for each slot of mutants that it reached.
    pub slots_reached: Vec<u8>,
    /// For a test of a C library, a number below 32 for each step. It tells the small results of a
    /// call apart, since those are often codes. It comes with all the counts, or with the slots.
    pub result_classes: Vec<u8>,
}

impl Run {
    /// A run of which nothing is known but its end.
    pub fn killed(end: End) -> Self {
        Self {
            end,
            place: 0,
            steps: 0,
            work: 0,
            doubtful: false,
            guessed: false,
            starved: false,
            signature: 0,
            counts: Vec::new(),
            has_all_counts: false,
            types: None,
            outcomes: None,
            events: Vec::new(),
            values_read: 0,
            stdin_used: 0,
            output_hash: 0,
            reads: Vec::new(),
            comparisons: Vec::new(),
            path: Path::default(),
            slots_reached: Vec::new(),
            result_classes: Vec::new(),
        }
    }

    /// What each check of a library's test found, if the request asked for that.
    pub fn readings(&self) -> Vec<Reading> {
        let readings = self.events.iter().filter_map(|event| match &event.kind {
            EventKind::Reported(reading) => Some(reading.clone()),
            _ => None,
        });
        readings.collect()
    }

    /// Whether both went the same way, as far as a few numbers can tell.
    pub fn same_path(&self, other: &Self) -> bool {
        (self.end, self.steps, self.signature) == (other.end, other.steps, other.signature)
    }

    /// Whether both went the same way and printed the same.
    pub fn same_path_and_output(&self, other: &Self) -> bool {
        self.same_path(other) && self.output_hash == other.output_hash
    }

    /// The input as the subject saw it: with the types it asked for, without the unread tail, and
    /// without the steps that were skipped.
    pub fn as_read(&self, input: &Input) -> Input {
        let mut read = self.consumed(input);
        if let (Some(case), Some(outcomes)) = (&mut read.calls, &self.outcomes) {
            *case = case.as_run(outcomes);
        }
        // An exception ends a test of Python. A run that was killed has no outcomes at all.
        if let (Some(case), Some(outcomes @ [_, ..])) = (&mut read.python, self.outcomes.as_deref())
        {
            case.steps.truncate(outcomes.len());
            read.stdin.truncate(self.stdin_used as usize);
        }
        read
    }

    /// Like [`Self::as_read`], but no step is dropped, so each field stays where it was.
    pub fn consumed(&self, input: &Input) -> Input {
        let mut read = input.clone();
        if self.outcomes.is_some() {
            read.stdin.truncate(self.stdin_used as usize + 1);
        }
        if let Some(types) = &self.types {
            let typed = input.values.iter().zip(types);
            read.values =
                typed.map(|(value, &(scalar, part))| value.read_as(scalar, part)).collect();
            // One more byte is kept, because a number or word ends only at the byte after it.
            read.stdin.truncate(self.stdin_used as usize + 1);
        }
        read
    }
}
