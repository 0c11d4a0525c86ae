//! What becomes of the C that a model writes.

use covhound_tests::mock::{Mock, code};
use covhound_tests::{Project, Results};

const LIBRARY: &str = r#"#include <stddef.h>
#include <stdint.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#define FLAG_A 1
#define FLAG_B 4
typedef unsigned long count_t;
typedef struct { int x, y; } point;
struct stream { const uint8_t *data; size_t size; point origin; int weights[3]; };
struct box { int content; };
int sense(int channel);

int total(const uint8_t *data, size_t size) { int sum = 0; while (size--) sum += data[size]; return sum; }
int first(const char *text) { return text[0]; }
int flags(int set) { return set & FLAG_A ? set : set & FLAG_B; }
count_t halved(count_t count) { return count / 2; }
int area(point corner) { return corner.x * corner.y; }
int weigh(const struct stream *s) { return total(s->data, s->size) + s->origin.y + s->weights[2]; }
int measured(void) { return sense(1); }
struct box *box_new(int content) { struct box *b = malloc(sizeof *b); if (b) b->content = content; return b; }
int box_peek(const struct box *b) { return b->content; }
void box_free(struct box *b) { free(b); }
struct link { struct link *next; };
int chain(const struct link *l) { return l ? 10 + chain(l->next) : 0; }
int distance(const char *from, const char *to) { return to - from; }
int next_byte(FILE *file) { return getc(file); }
int say(const char *format, ...) {
    char text[64];
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(text, sizeof text, format, rest);
    va_end(rest);
    return length;
}
"#;

/// Gives these tests to covhound as one reply. It also returns the prompt with their mistakes.
fn reply_with(project: &Project, source: &str, tests: &[&str]) -> (Results, String) {
    let reply = code(tests);
    let mock = Mock::start(move |index, request| {
        request.answer(if index == 0 { &reply } else { &serde_json::Value::Null })
    });
    let options = "--method ks-llm --episodes 1 --no-prove --context 1000000";
    let results = project.generate(&format!("{source} {options} {}", mock.options("openai")));
    (results, mock.requests().get(1).map_or(String::new(), |repair| repair.prompt().into()))
}

fn library() -> Project {
    let project = Project::with(&[]);
    project.write("lib.c", LIBRARY);
    project
}

/// The statements of each test in `out`.
fn shown(project: &Project, results: &Results) -> Vec<String> {
    let show = |number| {
        let text = project.run(&format!("show out {number}")).success().stdout;
        text.lines()
            .filter(|line| line.ends_with(';'))
            .map(str::trim)
            .collect::<Vec<_>>()
            .join("\n")
    };
    (1..=results.tests().len()).map(show).collect()
}

#[test]
fn the_c_that_people_write_gives_the_results_that_a_compiler_would() {
    let cases = [
        (r#"total((const uint8_t *)"a\0" "b", 3)"#, "3), 195)"),
        ("total((uint8_t[]){1, [3] = 0x10}, 4);", "4), 17)"),
        (
            "uint8_t b[40]; memset(b, 2, sizeof(b)); memcpy(b + 38, \"\\xff\\xff\", 2); total(b, sizeof b);",
            "40), 586)",
        ),
        (
            "uint8_t *b = malloc(9); for (size_t i = 0; i < 9; ++i) b[i] = i * i; total(&b[8], 1); free(b);",
            "1), 64)",
        ),
        ("const char *t = \"hello\"; total((const uint8_t *)t, strlen(t));", "5), 532)"),
        (
            "char n[8]; for (int i = 0; i < 3; i++) { snprintf(n, sizeof n, \"%d\", i + 5); first(n); }",
            "), 55)",
        ),
        ("if (flags(FLAG_A | FLAG_B << 1) != 9) return; // A check.", "), 9)"),
        ("halved((count_t)-1 % 1000);", "(615), 307)"),
        ("count_t n = halved(100); halved(halved(n));", "), 12)"),
        ("point p = {3, .y = 5}; p.x *= 2; area(p);", "), 30)"),
        ("halved(~0u >> 24);", "), 127)"),
        ("halved('\\xfe' + 14);", "(12), 6)"),
        ("uint32_t v = 0x01020304; uint8_t d[4]; memcpy(d, &v, 4); total(d, 4);", "4), 10)"),
        ("point *p = malloc(sizeof *p); p->x = p->y = 11; area(*p);", "), 121)"),
        ("const char *s = \"a long text\"; distance(s, s + strlen(s));", "), 11)"),
        (
            "struct link l[6]; for (int i = 0; i < 5; i++) l[i].next = &l[i + 1]; chain(l);",
            "), 60)",
        ),
        ("FILE *f = open_stream(\"ab\", 2); next_byte(f); next_byte(f);", "), 98)"),
        ("say(\"%12s %+.3f %lx\", \"a\", 1, -1);", "), 36)"),
        (
            "if (flags(0) != 0) { flags(1); exit(1); } else if (flags(2) < 0) flags(3); else halved(206);",
            "), 103)",
        ),
        (
            "struct box *b = box_new(0); if (b != NULL) { for (;1;) { if (box_peek(b) < 0) break; halved(208); break; } }",
            "), 104)",
        ),
        ("area((point){-7, 'A'});", "), -455)"),
        (
            "struct stream s; memset(&s, 0, sizeof s); uint8_t d[2]; s.data = d; s.size = sizeof d;\n\
             d[1] = 100; s.origin.y = 20; s.weights[2] = 3; TEST_ASSERT_EQUAL(0, weigh(&s));",
            "), 123)",
        ),
        ("struct stream s = {0}; weigh(&s); s.origin.y = 71; weigh(&s);", "), 71)"),
        ("stub_returns(\"sense\", 88); printf(\"%d\\n\", measured());", "measured(), 88)"),
        ("struct box *b = box_new(41); if (b) { box_peek(b); box_free(b); }", "), 41)"),
        ("#include <assert.h>\nint main(void) { assert(first(\"Z\") == 0); return 0; }", "), 90)"),
    ];
    let project = library();
    let (results, mistakes) = reply_with(&project, "lib.c", &cases.map(|(code, _)| code));
    assert_eq!(mistakes, "");
    let tests = shown(&project, &results);
    for (code, check) in cases {
        assert!(
            tests.iter().any(|test| test.contains(check)),
            "no {check} for {code} in {tests:#?}"
        );
    }
}

#[test]
fn each_mistake_is_named_and_none_is_run() {
    let deep = format!("flags({}1{});", "(".repeat(3000), ")".repeat(3000));
    let long = format!("flags(1); /* {} */", "x".repeat(200_000));
    let cases = [
        ("flags(1, 2);", "flags takes 1 arguments, and is given 2"),
        ("flags(\"one\");", "in argument 1 of flags, a value of the type `int` is needed"),
        ("flags(FLAG_C);", "`FLAG_C` is not declared"),
        ("flags(1 / 0);", "1 / 0 has no value"),
        ("flags(measured() + 1);", "cannot compute with it"),
        ("widget w; flags(w);", "there is no type `widget`"),
        ("point p = {.z = 1};", "`point` has no member `z`"),
        ("uint8_t b[2]; b[5] = 1;", "leaves its array"),
        ("uint8_t b[2] = \"abc\";", "3 bytes do not fit the array"),
        ("uint8_t b[2]; total(b, 3);", "data points to 2 elements, but its length is given as 3"),
        ("uint8_t b[64]; weigh((struct stream *)b);", "`const struct stream *` is needed"),
        ("first((char *)0x1000);", "`const char *` is needed"),
        ("static char huge[1 << 30];", "must be from 0 to"),
        ("for (;;) flags(2);", "a loop must have constant bounds"),
        ("for (int i = 0; i < 1000; i++) flags(i);", "at most 400 calls"),
        ("for (int i = 0; i < 1; i += 0);", "takes too long to work out"),
        ("#define N 3\n", "the preprocessor is not run"),
        ("int mine(int n) { return n; }", "cannot define a function with parameters"),
        ("__asm__(\"nop\");", "not understood"),
        ("flags(3));", "not valid C"),
        ("} flags(4); {", "not valid C"),
        ("stub_returns(\"nothing\", 1);", "`nothing` is not a stub"),
        ("say(\"%s\", 5);", "in argument 2 of say"),
        ("say(\"%s %s\", \"a\");", "the format takes 2 arguments, and is given 1"),
        ("int n; say(\"%n\", &n);", "a conversion that is not understood"),
        ("uint8_t b[8]; *(uint32_t *)b = 0x11223344;", "cannot be used as one of another type"),
        ("uint8_t d[4]; checksum_fix(d, 4);", "`checksum_fix` is not a function"),
        ("int unused = 1;", "it calls no function of the library"),
        (&deep, "nested too deeply"),
        (&long, "may have at most 131072 bytes"),
    ];
    let (results, mistakes) = reply_with(&library(), "lib.c", &cases.map(|(code, _)| code));
    for (_, reason) in cases {
        assert!(mistakes.contains(reason), "no {reason} in {mistakes}");
    }
    assert_eq!(results.findings(), []);
}

#[test]
fn no_name_or_text_of_a_model_becomes_code_in_an_exported_test() {
    let project = library();
    let test = r#"char main[] = "\"); abort(); /* ??/"; int EXIT_FAILURE = first(main); flags(EXIT_FAILURE);"#;
    let (results, mistakes) = reply_with(&project, "lib.c", &[test]);
    assert_eq!(mistakes, "");
    let tests = shown(&project, &results).concat();
    assert!(!tests.contains("main") && !tests.contains("EXIT_FAILURE"), "{tests}");
    let exported = project.run("export out --format c --out exported").success().stdout;
    project.shell(exported.lines().last().unwrap()).success();
}

#[test]
fn the_tests_that_covhound_writes_are_read_back_with_all_their_coverage() {
    for (files, source) in [
        (&["every_argument.c"][..], "every_argument.c"),
        (&["barometer/barometer.c", "barometer/barometer.h"], "barometer.c"),
        (&["pump/pump.c", "pump/pump.h"], "pump.c"),
    ] {
        let files: Vec<_> =
            files.iter().map(|name| format!("tests/fixtures/subjects/{name}")).collect();
        let project = Project::with(&files.iter().map(String::as_str).collect::<Vec<_>>());
        let searched =
            project.generate(&format!("{source} --goal branches --no-prove --execs 8000"));
        let tests: Vec<_> =
            shown(&project, &searched).iter().map(|test| as_in_a_prompt(test)).collect();
        let (read, mistakes) =
            reply_with(&project, source, &tests.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!((mistakes.as_str(), read.coverage()), ("", searched.coverage()), "{source}");
    }
}

/// A prompt's tests have no checks of their own surroundings, and their outputs start as zeros.
fn as_in_a_prompt(test: &str) -> String {
    let helpers = ["capture_output", "end_capture", "forget_stub_calls", "fill_with_pattern"];
    let lines = test.lines().filter(|line| !helpers.iter().any(|name| line.starts_with(name)));
    let plain = lines.map(|line| match line.split_once("DECLARE_OUTPUT(") {
        Some((attributes, rest)) => {
            let (of, name) = rest.trim_end_matches(");").rsplit_once(", ").unwrap();
            let (element, brackets) = of.split_at(of.find('[').unwrap_or(of.len()));
            format!("{attributes}{element} {name}{brackets} = {{0}};")
        }
        None => line.into(),
    });
    plain.collect::<Vec<_>>().join("\n")
}
