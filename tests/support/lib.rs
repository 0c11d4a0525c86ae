//! What the tests and benchmarks share: the binary, a folder to run it in, and its results.

pub mod mock;
pub mod soundness;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// cargo builds no other package's binary for a test, so the first test to need it does.
pub static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args([
        "build",
        "--locked",
        "--bin",
        "covhound",
        "--message-format=json",
    ]);
    // What cargo tells a test about its package would make build scripts run again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    // These give the dependencies the features that `cargo test` built them with, which saves building them again.
    let as_in_tests = ["--workspace", "--examples"].as_slice();
    cargo.args(if cfg!(debug_assertions) { as_in_tests } else { &["--release"] });
    let built = Ran::of(&mut cargo).success();
    let messages = built.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .next_back()
        .unwrap()
});

/// The tests share their compiled runtime, and keep it out of the user's home.
fn shared_cache() -> PathBuf {
    BINARY.with_file_name("cache")
}

/// Says so past the test runner's capture, so that a plain `cargo test` shows it.
pub fn skip(what: &str, why: &str) {
    use std::io::Write;
    std::io::stderr().write_all(format!("SKIPPED {what}: {why}\n").as_bytes()).unwrap();
}

/// The default gcc, and the others that COVHOUND_TEST_GCCS names, with colons between them.
pub fn compilers(test: &str) -> Vec<String> {
    let others = std::env::var("COVHOUND_TEST_GCCS").unwrap_or_default();
    if others.is_empty() {
        skip(&format!("{test} with other versions of gcc"), "COVHOUND_TEST_GCCS is not set");
    }
    ["gcc"]
        .into_iter()
        .chain(others.split(':').filter(|cc| !cc.is_empty()))
        .map(String::from)
        .collect()
}

/// A Python with coverage.py and pytest: the one that COVHOUND_TEST_PYTHON names, or else `python3`.
pub fn python(test: &str) -> Option<String> {
    let python = std::env::var("COVHOUND_TEST_PYTHON").unwrap_or("python3".into());
    let tried = Command::new(&python).args(["-c", "import coverage, pytest"]).output();
    let works = tried.is_ok_and(|tried| tried.status.success());
    if !works {
        skip(test, "there is no Python with coverage.py and pytest");
    }
    works.then_some(python)
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// It ended with this code, and its error holds each of the phrases.
    #[track_caller]
    pub fn refused(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in: {}", self.stderr);
        }
    }
}

/// A row of a table, as each cell after its heading.
pub struct Row(Vec<(String, String)>);

impl Row {
    /// The figures in the columns that have this heading.
    pub fn numbers(&self, heading: &str) -> Vec<f64> {
        let cells = self.0.iter().filter(|(its_heading, _)| its_heading == heading);
        cells.map(|(_, cell)| cell.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn number(&self, heading: &str) -> f64 {
        self.numbers(heading)[0]
    }
}

/// The rows of each table in the results.md of `bench`.
pub fn markdown_tables(text: &str) -> Vec<Vec<Row>> {
    let cells = |line: &str| Vec::from_iter(line.split('|').map(|cell| cell.trim().to_owned()));
    let rows = |table: &str| {
        let heading = cells(table.lines().next().unwrap());
        let row = |line| Row(heading.iter().cloned().zip(cells(line)).collect());
        table.lines().skip(2).map(row).collect()
    };
    text.split("\n\n").map(rows).collect()
}

/// A user's folder.
pub struct Project {
    folder: TempDir,
    /// Where covhound keeps its builds, so that a test can tell its processes from others.
    pub temporary: TempDir,
}

impl Project {
    /// With copies of these files of the repository.
    pub fn with(files: &[&str]) -> Self {
        let project = Self { folder: TempDir::new().unwrap(), temporary: TempDir::new().unwrap() };
        for file in files.iter().map(|file| repository().join(file)) {
            project.write(file.file_name().unwrap(), std::fs::read(&file).unwrap());
        }
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The sorted names in one of its folders.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// covhound in this folder. The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(&*BINARY);
        command.args(arguments.split_whitespace()).current_dir(self.path(""));
        command.env("TMPDIR", self.temporary.path()).env_remove("CC");
        command.env("XDG_CACHE_HOME", shared_cache());
        // No test may reach a real account.
        let is_for_a_model = |name: &String| {
            ["_API_KEY", "_BASE_URL", "OLLAMA_HOST"].iter().any(|end| name.ends_with(end))
        };
        for name in std::env::vars().map(|(name, _)| name).filter(is_for_a_model) {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn shell(&self, script: &str) -> Ran {
        Ran::of(
            Command::new("sh")
                .args(["-c", script])
                .current_dir(self.path(""))
                .env("COVHOUND", &*BINARY)
                .env("XDG_CACHE_HOME", shared_cache()),
        )
    }

    /// Runs `gen` with the output folder `out`.
    #[track_caller]
    pub fn generate(&self, arguments: &str) -> Results {
        self.run(&format!("gen --out out {arguments}")).success();
        self.results("out")
    }

    pub fn results(&self, out: &str) -> Results {
        let json = |name: &str| {
            serde_json::from_str::<Value>(&self.read(&format!("{out}/{name}"))).unwrap()
        };
        Results { suite: json("suite.json"), report: json("report.json") }
    }
}

#[derive(Debug)]
pub struct Results {
    pub suite: Value,
    pub report: Value,
}

impl Results {
    pub fn tests(&self) -> &[Value] {
        self.suite["tests"].as_array().unwrap()
    }

    /// Branches taken, branches, lines run and lines.
    pub fn coverage(&self) -> [u64; 4] {
        ["branches_taken", "branches", "lines_run", "lines"]
            .map(|name| self.report["coverage"][name].as_u64().unwrap())
    }

    #[track_caller]
    pub fn assert_full_coverage(&self) {
        let [taken, branches, run, lines] = self.coverage();
        assert_eq!((taken, run), (branches, lines), "left: {}", self.report["uncovered"]);
    }

    /// The first test whose expected output holds this text.
    pub fn printing(&self, text: &str) -> Option<&Value> {
        self.tests().iter().find(|test| {
            test["expect"]["stdout"].as_str().is_some_and(|stdout| stdout.contains(text))
        })
    }

    pub fn with_stdin(&self, stdin: &str) -> Option<&Value> {
        self.tests().iter().find(|test| test["stdin"] == stdin)
    }

    /// The kind, line and stdin of each finding.
    pub fn findings(&self) -> Vec<(&str, u64, &str)> {
        let findings = self.report["findings"].as_array().unwrap().iter();
        findings
            .map(|f| {
                (
                    f["kind"].as_str().unwrap(),
                    f["line"].as_u64().unwrap_or(0),
                    f["input"]["stdin"].as_str().unwrap_or(""),
                )
            })
            .collect()
    }
}
