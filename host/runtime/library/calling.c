/* Makes one call of the library, and comes back from it even if it does not return. */

enum { MOST_ARGUMENTS = 64, OUTPUT_ROOM = 2048 };

/* How the last call ended. */
static enum { RETURNED, HAS_EXITED, WAS_CUT_SHORT } ending;
static int exit_status;
static bool has_succeeded;
static jmp_buf stop_point;

static void *arguments[MOST_ARGUMENTS];
static unsigned argument_count;

static char *output;
/* This is above OUTPUT_ROOM if not all of the output was kept. */
static size_t output_size;

void stub_stop(int status) {
    exit_status = status;
    ending = HAS_EXITED;
    _longjmp(stop_point, 1);
}

void tracked_exit(int status) {
    stub_stop(status);
}

static void cut_call_short(void) {
    ending = WAS_CUT_SHORT;
    _longjmp(stop_point, 1);
}

void stub_halt(void *place) {
    covhound_halt(place);
}

/* A worker's build calls this in place of a loop that only spins, which is how embedded code
 * reports a failed assertion. Waiting for the limit on steps would cost a thousand times more. */
void covhound_spins(void) {
    covhound_halt(__builtin_return_address(0));
}

/* A local that nothing sets then holds this run's junk, and not what the driver left. */
__attribute__((noinline)) static void fill_unused_stack(void) {
    char unused[2048];
    memset(unused, covhound_junk(), sizeof unused);
    __asm__ volatile("" : : "r"(unused) : "memory");
}

typedef void caller_function(void **arguments, void *result);

__attribute__((noinline)) static void call_until_stopped(caller_function *caller, void *result) {
    if (_setjmp(stop_point)) return;
    if (is_observed) fill_unused_stack();
    caller(arguments, result);
}

static void make_call(caller_function *caller, void *result) {
    ending = RETURNED;
    begin_tally();
    if (is_observed) covhound_begin_capture();
    call_until_stopped(caller, result);
    if (is_observed) {
        if (!output) output = reserve_zeros(OUTPUT_ROOM);
        output_size = covhound_end_capture(output, OUTPUT_ROOM);
    }
    report_tally();
}
