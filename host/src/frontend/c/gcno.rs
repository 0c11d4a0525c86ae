//! gcc's coverage files: the flow graphs in a `.gcno` and the counts in a `.gcda`.
//!
//! Both are a header and then records, each with a tag, a length and a body; gcc's gcov-io.h has
//! the details. covhound reads them only to choose tests. The figures that it reports come from
//! gcov.

use anyhow::{Context, Result, ensure};

use crate::frontend::flow::{Arc, Graph};
use crate::model::coverage::Place;

// The tags of records.
const FUNCTION: u32 = 0x0100_0000;
const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;
const ARC_COUNTS: u32 = 0x01a1_0000;

// The flags of an arc. One that is on the spanning tree has no counter.
const ON_TREE: u32 = 1;
const FAKE: u32 = 2;
const FALLS_THROUGH: u32 = 4;

const WORD_BYTES: usize = 4;
/// How a file's version starts for gcc 12: a letter for the tens, from `A` for 0, then a digit.
const GCC_12: [u8; 2] = *b"B2";

struct Reader<'a> {
    rest: &'a [u8],
    /// gcc 11 gives lengths in words, and later versions in bytes.
    length_unit: usize,
}

impl<'a> Reader<'a> {
    /// Reads a file's header.
    fn open(bytes: &'a [u8], magic: &[u8; 4]) -> Result<Self> {
        let mut reader = Self { rest: bytes, length_unit: 1 };
        ensure!(reader.word()?.to_be_bytes() == *magic, "it does not start as one");
        let [tens, ones, ..] = reader.word()?.to_be_bytes();
        let _stamp = reader.word()?;
        if [tens, ones] < GCC_12 {
            reader.length_unit = WORD_BYTES;
        } else {
            let _checksum = reader.word()?;
        }
        Ok(reader)
    }

    fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).context("it ends too early")
    }

    fn word(&mut self) -> Result<u32> {
        Ok(u32::from_ne_bytes(self.take(WORD_BYTES)?.try_into()?))
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        for word in &mut words {
            *word = self.word()?;
        }
        Ok(words)
    }

    fn string(&mut self) -> Result<String> {
        let size = self.word()? as usize * self.length_unit;
        Ok(String::from_utf8_lossy(self.take(size)?).trim_end_matches('\0').to_owned())
    }

    /// The next record's tag and a reader of its body, or `None` at the end of the file.
    fn record(&mut self) -> Result<Option<(u32, Self)>> {
        if self.rest.len() < 2 * WORD_BYTES {
            return Ok(None);
        }
        let [tag, length] = self.words()?;
        // A negative length stands for a body of zeros, which is left out.
        let size = (length as i32).max(0) as usize * self.length_unit;
        Ok(Some((tag, Self { rest: self.take(size)?, length_unit: self.length_unit })))
    }
}

/// Each function's graph, with the number that the `.gcda` knows it by.
pub fn read_graphs(gcno: &[u8], name_file: impl Fn(&str) -> String) -> Result<Vec<(u32, Graph)>> {
    let mut reader = Reader::open(gcno, b"gcno")?;
    let _directory = reader.string()?;
    let _marks_unexecuted_blocks = reader.word()?;
    let mut graphs: Vec<(u32, Graph)> = Vec::new();
    while let Some((tag, mut body)) = reader.record()? {
        if tag == FUNCTION {
            graphs.push(read_function(&mut body, &name_file)?);
        } else if let Some((_, graph)) = graphs.last_mut() {
            match tag {
                BLOCKS => graph.blocks = vec![Vec::new(); body.word()? as usize],
                ARCS => read_arcs(&mut body, graph)?,
                LINES => read_lines(&mut body, graph, &name_file)?,
                _ => {}
            }
        }
    }
    Ok(graphs)
}

/// A function's number, and a graph that later records will fill with blocks, arcs and lines.
fn read_function(body: &mut Reader, name_file: impl Fn(&str) -> String) -> Result<(u32, Graph)> {
    let [number, _line_checksum, _graph_checksum] = body.words()?;
    let name = body.string()?;
    let artificial = body.word()? != 0;
    let file = body.string()?;
    let [line, _column, end_line] = body.words()?;
    let start = Some(Place { file: name_file(&file), line });
    Ok((number, Graph { name, start, end_line, artificial, ..Graph::default() }))
}

/// Reads the arcs that leave one block.
fn read_arcs(body: &mut Reader, graph: &mut Graph) -> Result<()> {
    let from = body.word()? as usize;
    while !body.rest.is_empty() {
        let [to, flags] = body.words()?;
        ensure!(from.max(to as usize) < graph.blocks.len(), "an arc has no block");
        graph.arcs.push(Arc {
            from,
            to: to as usize,
            counted: flags & ON_TREE == 0,
            fake: flags & FAKE != 0,
            falls_through: flags & FALLS_THROUGH != 0,
        });
    }
    Ok(())
}

/// Reads the lines of one block. A 0 is followed by the name of the file that the next lines are
/// in, and an empty name ends the list.
fn read_lines(
    body: &mut Reader,
    graph: &mut Graph,
    name_file: impl Fn(&str) -> String,
) -> Result<()> {
    let runs = graph.blocks.get_mut(body.word()? as usize).context("a line has no block")?;
    loop {
        match body.word()? {
            0 => match body.string()?.as_str() {
                "" => return Ok(()),
                file => runs.push((name_file(file), Vec::new())),
            },
            line => {
                let (_, lines) = runs.last_mut().context("a line has no file")?;
                lines.push(line);
            }
        }
    }
}

/// Calls `found` for each count that is not 0, with the function's number, the counter's index in
/// that function, and the count.
pub fn read_counts(gcda: &[u8], mut found: impl FnMut(u32, usize, u64)) -> Result<()> {
    let mut reader = Reader::open(gcda, b"gcda")?;
    let mut function = 0;
    while let Some((tag, mut body)) = reader.record()? {
        match tag {
            FUNCTION if !body.rest.is_empty() => function = body.word()?,
            ARC_COUNTS => {
                let counters = body.rest.len() / size_of::<u64>();
                for index in 0..counters {
                    let [low, high] = body.words()?.map(u64::from);
                    let count = high << u32::BITS | low;
                    if count != 0 {
                        found(function, index, count);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
