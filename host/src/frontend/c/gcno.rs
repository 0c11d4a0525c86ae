//! gcc's coverage files: the flow graphs in a `.gcno` and the counts in a `.gcda`.
//!
//! Only choices rest on these. The figures that are reported come from gcov itself.

use anyhow::{Context, Result, ensure};

use crate::frontend::flow::{Arc, Graph};
use crate::model::coverage::Place;

const FUNCTION: u32 = 0x0100_0000;
const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;
const ARC_COUNTS: u32 = 0x01a1_0000;
const ON_TREE: u32 = 1;
const FAKE: u32 = 2;
const FALLS_THROUGH: u32 = 4;

struct Reader<'a> {
    rest: &'a [u8],
    /// gcc 11 gives lengths in words, and later versions in bytes.
    length_unit: usize,
}

impl<'a> Reader<'a> {
    fn open(bytes: &'a [u8], magic: &[u8; 4]) -> Result<Self> {
        let mut reader = Self { rest: bytes, length_unit: 1 };
        ensure!(reader.word()?.to_be_bytes() == *magic, "it does not start as one");
        let [tens, ones, ..] = reader.word()?.to_be_bytes();
        let _stamp = reader.word()?;
        if (tens, ones) < (b'B', b'2') {
            reader.length_unit = 4;
        } else {
            let _checksum = reader.word()?;
        }
        Ok(reader)
    }

    fn take(&mut self, size: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..size).context("it ends too early")
    }

    fn word(&mut self) -> Result<u32> {
        Ok(u32::from_ne_bytes(self.take(4)?.try_into()?))
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        words.iter_mut().try_for_each(|word| self.word().map(|read| *word = read))?;
        Ok(words)
    }

    fn string(&mut self) -> Result<String> {
        let size = self.word()? as usize * self.length_unit;
        Ok(String::from_utf8_lossy(self.take(size)?).trim_end_matches('\0').to_owned())
    }

    fn record(&mut self) -> Result<Option<(u32, Self)>> {
        if self.rest.len() < 8 {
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
    let (_directory, _marks_unexecuted_blocks) = (reader.string()?, reader.word()?);
    let mut graphs: Vec<(u32, Graph)> = Vec::new();
    while let Some((tag, mut body)) = reader.record()? {
        if tag == FUNCTION {
            let [number, _line_checksum, _graph_checksum] = body.words()?;
            let (name, artificial, file) = (body.string()?, body.word()? != 0, body.string()?);
            let [line, _column, end_line] = body.words()?;
            let start = Some(Place { file: name_file(&file), line });
            graphs.push((number, Graph { name, start, end_line, artificial, ..Graph::default() }));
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
            line => runs.last_mut().context("a line has no file")?.1.push(line),
        }
    }
}

/// Calls `found` with a function's number, a counter's index in it, and each count that is not 0.
pub fn read_counts(gcda: &[u8], mut found: impl FnMut(u32, usize, u64)) -> Result<()> {
    let (mut reader, mut function) = (Reader::open(gcda, b"gcda")?, 0);
    while let Some((tag, mut body)) = reader.record()? {
        if tag == FUNCTION && !body.rest.is_empty() {
            function = body.word()?;
        }
        for index in 0..if tag == ARC_COUNTS { body.rest.len() / 8 } else { 0 } {
            let [low, high] = body.words()?.map(u64::from);
            if low | high != 0 {
                found(function, index, high << 32 | low);
            }
        }
    }
    Ok(())
}
