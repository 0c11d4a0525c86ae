//! Adds a probe to each condition of the sources.
//!
//! With `path` declared at the top of its function, `a && b` becomes the following. The operators
//! stay where they are, so the code still skips what it skipped before.
//!
//! ```c
//! ((path = 0, a) ? (path += 1, 1) : (record(path), 0)) &&
//!     ((b) ? (path += 1, record(path), 1) : (record(path), 0))
//! ```

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use anyhow::{Context, Result};

use super::find::{Found, FoundDecision, find};
use crate::frontend::c::compiler::{Compiler, WORKER_FLAGS};
use crate::frontend::c::library::{Library, Preprocessed};
use crate::frontend::c::syntax::parse;
use crate::frontend::c::{documents, outline};
use crate::model::coverage::Place;
use crate::model::decision::{Condition, Decision, Next, ways_if_false};
use crate::model::language::Language;
use crate::sys::process::parallel_map;

/// The function that records a decision's vectors is named by this and the first one's number.
pub const RECORDER_PREFIX: &str = "covhound_vectors_from_";
/// The recorders claim to lie in this file, with the `case` of each vector on a line of its own.
const RECORDER_FILE: &str = "<vectors>";
/// The line of vector 0. The rest of each recorder lies on the line before it.
const FIRST_VECTOR_LINE: usize = 2;

#[derive(Clone)]
pub struct Probed {
    pub decisions: Vec<Decision>,
    /// The places of the operators that could not be parsed, and so have no probes.
    pub unparsed: BTreeSet<Place>,
}

/// The number of the vector whose `case` is on a line, if there is one.
pub fn vector_at(file: &str, line: u32) -> Option<usize> {
    if file == RECORDER_FILE { (line as usize).checked_sub(FIRST_VECTOR_LINE) } else { None }
}

/// A library's source is included from the command line, and its epilogue follows.
pub fn without_epilogue(code: &[u8]) -> &[u8] {
    const MARKER: &[u8] = b" \"<command-line>\" 2\n";
    let last = code.windows(MARKER.len()).rposition(|window| window == MARKER);
    last.map_or(code, |start| &code[..start + MARKER.len()])
}

/// Gives each source a preprocessed text with probes.
pub fn add_probes(compiler: &mut Compiler, library: Option<&Library>) -> Result<Probed> {
    let outputs = parallel_map(&compiler.sources, |source| {
        compiler.compile(compiler.command_for(source).args(WORKER_FLAGS).arg("-E"))
    })?;
    let mut prober = Prober {
        compiler,
        library,
        written: written_decisions(compiler)?,
        known: HashMap::new(),
        probed: Probed { decisions: Vec::new(), unparsed: BTreeSet::new() },
    };
    let texts = outputs.iter().enumerate().map(|(unit, output)| prober.probe(unit, output));
    let texts = texts.collect::<Result<Vec<_>>>()?;
    let mut probed = prober.probed;
    probed.decisions.sort_by(|one, other| one.place.cmp(&other.place));
    for (unit, text) in texts.into_iter().enumerate() {
        let path = compiler.folder.path(format!("probed-{unit}.i"));
        std::fs::write(&path, text)?;
        compiler.sources[unit].probed = Some(path);
    }
    Ok(probed)
}

/// A decision's text, and then that of each condition.
type Texts = Vec<String>;

fn texts_of(decision: &FoundDecision, code: &[u8]) -> Texts {
    let text = |bytes: &Range<usize>| {
        String::from_utf8_lossy(&code[bytes.clone()])
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let conditions = decision.conditions.iter().map(|condition| &condition.bytes);
    [&decision.bytes].into_iter().chain(conditions).map(text).collect()
}

/// The decisions that start on each line, as the user wrote them: with the names of the macros.
fn written_decisions(compiler: &Compiler) -> Result<HashMap<Place, Vec<Texts>>> {
    let mut written = HashMap::<_, Vec<_>>::new();
    for (name, text) in documents::texts(compiler)? {
        let document = outline::document(&name, &text);
        let Some(tree) = parse(&document.text, Language::C) else { continue };
        let places: Vec<_> = document.places().collect();
        for decision in find(&tree, &document.text, &|_| false).decisions {
            let texts = texts_of(&decision, &document.text);
            written.entry(places[decision.row].clone()).or_default().push(texts);
        }
    }
    Ok(written)
}

struct Prober<'a> {
    compiler: &'a Compiler,
    library: Option<&'a Library>,
    written: HashMap<Place, Vec<Texts>>,
    /// The index of each decision by its place, its rank there and its text. A function in a header
    /// has the same decisions in each source that includes it.
    known: HashMap<(Place, usize, Texts), usize>,
    probed: Probed,
}

impl Prober<'_> {
    fn probe(&mut self, unit: usize, output: &[u8]) -> Result<Vec<u8>> {
        let compiler = self.compiler;
        let preprocessed = Preprocessed::read(output, &compiler.base, compiler.folder.root());
        let tree = parse(&preprocessed.code, Language::C).context("cannot parse a source")?;
        let place_of = |row: usize| {
            let (file, line) = preprocessed.origins[row];
            Place { file: compiler.name_file(&preprocessed.files[file].reported), line }
        };
        let Found { mut decisions, unparsed } =
            find(&tree, &preprocessed.code, &|row| preprocessed.rows[row].is_from_system_macro);
        self.probed.unparsed.extend(unparsed.into_iter().map(place_of));
        decisions
            .retain(|each| self.library.is_none_or(|library| library.counts(unit, &each.function)));

        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for found in &decisions {
            by_place.entry(place_of(found.row)).or_default().push(found);
        }
        let mut recorders = String::new();
        let mut insertions = Vec::new();
        for (place, here) in by_place {
            for (rank, found) in here.iter().enumerate() {
                let expanded = texts_of(found, &preprocessed.code);
                let decision = self.decision(found, &place, (rank, here.len()), expanded);
                if !decision.vectors.is_empty() {
                    recorders += &recorder(decision);
                    insertions.extend(probes(decision, found));
                }
            }
        }
        insertions.sort_by_key(|insertion| (insertion.at, insertion.order));

        let mut text = recorders.into_bytes();
        let mut copied = 0;
        for insertion in insertions {
            let at = preprocessed.offset_in_output(insertion.at);
            text.extend([&output[copied..at], insertion.text.as_bytes()].concat());
            copied = at;
        }
        text.extend(&output[copied..]);
        Ok(text)
    }

    /// The decision is the one with this rank among the `count` that start at its place.
    fn decision(
        &mut self,
        found: &FoundDecision,
        place: &Place,
        (rank, count): (usize, usize),
        expanded: Texts,
    ) -> &Decision {
        let decisions = &mut self.probed.decisions;
        let written =
            self.written.get(place).filter(|all| all.len() == count).map(|all| &all[rank]);
        // A macro that holds some of the conditions hides them, and then its expansion is shown.
        let texts =
            written.filter(|texts| texts.len() == expanded.len()).unwrap_or(&expanded).clone();
        let index = *self.known.entry((place.clone(), rank, expanded)).or_insert_with(|| {
            let conditions =
                found.conditions.iter().zip(&texts[1..]).map(|(condition, text)| Condition {
                    text: text.clone(),
                    is_constant: condition.is_constant,
                    next: condition.next,
                });
            let conditions: Vec<_> = conditions.collect();
            decisions.push(Decision {
                place: place.clone(),
                function: found.function.clone(),
                text: texts[0].clone(),
                vectors: Decision::vectors_of(&conditions),
                conditions,
                first_vector: decisions.last().map_or(0, |last| last.vector_numbers().end),
            });
            decisions.len() - 1
        });
        &decisions[index]
    }
}

/// Each `case` returns a number of its own, so that gcc gives each a block.
fn recorder(decision: &Decision) -> String {
    let first = decision.first_vector;
    let mut text = format!("# {} \"{RECORDER_FILE}\"\n", FIRST_VECTOR_LINE - 1);
    text += &format!("static int {RECORDER_PREFIX}{first}(unsigned path) {{ switch (path) {{\n");
    text += &format!("# {} \"{RECORDER_FILE}\"\ndefault: return 0;\n", FIRST_VECTOR_LINE + first);
    for number in 1..decision.vectors.len() {
        text += &format!("case {number}: return {number};\n");
    }
    text + &format!("# {} \"{RECORDER_FILE}\"\n}} }}\n", FIRST_VECTOR_LINE - 1)
}

struct Insertion {
    /// An offset in the project's code.
    at: usize,
    /// Where probes nest and start or end together, this puts the outer one outside.
    order: isize,
    text: String,
}

fn probes(decision: &Decision, found: &FoundDecision) -> Vec<Insertion> {
    let first = decision.first_vector;
    let path = format!("covhound_path_{first}");
    let declaration = format!(" unsigned {path};");
    let mut insertions = vec![Insertion { at: found.body, order: isize::MIN, text: declaration }];
    let ways = ways_if_false(&decision.conditions);
    for (index, condition) in found.conditions.iter().enumerate() {
        let [if_false, if_true] = condition.next.map(|next| match next {
            Next::Outcome(_) => format!("{RECORDER_PREFIX}{first}({path}), "),
            Next::Condition(_) => String::new(),
        });
        let start = if index == 0 { format!("(({path} = 0, ") } else { "((".into() };
        let end = format!(") ? ({path} += {}, {if_true}1) : ({if_false}0))", ways[index]);
        let length = condition.bytes.len() as isize;
        insertions.push(Insertion { at: condition.bytes.start, order: -length, text: start });
        insertions.push(Insertion { at: condition.bytes.end, order: length, text: end });
    }
    insertions
}
