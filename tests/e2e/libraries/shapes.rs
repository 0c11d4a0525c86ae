//! The less common shapes of arguments and stubs.

use covhound_tests::Project;

use super::{Statements, assert_passes_without_warning, exported};
use crate::generate;

#[test]
fn unusual_arguments_are_built() {
    let (project, results) = generate("unusual_arguments.c", "--execs 100000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
    assert_eq!(results.report["white_box_tests"], 0);
    let tests = Statements::of(&project);
    for parts in [
        &[".count = 1", ".values = {-1}", "has_negative("][..],
        &[".next = &", "pop_key(&head", "CHECK_POINTER(head"],
        &["struct timer ", ".ticks = 500", "has_fired, 1);"],
        &["wchar_t path[", "{47, ", "CHECK_INT(is_absolute("],
        &["int matrix[", "CHECK_INT(has_zero_on_diagonal(", "), 1);"],
        &["CHECK_INT(needs_high_word(", "), 1);"],
        &["open_full_stream()", ", -2);"],
        &["board_revision = 3;"],
    ] {
        tests.assert_one_holds(parts);
    }
    project.run("check out").success();
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn unusual_stubs_answer() {
    let (project, results) = generate("unusual_stubs.c", "--execs 100000");
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
    let tests = Statements::of(&project);
    for parts in [
        &[".month = 12", "is_december()"][..],
        &["\"mutex_create\", 1, ", "mutex_lock(pointer)"],
        &["\"console_scan\", 2, ", "= 41;"],
        &["stub_returns(\"on_overheat\", 6);"],
        &["stub_returns(\"sleep\", 9);", "sleep(20, 1)"],
        &["\"ioctl\", ", "CHECK_INT(select_chip(", "), -1);"],
    ] {
        tests.assert_one_holds(parts);
    }
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn a_key_that_is_looked_up_comes_to_occur_in_the_text() {
    let project = Project::with(&[]);
    project.write(
        "find.c",
        "#include <string.h>\n\
         static unsigned hash(const char *at) { unsigned sum = 0;\n \
         for (int i = 0; i < 4; i++) sum = (sum ^ (unsigned char)at[i]) * 16777619u;\n return sum; }\n\
         int starts_alike(const char *text, const char *key) {\n \
         if (strlen(text) < 4 || strlen(key) != 4 || key == text || key[0] == key[1]) return -1;\n \
         if (strlen(text) > 4 && hash(text + 1) == hash(key)) return 1;\n return 0;\n}\n",
    );
    project.generate("find.c --public-only --execs 30000").assert_full_coverage();
}

#[test]
fn a_misaligned_buffer_keeps_the_elements_before_its_start() {
    let project = Project::with(&[]);
    project.write(
        "words.c",
        "#include <stddef.h>\n#include <stdint.h>\n\
         int bytes_to_word(const unsigned char *data, size_t size) {\n \
         if (((uintptr_t)data & 7) != 5) return -1;\n \
         if (size == 0) return 0;\n return data[0];\n}\n",
    );
    project.generate("words.c --execs 20000").assert_full_coverage();
    Statements::of(&project).assert_one_holds(&["[5] ", "data + 5, 0)"]);
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn a_stub_that_counts_bytes_moves_them_all_unless_told_otherwise() {
    let project = Project::with(&[]);
    project.write(
        "echo.c",
        "#include <sys/types.h>\nssize_t port_send(const void *data, size_t size);\n\
         ssize_t port_receive(void *data, size_t size);\n\
         int ping(void) {\n char reply[8];\n if (port_send(\"ping\", 4) != 4) return -1;\n \
         if (port_receive(reply, sizeof reply) != 2) return -2;\n \
         if (reply[1] != 'k') return -3;\n return 0;\n}\n",
    );
    project.generate("echo.c --execs 20000").assert_full_coverage();
    let tests = Statements::of(&project);
    let success = tests.holding(&["stub_writes(\"port_receive\", 1, ", ", 0);"]).unwrap();
    assert!(!success.contains("stub_returns(\"port_send\""), "{success}");
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn an_allocation_can_fail_in_a_source_that_undefines_malloc() {
    let project = Project::with(&[]);
    project.write(
        "box.c",
        "#include <stdlib.h>\n#undef malloc\n#undef free\n\
         int has_room(void) {\n void *block = malloc(8);\n if (!block) return 0;\n \
         free(block);\n return 1;\n}\n",
    );
    project.generate("box.c --execs 5000").assert_full_coverage();
    Statements::of(&project)
        .assert_one_holds(&["fail_allocation(1);", "CHECK_INT(has_room(), 0);"]);
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn tens_of_thousands_of_live_blocks_are_counted() {
    let project = Project::with(&[]);
    project.write(
        "pool.c",
        "#include <stdlib.h>\nstatic void *blocks[20000];\nvoid fill_half(void) {\n \
         for (int i = 0; i < 20000; i++) blocks[i] = malloc(16);\n \
         for (int i = 0; i < 20000; i += 2) free(blocks[i]);\n}\n",
    );
    project.generate("pool.c --public-only --execs 200").assert_full_coverage();
    Statements::of(&project).assert_one_holds(&["CHECK_INT(allocated_blocks(), 10000);"]);
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
}

#[test]
fn a_key_that_a_loop_checks_one_character_at_a_time_is_found() {
    let project = Project::with(&[]);
    project.write(
        "key.c",
        "int is_key(const char *text) {\n \
         for (int i = 0; i < 20; i++) if (text[i] != 'a' + i * i % 23) return 0;\n return 1;\n}\n",
    );
    project.generate("key.c --execs 30000").assert_full_coverage();
}

#[test]
fn a_text_that_one_function_accepts_is_given_to_its_sibling() {
    let project = Project::with(&[]);
    project.write(
        "code.h",
        "int code_check(const char *text);\nint code_level(const char *text, int *level);\n",
    );
    project.write(
        "code.c",
        "#include \"code.h\"\nint code_check(const char *text) {\n \
         for (int i = 0; i < 9; i++) if (text[i] != 'a' + i * i % 23) return 0;\n return 1;\n}\n\
         int code_level(const char *text, int *level) {\n unsigned sum = 0, wanted = 0;\n \
         for (int i = 0; i < 9 && text[i]; i++) sum = sum * 31 + (unsigned char)text[i];\n \
         for (int i = 0; i < 9; i++) wanted = wanted * 31 + 'a' + i * i % 23;\n \
         if (sum * sum * sum != wanted * wanted * wanted) return 0;\n *level = 3;\n return 1;\n}\n",
    );
    project.generate("code.c --public-only --execs 30000").assert_full_coverage();
}

#[test]
fn each_caller_of_a_shared_scanner_gets_past_it() {
    generate("shared_scanner.c", "--public-only --goal branches --policy fuzz --execs 400000")
        .1
        .assert_full_coverage();
}

#[test]
fn a_flexible_array_gets_no_elements_where_c_cannot_give_it_any() {
    let project = Project::with(&[]);
    project.write(
        "frames.c",
        "struct frame { unsigned size; unsigned char data[]; };\n\
         struct packet { int kind; struct frame body; };\n\
         int first(const struct frame *frame) { return frame->size > 0 && frame->data[frame->size - 1] == 7; }\n\
         int kind(const struct packet *packet) { if (packet->body.size > 2) return packet->kind; return 0; }\n\
         int large(const struct frame *frames, unsigned count) { return count > 1 && frames[1].size > 3; }\n",
    );
    project.generate("frames.c --execs 3000 --goal branches");
    assert!(project.shell(&exported(&project, "c", "t")).success().stdout.contains(" 0 failed"));
    assert!(
        project.read("t/test_frames.c").contains(".data = "),
        "a frame by itself still has its data"
    );
}
