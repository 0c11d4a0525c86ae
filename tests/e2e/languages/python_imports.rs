//! What real modules and their dependencies do as they are imported.

use covhound_tests::{Project, python};
use serde_json::json;

use crate::exports::assert_holds;

const RETRIES: &str =
    "\n\ndef retries(status: int):\n    if status >= 500:\n        return 3\n    return 0\n";

/// Takes `app/client.py` from `gen` to `check` and `export`, with `dependency` installed beside it.
fn assert_client_is_tested(project: &Project, python: &str, dependency: &str) {
    project.write("site/dependency.py", dependency);
    project.write("app/client.py", format!("import dependency\n{RETRIES}"));
    let covhound = |arguments: &str| {
        project.shell(&format!("PYTHONPATH=$PWD/site $COVHOUND {arguments} --python {python}"))
    };
    covhound("gen app/client.py --execs 200 --out out").success();
    project.results("out").assert_full_coverage();
    covhound("check out").success();
    covhound("export out --format pytest --out test_client.py").success();
}

#[test]
fn a_dependency_may_bind_a_socket_to_learn_what_the_machine_has() {
    let Some(python) = python("a dependency that binds a socket") else { return };
    let dependency =
        "import socket\n\nwith socket.socket() as probe:\n    probe.bind(('127.0.0.1', 0))\n";
    assert_client_is_tested(&Project::with(&[]), &python, dependency);
}

#[test]
fn a_dependency_may_take_more_memory_than_an_input_may() {
    let Some(python) = python("a large dependency") else { return };
    let dependency = "import mmap\n\nROOM = mmap.mmap(-1, 400 << 20)\n";
    assert_client_is_tested(&Project::with(&[]), &python, dependency);
}

#[test]
fn a_dependency_that_does_without_its_cache_is_no_obstacle_and_stays_confined() {
    let Some(python) = python("a dependency with a cache") else { return };
    let project = Project::with(&[]);
    // The second attempt goes past Python's audit events, as that of an extension module would.
    let dependency = "import contextlib, ctypes, os\n\n\
                      with contextlib.suppress(OSError):\n    os.mkdir(__file__ + '.cache')\n\
                      ctypes.CDLL(None).mkdir(__file__.encode() + b'.locks', 0o700)\n";
    assert_client_is_tested(&project, &python, dependency);
    assert_eq!(project.list("site"), ["dependency.py"]);
    let suite = project.results("out").suite;
    assert_eq!(suite["subject"]["python"]["early_imports"], json!(["dependency"]));

    // What a test itself tries is still held against it.
    let writes = "    with contextlib.suppress(OSError):\n        open(__file__ + '.log', 'w')\n    return 0";
    let client =
        format!("import contextlib, dependency\n{}", RETRIES.replace("    return 0", writes));
    project.write("app/client.py", client);
    for (arguments, code) in
        [("check out", 1), ("export out --format pytest --out test_client.py", 3)]
    {
        let command = format!("PYTHONPATH=$PWD/site $COVHOUND {arguments} --python {python}");
        assert_eq!(project.shell(&command).code, Some(code), "{arguments}");
    }
    assert_eq!(project.list("app"), ["client.py"]);
}

#[test]
fn a_module_may_run_a_program_as_it_is_imported_but_not_one_that_writes_elsewhere() {
    let Some(python) = python("a module that runs a program") else { return };
    let project = Project::with(&[]);
    project.write("kit/__init__.py", "");
    let version = "import subprocess\n\nVERSION = subprocess.check_output(['echo', '1.2'])\n";
    project.write("kit/client.py", format!("{version}{RETRIES}"));
    let stamp = "import subprocess\n\nsubprocess.run(['touch', __file__ + '.stamp'])\n";
    project.write("kit/stamped.py", format!("{stamp}{RETRIES}"));
    let results = project.generate(&format!("kit --execs 200 --python {python}"));
    results.assert_full_coverage();
    assert_eq!(results.suite["subject"]["sources"], json!(["kit/client.py"]));
    assert_holds(&results.report["notes"].to_string(), &["kit/stamped.py", "outside its folder"]);
    assert_eq!(project.list("kit"), ["__init__.py", "client.py", "stamped.py"]);
    project.run("export out --format pytest --out tests").success();
}

#[test]
fn a_file_that_can_only_be_imported_is_a_module_even_if_it_has_a_command_line() {
    let Some(python) = python("a package with a command line") else { return };
    let main = "\n\nif __name__ == '__main__':\n    print(retries(int(sys.argv[1])))\n";
    for (path, imports) in
        [("kit/__init__.py", "import sys"), ("kit/client.py", "import sys\nfrom . import other")]
    {
        let project = Project::with(&[]);
        project.write("kit/__init__.py", "");
        project.write("kit/other.py", "");
        project.write(path, format!("{imports}\n{RETRIES}{main}"));
        let results = project.generate(&format!("{path} --execs 200 --python {python}"));
        assert_holds(&results.suite["tests"].to_string(), &["retries(500) == 3"]);
    }
}

#[test]
fn a_proxy_among_the_globals_or_in_the_place_of_its_module_is_no_obstacle() {
    let Some(python) = python("proxies") else { return };
    let project = Project::with(&["tests/fixtures/subjects/proxies.py"]);
    let results = project.generate(&format!("proxies.py --execs 1000 --python {python}"));
    let expected = [
        "kind_of(\\\"select\\\") == ",
        "greeting(True)",
        "page_size(101) == 100",
        "title(False)",
        "current()",
    ];
    assert_holds(&results.suite["tests"].to_string(), &expected);
    project.run("export out --format pytest --out tests").success();
}
