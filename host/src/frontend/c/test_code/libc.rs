//! The few functions of libc that tests use to prepare their data. The reader works them out itself.

use tree_sitter::Node;

use super::memory::split;
use super::reader::{Operand, Read, Reader, Unread};
use crate::model::api::NO_SLOT;
use crate::model::calls::{Access, Place, Value};
use crate::model::input::MAX_TEXT;
use crate::model::value::Number;

const UNKNOWN_BYTES: &str =
    "its bytes must be constants, and not what the library may have written";

impl<'a> Reader<'a> {
    /// It gives `None` for any other function.
    pub fn call_libc(&mut self, name: &str, arguments: &[Node<'a>]) -> Read<Option<Operand>> {
        let (target, bytes) = match (name, arguments) {
            ("strlen", &[text]) => return Ok(Some(Operand::integer(self.text_at(text)?.len()))),
            ("malloc", &[size]) => return Ok(Some(Operand::Block(self.count(size)?))),
            ("calloc", &[count, size]) => {
                return Ok(Some(Operand::Block(self.count(count)? * self.count(size)?)));
            }
            ("memset", &[target, byte, size]) => {
                let byte = self.number(byte)?.int() as u8;
                let (target, size) = (self.destination(target)?, self.count(size)?);
                if byte == 0 && !self.api.types.is_byte(self.memory.locate(&target)?.of) {
                    self.clear(target, size)?;
                    return Ok(Some(Operand::Void));
                }
                (target, vec![byte; size])
            }
            ("memcpy" | "memmove" | "set_bytes", &[target, data, size]) => {
                (self.destination(target)?, self.data(data, size)?)
            }
            ("strcpy", &[target, text]) => {
                (self.destination(target)?, with_nul(self.text_at(text)?))
            }
            ("sprintf", &[target, format, ref values @ ..]) => {
                (self.destination(target)?, with_nul(self.formatted(format, values)?))
            }
            ("snprintf", &[target, size, format, ref values @ ..]) => {
                let mut text = self.formatted(format, values)?;
                text.truncate(self.count(size)?.saturating_sub(1));
                (self.destination(target)?, with_nul(text))
            }
            _ => return Ok(None),
        };
        let written = Operand::integer(bytes.len().saturating_sub(1));
        self.put_bytes(&target, bytes)?;
        Ok(Some(if name.ends_with("printf") {
            written
        } else {
            Operand::Value(Value::Address(target))
        }))
    }

    fn destination(&mut self, pointer: Node<'a>) -> Read<Place> {
        match self.operand(pointer)? {
            Operand::Value(Value::Address(place)) => Ok(place),
            _ => Err("it must write to a variable of the test".into()),
        }
    }

    /// Sets a struct, or an array of anything but bytes, to zeros.
    fn clear(&mut self, first: Place, size: usize) -> Read<()> {
        let whole = match split(&first) {
            Some((array, Access::Index(0))) if self.memory.size_of(&array)? == size => array,
            _ => first,
        };
        if self.memory.size_of(&whole)? != size {
            return Err("only the whole of a variable can be set to zeros. Use sizeof".into());
        }
        if self.memory.is_private(&whole) {
            return self.memory.write(&whole, Value::ZEROS);
        }
        // No step clears a variable. A test that does so means to start anew, so a new one will do.
        let old =
            whole.whole_variable().ok_or("only the whole of a variable can be set to zeros")?;
        let located = self.memory.locate(&whole)?;
        let new = self.memory.declare(located.of, located.count)?;
        for id in self.scopes.iter_mut().flat_map(|scope| scope.values_mut()) {
            if *id == Some(old) {
                *id = Some(new);
            }
        }
        Ok(())
    }

    fn put_bytes(&mut self, first: &Place, bytes: Vec<u8>) -> Read<()> {
        if !self.api.types.is_byte(self.memory.locate(first)?.of) {
            return Err("it can write only to an array of bytes. Assign to members instead".into());
        }
        if self.memory.room_from(first).is_none_or(|room| bytes.len() > room) {
            return Err(format!("{} bytes do not fit the array", bytes.len()).into());
        }
        self.spend(bytes.len())?;
        if let Some((array, Access::Index(0))) = split(first)
            && !self.memory.is_private(first)
        {
            return self.memory.write(&array, Value::Bytes(within_limit(bytes)?, NO_SLOT));
        }
        for (offset, byte) in bytes.into_iter().enumerate() {
            let place = self.moved(first.clone(), offset as i128)?;
            self.store(&place, Operand::integer(byte))?;
        }
        Ok(())
    }

    /// The bytes that a pointer leads to, up to the end of their array.
    fn bytes_at(&mut self, pointer: Node<'a>) -> Read<Vec<u8>> {
        let bytes = match self.operand(pointer)? {
            Operand::Text(text) => with_nul(text),
            Operand::Value(Value::Address(first)) => {
                self.known_bytes(&first).ok_or(UNKNOWN_BYTES)?
            }
            _ => return Err(UNKNOWN_BYTES.into()),
        };
        self.spend(bytes.len() / 64)?;
        Ok(bytes)
    }

    fn known_bytes(&self, first: &Place) -> Option<Vec<u8>> {
        let is_byte = self.api.types.is_byte(self.memory.locate(first).ok()?.of);
        if let (false, Value::Number(number, _)) = (is_byte, self.memory.read(first)) {
            return Some(number.memory().collect());
        }
        let (array, Access::Index(start)) = split(first)? else { return None };
        let mut bytes = self.memory.known_bytes(&array)?;
        bytes.resize(self.memory.size_of(&array).ok()?, 0);
        Some(bytes.get(start..)?.to_vec())
    }

    /// Reads a pointer and a size, as in `"ab", 2`.
    pub fn data(&mut self, pointer: Node<'a>, size: Node<'a>) -> Read<Vec<u8>> {
        let (mut bytes, size) = (self.bytes_at(pointer)?, self.count(size)?);
        if size > bytes.len() {
            return Err(format!("`{}` does not have {size} bytes", self.text(pointer)).into());
        }
        bytes.truncate(size);
        within_limit(bytes)
    }

    fn text_at(&mut self, pointer: Node<'a>) -> Read<Vec<u8>> {
        let mut bytes = self.bytes_at(pointer)?;
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).ok_or("the string has no NUL")?);
        Ok(bytes)
    }

    /// It knows enough of `printf` to number the names of files and keys.
    fn formatted(&mut self, format: Node<'a>, values: &[Node<'a>]) -> Read<Vec<u8>> {
        const WIDEST: usize = 1024;
        let unknown = || Unread::from("only %d, %u, %x, %c and %s are understood, with a width");
        let format = self.text_at(format)?;
        let mut rest = &format[..];
        let mut values = values.iter().copied();
        let mut text = Vec::new();
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || rest.starts_with(b"%") {
                text.push(byte);
                rest = &rest[usize::from(byte == b'%')..];
                continue;
            }
            let end = rest
                .iter()
                .position(|letter| !b"0123456789lzh".contains(letter))
                .ok_or_else(unknown)?;
            let digits = String::from_utf8_lossy(&rest[..end]).replace(['l', 'z', 'h'], "");
            let value = values.next().ok_or("the format has too few values")?;
            let piece = match rest[end] {
                b's' => self.text_at(value)?,
                b'c' => vec![self.number(value)?.int() as u8],
                b'd' | b'i' | b'u' => Number::Int(self.number(value)?.int()).to_string().into(),
                b'x' => format!("{:x}", self.number(value)?.int() as u32).into(),
                _ => return Err(unknown()),
            };
            let padding = if digits.starts_with('0') { b'0' } else { b' ' };
            let width = digits.parse().unwrap_or(0).min(WIDEST);
            text.extend(std::iter::repeat_n(padding, width.saturating_sub(piece.len())));
            text.extend(piece);
            text = within_limit(text)?;
            rest = &rest[end + 1..];
        }
        Ok(text)
    }
}

fn with_nul(mut text: Vec<u8>) -> Vec<u8> {
    text.push(0);
    text
}

fn within_limit(bytes: Vec<u8>) -> Read<Vec<u8>> {
    if bytes.len() > MAX_TEXT {
        return Err(format!("data may have at most {MAX_TEXT} bytes").into());
    }
    Ok(bytes)
}
