//! The solver's answer becomes a test, where the search alone finds none.

use super::project_of;

/// No comparison holds a value that an input could copy.
const SCRAMBLE: &str = "\
static unsigned scramble(unsigned key) {
    key ^= key >> 13;
    key *= 5;
    key ^= key << 7;
    return key;
}
";

#[track_caller]
fn assert_solved(code: &str) {
    let project =
        project_of("lock.c", &format!("#include <stdio.h>\n#include <stdlib.h>\n{SCRAMBLE}{code}"));
    let alone = project.generate("lock.c --execs 300 --goal branches --no-prove");
    assert!(alone.report["coverage"]["branches_open"].as_u64().unwrap() > 0, "the search suffices");
    let results = project.generate("lock.c --execs 300 --goal branches");
    results.assert_full_coverage();
    assert!(results.report["proofs"]["inputs_found"].as_u64().unwrap() > 0);
    project.run("check out --max-open 0").success();
}

fn program_with(reading: &str) -> String {
    format!(
        "int main(int argc, char **argv) {{\n unsigned key = 0;\n {reading}\n \
         if (scramble(key) == 0x1badcafe)\n  puts(\"open\");\n return 0;\n}}\n"
    )
}

#[test]
fn an_answer_becomes_a_value() {
    assert_solved(&program_with(
        "unsigned __VERIFIER_nondet_uint(void); key = __VERIFIER_nondet_uint();",
    ));
    assert_solved(&program_with(
        "void klee_make_symbolic(void *, size_t, const char *); klee_make_symbolic(&key, sizeof key, \"key\");",
    ));
}

#[test]
fn an_answer_becomes_text_or_bytes_on_stdin() {
    assert_solved(&program_with("scanf(\"%u\", &key);"));
    assert_solved(&program_with("for (int i = 0; i < 4; i++) key = key << 8 | (getchar() & 255);"));
    assert_solved(&program_with("fread(&key, 1, sizeof key, stdin);"));
}

#[test]
fn an_answer_becomes_an_argument_of_the_program() {
    assert_solved(&program_with("if (argc > 2) key = atoi(argv[2]);"));
}

#[test]
fn an_answer_becomes_the_arguments_of_a_call() {
    assert_solved(
        "struct badge { short site; unsigned key; };\n\
         static int fits(unsigned key) { if (scramble(key) == 0x1badcafe) return 1; return 0; }\n\
         int admit(const struct badge *badge, unsigned salt) {\n\
          if (scramble(salt) != 0x0defaced) return -1;\n return fits(badge->key + salt);\n}\n",
    );
}
