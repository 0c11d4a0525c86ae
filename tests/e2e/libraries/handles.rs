//! The ways in which libraries have their handles opened and configured.

use covhound_tests::{Project, Results};

use super::{Statements, assert_passes_without_warning, exported};

/// Generates public tests for a library of one source, and runs them once they are exported.
fn public_tests(header: &str, source: &str) -> (Results, Statements) {
    let project = Project::with(&[]);
    project.write("unit.h", header);
    project.write("unit.c", format!("#include <string.h>\n#include \"unit.h\"\n{source}"));
    let results = project.generate("unit.c --public-only --execs 30000");
    assert_passes_without_warning(project.shell(&exported(&project, "c", "tests")));
    (results, Statements::of(&project))
}

#[test]
fn a_member_that_opening_clears_is_set_afterwards() {
    let (results, tests) = public_tests(
        "struct link { int sent; int limit; };\n\
         void link_init(struct link *link);\nint link_send(struct link *link);\n",
        "void link_init(struct link *link) { memset(link, 0, sizeof *link); }\n\
         int link_send(struct link *link) {\n link->sent++;\n \
         if (link->limit == 4711) return -1;\n return link->sent;\n}\n",
    );
    results.assert_full_coverage();
    tests.assert_one_holds(&["link_init(&link);", "link.limit = 4711;"]);
}

#[test]
fn a_struct_that_a_call_fills_is_passed_on() {
    let (results, tests) = public_tests(
        "struct scanner { int position; };\nstruct token { int kind; int start; };\n\
         void scanner_init(struct scanner *scanner);\nvoid token_init(struct token *token);\n\
         void scanner_next(struct scanner *scanner, struct token *token);\n\
         int token_weight(const struct token *token);\n",
        "void scanner_init(struct scanner *scanner) { memset(scanner, 0, sizeof *scanner); }\n\
         void token_init(struct token *token) { token->kind = 0; token->start = 0; }\n\
         void scanner_next(struct scanner *scanner, struct token *token) {\n \
         token->kind = 7;\n token->start = scanner->position++;\n}\n\
         int token_weight(const struct token *token) {\n \
         if (token->kind == 7) return token->start;\n return -1;\n}\n",
    );
    results.assert_full_coverage();
    tests.assert_one_holds(&["scanner_next(&scanner, &token);", "token_weight(&token)"]);
}

#[test]
fn the_result_after_an_error_label_is_not_taken_for_success() {
    let (results, tests) = public_tests(
        "struct pump { int rate; int strokes; };\n\
         int pump_init(struct pump *pump, int rate);\nint pump_stroke(struct pump *pump);\n",
        "int pump_init(struct pump *pump, int rate) {\n memset(pump, 0, sizeof *pump);\n \
         if (rate != 60) goto error;\n pump->rate = rate;\n return 1;\nerror:\n return 0;\n}\n\
         int pump_stroke(struct pump *pump) {\n \
         if (++pump->strokes > 1) return 600 / pump->rate;\n return 0;\n}\n",
    );
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
    tests.assert_one_holds(&["pump_init(&pump, 60)", "pump_stroke(&pump)", ", 10);"]);
}

#[test]
fn the_sizes_of_a_device_are_chosen_to_fit_each_other() {
    let (results, tests) = public_tests(
        "struct chip { unsigned page_size, block_size, block_count, total_size; };\n\
         struct volume { unsigned pages; };\n\
         int volume_mount(struct volume *volume, const struct chip *chip);\n",
        "int volume_mount(struct volume *volume, const struct chip *chip) {\n \
         memset(volume, 0, sizeof *volume);\n \
         unsigned rest = chip->block_size % (chip->page_size | !chip->page_size);\n \
         int is_plausible = (chip->page_size >= 16) & (chip->block_size > chip->page_size) & !rest\n \
         & (chip->block_count >= 4) & (chip->total_size / (chip->block_size | !chip->block_size) == chip->block_count);\n \
         if (!is_plausible) return -1;\n volume->pages = chip->total_size / chip->page_size;\n return 0;\n}\n",
    );
    results.assert_full_coverage();
    tests.assert_one_holds(&[".block_count = ", "CHECK_INT(volume_mount(&volume, &chip), 0);"]);
}

#[test]
fn locking_a_mutex_twice_makes_neither_a_test_nor_a_finding() {
    let (results, tests) = public_tests(
        "#include <pthread.h>\nstruct gate { pthread_mutex_t mutex; int entries; };\n\
         void gate_init(struct gate *gate);\n\
         int gate_enter(struct gate *gate);\nvoid gate_leave(struct gate *gate);\n",
        "void gate_init(struct gate *gate) { pthread_mutex_init(&gate->mutex, 0); gate->entries = 0; }\n\
         int gate_enter(struct gate *gate) {\n pthread_mutex_lock(&gate->mutex);\n \
         if (++gate->entries > 1) return 1;\n return 0;\n}\n\
         void gate_leave(struct gate *gate) { pthread_mutex_unlock(&gate->mutex); }\n",
    );
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
    tests.assert_one_holds(&["gate_enter(", "gate_leave(", ", 1);"]);
}

#[test]
fn formatting_a_device_that_is_mounted_leads_to_no_finding() {
    let (results, _) = public_tests(
        "struct disk { int serial; int writes; };\nint disk_format(struct disk *disk);\n\
         int disk_mount(struct disk *disk);\nint disk_write(struct disk *disk);\n\
         void disk_unmount(struct disk *disk);\n",
        "static int serial;\n\
         int disk_format(struct disk *disk) { memset(disk, 0, sizeof *disk); serial++; return 0; }\n\
         int disk_mount(struct disk *disk) {\n memset(disk, 0, sizeof *disk);\n \
         if (!serial) return -1;\n disk->serial = serial;\n return 0;\n}\n\
         int disk_write(struct disk *disk) { return ++disk->writes / (disk->serial == serial); }\n\
         void disk_unmount(struct disk *disk) { disk->serial = 0; }\n",
    );
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
}

#[test]
fn buffers_that_share_a_length_keep_it() {
    let (results, _) = public_tests(
        "int mix(const unsigned char *left, const unsigned char *right, unsigned len);\n",
        "int mix(const unsigned char *left, const unsigned char *right, unsigned len) {\n \
         int sum = 0;\n for (unsigned i = 0; i < len; i++) sum += left[i] ^ right[i];\n \
         return sum;\n}\n",
    );
    results.assert_full_coverage();
    assert_eq!(results.findings(), []);
}
