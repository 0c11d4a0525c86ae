//! `covhound blackbox`, on scripted replies.

mod architectures;
mod failures;
mod inputs;
mod prompts;
mod real;
mod replies;
mod resume;

use std::collections::BTreeMap;
use std::process::Command;

use covhound_tests::mock::{Mock, Request, Response};
use covhound_tests::{Project, Ran};
use serde_json::{Value, json};

/// A folder with grades.py, whose function has a fault at 90 points, and three problems in problems.jsonl.
struct Desk {
    project: Project,
    python: String,
}

impl Desk {
    fn new() -> Option<Self> {
        let python = covhound_tests::python(std::thread::current().name().unwrap_or("blackbox"))?;
        let files = ["tests/fixtures/blackbox/grades.py", "tests/fixtures/blackbox/problems.jsonl"];
        Some(Self { project: Project::with(&files), python })
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.project.command(&format!("blackbox {arguments}"));
        command.args(["--python", &self.python]);
        command
    }

    fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// With the output folder `out`.
    fn ask(&self, mock: &Mock, arguments: &str) -> Ran {
        self.run(&format!("{arguments} --out out {}", mock.options("openai")))
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.project.read(name)).unwrap()
    }

    fn summary(&self) -> Value {
        self.json("out/blackbox.json")
    }

    /// Of the first run.
    fn record(&self, problem: &str) -> Value {
        self.json(&format!("out/problems/{problem}/run-1/result.json"))
    }

    /// The last line that pytest prints, without its time.
    fn pytest(&self, path: &str) -> String {
        let mut command = Command::new(&self.python);
        command.args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", path]);
        let printed = Ran::of(command.current_dir(self.project.path(""))).stdout;
        printed.lines().last().unwrap().split(" in ").next().unwrap().into()
    }

    /// Every file under a folder.
    fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let listed = self.project.shell(&format!("cd {folder} && find . -type f")).success().stdout;
        listed
            .lines()
            .map(|name| (name.into(), self.project.read(&format!("{folder}/{name}"))))
            .collect()
    }
}

/// The entry of this name in a list.
#[track_caller]
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}

/// The code of each test in a variant's suite.
#[track_caller]
fn suite<'a>(record: &'a Value, variant: &str) -> Vec<&'a str> {
    let indices = named(&record["variants"], variant)["tests"].as_array().unwrap().iter();
    indices
        .map(|at| record["tests"][at.as_u64().unwrap() as usize]["code"].as_str().unwrap())
        .collect()
}

/// Who is asking. An architect and its generator have a number: few-shot, zero-shot, ReAct.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Single,
    Architect(usize),
    Generator(usize),
    Merger,
    Scorer,
    Selector,
}

fn role(request: &Request) -> Role {
    let has = |text: &str| request.prompt().contains(text);
    let judges =
        [("\"keep\"", Role::Merger), ("\"score\"", Role::Scorer), ("\"ranking\"", Role::Selector)];
    if let Some((_, judge)) = judges.into_iter().find(|(key, _)| has(key)) {
        judge
    } else if request.system().starts_with("You plan") {
        Role::Architect(if has("Observation") { 2 } else { usize::from(!has("Example")) })
    } else {
        (0..3).find(|plan| has(&format!("Plan {plan}."))).map_or(Role::Single, Role::Generator)
    }
}

const WRONG: &str = "assert grade(90) == 'A'";
/// What the three generators write. Of the seven lines they cover three, six and five.
const DRAFTS: [&[&str]; 3] = [
    &["assert grade(95) == 'A'"],
    &["assert grade(95) == 'A'", WRONG, "assert grade(10) == 'C'"],
    &[
        "assert grade(95) == 'A'",
        "assert grade(80) == 'B'",
        "assert grade(1 == 'C'",
        "assert grade(99) == 'A'",
    ],
];

/// Every agent's reply about grades.py. The scorer likes the first draft, and the selector the last.
fn scripted_reply(request: &Request) -> Response {
    request.answer(match role(request) {
        Role::Single => WRONG.into(),
        Role::Architect(number) => format!("Plan {number}."),
        Role::Generator(number) => format!("```python\n{}\n```", DRAFTS[number].join("\n")),
        Role::Merger => json!({"keep": [6, 1, 3]}).to_string(),
        Role::Scorer => {
            json!({"score": 100 - 10 * request.prompt().matches("assert").count()}).to_string()
        }
        Role::Selector => format!("The third.\n```json\n{}\n```", json!({"ranking": [3, 1, 2]})),
    })
}

/// One passing test for whichever of the three problems is asked about.
fn reply_to_a_problem(request: &Request) -> Response {
    let tests = [("sign", "(5) == 1"), ("odd_sum", "([1, 2]) == 1"), ("shout", "('a') == 'A!'")];
    let (function, rest) =
        tests.iter().find(|(name, _)| request.prompt().contains(&format!("def {name}("))).unwrap();
    request.answer(match role(request) {
        Role::Architect(number) => format!("Plan {number}."),
        Role::Single | Role::Generator(_) => format!("assert {function}{rest}"),
        _ => json!({"keep": [1], "score": 50, "ranking": [2, 1, 3]}).to_string(),
    })
}
