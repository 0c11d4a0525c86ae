/* What workers and fresh processes must agree on about a subject's world. */

enum { MAX_VARIABLES = 16 };

/* An exported test of a whole program really sleeps, so an input may not sleep for longer than
 * this. */
#define LONGEST_SLEEP SECOND
#define TIME_ZONE "TZ=UTC0"

/* The linker defines each of these only if it holds, so a name's address is its truth. */
extern const char covhound_tests_functions[] __attribute__((weak));
extern const char covhound_uses_time_zone[] __attribute__((weak));
