//! Decides whether one system call of a subject may go on.
//!
//! A call is refused for what it aims at, whether or not it would succeed here. A file that is
//! missing on this machine may exist on the one that runs the exported tests.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use super::caller::Caller;
use super::calls::{DESCRIPTOR, Effect, Links, NETWORK_REQUESTS, Target, WRITING_FLAGS, effect_of};
use super::i386::SOCKET_CALLS;
use crate::sys::process::descends_from;
use crate::sys::text::visible;

/// The sockets through which libc looks up users and writes its log. Even a shell uses them.
const SYSTEM_SOCKETS: [&str; 5] =
    ["/var/run/nscd", "/run/nscd", "/run/systemd/userdb", "/var/lib/sss", "/dev/log"];

/// The programs that every machine has, and whose output tells nothing about it.
const BASIC_PROGRAMS: &str =
    "bash chmod clear cp echo false ln mkdir mv printf rm rmdir sh sleep stty sync test touch true";

/// The bits of `socket`'s second argument that give the kind of socket. The rest are flags.
const SOCK_TYPE_MASK: i32 = 0xf;

/// Why a call may not go on.
pub enum Denial {
    /// What the subject tried, in words that follow "tried to".
    Refused(String),
    /// The call asks for something that this run lacks. It fails with this error number, and that
    /// is not held against the input.
    Absent(i32),
}

impl From<std::io::Error> for Denial {
    fn from(error: std::io::Error) -> Self {
        Self::Refused(format!("make a system call that covhound could not inspect ({error})"))
    }
}

type Verdict = Result<(), Denial>;

fn refuse(attempt: impl Into<String>) -> Verdict {
    Err(Denial::Refused(attempt.into()))
}

/// A file that a call names.
struct NamedFile {
    /// The path to show in a message.
    path: PathBuf,
    /// The absolute path, with links resolved.
    place: PathBuf,
}

/// A system call that waits for its answer.
pub struct Call<'a> {
    pub caller: Caller,
    pub arguments: [u64; 6],
    /// The size of the caller's pointers.
    pub word_size: usize,
    /// The folders that the subject may change.
    pub writable: &'a [PathBuf],
    /// The process that covhound started.
    pub root: Pid,
    /// The root, if that is a launcher. It is not the subject's to signal.
    pub launcher: Option<Pid>,
    /// Whether all programs but the basic ones are to seem missing.
    pub lacks_programs: &'a dyn Fn() -> bool,
}

impl Call<'_> {
    pub fn judge(&self, effect: Effect) -> Verdict {
        match effect {
            Effect::Opens(target, flags) => self.open(target, self.arguments[flags] as i32),
            Effect::OpensByStruct(target) => {
                self.open(target, self.word(self.arguments[2])? as i32)
            }
            Effect::Writes(target) => self.open(target, libc::O_WRONLY),
            Effect::Truncates(target) => self.change("truncate", target),
            Effect::Creates(target) => self.change("create", target),
            Effect::Removes(target) => self.change("remove", target),
            Effect::Renames(from, to) => {
                self.change("rename", from).and(self.change("replace", to))
            }
            Effect::Links(from, to) => self.change("link to", from).and(self.change("create", to)),
            Effect::Changes(property, target) => {
                self.change(&format!("change the {property} of"), target)
            }
            Effect::ChangesOwner(target, user) => {
                self.change("change the owner of", target)?;
                self.keep_ids(user..user + 1, current_user(), "give a file to another user")?;
                self.keep_ids(user + 1..user + 2, current_group(), "give a file to another group")
            }
            Effect::Ioctl if self.arguments[1] & 0xff00 == NETWORK_REQUESTS => {
                refuse("use a network interface")
            }
            Effect::Ioctl => self.change("change the attributes of", DESCRIPTOR),
            Effect::MakesSocket => self.make_socket(),
            Effect::Binds => self.bind(),
            Effect::Connects(at) => self.reach(self.arguments[at], self.arguments[at + 1]),
            Effect::SendsMessage => {
                // A `struct msghdr` starts with the address and its length.
                let header = self.arguments[1];
                self.reach(
                    self.word(header)?,
                    self.word(header.wrapping_add(self.word_size as u64))?,
                )
            }
            Effect::SocketCall => self.socket_call(),
            Effect::Signals => self.signal(self.arguments[0] as i32),
            Effect::Starts(target) if (self.lacks_programs)() => self.start_basic_program(target),
            Effect::Starts(_) => Ok(()),
            Effect::SetsUser(ids) => self.keep_ids(0..ids, current_user(), "become another user"),
            Effect::SetsGroup(ids) => self.keep_ids(0..ids, current_group(), "join another group"),
            Effect::Forbidden(attempt) => refuse(attempt),
        }
    }

    /// The word at an address, or 0 at a wild one. Every supported machine is little-endian.
    fn word(&self, address: u64) -> std::io::Result<u64> {
        let mut bytes = self.caller.bytes(address, self.word_size)?;
        bytes.resize(size_of::<u64>(), 0);
        Ok(bytes.try_into().map_or(0, u64::from_le_bytes))
    }

    /// Judges the call that a `socketcall` stands for.
    fn socket_call(&self) -> Verdict {
        let [which, array, ..] = self.arguments;
        let meant = SOCKET_CALLS.iter().find(|(number, _)| *number == which);
        let Some(effect) = meant.and_then(|&(_, call)| effect_of(call)) else { return Ok(()) };
        let mut arguments = [0; 6];
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.word(array.wrapping_add((index * self.word_size) as u64))?;
        }
        Call { arguments, caller: self.caller.clone(), ..*self }.judge(effect)
    }

    /// `None` if the arguments name no file, so that the kernel will fail the call by itself.
    fn named_file(&self, target: Target) -> std::io::Result<Option<NamedFile>> {
        let folder = target.folder.map_or(libc::AT_FDCWD, |at| self.arguments[at] as i32);
        let address = target.path.map_or(0, |at| self.arguments[at]);
        let path = if address == 0 { Some(PathBuf::new()) } else { self.caller.path(address)? };
        let Some(path) = path else { return Ok(None) };
        let is_descriptor = path.as_os_str().is_empty();
        if is_descriptor && folder == libc::AT_FDCWD {
            return Ok(None);
        }
        let follows = match target.links {
            Links::Followed => true,
            Links::NotFollowed => false,
            Links::ByFlags(at) => self.arguments[at] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
        };
        let Some(place) = self.caller.locate(folder, &path, follows) else { return Ok(None) };
        // A path that starts at a descriptor would mean nothing to the user.
        let starts_at_descriptor = path.is_relative() && folder != libc::AT_FDCWD;
        let path = if starts_at_descriptor { place.clone() } else { path };
        Ok(Some(NamedFile { path, place }))
    }

    fn is_writable(&self, place: &Path) -> bool {
        self.writable.iter().any(|folder| place.starts_with(folder))
            || self.caller.is_nameless(place)
    }

    fn require_writable(&self, verb: &str, file: &NamedFile) -> Verdict {
        if self.is_writable(&file.place) {
            return Ok(());
        }
        refuse(format!("{verb} {}", visible(file.path.as_os_str().as_bytes())))
    }

    fn change(&self, verb: &str, target: Target) -> Verdict {
        let Some(file) = self.named_file(target)? else { return Ok(()) };
        self.require_writable(verb, &file)
    }

    fn open(&self, target: Target, flags: i32) -> Verdict {
        let writes = WRITING_FLAGS.iter().any(|flag| flags & flag != 0);
        let Some(file) = self.named_file(target)? else { return Ok(()) };
        if !writes || file.place == Path::new("/dev/null") {
            Ok(())
        } else if file.place == Path::new("/dev/tty") && flags & libc::O_NONBLOCK != 0 {
            // bash does this as it starts, and it is /bin/sh on many systems.
            Err(Denial::Absent(libc::ENXIO))
        } else if flags & libc::O_TMPFILE == libc::O_TMPFILE {
            self.require_writable("make a temporary file in", &file)
        } else {
            self.require_writable("write", &file)
        }
    }

    fn start_basic_program(&self, target: Target) -> Verdict {
        let Some(program) = self.named_file(target)? else { return Ok(()) };
        let is_basic = BASIC_PROGRAMS.split(' ').any(|name| program.place.ends_with(name));
        if is_basic || self.is_writable(&program.place) {
            return Ok(());
        }
        Err(Denial::Absent(libc::ENOENT))
    }

    /// Allows the ids at these positions only if they change nothing. An id of -1 never does.
    fn keep_ids(&self, positions: std::ops::Range<usize>, current: u32, attempt: &str) -> Verdict {
        let is_kept = |&id: &u64| id as u32 == current || id as u32 == u32::MAX;
        if self.arguments[positions].iter().all(is_kept) { Ok(()) } else { refuse(attempt) }
    }

    /// An ordinary socket does nothing until it has an address, so it is allowed. Other kinds, such
    /// as raw or netlink sockets, reach hardware or the kernel at once.
    fn make_socket(&self) -> Verdict {
        let family = self.arguments[0] as i32;
        let kind = self.arguments[1] as i32 & SOCK_TYPE_MASK;
        match (family, kind) {
            (libc::AF_UNIX, _) => Ok(()),
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM | libc::SOCK_DGRAM) => Ok(()),
            _ => refuse("use the network"),
        }
    }

    /// Binding to port 0 is allowed, since libraries do it to learn whether the machine has IPv6.
    fn bind(&self) -> Verdict {
        let [_, address, length, ..] = self.arguments;
        // An internet address starts with two bytes for the family and two for the port.
        match self.caller.bytes(address, 4)?[..] {
            [low, high, 0, 0] if !is_unix_family([low, high]) => Ok(()),
            _ => self.reach(address, length),
        }
    }

    /// Judges a socket address. Beside libc's sockets, only a Unix socket in the subject's folder
    /// is allowed.
    fn reach(&self, address: u64, length: u64) -> Verdict {
        let length = (length as u32 as usize).min(size_of::<libc::sockaddr_un>());
        let bytes = self.caller.bytes(address, length)?;
        let Some((family, rest)) = bytes.split_first_chunk() else { return Ok(()) };
        if !is_unix_family(*family) {
            return refuse("use the network");
        }
        let path =
            Path::new(OsStr::from_bytes(rest.split(|&byte| byte == 0).next().unwrap_or(&[])));
        if path.as_os_str().is_empty() {
            return refuse("use a socket that the whole machine shares");
        }
        match self.caller.locate(libc::AT_FDCWD, path, true) {
            Some(_) if SYSTEM_SOCKETS.iter().any(|socket| path.starts_with(socket)) => Ok(()),
            Some(place) => {
                self.require_writable("use the socket", &NamedFile { path: path.into(), place })
            }
            None => Ok(()),
        }
    }

    /// A subject may signal only its own processes. A negative target names the group of that
    /// process. The targets 0 and -1 are refused, since they would reach whoever runs an exported
    /// test.
    fn signal(&self, target: i32) -> Verdict {
        let process = target.checked_abs().filter(|&process| process > 1).and_then(Pid::from_raw);
        if process != self.launcher
            && process.is_some_and(|process| descends_from(process, self.root))
        {
            return Ok(());
        }
        refuse("signal a process that is not its own")
    }
}

fn is_unix_family(family: [u8; 2]) -> bool {
    i32::from(u16::from_ne_bytes(family)) == libc::AF_UNIX
}

fn current_user() -> u32 {
    rustix::process::getuid().as_raw()
}

fn current_group() -> u32 {
    rustix::process::getgid().as_raw()
}
