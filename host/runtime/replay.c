/* Surrounds a subject in a fresh process. The subject's calls to NAME go to hook_NAME.
 *
 * COVHOUND_DISTURB, a number from 1 to 255, stands for another day on another machine. It shifts
 * the clocks, fills unused stack with that byte and changes what variation.c lists, so that a
 * result which depends on any of them shows it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "subject.h"

#define VARIABLE_PREFIX "COVHOUND_ENV_"

void __gcov_dump(void) __attribute__((weak));

static int disturbance;
static int64_t calendar_shift, slept;
static char **first_environment, *test_environment[MAX_VARIABLES + 2];

#include "variation.c"

/* A library's clocks start at a whole second, and move only by being read and by sleeps, as in its
 * exported tests. */
static int64_t read_library_clock(clockid_t clock) {
    static int64_t start, reads;
    if (!start) start = time(NULL) * SECOND;
    int64_t creep = ++reads * (disturbance ? 170001 : 100000);
    return creep + (clock == CLOCK_REALTIME ? start : (1 + 977 * disturbance) * SECOND);
}

static int64_t read_clock(clockid_t clock) {
    consult_chance();
    int64_t shift = slept + (clock == CLOCK_REALTIME ? calendar_shift : 0);
    if (covhound_tests_functions) return read_library_clock(clock) + shift;
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec + shift;
}

static void pass_time(int64_t nanoseconds) {
    slept += nanoseconds;
    /* Only a run that confirms a new test is disturbed, so a stored test that sleeps longer can
     * still be checked. */
    if (disturbance && !covhound_tests_functions && slept > LONGEST_SLEEP) raise(SIGKILL);
}

/* C++'s clocks read the time inside their library, past the hooks. */
int64_t hook__ZNSt6chrono3_V212system_clock3nowEv(void) {
    return read_clock(CLOCK_REALTIME);
}
int64_t hook__ZNSt6chrono3_V212steady_clock3nowEv(void) {
    return read_clock(CLOCK_MONOTONIC);
}

/* The subject sees only its test's environment, but libgcov reads its folder from there when it
 * writes. */
__attribute__((destructor(101))) static void restore_environment(void) {
    environ = first_environment;
}

static void keep_counts(void) {
    restore_environment();
    if (__gcov_dump) __gcov_dump();
}

static void on_abort(int number) {
    /* libgcov allocates, so on a damaged heap it aborts again, and must not come back here. */
    signal(number, SIG_DFL);
    keep_counts();
    raise(number);
}

void hook__exit(int status) {
    keep_counts();
    _Exit(status);
}

__attribute__((noinline)) static void fill_stack(int byte) {
    char unused[1 << 16];
    memset(unused, byte, sizeof unused);
    __asm__ volatile("" : : "r"(unused) : "memory");
}

/* The test's variables arrive under a prefix, so that none of them can steer covhound's own. */
static void enter_test_environment(void) {
    size_t count = 0;
    if (covhound_uses_time_zone) test_environment[count++] = TIME_ZONE;
    for (char **entry = environ; *entry && count <= MAX_VARIABLES; entry++)
        if (starts_with(*entry, VARIABLE_PREFIX))
            test_environment[count++] = *entry + strlen(VARIABLE_PREFIX);
    first_environment = environ;
    environ = test_environment;
}

__attribute__((constructor(102))) static void read_environment(void) {
    const char *text = getenv("COVHOUND_DISTURB");
    disturbance = text ? atoi(text) : 0;
    start_variation();
    enter_test_environment();
    /* Each unit is 41 days, 5 hours, 7 minutes and 11 seconds, so that every field of a date moves.
     */
    calendar_shift = disturbance % 23 * ((((41 * 24 + 5) * 60 + 7) * 60 + 11) * SECOND);
}

/* An uninitialised local holds what the last call before main left on the stack. Here that is a
 * bare call of signal, as in the simplest harness that keeps gcov's counts on abort, so that such
 * a harness sees the branches that covhound reports. */
__attribute__((constructor(103))) static void catch_aborts(void) {
    signal(SIGABRT, on_abort);
    if (disturbance) fill_stack(disturbance);
}
