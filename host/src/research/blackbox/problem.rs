//! The functions to test: those of a Python file, or the problems of a HumanEval-format file.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::sandbox::{PATIENCE, Sandbox, answer_of};
use super::specification::Specification;
use crate::sys::error::bad_input;
use crate::sys::json::{json_lines, parse_line};
use crate::sys::text::{nearest, visible};

const SCRIPT: &str = include_str!("../../../runtime/python/blackbox/specification.py");
const LARGEST_DATA: u64 = 256 << 20;
const LONGEST_SLUG: usize = 60;
const REMEDY: &str = "Each line must be a JSON object with task_id, prompt and entry_point, and may have canonical_solution";

pub struct Problem {
    pub id: String,
    /// The id as a part of file and module names. No other problem of the input has the same.
    pub(super) slug: String,
    pub(super) specification: Specification,
    /// The first and last line of the implementation, if there is one.
    pub(super) body: Option<(u32, u32)>,
    pub(super) source: Source,
}

pub(super) enum Source {
    /// The user's file. It is imported from `root`, as `module` if that is possible.
    File { path: PathBuf, root: PathBuf, module: Option<String> },
    /// A whole module, from the data.
    Text(String),
}

pub struct Selection {
    /// Functions' names or problems' ids. None means all.
    pub names: Vec<String>,
    pub first: Option<usize>,
}

#[derive(Deserialize)]
struct Description {
    specification: Specification,
    body: Option<(u32, u32)>,
}

/// A line of the data. Its own tests are not even read.
#[derive(Deserialize)]
struct Entry {
    task_id: TaskId,
    prompt: String,
    entry_point: String,
    canonical_solution: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected task_id to be a string or a number")]
enum TaskId {
    Name(String),
    Number(u64),
}

impl Problem {
    pub fn load(file: &str, selection: &Selection, sandbox: &Sandbox) -> Result<Vec<Self>> {
        let bytes = std::fs::read(file).map_err(|error| {
            bad_input!("cannot read {file}: {error}. Name a .py, .jsonl or .jsonl.gz file")
        })?;
        let has_ending = |ending| file.to_lowercase().ends_with(ending);
        // Python imports no other spelling.
        if file.ends_with(".py") {
            of_python_file(file, selection, sandbox)
        } else if has_ending(".jsonl") || has_ending(".jsonl.gz") {
            of_data(file, &unpacked(file, bytes)?, selection, sandbox)
        } else {
            Err(bad_input!(
                "{file} is not a .py, .jsonl or .jsonl.gz file. For C, use `covhound gen`"
            ))
        }
    }

    fn new(id: String, slug: String, described: Description, source: Source) -> Self {
        let Description { specification, body } = described;
        Self { id, slug, specification, body, source }
    }

    pub fn has_solution(&self) -> bool {
        self.body.is_some()
    }

    /// Relative to the output folder.
    pub(super) fn folder(&self) -> String {
        format!("problems/{}", self.slug)
    }

    /// The module that a `Source::Text` is written as.
    pub(super) fn solution_module(&self) -> String {
        format!("solution_{}", self.slug)
    }
}

fn describe<T: DeserializeOwned>(sandbox: &Sandbox, job: Value) -> Result<T> {
    let finished = sandbox.run(SCRIPT, &job, PATIENCE)?;
    let answer: Result<T, String> =
        answer_of(&finished).context("cannot read the specification")?;
    answer.map_err(|why| bad_input!("{why}"))
}

fn new_slug(id: &str, taken: &mut BTreeSet<String>) -> String {
    let letter = |letter: char| {
        if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' }
    };
    let plain: String = id.chars().take(LONGEST_SLUG).map(letter).collect();
    let (mut slug, mut count) = (plain.clone(), 1);
    while slug.is_empty() || !taken.insert(slug.clone()) {
        count += 1;
        slug = format!("{plain}_{count}");
    }
    slug
}

fn of_python_file(file: &str, selection: &Selection, sandbox: &Sandbox) -> Result<Vec<Problem>> {
    #[derive(Deserialize)]
    struct Module {
        functions: Vec<Description>,
        root: PathBuf,
        module: Option<String>,
    }
    let path = Path::new(file).canonicalize()?;
    let job = json!({"path": path.to_string_lossy(), "name": file, "wanted": selection.names});
    let Module { functions, root, module } = describe(sandbox, job)?;
    let mut slugs = BTreeSet::new();
    let problem = |described: Description| {
        let stem = path.file_stem().unwrap_or_default().display();
        let id = format!("{stem}.{}", described.specification.function);
        let source =
            Source::File { path: path.clone(), root: root.clone(), module: module.clone() };
        Problem::new(id.clone(), new_slug(&id, &mut slugs), described, source)
    };
    Ok(functions.into_iter().take(selection.first.unwrap_or(usize::MAX)).map(problem).collect())
}

/// By its content, since a browser may unpack a download and keep its name.
fn unpacked(file: &str, packed: Vec<u8>) -> Result<Vec<u8>> {
    if packed.starts_with(b"\xff\xfe") || packed.starts_with(b"\xfe\xff") {
        return Err(bad_input!("{file} is in UTF-16. Save it as UTF-8"));
    } else if !packed.starts_with(b"\x1f\x8b") {
        return Ok(packed);
    }
    let mut bytes = Vec::new();
    let read =
        flate2::read::MultiGzDecoder::new(&packed[..]).take(LARGEST_DATA).read_to_end(&mut bytes);
    match read.map_err(|error| bad_input!("{file} is damaged: {error}. Fetch it again"))? as u64 {
        LARGEST_DATA => {
            Err(bad_input!("{file} unpacks to {} MiB or more. Split it", LARGEST_DATA >> 20))
        }
        _ => Ok(bytes),
    }
}

fn of_data(
    file: &str,
    bytes: &[u8],
    selection: &Selection,
    sandbox: &Sandbox,
) -> Result<Vec<Problem>> {
    let (mut entries, mut ids, mut slugs) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for line in json_lines(bytes) {
        let entry: Entry = parse_line(Path::new(file), line, REMEDY)?;
        let id = match &entry.task_id {
            TaskId::Name(name) => name.clone(),
            TaskId::Number(number) => number.to_string(),
        };
        if !ids.insert(id.clone()) {
            return Err(bad_input!(
                "{file} has the task_id {} again in line {}. Give each problem its own",
                visible(id),
                line.0 + 1
            ));
        }
        entries.push((new_slug(&id, &mut slugs), id, entry));
    }
    let known = || entries.iter().flat_map(|(_, id, entry)| [id.as_str(), &entry.entry_point]);
    if entries.is_empty() {
        return Err(bad_input!("{file} holds no problem. {REMEDY}"));
    } else if let Some(name) =
        selection.names.iter().find(|name| known().all(|known| known != *name))
    {
        return Err(bad_input!(
            "{file} has no problem with the task_id or entry_point `{name}`. Did you mean `{}`?",
            visible(nearest(name, known()).unwrap_or_default())
        ));
    }
    let names = &selection.names;
    entries.retain(|(_, id, entry)| {
        names.is_empty() || names.contains(id) || names.contains(&entry.entry_point)
    });
    entries.truncate(selection.first.unwrap_or(usize::MAX));

    let solution = |entry: &Entry| entry.canonical_solution.clone().unwrap_or_default();
    let jobs = entries.iter().map(|(_, id, entry)| {
        let name = format!("{} in {file}", visible(id));
        json!({"name": name, "prompt": entry.prompt, "solution": solution(entry), "function": entry.entry_point})
    });
    let described: Vec<Description> = describe(sandbox, jobs.collect())?;
    let problems = entries.into_iter().zip(described).map(|((slug, id, entry), described)| {
        Problem::new(id, slug, described, Source::Text(entry.prompt.clone() + &solution(&entry)))
    });
    Ok(problems.collect())
}
