/* A worker's state, and the small helpers that all its parts use.
 *
 * The state lies at fixed addresses far from the program's image, by which we mean its writable
 * globals. So the whole image can be restored between inputs, an index out of bounds finds nothing
 * of ours, and every pointer that the subject sees is the same in every worker. For that reason the
 * worker must have no writable globals: what it needs to remember goes into `struct worker`. */

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* `unit` must be a power of two. */
#define ROUND_UP(number, unit) (((number) + (unit)-1) & -(unit))
/* This evaluates an argument twice. */
#define SMALLER(one, other) ((one) < (other) ? (one) : (other))

#if __SIZEOF_POINTER__ == 8
#define WORKER_ADDRESS 0x2000000000
#define INPUT_ADDRESS 0x2100000000
#define SCRATCH_ADDRESS 0x2200000000
#define PLACES_ADDRESS 0x2300000000
#define HEAP_ADDRESS 0x3000000000
#define STACK_TOP 0x4000000000
#else
/* With 32 bits, these share the address space with the registers of a microcontroller, which a
 * library's tests map. They lie in the range that a Cortex-M keeps for external memory. */
#define WORKER_ADDRESS 0x6a000000u
#define SCRATCH_ADDRESS 0x6b000000u
#define INPUT_ADDRESS 0x6d000000u
#define PLACES_ADDRESS 0x72000000u
#define HEAP_ADDRESS 0x79000000u
#define STACK_TOP 0x8f000000u
#endif
#define INPUT_ROOM (64 * MIB)
#define HEAP_ROOM (320 * MIB)
#define STACK_ROOM (8 * MIB)

/* The socket moves to this descriptor, out of the way of the subject's standard streams. */
enum { SOCKET = 3 };

/* The exit statuses of a worker that cannot go on. */
enum { STATUS_GAVE_UP = 70, STATUS_DAMAGED = 71 };

enum {
    MAX_ARGUMENTS = 256,
    MAX_FILES = 16,
    MAX_OPEN = 64,
    MAX_EXIT_HANDLERS = 4096,
    SIZE_CLASSES = 128,
    PLACE_CLASS_COUNT = 3,
    MAX_GAPS = 16,
    MAX_PAGES = 1024
};

struct blob {
    char *bytes;
    size_t size;
};

struct open_file {
    FILE *stream; /* This is NULL for a bare descriptor. */
    int descriptor, channel;
    const void *owner; /* This is the object of C++'s library that holds the stream, or NULL. */
};

struct exit_handler {
    void (*function)(void *);
    void *argument;
};

/* The channel of a file or a variable that is not part of the input. */
enum { NO_CHANNEL = -1 };
enum { NO_DESCRIPTOR = -1 };

/* The state of the current input. It starts afresh for each, and a snapshot copies it whole. */
struct run {
    struct record record;
    struct path path;
    uint32_t mutant, bad_indices;
    const void *undefined_at;           /* The first undefined operation was here. */
    const void *program;                /* This is the test of a library, or NULL. */
    uint32_t places[PLACE_CLASS_COUNT]; /* covhound_place has used this many pieces of each size. */
    struct blob gaps[MAX_GAPS];         /* These lie between variables and their unmapped pages. */
    uint32_t gap_count;
    uint32_t pages_cleared; /* This many of the pages of registers have been cleared. */
    uint32_t known_reads, reads_seen, reads_past_end, failed_scans;

    const uint64_t *values;
    const uint8_t *value_is_real;
    uint32_t value_count, values_read;
    struct blob stdin_text;
    size_t stdin_given; /* This includes what stdio has buffered and the subject has yet to read. */
    size_t output_size;

    /* These are the lengths of arrays in `struct worker`. */
    int argument_count, variable_count, file_count, open_count, exit_handler_count;
    size_t heap_used, mapped_by_subject;
    int64_t slept, clock_reads;
    size_t captured_size; /* The driver's current call has printed this many bytes. */

    /* How often the confinement has refused a call, and where the subject was the first time. */
    volatile int refusals;
    const void *volatile refused_at;
    const void *overslept_at; /* Here the subject's sleeps came to more than LONGEST_SLEEP. */
    char *strtok_rest;
    struct comparison *undecided; /* This comparison is logged, but its outcome is still to come. */
    volatile uint32_t ticks;

    /* What the subject has touched is reset after the run. */
    bool touched_folder, touched_signals, touched_rand;
    bool opened_for_writing;
    bool is_capturing;  /* What the subject prints goes to `captured`, and is not hashed. */
    bool passes_null;   /* The test passes a null pointer, so a crash near that is no finding. */
    bool is_extracting; /* A read from a stream of C++ is under way, and has been logged. */
    bool started_getopt, ran_destructors;
    bool unwinding; /* subject_frame is walking the stack, which may fault. */
    bool may_wait;  /* The subject may be polling a hardware register, so a hang is no finding. */
};

enum { MAX_SNAPSHOTS = 16 };

/* Beyond these sizes it is cheaper to hand pages back than to clear or copy them. */
enum { KEPT_STACK = 64 * KIB, KEPT_HEAP = 4 * MIB, COPIED_IMAGE = 1 * MIB };

/* A run, paused just before it reads a value. */
struct snapshot {
    struct run run;
    jmp_buf registers;
    size_t stack_size;
    char stack[KEPT_STACK];
    char image[];
};

/* What a jump to `W->back` passes, to say why the subject's stack was left. */
enum { FINISHED = 1, PAUSED };

struct worker {
    struct run run;
    volatile bool running; /* A signal that comes while this is false is not the subject's. */
    struct command command;
    const char *batch;
    const struct layout *layout;
    struct span code; /* This copy of the layout's field saves a load at every comparison. */
    const void *watched_site; /* This is the command's, or NULL if all sites are logged. */
    struct results *results;
    size_t results_room;
    pid_t process; /* This process runs the input. Any other is one that the subject forked. */
    timer_t ticker;
    jmp_buf launch;  /* This leads onto the subject's stack, to start an input. */
    jmp_buf back;    /* This leads back to the worker's own stack. */
    jmp_buf unwound; /* This leads out of a fault in subject_frame. */

    struct blob image_copy;
    size_t input_size, stack_mapped, heap_mapped;
    FILE *in, *out, *err;
    int folder, captured_output; /* Both are descriptors. */
    uint8_t *visits;             /* This counts the run's visits to each comparison site. */

    /* These are functions of C++'s library that cpp_streams.c replaces, once it has found them. */
    void *open_cpp_file, *close_cpp_file, *fill_from_cpp_file;
    int lost_exceptions;

    char *scratch;
    uint32_t places_mapped[PLACE_CLASS_COUNT];
    uint32_t page_count;
    uintptr_t pages[MAX_PAGES]; /* These have been mapped for registers. */

    char *snapshots;
    int snapshot_count, pause_count;
    /* The run pauses when it has read this many values. The next pause is the last entry. */
    uint32_t pauses[MAX_SNAPSHOTS];

    /* This holds argv and then environ. The four more are argv[0], the time zone and two NULLs. */
    char *arguments[MAX_ARGUMENTS + MAX_VARIABLES + 4];
    struct blob variables[MAX_VARIABLES];
    struct blob file_names[MAX_FILES];
    struct open_file open[MAX_OPEN];
    struct exit_handler exit_handlers[MAX_EXIT_HANDLERS];
    struct block *free_blocks[SIZE_CLASSES];

    /* These logs are appended to the run's record, which holds their lengths. */
    struct read reads[MAX_READS];
    struct comparison comparisons[MAX_COMPARISONS];
    uint8_t kinds[MAX_VALUES];
    uint8_t reached[MAX_SLOTS / CHAR_BIT];
    size_t reached_size; /* This much of `reached` must be cleared for the next run. */
    char notes[MAX_NOTES];

    char stdin_buffer[4096], stdout_buffer[4096], captured[4096];
    char signal_stack[256 * KIB];
};

#define W ((struct worker *)WORKER_ADDRESS)
#define RUN (&W->run)
/* In a hook, this is the place in the subject that called it. */
#define CALLER __builtin_return_address(0)
/* As a place, this stands for the last call that the subject made, which is slow to find. */
#define INNERMOST_CALL ((void *)1)
#define NORETURN __attribute__((noreturn))

/* Ends the current input. `place` is an address in the subject's code, or NULL. */
NORETURN static void finish(enum end end, int code, const void *place);

/* Whether the current command has any of these flags. */
static bool asked(uint32_t flags) {
    return W->command.flags & flags;
}

static const void *in_batch(uint32_t offset) {
    return W->batch + offset;
}

static const char *start_of(struct span span) {
    return (const char *)(uintptr_t)span.start;
}

static bool in_subject(const void *address) {
    return (uintptr_t)address - W->code.start < W->code.size;
}

/* Marks the input as relying on something that a test should not, such as undefined behaviour.
 * covhound keeps such an input only if no other covers the same code. */
static void doubt(void) {
    RUN->record.flags |= DOUBTFUL;
}

static void note_undefined(const void *place) {
    doubt();
    if (!RUN->undefined_at) RUN->undefined_at = place;
}

/* What unused memory holds. As in a real process, the stack starts as junk and the heap as zeros.
 * A disturbed run has it the other way round, which exposes a read of uninitialised memory. */
enum { STACK_JUNK = 0x5b, HEAP_JUNK = 0xa5 };

static int stack_filler(void) {
    return asked(DISTURB) ? 0 : STACK_JUNK;
}

static int heap_filler(void) {
    return asked(DISTURB) ? HEAP_JUNK : 0;
}

/* Ends a worker that cannot go on through no fault of the subject, and tells covhound why. */
NORETURN static void give_up(const char *what) {
    dprintf(SOCKET, "!%s: %s", what, strerror(errno));
    _exit(STATUS_GAVE_UP);
}

/* Maps fresh zeros in place of whatever is at `address`, or anywhere if that is 0. */
static void *map(uintptr_t address, size_t size, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0);
    void *mapped = mmap((void *)address, size, protection, flags, -1, 0);
    if (mapped == MAP_FAILED) give_up("mmap");
    return mapped;
}

/* Adds bytes and a NUL to the record's notes. Returns their offset, or -1 if they do not fit. */
static int64_t note(const void *bytes, size_t size) {
    uint32_t at = RUN->record.notes;
    if (size + 1 > MAX_NOTES - at) return -1;
    memcpy(W->notes + at, bytes, size);
    W->notes[at + size] = 0;
    RUN->record.notes += size + 1;
    return at;
}
