//! Tests in Python import the module as its users do, and set up what they were recorded with.

use covhound_tests::{Project, python};

use super::{assert_holds, export, in_another_shell, notes, project_with};

#[test]
fn a_module_gets_its_surroundings_and_is_not_expected_to_give_what_varies() {
    let Some(python) = python("a Python module's surroundings") else { return };
    let project = project_with("surroundings.py");
    let results = project.generate(&format!("surroundings.py --execs 3000 --python {python}"));
    let command = export(&project, "pytest", "test_it.py");
    let tests = project.read("test_it.py");
    assert_holds(
        &tests,
        &[
            "[{\"APP_GREETING\": \"servus\"}]",
            "[{\"HOME\": ",
            "config_folder() == \"/etc/app\"",
            "noon_hour() == 12",
            "give_stdin(\"yes",
            "waits_an_hour() == \"waited\"",
            "== \"waited too\"",
            "argument_count() == 1",
            "writes_directly() == 4",
            "lowers_precision() == 8",
            "lowers_precision_again() == 27",
        ],
    );
    let varying = "user cores year folder luck handlers encoding runner interpreter listing caller search_path order import";
    for varying in varying.split(' ') {
        assert_holds(&tests, &[&format!("assert isinstance(surroundings.varies_{varying}(), ")]);
    }
    for harmful in ["removes(True)", "closes_stdout(True)", "ends_process(True)"] {
        assert!(!tests.contains(harmful), "{harmful}");
    }
    assert_eq!(results.findings(), []);
    assert_holds(&notes(&results).join("\n"), &["removes (surroundings.py:"]);
    assert!(command.starts_with(&python), "{command}");
    in_another_shell(&project, &format!("{command} -p no:cacheprovider")).success();
}

#[test]
fn a_module_is_imported_through_its_package_and_each_test_gets_it_anew() {
    let Some(python) = python("a package that exports its module's names") else { return };
    let project = Project::with(&[]);
    project.write("src/shop/__init__.py", "from .price import Price, total\n");
    project.write(
        "src/shop/ledger.py",
        "import shop\nSALES = []\ndef is_price(it): return isinstance(it, shop.Price)\n",
    );
    project.write(
        "src/shop/price.py",
        "from . import ledger\nclass Price: pass\ndef total(n: int):\n    ledger.SALES.append(n)\n    if n > 10:\n        \
         return len(ledger.SALES), ledger.is_price(Price())\n    return len(ledger.SALES)\n",
    );
    project
        .generate(&format!("src/shop/price.py --execs 300 --python {python}"))
        .assert_full_coverage();
    let command = export(&project, "pytest", "tests");
    assert_holds(
        &project.read("tests/test_price.py"),
        &["import_module(\"shop.price\")", "== (1, True)", ") == 1\n"],
    );
    in_another_shell(&project, &command).success();

    // A compiled module of the same name, which is not even valid, must not take the source's place.
    project.write("src/shop/price.so", "");
    project.run(&format!("check out --python {python}")).success();
    export(&project, "pytest", "tests");
}

#[test]
fn a_script_gets_its_variables_and_its_log_and_may_not_sleep_long() {
    let Some(python) = python("a Python script's surroundings") else { return };
    let project = Project::with(&[]);
    project.write(
        "job.py",
        "import logging, os, sys, time\nlogging.basicConfig(stream=sys.stdout)\nif os.getenv('MODE') == 'loud':\n    \
         logging.warning('loud')\nif sys.stdin.readline().strip() == 'wait':\n    time.sleep(30)\n",
    );
    let results = project.generate(&format!("job.py --execs 2000 --python {python}"));
    assert_eq!(results.printing("WARNING:root:loud").unwrap()["env"]["MODE"], "loud");
    assert_eq!(results.coverage()[..2], [3, 4]);
    assert_holds(&notes(&results).join("\n"), &["(job.py:6) slept for over a second"]);
    in_another_shell(&project, &export(&project, "pytest", "test_job.py")).success();
}

#[test]
fn a_module_that_reaches_outside_as_it_is_imported_is_refused() {
    let Some(python) = python("a module that writes as it is imported") else { return };
    let project = Project::with(&[]);
    project
        .write("eager.py", format!("open({:?}, 'w')\ndef f(n): return n\n", project.path("log")));
    project.run(&format!("gen eager.py --python {python}")).refused(2, &["import", "/log"]);
}
