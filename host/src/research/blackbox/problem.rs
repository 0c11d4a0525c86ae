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
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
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
    /// Functions' names or problems' ids. An empty list selects all.
    pub names: Vec<String>,
    /// How many to keep of those that are selected.
    pub first: Option<usize>,
}

impl Selection {
    fn limit(&self) -> usize {
        self.first.unwrap_or(usize::MAX)
    }
}

/// What specification.py makes of one function.
#[derive(Deserialize)]
struct Description {
    specification: Specification,
    body: Option<(u32, u32)>,
}

/// A line of the data. The tests that it comes with are never read.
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
        // Python cannot import a file that ends in `.PY`, so here the case matters.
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

/// Runs specification.py, which answers with a result or with what is wrong with the input.
fn describe<T: DeserializeOwned>(sandbox: &Sandbox, job: Value) -> Result<T> {
    let finished = sandbox.run(SCRIPT, &job, PATIENCE)?;
    let answer: Result<T, String> =
        answer_of(&finished).context("cannot read the specification")?;
    answer.map_err(|why| bad_input!("{why}"))
}

/// Turns an id such as `HumanEval/7` into `humaneval_7`, with a number after it if that is taken.
fn new_slug(id: &str, taken: &mut BTreeSet<String>) -> String {
    let plain: String = id
        .chars()
        .take(LONGEST_SLUG)
        .map(
            |letter| if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' },
        )
        .collect();
    let mut slug = plain.clone();
    let mut count = 1;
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
    let stem = path.file_stem().unwrap_or_default().display();
    let mut slugs = BTreeSet::new();
    let mut problems = Vec::new();
    for description in functions.into_iter().take(selection.limit()) {
        let id = format!("{stem}.{}", description.specification.function);
        let slug = new_slug(&id, &mut slugs);
        let source =
            Source::File { path: path.clone(), root: root.clone(), module: module.clone() };
        problems.push(Problem::new(id, slug, description, source));
    }
    Ok(problems)
}

/// Unpacks the data if it is compressed. The file's name does not tell, since a browser may unpack
/// a download and keep its name.
fn unpacked(file: &str, packed: Vec<u8>) -> Result<Vec<u8>> {
    if !packed.starts_with(GZIP_MAGIC) {
        return Ok(packed);
    }
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(&packed[..])
        .take(LARGEST_DATA)
        .read_to_end(&mut bytes)
        .map_err(|error| bad_input!("{file} is damaged: {error}. Fetch it again"))?;
    if bytes.len() as u64 == LARGEST_DATA {
        return Err(bad_input!("{file} unpacks to {} MiB or more. Split it", LARGEST_DATA >> 20));
    }
    Ok(bytes)
}

/// A problem of the data, before Python has read its specification.
struct Task {
    id: String,
    slug: String,
    prompt: String,
    entry_point: String,
    /// The function's body, which follows the prompt. It is empty if the data has none.
    solution: String,
}

impl Task {
    /// The names by which `--function` can select it.
    fn names(&self) -> [&str; 2] {
        [&self.id, &self.entry_point]
    }
}

fn read_tasks(file: &str, bytes: &[u8]) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    let mut ids = BTreeSet::new();
    let mut slugs = BTreeSet::new();
    for (index, line) in json_lines(bytes) {
        let entry: Entry = parse_line(Path::new(file), (index, line), REMEDY)?;
        let id = match entry.task_id {
            TaskId::Name(name) => name,
            TaskId::Number(number) => number.to_string(),
        };
        if !ids.insert(id.clone()) {
            return Err(bad_input!(
                "{file} has the task_id {} again in line {}. Give each problem its own",
                visible(id),
                index + 1
            ));
        }
        tasks.push(Task {
            slug: new_slug(&id, &mut slugs),
            id,
            prompt: entry.prompt,
            entry_point: entry.entry_point,
            solution: entry.canonical_solution.unwrap_or_default(),
        });
    }
    if tasks.is_empty() {
        return Err(bad_input!("{file} holds no problem. {REMEDY}"));
    }
    Ok(tasks)
}

fn select_tasks(file: &str, mut tasks: Vec<Task>, selection: &Selection) -> Result<Vec<Task>> {
    let known: Vec<_> = tasks.iter().flat_map(Task::names).collect();
    if let Some(name) = selection.names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(bad_input!(
            "{file} has no problem with the task_id or entry_point `{name}`. Did you mean `{}`?",
            visible(nearest(name, known.into_iter()).unwrap_or_default())
        ));
    }
    if !selection.names.is_empty() {
        tasks.retain(|task| {
            selection.names.iter().any(|name| task.names().contains(&name.as_str()))
        });
    }
    tasks.truncate(selection.limit());
    Ok(tasks)
}

fn of_data(
    file: &str,
    bytes: &[u8],
    selection: &Selection,
    sandbox: &Sandbox,
) -> Result<Vec<Problem>> {
    let tasks = select_tasks(file, read_tasks(file, bytes)?, selection)?;
    let jobs = tasks.iter().map(|task| {
        json!({
            "name": format!("{} in {file}", visible(&task.id)),
            "prompt": task.prompt,
            "solution": task.solution,
            "function": task.entry_point,
        })
    });
    let descriptions: Vec<Description> = describe(sandbox, jobs.collect())?;
    let problems = tasks.into_iter().zip(descriptions).map(|(task, description)| {
        let source = Source::Text(task.prompt + &task.solution);
        Problem::new(task.id, task.slug, description, source)
    });
    Ok(problems.collect())
}
