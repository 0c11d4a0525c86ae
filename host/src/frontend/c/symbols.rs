//! What an object file defines and needs, and what that says about the subject.

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::cpp;
use super::widths::without_wide_time;

/// gcc names the array of a function's coverage counters by this and the function's name.
pub const COUNTERS_PREFIX: &str = "__gcov0.";

/// On 32-bit x86, each object of position-independent code has its own copies of these functions,
/// which the linker merges. They are no part of the subject.
pub const THUNK_PREFIX: &str = "__x86.get_pc_thunk.";

#[derive(Clone, Default)]
pub struct Symbols {
    /// The global symbols that it defines.
    pub defined: BTreeSet<String>,
    /// Those of them that no other object may define, each with whether it is a function.
    pub exclusive: BTreeMap<String, bool>,
    /// The symbols that it leaves undefined.
    pub needed: BTreeSet<String>,
    /// Those of them that may stay undefined.
    pub weak: BTreeSet<String>,
    /// The symbols of its coverage counters.
    pub counters: Vec<String>,
    /// Its variables that can be written, static ones too. That of a function has a dot in its name.
    pub variables: Vec<String>,
    /// The names of its sections.
    pub sections: Vec<String>,
}

/// Functions that change their process in ways that a worker cannot undo, or that need real file
/// descriptors.
const NEED_A_PROCESS: &str = "\
    alarm chdir creat daemon dlopen dprintf drand48 dup dup2 dup3 epoll_create epoll_create1 execl execle \
    execlp execv execve execvp fchdir fcntl fdopen fgetwc fgetws fork fputwc fputws fstat fwprintf fwscanf \
    getwc getwchar initstate ioctl isatty link lrand48 mkdir mkdtemp mkfifo mkstemp mmap mrand48 on_exit \
    openat opendir pipe pipe2 poll popen posix_spawn posix_spawnp pthread_create putwc putwchar readv \
    rename sbrk select setitimer setrlimit setsid setstate sigaltstack signalfd sigprocmask sigsuspend \
    socket socketpair srand48 symlink syscall system thrd_create timer_create tmpfile ualarm umask vfork \
    wprintf writev wscanf";

/// Functions that keep no state outside the subject's own memory. If a subject calls only these,
/// a copy of that memory is a complete snapshot of a run.
const KEEP_NO_STATE: &str = "\
    _GLOBAL_OFFSET_TABLE_ __assert_fail __divdi3 __moddi3 __stack_chk_fail __stack_chk_fail_local __udivdi3 \
    __umoddi3 abort abs calloc exit fflush fprintf free malloc memcmp \
    memcpy memmove memset printf putchar puts stderr stdout strcmp strcpy strlen strncmp strncpy";

const USE_TIME_ZONE: &str = "\
    ctime ctime_r getdate localtime localtime_r mktime strftime strftime_l strptime timelocal tzset wcsftime";

/// Functions whose result is random in a way that runtime/variation.c cannot intercept.
const HIDE_RANDOMNESS: &str = "gettid mkdtemp mkstemp tmpnam";

const ORDER_TEXT: &str = "memcmp strcasecmp strcmp strcoll strncasecmp strncmp wcscmp wcsncmp";

/// `_ZSt3cin` is `std::cin`.
const READ_STDIN: &str =
    "_ZSt3cin fdopen getchar gets getwchar read readv scanf stdin vscanf wscanf";

/// The usual name of a libc function that headers or `--coverage` have swapped for a variant. For
/// example, `__isoc99_scanf` gives `scanf`, `fopen64` gives `fopen` and `__gcov_fork` gives `fork`.
pub fn plain_name(symbol: &str) -> &str {
    let prefixes = ["__isoc99_", "__isoc23_", "_IO_", "__sysv_", "__posix_"];
    let symbol = without_wide_time(symbol);
    let name = prefixes.iter().find_map(|prefix| symbol.strip_prefix(prefix)).unwrap_or(symbol);
    if name == "__getdelim" {
        return "getdelim";
    }
    if let Some(wrapped) = name.strip_prefix("__gcov_")
        && (wrapped == "fork" || wrapped.starts_with("exec"))
    {
        return wrapped;
    }
    ["_unlocked", "64"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
}

/// `list` is names with spaces between them.
pub fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn is_writable_variable(file: &object::File, symbol: &object::Symbol) -> bool {
    let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
    let is_in_data = section.is_some_and(|section| {
        // In position-independent code, a constant that holds pointers is written while it is loaded.
        let is_constant = section.name().is_ok_and(|name| name.starts_with(".data.rel.ro"));
        matches!(section.kind(), SectionKind::Data | SectionKind::UninitializedData) && !is_constant
    });
    symbol.kind() == SymbolKind::Data && symbol.size() > 0 && (is_in_data || symbol.is_common())
}

impl Symbols {
    pub fn of(file: &object::File) -> Self {
        let mut symbols = Self::default();
        for symbol in file.symbols() {
            let name = symbol.name().unwrap_or_default().to_owned();
            if name.starts_with(THUNK_PREFIX) {
                continue;
            }
            if is_writable_variable(file, &symbol) {
                symbols.variables.push(name.clone());
            }
            if name.starts_with(COUNTERS_PREFIX) {
                symbols.counters.push(name);
            } else if symbol.is_undefined() {
                symbols.weak.extend(symbol.is_weak().then(|| name.clone()));
                symbols.needed.insert(name);
            } else if symbol.is_global() {
                if !symbol.is_weak() && !symbol.is_common() {
                    symbols.exclusive.insert(name.clone(), symbol.kind() == SymbolKind::Text);
                }
                symbols.defined.insert(name);
            }
        }
        symbols.sections =
            file.sections().filter_map(|section| Some(section.name().ok()?.to_owned())).collect();
        symbols
    }

    /// The same symbols, by the names that the source has for those which take a 64-bit time.
    pub fn named_as_in_source(&self) -> Self {
        let renamed = |names: &BTreeSet<String>| {
            names.iter().map(|name| without_wide_time(name).to_owned()).collect()
        };
        Self { defined: renamed(&self.defined), needed: renamed(&self.needed), ..self.clone() }
    }

    /// The symbols of several files once they are linked: what one defines, no other needs.
    pub fn joined<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.defined.extend(part.defined.iter().cloned());
            all.needed.extend(part.needed.iter().cloned());
            all.sections.extend(part.sections.iter().cloned());
        }
        all.needed.retain(|name| !all.defined.contains(name));
        all
    }

    /// The first needed function that is in `list`, by its plain name.
    fn needs_one_of(&self, list: &str) -> Option<&str> {
        self.needed.iter().map(|name| plain_name(name)).find(|name| is_listed(name, list))
    }

    /// Whether a run can be copied when it reads a value, and resumed from the copy. `supplied` are
    /// the functions that covhound's runtime defines for the subject.
    pub fn can_resume(&self, supplied: &[String]) -> bool {
        self.needed.iter().all(|name| {
            name.is_empty() || supplied.contains(name) || is_listed(plain_name(name), KEEP_NO_STATE)
        })
    }

    /// Whether it has a source of randomness that can only be known from its symbols.
    /// runtime/variation.c reports the use of any other source at run time.
    pub fn consults_chance(&self) -> bool {
        self.needs_one_of(HIDE_RANDOMNESS).is_some()
    }

    pub fn changes_files(&self) -> bool {
        const CHANGE_FILES: &str = "\
            fopen freopen open openat creat mkstemp truncate rename renameat remove unlink unlinkat";
        self.needs_one_of(CHANGE_FILES).is_some()
    }

    pub fn uses_time_zone(&self) -> bool {
        self.needs_one_of(USE_TIME_ZONE).is_some()
    }

    /// Whether it calls a function such as `strcmp`, of whose result only the sign is defined.
    pub fn compares_strings(&self) -> bool {
        self.needs_one_of(ORDER_TEXT).is_some()
    }

    pub fn opens_files(&self) -> bool {
        self.needs_one_of("fopen freopen open").is_some()
            || self.needed.iter().any(|name| cpp::reads_file(name))
    }

    pub fn reads_stdin(&self) -> bool {
        self.needs_one_of(READ_STDIN).is_some()
    }

    /// Why each input needs a process of its own, if the symbols alone show that it does.
    pub fn reason_to_fork(&self) -> Option<String> {
        if let Some(name) = self.needs_one_of(NEED_A_PROCESS) {
            return Some(format!("it calls {name}"));
        }
        if self.needs_one_of("setbuf setvbuf").is_some() && self.needs_one_of("read").is_some() {
            return Some("it sets a stream's buffer and also calls read".into());
        }
        if self.sections.iter().any(|name| name == ".tbss" || name == ".tdata") {
            return Some("it has thread-local variables".into());
        }
        None
    }
}
