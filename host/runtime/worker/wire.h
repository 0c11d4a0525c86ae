/* The structs that a worker and covhound exchange. host/src/exec/wire/ is the other side of this
 * file, and the two must agree to the byte.
 *
 * A worker starts with three descriptors: a socket, shared memory that holds the batch, and shared
 * memory for its results. It reads commands from the socket, and answers each with one byte once
 * the results are written. */

enum { GIVEN_SOCKET = 0, GIVEN_BATCH = 1, GIVEN_RESULTS = 2 };

/* The most that one record can hold. */
enum {
    MAX_READS = 4096,
    MAX_COMPARISONS = 16384,
    MAX_NOTES = 1 << 16, /* Notes are the bytes that reads and comparisons refer to. */
    MAX_VALUES = 1 << 16,
    MAX_SLOTS = 1 << 13 /* A slot is a place in the source that has mutants. */
};

/* A range of addresses in the worker. */
struct span {
    uint64_t start, size;
};

/* The start of the batch, which describes the subject. A field that ends in `_at` is the offset of
 * an array within the batch, and the field before it is that array's length. */
struct layout {
    struct span code;
    /* Where gcov's counters lie. They are numbered as if they were one array. */
    uint32_t counter_spans, counter_spans_at;
    /* Where the subject's own globals lie. */
    uint32_t state_spans, state_spans_at;
    /* Those of its globals that hold one number or a few. */
    uint32_t scalar_spans, scalar_spans_at;
    /* The numbers that the source compares with, as int32_t in ascending order. */
    uint32_t thresholds, thresholds_at;
    /* These three arrays have a uint32_t for each counter. A run's signature is the sum of weight
     * times count, and covhound chooses the weights so that it is zero unless the run took a new
     * arc. A doubtful run has weights of its own. A count above its ceiling is also reported. */
    uint32_t weights_at, doubtful_weights_at, ceilings_at;
    /* An input is run only while the results have this many bytes to spare. */
    uint32_t largest_record;
};

/* The flags of a command. */
enum {
    WANT_COUNTERS = 1,    /* Report the counts even if the run found nothing new. */
    WANT_READS = 2,       /* Log what the subject reads. */
    WANT_COMPARISONS = 4, /* Log what it compares. */
    DISTURB = 8,          /* Use another clock, process id and filler for unused memory. */
    WANT_OUTPUT = 16,     /* Hash what it prints. */
    FORK = 32,            /* Run each input in a child process. */
    STOP_STRAYING = 64    /* End a run that keeps indexing out of bounds, as a crash. */
};

/* Asks for the inputs from `first` up to, but not including, `end`. */
struct command {
    uint32_t first, end, flags;
    uint32_t inputs_at; /* The array there holds the offset of each input. */
    uint64_t max_steps, max_heap, max_output, max_reads_past_end;
    /* If this lies in the subject's code, only the comparisons at this site are logged, and with no
     * limit on their visits. */
    uint64_t watched_site;
};

/* The header of an input. Its body of `size` bytes holds, in this order:
 * - 8 bytes for each value;
 * - a byte for each value, which is 1 if the value is a double;
 * - blobs: stdin, each argument, each variable as NAME=value, and each file's name and content.
 * - for a test of a library, padding to a multiple of 8 bytes and then its instructions.
 * A blob is a uint32_t size, that many bytes, and a NUL. */
struct input {
    uint32_t size, values, arguments;
    uint16_t files, variables;
    /* covhound has seen this many of the first reads, so the log leaves them out. */
    uint32_t known_reads;
    /* How many first values this input shares with the one before, or 0 if it must not resume. */
    uint32_t shared_values;
    /* The mutant to turn on: its slot in the high half and its variant in the low, or 0. */
    uint32_t mutant;
    /* The run ends after this many decisions. With 0 there is no limit. */
    uint32_t most_decisions;
};

enum { MUTANT_SLOT_SHIFT = 16, MUTANT_VARIANT_MASK = 0xffff };

/* The start of the results. `done` records follow, which take `size` bytes in all. */
struct results {
    uint32_t done, size;
    uint32_t retiring; /* A run has left the worker unfit to go on, so it has ended itself. */
    uint32_t forks;    /* All of a run's processes count their forks here. */
};

/* How a run ended. */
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
    UNFIT,   /* The input says nothing about the subject. */
    REFUSED, /* The subject did something that no test may do. */
};

/* The code of a refused run. */
enum { LEFT_CONFINEMENT, SLEPT_LONG, CHANGED_PROCESS };

/* The flags of a record. */
enum {
    DOUBTFUL = 1,     /* The run relied on something that a test should not. See `doubt`. */
    STARVED = 2,      /* The subject wanted more input than there was. */
    ALL_COUNTERS = 4, /* All counts but zeros are listed, not just those above their ceiling. */
    GUESSED = 8,      /* An argument was a guess, so a crash or a hang is no finding. */
    HAS_OUTCOMES = 16 /* In place of the kinds of values, it lists what became of each step. */
};

enum { RECORD_ALIGNMENT = 8 };

/* The result of one input. It is followed by its counts, its reads, its comparisons, a kind for
 * each value that was read, a bit for each slot that was reached, its notes, and padding. */
struct record {
    uint8_t end, code, flags, unused; /* The code is the exit status or the signal. */
    uint32_t place;                   /* This is an address in the code, or for a hang a counter. */
    /* The steps are the sum of gcov's counters. The effort is all other work, in units that cost
     * about as much as a step. The search spends these in place of time, so that it can be
     * repeated: to change what anything is charged is to change the suite that a seed gives. */
    uint64_t steps, effort;
    uint32_t signature, output_hash;
    uint32_t counts, reads, comparisons, kinds, notes;
    uint32_t stdin_used; /* This is UINT32_MAX if the input was killed. */
    uint32_t size;       /* It includes this header and all that follows it. */
    uint32_t reached;    /* The bits of the slots take this many bytes. */
    uint32_t path, decisions;
};

struct count {
    uint32_t counter, count;
};

/* A channel is the part of an input that a read takes from. */
enum {
    CHANNEL_VALUES,
    CHANNEL_STDIN,
    CHANNEL_FIRST_FILE,
    CHANNEL_FIRST_VARIABLE = 0x100,
    CHANNEL_UNSET_VARIABLE = 0x1ff
};

/* What a read asks for. */
enum want { WANT_VALUE, WANT_FORMAT, WANT_LINE, WANT_BYTES, WANT_FILE, WANT_VARIABLE, WANT_EVENT };

/* The call at `site` took the part of its channel from `start` up to `end`. */
struct read {
    uint64_t state; /* This is a hash of the subject's globals. */
    uint32_t site, start, end;
    /* Depending on `want`, this is a value's kind, a size, or the offset in the notes of a format
     * or of the name of a file or variable. */
    uint32_t detail;
    uint32_t region; /* This is a hash of where the scalars lie among the thresholds. */
    uint16_t channel, want;
};

enum { COMPARED_REALS = 16, COMPARED_TEXT = 17, COMPARED_BYTES = 18 };

struct comparison {
    /* An operand that is text or bytes lies in the notes. Its offset there is then in the low half
     * of the field, and its size in the high half. */
    uint64_t left, right;
    uint32_t site, outcome;
    uint16_t kind;  /* This is the size of the integers, or a COMPARED_ constant. */
    uint16_t visit; /* The run had been at this site so many times before. */
    uint32_t right_is_constant;
};

#define ASSERT_SIZE(type, size) \
    _Static_assert(sizeof(type) == size, "host/src/exec/wire/ expects another size")
ASSERT_SIZE(struct layout, 64);
ASSERT_SIZE(struct command, 56);
ASSERT_SIZE(struct input, 32);
ASSERT_SIZE(struct record, 72);
ASSERT_SIZE(struct read, 32);
ASSERT_SIZE(struct comparison, 32);
