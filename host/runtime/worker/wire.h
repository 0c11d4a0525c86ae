/* What a worker and covhound exchange. src/exec/wire/ is the other side of this file.
 *
 * A worker starts with a socket as descriptor 0, the batch as 1 and its results as 2. It answers
 * each command on the socket with one byte, once the results are written. */

enum {
    MAX_READS = 4096,
    MAX_COMPARISONS = 16384,
    MAX_NOTES = 1 << 16,
    MAX_VALUES = 1 << 16,
    MAX_SLOTS = 1 << 13
};

struct span {
    uint64_t start, size;
};

/* The start of the batch. Each `_at` is an offset into the batch. */
struct layout {
    struct span code;
    uint32_t counter_spans, counter_spans_at; /* gcov's counters, taken as one array */
    uint32_t state_spans, state_spans_at;     /* the subject's own globals */
    uint32_t scalar_spans, scalar_spans_at;   /* those of them that are a number or a few */
    uint32_t thresholds, thresholds_at; /* an int32_t each, rising: what the source compares with */
    /* One uint32_t a counter. A run's signature is the sum of weight times count, and is zero
     * unless the run took a new arc. A count above its ceiling is news too. */
    uint32_t weights_at, doubtful_weights_at, ceilings_at;
    uint32_t largest_record;
};

enum {
    WANT_COUNTERS = 1,
    WANT_READS = 2,
    WANT_COMPARISONS = 4,
    DISTURB = 8,
    WANT_OUTPUT = 16,
    FORK = 32
};

/* Run the inputs from first up to end. */
struct command {
    uint32_t first, end, flags;
    uint32_t inputs_at; /* an offset for each input */
    uint64_t max_steps, max_heap, max_output, max_reads_past_end;
};

/* Followed by each value's 8 bytes, then a byte a value that is 1 for a double, then blobs: stdin,
 * each argument, each variable as NAME=value, and each file's name and content.
 * A blob is a uint32_t size, bytes and a NUL. */
struct input {
    uint32_t size, values, arguments;
    uint16_t files, variables;
    uint32_t known_reads;    /* left out of the log of reads */
    uint32_t shared_values;  /* with the input before it; 0 unless the run may be resumed */
    uint32_t mutant;         /* a slot in the high half and a variant in the low one; 0 for none */
    uint32_t most_decisions; /* 0 for no limit */
};

/* The start of the results. Records follow. */
struct results {
    uint32_t done, size;
    uint32_t retiring; /* this process is unfit to go on, and has ended */
    uint32_t forks;
};

enum end {
    EXITED,
    ABORTED,
    CRASHED,
    TOO_MANY_STEPS,
    ENDLESS_READS,
    BLOCKED,
    TOO_MUCH_OUTPUT,
    TOO_MUCH_MEMORY,
    TOO_MANY_PROCESSES,
    UNFIT,
    REFUSED,
};
/* The code of a refused run. */
enum { LEFT_CONFINEMENT, SLEPT_LONG, CHANGED_PROCESS };
enum { DOUBTFUL = 1, STARVED = 2, ALL_COUNTERS = 4, GUESSED = 8 };

/* Followed by counts, reads, comparisons, a kind for each value read, a bit for each slot, and
 * notes; padded to 8. */
struct record {
    uint8_t end, code, flags, unused; /* code: the exit status or the signal */
    uint32_t place;                   /* an address in the code, or for a hang a counter */
    uint64_t steps, effort;           /* counted arcs; all other work, in steps of like cost */
    uint32_t signature, output_hash;
    uint32_t counts, reads, comparisons, kinds, notes;
    uint32_t stdin_used; /* UINT32_MAX if the input was killed */
    uint32_t size, reached, path, decisions;
};

struct count {
    uint32_t counter, count;
};

enum {
    CHANNEL_VALUES,
    CHANNEL_STDIN,
    CHANNEL_FIRST_FILE,
    CHANNEL_FIRST_VARIABLE = 0x100,
    CHANNEL_UNSET_VARIABLE = 0x1ff
};
enum want { WANT_VALUE, WANT_FORMAT, WANT_LINE, WANT_BYTES, WANT_FILE, WANT_VARIABLE };

struct read {
    uint64_t state; /* a hash of the subject's globals */
    uint32_t site, start, end;
    uint32_t detail; /* a kind, a size, or where the notes hold a format or the name of a file or
                        variable */
    uint32_t region; /* a hash of where the scalars lie among the thresholds */
    uint16_t channel, want;
};

enum { COMPARED_REALS = 16, COMPARED_TEXT = 17, COMPARED_BYTES = 18 };

struct comparison {
    uint64_t left, right; /* for text and bytes, an offset into the notes, with the size above it */
    uint32_t site, outcome;
    uint16_t kind; /* the integers' size, or one of the above */
    uint16_t visit;
    uint32_t right_is_constant;
};

_Static_assert(sizeof(struct layout) == 64 && sizeof(struct command) == 48, "see src/exec/wire/");
_Static_assert(sizeof(struct record) == 72 && sizeof(struct read) == 32, "see src/exec/wire/");
_Static_assert(sizeof(struct comparison) == 32 && sizeof(struct input) == 32, "see src/exec/wire/");
