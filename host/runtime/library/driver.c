/* The `main` of a library under test. It carries out the steps of one test, and reports what its
 * checks find. It decides nothing: covhound has chosen the calls and their arguments, and compares
 * the report with what it expects.
 *
 * It is one translation unit, in which each part builds on those above it:
 *
 * - platform.h: what it needs of a worker or of a fresh process.
 * - program.h: the instructions of a test.
 * - state.c: its own memory, and the test's variables.
 * - events.c: what it tells the search about a run.
 * - calling.c: one call of the library.
 * - doubles/: stubs, their storage, the heap, streams and files. Exported tests get the same
 *   code, without the parts under COVHOUND_DRIVER, so a test meets the same behaviour in both.
 * - integers.c: reading and writing integers of any width.
 * - report.c: the lines of the report.
 * - machine.c: what each instruction does. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "doubles/stubs.h"
#include "platform.h"
#include "program.h"

#include "state.c"

#include "events.c"

#include "calling.c"

/* These are what doubles/ needs beside reserve_zeros and cut_call_short. */
#define COVHOUND_DRIVER
#define give_up covhound_reject
#define system_release covhound_release

static void *system_allocate(size_t size, void *caller) {
    /* Whether a larger block is granted depends on the machine, so no test may rely on one. */
    enum { LARGEST_BLOCK = 16 << 20 };
    if (size > LARGEST_BLOCK) covhound_reject("the code under test asks for a huge block");
    return covhound_allocate(size, caller);
}

#include "doubles/blocks.c"
#include "doubles/log.c"
#include "doubles/outputs.c"
#include "doubles/storage.c"
#include "doubles/streams.c"
#include "doubles/stubs.c"

#include "integers.c"

#include "report.c"

#include "machine.c"

static void map_registers(void) {
    enum { PAGE_SIZE = 4096 };
    for (const struct covhound_register *each = covhound_registers; each->size; each++) {
        if (!covhound_symbols[each->symbol]) continue;
        uintptr_t start = (uintptr_t)symbol(each->symbol);
        for (uintptr_t page = start & -PAGE_SIZE; page < start + each->size; page += PAGE_SIZE)
            covhound_map_page(page);
    }
}

static void begin(const struct instruction *first) {
    is_observed = first->small & IS_OBSERVED;
    is_recorded = first->small & IS_RECORDED;
    echoes_report = first->small & ECHOES_REPORT;
    wants_events = covhound_wants_events();
    if (first->small & IS_DOUBTFUL) covhound_doubt();
    if (first->small & IS_GUESSED) covhound_guess();
    if (first->small & PASSES_NULL) covhound_passes_null();
    if (first->small & MAY_WAIT) covhound_may_wait();
    variable_count = first->index;
    variables = reserve_zeros((variable_count + 1) * sizeof *variables);
    map_registers();
}

static const struct instruction *after(const struct instruction *at) {
    bool has_blob = at->operation == BLOB || at->operation == LITERAL;
    return at + 1 + (has_blob ? at->index / sizeof *at + 1 : 0);
}

/* Carries out the instructions of one step. Returns false if it has to be skipped. */
static bool run_step(const struct instruction *at, const struct instruction *end) {
    for (; at < end; at = after(at)) {
        if (at->operation < CALL) {
            if (!move_value(at)) return false;
        } else if (at->operation == CALL) {
            /* What follows a call that did not return would not be reached by its caller either. */
            if (ending != RETURNED && !is_recorded) return false;
            call(at);
        } else if (at->operation <= CLOSE) {
            if (!track_handle(at)) return false;
        } else if (at->operation <= GIVE_STDIN) {
            script(at);
        } else {
            observe(at);
        }
    }
    return true;
}

int main(void) {
    const struct instruction *first = covhound_program();
    /* An input without a test has no instructions at all. */
    if (!first) covhound_finish();
    begin(first);

    const struct instruction *step = first + 1;
    while (step->operation == STEP) {
        const struct instruction *next = (const void *)((const char *)first + step->wide);
        bool is_action = step->small == ACTION;
        current_step = step->index;
        stack_size = argument_count = 0;
        made_in_step = NULL;
        if (is_action) covhound_note_outcome(current_step, DONE);

        if (!run_step(step + 1, next)) {
            if (made_in_step) *made_in_step = (struct variable){0};
            if (is_action) covhound_note_outcome(current_step, UNUSED);
            /* A check always has its line. A skipped step gets one that no test expects. */
            if (is_observed && step->small != NO_LINE) report_letter(is_action ? '!' : '?');
        }
        step = next;
    }
    covhound_finish();
}
