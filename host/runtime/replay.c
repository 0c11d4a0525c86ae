/* Surrounds a subject in a fresh process. The subject's calls to NAME go to hook_NAME.
 *
 * COVHOUND_DISTURB, a number from 1 to 255, shifts the clocks and fills unused stack with that
 * byte, so that a result which depends on either shows it. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"

void __gcov_dump(void) __attribute__((weak));

static int disturbance;
static int64_t calendar_shift, slept;
static char **first_environment, *no_environment[1];

static int64_t read_clock(clockid_t clock) {
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec + slept + (clock == CLOCK_REALTIME ? calendar_shift : 0);
}

static void pass_time(int64_t nanoseconds) { slept += nanoseconds; }

/* The subject sees no environment, but libgcov reads its folder from there when it writes. */
__attribute__((destructor(101))) static void restore_environment(void) { environ = first_environment; }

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

__attribute__((constructor(102))) static void read_environment(void) {
    const char *text = getenv("COVHOUND_DISTURB");
    disturbance = text ? atoi(text) : 0;
    first_environment = environ;
    environ = no_environment;
    /* Each unit is 41 days, 5 hours, 7 minutes and 11 seconds, so that every field of a date moves. */
    calendar_shift = disturbance % 23 * ((((41 * 24 + 5) * 60 + 7) * 60 + 11) * SECOND);
}

/* An uninitialised local holds what the last call before main left on the stack. Here that is a
 * bare call of signal, as in the simplest harness that keeps gcov's counts on abort, so that such
 * a harness sees the branches that covhound reports. */
__attribute__((constructor(103))) static void catch_aborts(void) {
    signal(SIGABRT, on_abort);
    if (disturbance) fill_stack(disturbance);
}
