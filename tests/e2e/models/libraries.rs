//! A model that writes the tests of a C library.

use covhound_tests::Project;
use covhound_tests::mock::{Mock, Request, code};

use super::assert_noted;
use crate::generate;

const EVERY_FRAME_AND_WORD: &str = r#"These take every branch:
```c
const uint8_t end[] = {'I', 'E', 'N', 'D', 0x82, 0x60, 0x42, 0xae};
assert(frame_parse(end, sizeof end) == 1);
frame_parse((const uint8_t *)"IEND\x21\xbf\x5f\x73\x9d", 9);
frame_parse((const uint8_t *)"sRGB\xce\xd3\x1c\x10", 8);
frame_parse((const uint8_t *)"sRGB\x00\xe9\x1c\xce\xae", 9);
frame_parse((const uint8_t *)"sRGB\x01\x7f\x2c\xc9\xd9", 9);
verb_code("GET");
verb_code("POST");
verb_code("DELETE");
```"#;

fn subject(name: &str) -> Project {
    Project::with(&[&format!("tests/fixtures/subjects/{name}")])
}

#[test]
fn one_block_of_calls_takes_every_branch_and_the_exported_tests_catch_a_bug_behind_the_checksum() {
    let mock = Mock::scripted([], EVERY_FRAME_AND_WORD);
    let (project, results) = generate("hashed_words.c", &mock.options("openai"));
    results.assert_full_coverage();
    assert_eq!((mock.requests().len(), &results.report["model"]["unique_inputs"]), (1, &1.into()));
    assert_eq!(results.findings(), []);

    let repeat = results.report["repeat_with"].as_str().unwrap();
    project.run(&format!("gen hashed_words.c --out again {repeat}")).success();
    assert_eq!(project.read("again/suite.json"), project.read("out/suite.json"));

    let exported = project.run("export out --format c --out exported").success().stdout;
    let run_tests = exported.lines().last().unwrap();
    project.shell(run_tests).success();
    let source = project.read("hashed_words.c");
    project.write("hashed_words.c", source.replace("== 0 ? 2 : 3", "== 0 ? 3 : 2"));
    assert_ne!(project.shell(run_tests).code, Some(0));
}

/// The names of the functions in a prompt's list of gaps.
fn functions_with_gaps(request: &Request) -> Vec<&str> {
    let gaps = request.prompt().lines().filter(|line| line.starts_with("- many.c:"));
    gaps.map(|line| line.split(' ').nth(3).unwrap()).collect()
}

#[test]
fn the_prompt_holds_the_api_some_tests_and_the_body_of_each_function_that_has_a_gap() {
    let body = |n: u64| {
        let sums: String = (0..12).map(|k| format!("    sum += {n} * {k};\n")).collect();
        let hash = 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(n + 1);
        format!(
            "int gate_{n}(const char *word) {{\n    int sum = 0;\n{sums}    \
             if (mix(word) == {hash}u)\n        return sum;\n    return 0;\n}}"
        )
    };
    let project = Project::with(&[]);
    let mix = "static unsigned long long mix(const char *s) {\n    unsigned long long h = 5;\n    \
               while (*s) h = (h ^ *s++) * 1099511628211u;\n    return h;\n}\n";
    project.write("many.c", (0..12).map(body).fold(mix.to_owned(), |all, next| all + &next + "\n"));

    // The first context holds the whole source, and the second only a part of it.
    for (context, is_cut) in [(32_768, false), (4000, true)] {
        let mock = Mock::scripted([], code(&[]));
        let options = format!("--goal branches --no-prove --context {context} --max-calls 2");
        project.generate(&format!("many.c {options} {}", mock.options("openai")));
        let requests = mock.requests();
        for request in &requests {
            let (system, prompt) = (request.system(), request.prompt());
            assert_eq!(system.contains("lines left out */"), is_cut, "{system}");
            assert!(functions_with_gaps(request).len() >= 4, "{prompt}");
            for name in functions_with_gaps(request) {
                let number = name.trim_start_matches("gate_").parse().unwrap();
                assert!(system.contains(&body(number)), "no body of {name} in {system}");
                assert!(system.contains(&format!("int {name}(const char *word);")), "{system}");
            }
            assert!(system.contains(mix) && prompt.contains("Test 1:\n```c\ngate_"), "{prompt}");
            assert!(!prompt.contains("values") && !prompt.contains("stdin"), "{prompt}");
        }
        let [first, second] = [0, 1].map(|nth| functions_with_gaps(&requests[nth]));
        assert_eq!(first != second, is_cut, "the next prompt goes on to the gaps that had no room");
    }
}

#[test]
fn it_asks_for_an_object_then_for_a_format_and_never_about_what_is_proved_or_excused() {
    let mock = Mock::start(|index, request| {
        let open = r#"struct locker l; locker_init(&l, "open sesame"); locker_store(&l, 1);"#;
        request.answer(code(&[[open, r#"ticket_parse("admit one");"#][index]]))
    });
    let (project, results) =
        generate("locker.c", &format!("--public-only {}", mock.options("openai")));
    let [setup, format] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
    assert!(
        setup.prompt().contains("has got these to succeed: locker_init."),
        "{}",
        setup.prompt()
    );
    assert!(setup.prompt().contains("/* It reports a failure. */"), "{}", setup.prompt());
    assert!(format.prompt().contains("gave them: ticket_parse."), "{}", format.prompt());
    for request in [setup, format] {
        for settled in ["amount > 200", "return -2", "assert(", "12345", "return -7"] {
            assert!(!request.prompt().contains(settled), "{}", request.prompt());
        }
    }
    let left = ["proved", "of_assertions", "excused", "open"]
        .map(|kind| results.report["coverage"][format!("branches_{kind}")].as_u64().unwrap());
    assert_eq!((left[0] + left[1], left[2], left[3]), (2, 1, 0));
    assert!(project.read("out/trace.jsonl").contains(r#""strategy":"setup","prompted":true"#));
}

#[test]
fn no_call_is_made_when_all_that_is_left_is_infeasible() {
    let (project, mock) = (Project::with(&[]), Mock::scripted([], ""));
    project.write(
        "a.c",
        "int f(int n) {\n  if (n > 5) return 1;\n  if (n > 9)\n    return 2;\n  return 0;\n}\n",
    );
    let results = project.generate(&format!("a.c {}", mock.options("openai")));
    assert_noted(&results, "all that is left is infeasible or excused");
    assert_eq!(mock.requests().len(), 0);
}

#[test]
fn a_call_that_cannot_be_read_goes_back_once_with_its_reason() {
    let replies = [
        code(&[r#"verb_code("GET"); verb_cod("POST");"#, r#"frame_parse("abc", 40);"#]),
        code(&[r#"verb_code("POST");"#, r#"system("touch planted");"#]),
    ];
    let mock = Mock::start(move |index, request| request.answer(&replies[index]));
    let project = subject("hashed_words.c");
    let options = format!("--method ks-llm --episodes 1 {}", mock.options("openai"));
    let results = project.generate(&format!("hashed_words.c {options}"));
    let [_, repair] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
    for reason in [
        "`verb_cod(\"POST\");`: `verb_cod` is not a function that a test can call. Did you mean verb_code?",
        "buf points to 4 elements, but its length is given as 40",
    ] {
        assert!(repair.prompt().contains(reason), "{}", repair.prompt());
    }
    assert_eq!((results.tests().len(), results.findings().len()), (2, 0));
    let model = &results.report["model"];
    assert_eq!([&model["tests_sent_back"], &model["tests_unread"]], [2, 1]);
    assert_noted(&results, "`system` is not a function that a test can call");
    assert_eq!(project.shell("find . -name planted").stdout, "");
}

#[test]
fn the_papers_methods_show_a_librarys_functions_without_comments_and_no_gaps() {
    let mock = Mock::scripted([], code(&[r#"verb_code("GET");"#]));
    let options = format!("--method ppo-llm --episodes 2 {}", mock.options("openai"));
    let (_, results) = generate("hashed_words.c", &options);
    let [_, last] = &mock.requests()[..] else { panic!("{:?}", mock.requests()) };
    assert!(last.system().contains("switch (fnv(word))") && !last.system().contains("/* POST */"));
    assert!(
        last.prompt().contains("gains nothing:\n```c\nverb_code(\"GET\");\n```"),
        "{}",
        last.prompt()
    );
    assert!(!last.prompt().contains("Not covered yet"));
    assert_eq!(results.report["reduction"]["removed_functions"], serde_json::json!([]));
    assert_noted(&results, "no function was rewritten");
}

#[test]
fn a_function_that_the_parser_cannot_follow_is_shown_whole_and_a_gap_is_given_up_after_three_prompts()
 {
    let project = Project::with(&[]);
    let filler: String = (0..300).map(|n| format!("int spare_{n} = {n};\n")).collect();
    let function = "int lost(const char *word) {\n    unsigned long long h = 5;\n    \
                    while (*word) h = (h ^ *word++) * 1099511628211u;\n#ifdef WIDE\n    if (h == 1) {\n#else\n    \
                    if (h == 0x123456789abcdef1u) {\n#endif\n        return 7;\n    }\n    return 0;\n}";
    project.write("a.c", format!("{filler}{function}\n"));
    let mock = Mock::scripted([], code(&[]));
    project.generate(&format!(
        "a.c --goal branches --no-prove --context 3000 {}",
        mock.options("openai")
    ));
    let [first, _, _] = &mock.requests()[..] else { panic!("{} prompts", mock.requests().len()) };
    assert!(
        first.system().contains(function) && first.system().contains("left out"),
        "{}",
        first.system()
    );
    assert!(first.prompt().contains("a.c:307 in lost has an outcome"), "{}", first.prompt());
}

#[test]
fn with_public_only_a_private_member_and_a_static_function_go_back() {
    let tests = ["struct locker l = {.is_open = 1}; locker_store(&l, 1);", "digest(\"a\");"];
    let mock = Mock::scripted([], code(&tests));
    let options = format!("--public-only --method general-llm {}", mock.options("openai"));
    let (_, results) = generate("locker.c", &options);
    let repair = mock.requests().pop().unwrap();
    for reason in ["only the library may set `locker.is_open`", "digest is not public"] {
        assert!(repair.prompt().contains(reason), "{}", repair.prompt());
    }
    assert_eq!(results.tests().len(), 0);
}

#[test]
fn a_fixed_length_whose_buffer_has_been_shortened_is_no_finding() {
    let project = Project::with(&[]);
    project.write(
        "a.c",
        "#include <string.h>\nvoid fill(char *out, size_t size) { memset(out, 1, size); }\n",
    );
    let mock = Mock::scripted([], code(&["char out[90000]; fill(out, 80000);"]));
    project.generate(&format!("a.c --method general-llm {}", mock.options("openai")));
    // The search may make such an edit too.
    project.write("out/suite.json", project.read("out/suite.json").replace("90000", "8"));
    project.run("gen a.c --from out --out edited --execs 50").success();
    let results = project.results("edited");
    assert_eq!(results.findings(), []);
    assert!(results.report["dismissed"].to_string().contains("a length may not have fitted"));
}

#[test]
fn a_read_that_a_test_makes_fail_never_reports_success() {
    let project = Project::with(&[]);
    project.write(
        "a.c",
        "int flash_read(unsigned address, void *buffer, unsigned size);\n\
         int flash_write(unsigned address, const void *buffer, unsigned size);\n\
         int copy(void) { char b[4]; return flash_read(0, b, 4) ? -5 : flash_write(8, b, 4); }\n",
    );
    let mock = Mock::scripted([], code(&[r#"fail_stub_call("flash_read", 1, 0); copy();"#]));
    project.generate(&format!("a.c --method general-llm {}", mock.options("openai")));
    let test = project.run("show out 1").success().stdout;
    assert!(test.contains(r#"fail_stub_call("flash_read", 1, -1)"#), "{test}");
}
