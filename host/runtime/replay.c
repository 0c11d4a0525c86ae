/* The runtime of a subject that runs one test in a fresh process. It gives the subject the test's
 * environment, makes its sleeps return at once, and saves gcov's counts if it aborts. The build
 * sends the subject's calls of NAME to hook_NAME, wherever such a function exists.
 *
 * A run is disturbed if COVHOUND_DISTURB holds a number from 1 to 255, which stands for another day
 * on another machine. It shifts the clocks, fills unused stack with that byte and changes what
 * variation.c lists. That exposes a result which depends on any of those. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "subject.h"

#define VARIABLE_PREFIX "COVHOUND_ENV_"

/* This is NULL in a build without gcov. */
void __gcov_dump(void) __attribute__((weak));

/* The number in COVHOUND_DISTURB, or 0 if the run is not disturbed. */
static int disturbance;
/* Both are in nanoseconds. */
static int64_t calendar_shift, slept;
static char **first_environment;
/* The two more entries are for the time zone and the final NULL. */
static char *test_environment[MAX_VARIABLES + 2];

#include "variation.c"

/* A library's clocks start at a whole second, and move only by being read and by sleeps, as in its
 * exported tests. */
static int64_t read_library_clock(clockid_t clock) {
    enum { UPTIME_SECONDS_PER_DISTURBANCE = 977 };
    static int64_t start, reads;
    if (!start) start = time(NULL) * SECOND;
    reads++;
    int64_t elapsed = reads * (disturbance ? DISTURBED_CLOCK_STEP : CLOCK_STEP);
    int64_t origin = clock == CLOCK_REALTIME
                         ? start
                         : (1 + UPTIME_SECONDS_PER_DISTURBANCE * disturbance) * SECOND;
    return elapsed + origin;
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
    /* A new test must not sleep for long, but a stored one that does can still be checked. The
     * disturbance tells them apart, since only the runs that confirm a new test have one. */
    if (disturbance && !covhound_tests_functions && slept > LONGEST_SLEEP) raise(SIGKILL);
}

/* On 32-bit x86, a struct is returned in another way than the number that it holds. */
struct time_point {
    int64_t nanoseconds;
};

/* These are now() of std::chrono's system_clock and steady_clock. They read the time inside the C++
 * library, where the hooks of clock.h do not reach. */
struct time_point hook__ZNSt6chrono3_V212system_clock3nowEv(void) {
    return (struct time_point){read_clock(CLOCK_REALTIME)};
}

struct time_point hook__ZNSt6chrono3_V212steady_clock3nowEv(void) {
    return (struct time_point){read_clock(CLOCK_MONOTONIC)};
}

/* The subject sees only its test's environment. libgcov needs the real one back when it writes the
 * counts, since GCOV_PREFIX there names the folder for them. */
__attribute__((destructor(101))) static void restore_environment(void) {
    environ = first_environment;
}

/* libgcov writes its counts by itself only at a normal exit. */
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
    enum { FILLED_STACK = 64 * 1024 };
    char unused[FILLED_STACK];
    memset(unused, byte, sizeof unused);
    /* Without this, gcc would drop the writes to an array that nothing reads. */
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
    /* The date moves by up to 22 steps. A step is 41 days, 5 hours, 7 minutes and 11 seconds, so
     * that every field of the date changes. */
    enum { CALENDAR_STEPS = 23, STEP_SECONDS = ((41 * 24 + 5) * 60 + 7) * 60 + 11 };
    calendar_shift = disturbance % CALENDAR_STEPS * (STEP_SECONDS * SECOND);
}

/* An uninitialised local holds what the last call before main left on the stack. Here that is a
 * bare call of signal, as in the simplest harness that keeps gcov's counts on abort, so that such
 * a harness sees the branches that covhound reports. */
__attribute__((constructor(103))) static void catch_aborts(void) {
    signal(SIGABRT, on_abort);
    if (disturbance) fill_stack(disturbance);
}
