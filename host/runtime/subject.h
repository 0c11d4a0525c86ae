/* The limits and facts about a subject's surroundings that workers and fresh processes share. */

/* An input sets at most this many environment variables. host/src/model/input.rs has the same
 * limit. */
enum { MAX_VARIABLES = 16 };

/* An exported test of a whole program really sleeps, so an input may not sleep for longer than
 * this. */
#define LONGEST_SLEEP SECOND

/* A virtual clock moves on by this many nanoseconds each time it is read, so that a loop which
 * waits for it ends. */
enum { CLOCK_STEP = 100000, DISTURBED_CLOCK_STEP = 170001 };

#define TIME_ZONE "TZ=UTC0"

/* Facts about the subject. host/src/frontend/c/link.rs has the linker define each name only if the
 * fact holds, so the runtime need not be compiled again for each subject. The address of an
 * undefined weak name is NULL, so `if (covhound_uses_time_zone)` tests the fact. */
extern const char covhound_tests_functions[] __attribute__((weak));
extern const char covhound_uses_time_zone[] __attribute__((weak));
