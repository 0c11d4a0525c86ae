//! A model that writes the tests of a Python module.

use covhound_tests::mock::{Mock, code};
use covhound_tests::{Project, python};

fn sealed() -> Project {
    Project::with(&["tests/fixtures/subjects/sealed.py"])
}

#[test]
fn an_object_and_then_a_format_take_a_module_to_every_branch() {
    let Some(python) = python("a model on a Python module") else { return };
    let replies = [
        "```python\nsafe = sealed.Safe('open sesame')\nsafe.put(1)\nassert safe == Safe('open sesame')\n```",
        "```python\nunpack(bytes.fromhex('7801010200fdff006100630062'))\nunpack(bytes.fromhex('7801010200fdff6869013b00d2'))\n```",
    ];
    let mock = Mock::start(move |index, request| request.answer(replies[index]));
    let project = sealed();
    let results =
        project.generate(&format!("sealed.py --python {python} {}", mock.options("openai")));
    results.assert_full_coverage();

    let [setup, format] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
    let api =
        "safe = sealed.Safe(password: str)\nsafe.put(weight: int, unit: Literal[sealed.Unit.GRAM";
    assert!(setup.system().contains(api), "{}", setup.system());
    assert!(setup.prompt().contains("succeed: Safe.__init__."), "{}", setup.prompt());
    assert!(setup.prompt().contains("Test 1:\n```python\nsealed.Safe(\""), "{}", setup.prompt());
    assert!(format.prompt().contains("gave them: unpack."), "{}", format.prompt());

    project.run(&format!("export out --format pytest --out exported --python {python}")).success();
    let pytest = format!("{python} -m pytest -q -p no:cacheprovider exported");
    project.shell(&pytest).success();
    project.write("sealed.py", project.read("sealed.py").replace("\"binary\"", "\"bytes\""));
    assert_eq!(project.shell(&pytest).code, Some(1));
}

#[test]
fn the_gaps_are_those_that_coverage_py_counts() {
    let Some(python) = python("the gaps of a Python module") else { return };
    let mock = Mock::scripted(
        [],
        code(&["unpack(bytes.fromhex('7801010200fdff6869013b00d2'))", "unpack(b'')"]),
    );
    let options = format!("--method ks-llm --show-gaps --episodes 2 {}", mock.options("openai"));
    sealed().generate(&format!("sealed.py --python {python} {options}"));
    let last = mock.requests().pop().unwrap();
    let gaps: Vec<_> =
        last.prompt().lines().filter_map(|line| line.strip_prefix("- sealed.py:")).collect();
    // Line 38 has run, although one way of its `if` and of its `and` has not. Line 36 is excused.
    let expected = [
        "15 in Safe.__init__ never ran: `if hashlib",
        "20 in Safe.put never ran: `if unit is Unit.OUNCE:`",
        "26 in Safe.__eq__ never ran: `if isinstance(other, Safe):`",
        "39 in unpack has an outcome that never happened: `payload.startswith(b'\\x00')`",
        "40 in unpack never ran: `return \"binary\"`",
    ];
    assert_eq!(gaps.len(), expected.len(), "{gaps:#?}");
    assert!(gaps.iter().zip(expected).all(|(gap, start)| gap.starts_with(start)), "{gaps:#?}");
}

#[test]
fn calls_are_read_from_whatever_a_test_looks_like_and_no_code_of_the_model_is_run() {
    let Some(python) = python("reading a model's Python") else { return };
    let project = Project::with(&[]);
    project.write(
        "tools.py",
        "def echo(value: int, *rest: int, scale: float = 1.0):\n    return [value, list(rest), scale]\n\n\n\
         class Tally:\n    def __init__(self, start: int = 0):\n        self.sum = start\n\n    \
         def add(self, amount: int) -> int:\n        if amount < 0:\n            raise ValueError\n        \
         self.sum += amount\n        return self.sum\n",
    );
    let planted = project.path("planted").display().to_string();
    let opens = format!("echo(open('{planted}', 'w'))");
    let imports = format!("__import__('os').system('touch {planted}')");
    let cases = [
        ("t = Tally(50)\ntry:\n    t.add(1)\n    t.add(2)\nexcept ValueError:\n    pass", "== 53"),
        ("[echo(i ^ 1) for i in (80, 82)]", "== [83, [], 1.0]"),
        ("echo('é'.encode('latin-1'))", r#"== [b"\xe9", [], 1.0]"#),
        (
            "import tools\n\ndef test_it():\n    assert tools.echo(-2**4, 5, 6) == 0",
            "== [-16, [5, 6], 1.0]",
        ),
        ("for n in range(70, 72):\n    print(echo(n, scale=0.5))", "== [71, [], 0.5]"),
        ("  echo(b'\\0\\n\\xff' + bytes(1))", r#"== [b"\x00\n\xff\x00", [], 1.0]"#),
        ("key = 'k' * 3\necho({key: [None, True]})", r#"== [{"kkk": [None, True]}, [], 1.0]"#),
        (
            "t = Tally(30)\nt.add(1)\nwith pytest.raises(ValueError):\n    t.add(-1)\nt.add(2)",
            "== 33",
        ),
        ("t = Tally(40)\necho(t.add(5))", "== [45, [], 1.0]"),
    ];
    let mistakes = [
        ("echo(Tally.MISSING)", "not among the listed members"),
        (&*opens, "an argument must be a literal"),
        (&*imports, "is not among the listed functions"),
        ("ecko(1)", "Did you mean echo?"),
        ("echo()", "the argument `value` is missing"),
        ("echo(1, size=2)", "it takes no argument `size`"),
        ("echo(9**9**9)", "the exponent is too large"),
        ("echo('x' * 10**9)", "at most 32768 items"),
        ("for i in range(10**5):\n    for j in range(10**5):\n        pass", "takes too long"),
        ("r = echo(1)\nr.append(2)", "`r.append` is not among the listed functions"),
        ("echo(1", "not valid Python"),
    ];
    let reply = code(&cases.iter().chain(&mistakes).map(|(code, _)| *code).collect::<Vec<_>>());
    let mock = Mock::start(move |index, request| {
        request.answer(if index == 0 { reply.clone() } else { code(&[]) })
    });
    let options = format!("--method ks-llm --episodes 1 {}", mock.options("openai"));
    let results = project.generate(&format!("tools.py --python {python} {options}"));
    for (code, check) in cases {
        assert!(
            results.printing(check).is_some(),
            "no {check} for {code} in {:#?}",
            results.tests()
        );
    }
    let repair = mock.requests().pop().unwrap();
    for (_, reason) in mistakes {
        assert!(repair.prompt().contains(reason), "no {reason} in {}", repair.prompt());
    }
    assert!(!project.path("planted").exists());
    project.run(&format!("check out --python {python}")).success();
}

#[test]
fn a_hang_on_an_argument_of_another_type_than_its_hint_is_no_finding() {
    let Some(python) = python("a model's ill-typed argument") else { return };
    let (project, mock) =
        (Project::with(&[]), Mock::scripted([], code(&["steps(2.5)", "steps(2)"])));
    project.write(
        "a.py",
        "def steps(n: int) -> int:\n    while n != 0:\n        n -= 1\n    return n\n",
    );
    let results = project.generate(&format!(
        "a.py --python {python} --method general-llm {}",
        mock.options("openai")
    ));
    assert_eq!((results.tests().len(), results.findings().len()), (1, 0));
}
