//! Turns a test of KLEE into arguments, files, stdin and objects.
//!
//! KLEE's POSIX runtime makes arguments, files and stdin symbolic before `main` starts, as options
//! such as `--sym-stdin 8` among the program's arguments tell it to. So those objects come first in
//! a test, and the program's own follow.

use std::collections::VecDeque;

use super::ktest::{self, KTest};
use crate::exec::fit::{ImportedTest, Object};
use crate::model::suite::StoredInput;
use crate::sys::text::{Text, quoted};

/// KLEE copies the program to this file in each of its output folders.
pub const PROGRAM_FILE: &str = "assembly.ll";
pub const FOLDER_PREFIX: &str = "klee-out-";

/// Whether KLEE writes a file of this name beside its tests.
pub fn is_log(name: &str) -> bool {
    const EXTENSIONS: [&str; 16] = [
        "bc", "cov", "cvc", "db", "early", "err", "info", "istats", "kquery", "ll", "path", "smt2",
        "stats", "ts", "txt", "xml",
    ];
    // A log's last word may stand alone, as `info` does, and SQLite adds `-wal` to a database's.
    let last_word = name.rsplit('.').next().unwrap_or_default();
    EXTENSIONS.contains(&last_word.split('-').next().unwrap_or_default())
}

pub fn import(bytes: &[u8]) -> Result<ImportedTest, String> {
    let (rest, objects) = split(ktest::parse(bytes)?)?;
    match rest.flaw() {
        Some(flaw) => Err(flaw),
        None => Ok(ImportedTest::Objects { objects, rest: Box::new(rest) }),
    }
}

/// What the POSIX runtime gave the program, and the objects that the program made itself.
fn split(KTest { arguments, objects }: KTest) -> Result<(StoredInput, Vec<Object>), String> {
    let mut test = Splitter { objects: objects.into(), ..Splitter::default() };
    test.take_arguments(&arguments)?;
    test.take_files()?;
    // Up to KLEE 2, the runtime ends with its version.
    test.take_if(|name| name == "model_version");
    Ok((test.input, test.objects.into()))
}

#[derive(Default)]
struct Splitter {
    /// The objects that have not been taken yet.
    objects: VecDeque<Object>,
    input: StoredInput,
    /// Whether the options let KLEE make system calls fail.
    injects_failures: bool,
}

impl Splitter {
    /// Takes the next object if it has such a name.
    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<Object> {
        self.objects.pop_front_if(|object| is_wanted(&object.name))
    }

    fn take_arguments(&mut self, arguments: &[Vec<u8>]) -> Result<(), String> {
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let mut number = || {
                let number = words.next().and_then(|word| str::from_utf8(word).ok()?.parse().ok());
                number.ok_or_else(|| format!("its option {} lacks a number", quoted(word)))
            };
            // An option may have one dash or two.
            match word.strip_prefix(b"--").or(word.strip_prefix(b"-")).unwrap_or_default() {
                b"sym-arg" => {
                    number()?;
                    self.take_argument()?;
                }
                b"sym-args" => {
                    let (fewest, _most, _length) = (number()?, number()?, number()?);
                    // There is no object for the count if only one count is possible.
                    let count = self.take_if(|name| name == "n_args");
                    for _ in 0..count.map_or(Ok(fewest), |count| integer(&count))? {
                        self.take_argument()?;
                    }
                }
                b"sym-files" => {
                    number()?;
                    number()?;
                }
                b"sym-stdin" => {
                    number()?;
                }
                b"max-fail" => self.injects_failures = number()? > 0,
                b"fd-fail" => self.injects_failures = true,
                b"bout-file" => {
                    words.next();
                }
                b"sym-stdout" | b"save-all-writes" => {}
                _ => self.input.args.push(Text(word.clone())),
            }
        }
        Ok(())
    }

    fn take_argument(&mut self) -> Result<(), String> {
        let Some(Object { bytes, .. }) = self.take_if(|name| name.starts_with("arg")) else {
            return Err("it lacks a symbolic argument. Run KLEE with --posix-runtime".into());
        };
        // The runtime overwrites the last byte with a NUL, whatever the test has there.
        let letters = &bytes[..bytes.len().saturating_sub(1)];
        let text = letters.split(|&byte| byte == 0).next().unwrap_or_default();
        self.input.args.push(Text(text.to_vec()));
        Ok(())
    }

    /// The runtime's order is the files, stdin, the failures of system calls, and stdout.
    fn take_files(&mut self) -> Result<(), String> {
        while let Some(Object { name, bytes }) = self.take_content() {
            // The file `A` has the object `A_data`, or up to KLEE 2 `A-data`.
            if let Some(file) = name.strip_suffix("_data").or(name.strip_suffix("-data")) {
                self.input.files.insert(file.into(), Text(bytes));
            } else if name == "stdin" {
                self.input.stdin = Text(bytes);
            }
        }
        if self.injects_failures {
            self.take_failures()?;
            // This is stdout, which is no input.
            self.take_content();
        }
        Ok(())
    }

    /// Takes the content of a symbolic file. The file's `struct stat` follows that, which tells it
    /// from an object of the program's that has the same name.
    fn take_content(&mut self) -> Option<Object> {
        let name = &self.objects.front()?.name;
        let is_of_runtime = matches!(name.as_str(), "stdin" | "stdout")
            || matches!(name.as_bytes(), [_, b'_' | b'-', b'd', b'a', b't', b'a']);
        let suffix = self.objects.get(1)?.name.strip_prefix(name)?;
        if !is_of_runtime || !matches!(suffix, "_stat" | "-stat") {
            return None;
        }
        self.objects.remove(1);
        self.objects.pop_front()
    }

    /// Each of these objects says which call of a function fails, counting from 1.
    fn take_failures(&mut self) -> Result<(), String> {
        for function in ["read", "write", "close", "ftruncate", "getcwd"] {
            if let Some(call) = self.take_if(|name| name.strip_suffix("_fail") == Some(function))
                && integer(&call)? > 0
            {
                return Err(format!(
                    "it needs a call of {function} to fail, which only KLEE can do"
                ));
            }
        }
        Ok(())
    }
}

fn integer(Object { name, bytes }: &Object) -> Result<i32, String> {
    let bytes = bytes.as_slice().try_into().map_err(|_| format!("its object {name} is no int"))?;
    Ok(i32::from_le_bytes(bytes))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The stored form of what the runtime gave, and the names of the program's own objects.
    fn parts(arguments: &str, objects: &[(&str, &[u8])]) -> Result<serde_json::Value, String> {
        let arguments = arguments.split_whitespace().map(Vec::from).collect();
        let object =
            |&(name, bytes): &(&str, &[u8])| Object { name: name.into(), bytes: bytes.into() };
        let (input, own) =
            split(KTest { arguments, objects: objects.iter().map(object).collect() })?;
        Ok(json!([input, Vec::from_iter(own.into_iter().map(|object| object.name))]))
    }

    #[test]
    fn the_names_of_klee_1_and_2_are_known() {
        let objects: [(&str, &[u8]); 10] = [
            ("arg0", b"abc"),
            ("n_args", &[1, 0, 0, 0]),
            ("arg1", b"x\0y\0"),
            ("arg2", b"\0\0"),
            ("A-data", b"one"),
            ("A-data-stat", &[0; 144]),
            ("stdin", b"two"),
            ("stdin-stat", &[0; 144]),
            ("model_version", &[1, 0, 0, 0]),
            ("own", &[7]),
        ];
        let arguments =
            "-sym-arg 2 -v -sym-args 0 2 3 -sym-args 1 1 1 A -sym-files 1 3 -sym-stdin 3";
        let input =
            json!({"stdin": "two", "args": ["ab", "-v", "x", "", "A"], "files": {"A": "one"}});
        assert_eq!(parts(arguments, &objects), Ok(json!([input, ["own"]])));
    }

    #[test]
    fn a_programs_own_object_may_be_named_like_one_of_the_runtime() {
        for name in ["stdin", "arg00", "n_args", "A_data", "read_fail"] {
            assert_eq!(parts("", &[(name, b"abcd"), ("x", b"e")]), Ok(json!([{}, [name, "x"]])));
        }
    }

    #[test]
    fn a_test_that_cannot_be_run_without_klee_says_why() {
        let failing = |call| parts("--max-fail 1", &[("read_fail", &[call, 0, 0, 0])]);
        assert_eq!(failing(0), Ok(json!([{}, []])));
        assert!(failing(2).unwrap_err().contains("a call of read to fail"));
        assert!(parts("--sym-arg 3", &[("x", b"abcd")]).unwrap_err().contains("--posix-runtime"));
        assert!(parts("--sym-args 1 two", &[]).unwrap_err().contains("lacks a number"));
    }
}
