//! What an object file defines and needs, and what that says about the subject.

use std::collections::BTreeSet;

use object::{Object, ObjectSection, ObjectSymbol};

#[derive(Default)]
pub struct Symbols {
    pub defined: BTreeSet<String>,
    pub needed: BTreeSet<String>,
    pub counters: Vec<String>,
    pub sections: Vec<String>,
}

/// Functions that change their process in ways that a worker cannot undo, or need real descriptors.
const NEED_A_PROCESS: &str = "\
    alarm chdir creat daemon dlopen dprintf drand48 dup dup2 dup3 epoll_create epoll_create1 execl execle \
    execlp execv execve execvp fchdir fcntl fdopen fgetwc fgetws fork fputwc fputws fstat fwprintf fwscanf \
    getwc getwchar initstate ioctl isatty link lrand48 mkdir mkdtemp mkfifo mkstemp mmap mrand48 on_exit \
    openat opendir pipe pipe2 poll popen posix_spawn posix_spawnp pthread_create putwc putwchar readv \
    rename sbrk select setitimer setrlimit setsid setstate sigaltstack signalfd sigprocmask sigsuspend \
    socket socketpair srand48 symlink syscall system thrd_create timer_create tmpfile ualarm umask vfork \
    wprintf writev wscanf";

/// Functions that keep nothing outside the subject's own memory, so that a copy of that is the whole run.
const KEEP_NO_STATE: &str = "\
    _GLOBAL_OFFSET_TABLE_ __assert_fail __stack_chk_fail abort abs calloc exit fflush fprintf free malloc memcmp \
    memcpy memmove memset printf putchar puts stderr stdout strcmp strcpy strlen strncmp strncpy";

const USE_TIME_ZONE: &str = "\
    ctime ctime_r getdate localtime localtime_r mktime strftime strftime_l strptime timelocal tzset wcsftime";

const ORDER_TEXT: &str = "memcmp strcasecmp strcmp strcoll strncasecmp strncmp wcscmp wcsncmp";

const READ_STDIN: &str =
    "_ZSt3cin fdopen getchar gets getwchar read readv scanf stdin vscanf wscanf";

/// The plain name of a libc function that headers or `--coverage` have swapped for a variant.
pub fn plain_name(symbol: &str) -> &str {
    let prefixes = ["__isoc99_", "__isoc23_", "_IO_", "__sysv_", "__posix_"];
    let name = prefixes.iter().find_map(|prefix| symbol.strip_prefix(prefix)).unwrap_or(symbol);
    match name {
        "__getdelim" => "getdelim",
        _ if name == "__gcov_fork" || name.starts_with("__gcov_exec") => &name["__gcov_".len()..],
        _ => {
            ["_unlocked", "64"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name)
        }
    }
}

fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Symbols {
    pub fn of(file: &object::File) -> Self {
        let mut symbols = Self::default();
        for symbol in file.symbols() {
            let name = symbol.name().unwrap_or_default().to_owned();
            if name.starts_with("__gcov0.") {
                symbols.counters.push(name);
            } else if symbol.is_undefined() {
                symbols.needed.insert(name);
            } else if symbol.is_global() {
                symbols.defined.insert(name);
            }
        }
        symbols.sections =
            file.sections().filter_map(|section| Some(section.name().ok()?.to_owned())).collect();
        symbols
    }

    /// Of several files together: what one of them defines is not needed.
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

    fn needs_one_of(&self, list: &str) -> Option<&str> {
        self.needed.iter().map(|name| plain_name(name)).find(|name| is_listed(name, list))
    }

    /// Whether a run can be copied at a read and resumed, given the functions that covhound supplies.
    pub fn can_resume(&self, supplied: &[String]) -> bool {
        self.needed.iter().all(|name| {
            name.is_empty() || supplied.contains(name) || is_listed(plain_name(name), KEEP_NO_STATE)
        })
    }

    /// Whether it draws random numbers that runtime/variation.c does not see. That file tells of all others as they are drawn.
    pub fn consults_chance(&self) -> bool {
        self.needs_one_of("gettid mkdtemp mkstemp tmpnam").is_some()
    }

    pub fn uses_time_zone(&self) -> bool {
        self.needs_one_of(USE_TIME_ZONE).is_some()
    }

    /// Whether it calls a function such as `strcmp`, of whose result only the sign is defined.
    pub fn orders_text(&self) -> bool {
        self.needs_one_of(ORDER_TEXT).is_some()
    }

    pub fn opens_files(&self) -> bool {
        self.needs_one_of("fopen freopen open").is_some()
    }

    pub fn reads_stdin(&self) -> bool {
        self.needs_one_of(READ_STDIN).is_some()
    }

    /// Why each input needs a process of its own, if that is plain from the start.
    pub fn reason_to_fork(&self) -> Option<String> {
        let thread_local = self.sections.iter().any(|name| name == ".tbss" || name == ".tdata");
        let call = self.needs_one_of(NEED_A_PROCESS).map(|name| format!("it calls {name}"));
        let mixes = self.needs_one_of("setbuf setvbuf").and(self.needs_one_of("read"));
        let call = call.or(mixes.map(|_| "it sets a stream's buffer and also calls read".into()));
        call.or(thread_local.then(|| "it has thread-local variables".into()))
    }
}
