//! The bytes of KLEE's `.ktest` files.
//!
//! After the magic and the version come the command line, two numbers that KLEE does not use, and
//! the objects. A number is four bytes, the highest first. A list or a string follows its length.

use crate::exec::fit::Object;

/// Early releases of KLEE wrote the second.
const MAGICS: [&[u8]; 2] = [b"KTEST", b"BOUT\n"];
const NEWEST_VERSION: u32 = 3;
const CUT_OFF: &str = "it is cut off";

#[derive(Debug, PartialEq)]
pub struct KTest {
    /// What followed the program's name on KLEE's command line.
    pub arguments: Vec<Vec<u8>>,
    /// In the order in which they were made symbolic.
    pub objects: Vec<Object>,
}

pub fn is_ktest(bytes: &[u8]) -> bool {
    after_magic(bytes).is_some()
}

fn after_magic(bytes: &[u8]) -> Option<&[u8]> {
    MAGICS.iter().find_map(|magic| bytes.strip_prefix(*magic))
}

pub fn parse(bytes: &[u8]) -> Result<KTest, String> {
    let mut reader = Reader(after_magic(bytes).ok_or("it does not start as a .ktest file does")?);
    let version = reader.number()?;
    if !(1..=NEWEST_VERSION).contains(&version) {
        return Err(format!(
            "it has version {version} of the .ktest format, and only 1 to {NEWEST_VERSION} are known"
        ));
    }

    // A length may be damaged, so no room is reserved for a list.
    let mut arguments = Vec::new();
    for _ in 0..reader.number()? {
        arguments.push(reader.string()?.to_vec());
    }
    if version >= 2 {
        reader.number()?;
        reader.number()?;
    }
    let mut objects = Vec::new();
    for _ in 0..reader.number()? {
        let name = String::from_utf8_lossy(reader.string()?).into_owned();
        objects.push(Object { name, bytes: reader.string()?.to_vec() });
    }
    if !reader.0.is_empty() {
        return Err("it goes on after its last object".into());
    }
    Ok(KTest { arguments: arguments.into_iter().skip(1).collect(), objects })
}

/// The bytes that are still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number(&mut self) -> Result<u32, &'static str> {
        let (number, rest) = self.0.split_first_chunk().ok_or(CUT_OFF)?;
        self.0 = rest;
        Ok(u32::from_be_bytes(*number))
    }

    fn string(&mut self) -> Result<&'a [u8], &'static str> {
        let length = self.number()? as usize;
        self.0.split_off(..length).ok_or(CUT_OFF)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMAND_LINE: &[u8] = b"\0\0\0\x02\0\0\0\x04a.bc\0\0\0\x02-v";
    const OBJECTS: &[u8] = b"\0\0\0\x01\0\0\0\x01x\0\0\0\x02\x07\xff";

    fn of_version(version: u8) -> Vec<u8> {
        [b"KTEST\0\0\0", &[version][..], COMMAND_LINE, &[0; 8], OBJECTS].concat()
    }

    #[test]
    fn each_version_holds_the_same_test() {
        let first = [b"BOUT\n\0\0\0\x01", COMMAND_LINE, OBJECTS].concat();
        for bytes in [first, of_version(2), of_version(3)] {
            let objects = vec![Object { name: "x".into(), bytes: vec![7, 0xff] }];
            assert_eq!(parse(&bytes), Ok(KTest { arguments: vec![b"-v".into()], objects }));
        }
        assert!(parse(&of_version(4)).unwrap_err().contains("version 4"));
    }

    #[test]
    fn a_file_that_is_shorter_or_longer_than_it_says_is_refused() {
        let whole = of_version(3);
        for length in MAGICS[0].len()..whole.len() {
            assert_eq!(parse(&whole[..length]), Err(CUT_OFF.into()), "{length}");
        }
        assert_eq!(parse(b"KTEST\0\0\0\x03\xff\xff\xff\xff"), Err(CUT_OFF.into()));
        assert!(parse(&[&whole[..], b"\n"].concat()).unwrap_err().contains("goes on"));
    }
}
