//! Recognises a folder that holds the headers of the target's C library.
//!
//! The tests are linked with the host's library, so they must see the host's headers. The target's
//! would give `FILE`, `errno` and `int32_t` other meanings.

use std::path::Path;

/// Hardly any project has a header of its own by one of these names.
const TELLING: [&str; 5] = ["stdio.h", "stdlib.h", "stddef.h", "stdarg.h", "stdint.h"];
/// A project may well have a header by one or two of these.
const OTHERS: [&str; 12] = [
    "assert.h",
    "ctype.h",
    "errno.h",
    "inttypes.h",
    "limits.h",
    "math.h",
    "setjmp.h",
    "signal.h",
    "string.h",
    "time.h",
    "unistd.h",
    "sys/types.h",
];

/// `is_projects` means that the folder lies in the project, and is not marked as the system's.
pub fn are_in(folder: &Path, is_projects: bool) -> bool {
    let count = |names: &[&str]| names.iter().filter(|name| folder.join(name).is_file()).count();
    count(&TELLING) > 0 || count(&OTHERS) > if is_projects { 2 } else { 0 }
}
