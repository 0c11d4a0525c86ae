/* A test as the driver gets it: instructions for a small stack machine. host/src/exec/program/
 * writes them, and the two must agree to the byte.
 *
 * covhound has worked out every offset and size, so the driver knows nothing of C's types. The
 * stack holds numbers and addresses. To store 5 in a member that lies 8 bytes into variable 0, the
 * instructions are VARIABLE 0, NUMBER 5, STORE at 8, POP. */

struct instruction {
    uint16_t operation, small;
    uint32_t index;
    uint64_t wide;
};

/* In the comments, `small`, `index` and `wide` are the fields of the instruction. A *blob* is
 * `index` bytes and a NUL that follow the instruction, padded to a multiple of its size. */
enum operation {
    BEGIN, /* `small` holds the flags below, and `index` is the number of variables. */
    /* Step number `index` starts, which is of the `enum step_kind` in `small`. The next one starts
     * `wide` bytes into the program. */
    STEP,
    END,

    /* These push one word. */
    NUMBER,   /* It is `wide`. */
    VARIABLE, /* It is the address of variable `index`. */
    SYMBOL,   /* It is the address of symbol `index`. */
    BLOB,     /* It is the address of a blob. */
    LITERAL,  /* It is the address of a copy of a blob, which equal literals share. */
    /* Variable `index` gets `wide` bytes, aligned to `small`. It is their address. A result has a
     * `small` of 0, since the library never sees its variable. */
    MAKE,
    ARGUMENT, /* The next argument of a call gets `wide` bytes. It is their address. */

    /* These replace the top word. */
    ADD,       /* By its sum with `wide`. */
    LOAD,      /* By the integer there, of `index` bits. `small` holds the shift and IS_SIGNED. */
    FOLLOW,    /* By the pointer there. With `small`, that must lead to `wide` readable bytes. */
    HEAP_COPY, /* By the address of a copy of the `wide` bytes there. */
    STREAM,    /* By a stream of mode `small` that holds the `index` bytes there. */

    /* These pop a word, and store it `index` bytes past the address that is then on top. */
    STORE,      /* As an integer of `wide` bits. `small` holds the shift and IS_SIGNED. */
    STORE_REAL, /* As a real of `wide` bytes. The word holds the bits of a double. */
    COPY,       /* The word is the address of `wide` bytes to copy. */
    FILL,       /* The word is the number of bytes that get the pattern of an output. */
    POP,

    /* Calls symbol `index` with the arguments so far, and pops the address for its result, which
     * has `wide` bits. `small` holds an `enum success` and MAY_STOP. */
    CALL,

    /* Each of these skips the rest of the step unless something holds. */
    REQUIRE_OPEN,     /* Variable `index` is a handle that has been opened. */
    REQUIRE_NOT_OPEN, /* It is not. */
    REQUIRE_USABLE,   /* It has been neither closed nor freed. */
    REQUIRE_NOT_NULL, /* The popped word is not 0. */
    REQUIRE_AT_MOST,  /* The popped word is at most `wide`. */

    /* These keep track of handles. */
    HOLDS_POINTER, /* Variable `index` is a pointer, and is closed when its block is freed. */
    OPEN,  /* If the call succeeded, variable `index` is open for as long as variable `wide` is. */
    CLOSE, /* Variable `index` is closed. */

    /* These script what the library meets. The first five pop a word and then a stub's name. */
    ANSWER_INTEGER,
    ANSWER_REAL,
    ANSWER_POINTER,
    ANSWER_BYTES,    /* The word is the address of `wide` bytes for parameter `index`. */
    FAIL_STUB,       /* The word is the result of call number `index`. */
    FAIL_ALLOCATION, /* Allocation number `index` fails. */
    OVERWRITE,  /* Pops an address, an offset and a block. Device `small` gets `index` bytes. */
    STOP_AFTER, /* The next call may call stubs `index` times. */
    GIVE_STDIN, /* Pops the address of `index` bytes. */

    /* Each of these adds a line to the report. The first eleven pop an address. */
    REPORT_INTEGER, /* Its fields are those of LOAD. */
    REPORT_SIGN,    /* So are these. */
    REPORT_REAL,    /* The real has `index` bytes. */
    REPORT_POINTER, /* Where the pointer there leads. With `small` it may lead to a string. */
    REPORT_EQUAL,   /* Whether the pointer there equals a word that is popped first. */
    REPORT_TEXT,    /* At most `index` bytes of a string. */
    REPORT_BYTES,   /* `index` bytes. */
    REPORT_STREAM,
    REPORT_FILE_TEXT,  /* The address is that of a file's name. */
    REPORT_FILE_BYTES, /* So is this. It reports the file's first `index` bytes. */
    REPORT_FILE_SIZE,  /* And this. */
    REPORT_FILES,      /* The name, the size and the start of each file in the folder. */
    REPORT_OUTPUT,
    REPORT_STUB_LOG,   /* The entries of the log, each with its NUL and its space. */
    REPORT_STUB_CALLS, /* The entries as one text. Both of these empty the log. */
    REPORT_STUB_CALL,  /* Entry number `index`. */
    REPORT_STUB_CALL_COUNT,
    REPORT_BLOCKS,
    REPORT_EXIT,
    FORGET_STUB_CALLS,

    /* Pops the address of `wide` bytes that the library may have written, and tells the search of
     * them. If `wide` is 0, it is the address of a pointer to a string. */
    OFFER,
};

/* The flags of BEGIN. */
enum {
    IS_OBSERVED = 1, /* The test has checks. */
    IS_RECORDED = 2, /* A step that cannot be taken is not skipped, but fails the test. */
    IS_DOUBTFUL = 4,
    IS_GUESSED = 8,
    PASSES_NULL = 16,
    MAY_WAIT = 32,
    ECHOES_REPORT = 64, /* Each line of the report is also an event. */
};

/* A step of the last kind is not one of the test's, and writes nothing to the report. */
enum step_kind { ACTION, CHECK, NO_LINE };
enum { SHIFT_MASK = 0xff, IS_SIGNED = 0x100 };
enum success { ANY_RESULT, ZERO, NOT_ZERO, NOT_NEGATIVE };
enum { SUCCESS_MASK = 0xff, MAY_STOP = 0x100 };
enum stream_mode { WORKING_STREAM, FAILING_STREAM, STANDARD_OUTPUT, FULL_STREAM };
enum outcome { UNUSED, DONE, FAILED };
/* The outcome of a call has the class of its result above this many bits. */
enum { OUTCOME_BITS = 2 };
enum event { ALLOCATED, CALLED_STUB, UNANSWERED, LOADED, PRODUCED, REPORTED };

/* host/src/frontend/c/library/epilogue.rs writes these tables. An entry of the first leads to the
 * address of a symbol, or is NULL if the symbol could not be compiled. */
extern const volatile void *const *const covhound_symbols[];
/* These two end with a NULL and with a size of 0. */
extern const char *const covhound_stub_names[];
extern const struct covhound_register { unsigned long symbol, size; } covhound_registers[];
