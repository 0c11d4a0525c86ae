/* The `main` of a library under test. It draws a sequence of calls and their arguments from the values and stdin,
 * and prints a transcript: the C statements that make those calls, and checks of what they did.
 *
 * A lesser number is always the plainer choice, since that is the way that shrinking goes. */
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "platform.h"
#include "tables.h"

typedef const struct covhound_type type;
typedef const struct covhound_slot slot;
typedef const struct covhound_function function;

/* The exit status of a run that says nothing about the library. */
enum { REJECTED = 97 };
enum { MOST_CALLS = 40, MOST_PARAMETERS = 32, MOST_GLOBALS = 512 };
/* What the arguments of a function that looks at addresses are aligned to. */
enum { EXACT_ALIGNMENT = 64 };

extern const struct covhound_unit *const __start_covhound_units[], *const __stop_covhound_units[];

/* A test calls the functions of one unit. */
static const struct covhound_unit *unit;

static type *type_at(int index) { return &unit->types[index]; }
static bool is_scalar(type *its) { return its->kind >= COVHOUND_BOOL && its->kind <= COVHOUND_REAL; }
static bool is_byte(type *its) { return its->size == 1 && (its->kind == COVHOUND_SIGNED || its->kind == COVHOUND_UNSIGNED); }
/* One call can hand it on to the next. */
static bool is_passed_on(type *its) { return its->kind == COVHOUND_STRUCT || its->kind == COVHOUND_UNION || its->flags & COVHOUND_HANDLED; }

/* One translation unit, each part building on those above it. */
#include "text.c"
#include "objects.c"
#include "scalars.c"
#include "stubs.c"
#include "checks.c"
#include "arguments.c"
#include "calls.c"

/* AddressSanitizer keeps its records of low memory there. frontend/sanitizers.rs looks for the words that this prints. */
static bool is_kept_by_sanitizer(uintptr_t page) {
    extern void __asan_get_shadow_mapping(size_t *scale, size_t *offset) __attribute__((weak));
    if (!__asan_get_shadow_mapping) return false;
    size_t scale, offset;
    __asan_get_shadow_mapping(&scale, &offset);
    bool is_kept = page - offset < offset >> scale;
    if (is_kept) fputs("a register lies in shadow memory\n", stderr);
    return is_kept;
}

static void map_registers(const struct covhound_unit *of) {
    for (slot *global = of->slots + of->first_global; global < of->slots + of->first_global + of->global_count; global++) {
        if (!(global->flags & COVHOUND_REGISTER)) continue;
        uintptr_t start = (uintptr_t)global->address, end = start + of->types[global->type].size;
        for (uintptr_t page = start & -4096; page < end; page += 4096) {
            void *mapped = mmap((void *)page, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
            /* A worker has the page from an earlier run, and a sanitizer has mapped the gap above its own memory. */
            if ((mapped != (void *)page && errno != EEXIST) || is_kept_by_sanitizer(page)) covhound_reject();
            memset((void *)page, 0, 4096);
        }
    }
}

static function *choose_function(void) {
    if (unit) return &unit->functions[choose(unit->function_count, &unit)];
    int count = 0;
    for (const struct covhound_unit *const *each = __start_covhound_units; each < __stop_covhound_units; each++) {
        count += (*each)->function_count;
        map_registers(*each);
    }
    int index = choose(count, &unit);
    for (const struct covhound_unit *const *each = __start_covhound_units; index >= (unit = *each)->function_count; each++)
        index -= unit->function_count;
    return &unit->functions[index];
}

/* A module that has a function to set it up is mostly set up first. */
static void set_up_module(function *first) {
    for (function *each = unit->functions; each < unit->functions + unit->function_count; each++) {
        if (!(each->flags & COVHOUND_SETS_UP) || first->flags & (COVHOUND_SETS_UP | COVHOUND_ENDLESS)) continue;
        if (choose(8, each) == 7) covhound_guess();
        else call(each, NULL, 0);
        return;
    }
}

/* Whether it could pass something on to another call, or take something from one. */
static bool can_be_in_sequence(function *callee) {
    bool has_objects = false;
    for (struct object *object = objects; object < objects + object_count; object++) has_objects |= object->is_offered && object->address;
    bool has_pointer = type_at(callee->result)->kind == COVHOUND_POINTER;
    for (int i = 0; i < callee->count; i++) has_pointer |= type_at(unit->slots[callee->first + i].type)->kind == COVHOUND_POINTER;
    return callee->flags & COVHOUND_HAS_STATE || (has_objects && has_pointer);
}

/* With an argument it tells of each call before it makes it, which shows how a crash came about. */
int main(int argument_count, char **arguments) {
    (void)arguments;
    is_observed = covhound_is_observed();
    announces = argument_count > 1;
    function *next = choose_function();
    set_up_module(next);
    for (int calls = 1; call(next, NULL, 0) && can_be_in_sequence(next) && calls < MOST_CALLS && choose(8, &announces) == 1; calls++)
        if (!can_be_in_sequence(next = choose_function())) break;
    covhound_finish();
}
