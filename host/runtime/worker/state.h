/* All that a worker remembers.
 *
 * It lies at fixed addresses far from the program's image. So the whole image can be restored
 * between inputs, an index out of bounds finds nothing of ours, and every pointer that the subject
 * sees is the same in every worker. For that reason the runtime has no writable globals. */

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define WORKER_ADDRESS 0x2000000000
#define INPUT_ADDRESS 0x2100000000
#define SCRATCH_ADDRESS 0x2200000000
#define PLACES_ADDRESS 0x2300000000
#define HEAP_ADDRESS 0x3000000000
#define STACK_TOP 0x4000000000
#define INPUT_ROOM (64 * MIB)
#define HEAP_ROOM (320 * MIB)
#define STACK_ROOM (8 * MIB)

enum { SOCKET = 3 };
enum {
    MAX_ARGUMENTS = 256,
    MAX_FILES = 16,
    MAX_OPEN = 64,
    MAX_EXIT_HANDLERS = 32,
    SIZE_CLASSES = 128,
    MAX_PLACES = 256
};

struct blob {
    char *bytes;
    size_t size;
};

struct open_file {
    FILE *stream; /* NULL for a bare descriptor */
    int descriptor, channel;
};

/* The part that is zero at the start of each input. */
struct run {
    struct record record;
    struct path path;
    uint32_t mutant, places;
    uint32_t known_reads, reads_seen, reads_past_end, failed_scans;
    const uint64_t *values;
    const uint8_t *value_is_real;
    uint32_t value_count, values_read;
    struct blob stdin_text;
    size_t stdin_given, output_size;
    int argument_count, variable_count, file_count, open_count, exit_handler_count;
    size_t heap_used, mapped_by_subject;
    int64_t slept, clock_reads;
    size_t stdin_at_call;
    /* How often the confinement has refused a call, and where the subject was the first time. */
    volatile int refusals;
    const void *volatile refused_at;
    const void *overslept_at;
    char *strtok_rest;
    struct comparison *undecided;
    volatile uint32_t ticks;
    bool touched_folder, touched_signals, touched_rand, touched_stdin, started_getopt,
        ran_destructors, unwinding, may_wait;
};

enum { MAX_SNAPSHOTS = 16 };
/* Beyond these sizes it is cheaper to hand pages back than to clear or copy them. */
enum { KEPT_STACK = 64 * KIB, KEPT_HEAP = 4 * MIB, COPIED_IMAGE = 1 * MIB };

/* A run, paused just before it reads a value. */
struct snapshot {
    struct run run;
    jmp_buf registers;
    size_t stack_size;
    char stack[KEPT_STACK], image[];
};

/* Why the subject's stack was left. */
enum { FINISHED = 1, PAUSED };

struct worker {
    struct run run;
    volatile bool running;
    struct command command;
    const char *batch;
    const struct layout *layout;
    struct span code; /* the layout's, one load nearer */
    struct results *results;
    size_t results_room;
    pid_t process;
    timer_t ticker;
    jmp_buf launch, back, unwound;

    struct blob image_copy;
    size_t input_size, stack_mapped, heap_mapped;
    FILE *in, *out, *err;
    int folder, captured_output;
    uint8_t *visits; /* for each comparison site */

    char *scratch;
    uint32_t places_mapped;

    char *snapshots;
    int snapshot_count, pause_count;
    uint32_t pauses[MAX_SNAPSHOTS]; /* counts of values read, the next one last */

    char *arguments[MAX_ARGUMENTS + MAX_VARIABLES + 4];
    struct blob variables[MAX_VARIABLES];
    struct blob file_names[MAX_FILES];
    struct open_file open[MAX_OPEN];
    void (*exit_handlers[MAX_EXIT_HANDLERS])(void);
    struct block *free_blocks[SIZE_CLASSES];

    struct read reads[MAX_READS];
    struct comparison comparisons[MAX_COMPARISONS];
    uint8_t kinds[MAX_VALUES], reached[MAX_SLOTS / 8];
    size_t reached_size;
    char notes[MAX_NOTES];
    char stdin_buffer[4096], stdout_buffer[4096];
    char signal_stack[256 * KIB];
};

#define W ((struct worker *)WORKER_ADDRESS)
#define RUN (&W->run)
#define CALLER __builtin_return_address(0)
#define NORETURN __attribute__((noreturn))

/* Ends the current input. `place` is an address in the subject's code, or NULL. */
NORETURN static void finish(enum end end, int code, const void *place);

static bool asked(uint32_t flag) {
    return W->command.flags & flag;
}

static const void *in_batch(uint32_t offset) {
    return W->batch + offset;
}

static bool in_subject(const void *address) {
    return (uintptr_t)address - W->code.start < W->code.size;
}

/* The input leans on something that a test should not: it is kept only if no other will do. */
static void doubt(void) {
    RUN->record.flags |= DOUBTFUL;
}

/* What unused memory holds. As in a real process, the stack starts as junk and the heap as zeros.
 */
static int stack_filler(void) {
    return asked(DISTURB) ? 0 : 0x5b;
}
static int heap_filler(void) {
    return asked(DISTURB) ? 0xa5 : 0;
}

/* The worker cannot go on, through no fault of the subject. Its socket carries the reason. */
NORETURN static void give_up(const char *what) {
    dprintf(SOCKET, "!%s: %s", what, strerror(errno));
    _exit(70);
}

static void *map(uintptr_t address, size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
    void *mapped = mmap((void *)address, size, protection, flags, -1, 0);
    if (mapped == MAP_FAILED) give_up("mmap");
    return mapped;
}

/* Copies bytes into the record's notes and returns where, or -1 if they are full. */
static int64_t note(const void *bytes, size_t size) {
    uint32_t at = RUN->record.notes;
    if (size + 1 > MAX_NOTES - at) return -1;
    memcpy(W->notes + at, bytes, size);
    W->notes[at + size] = 0;
    RUN->record.notes += size + 1;
    return at;
}
