/* The driver's own memory, and the variables of a test. */

/* The test has checks. Without any, nothing is spent on what only they would look at. */
static bool is_observed;
/* It has expectations, and runs just as its exported form does. */
static bool is_recorded;
static unsigned current_step;

/* Whether the log of stubs' calls takes another entry. Writing one is slow, and a test that is yet
 * to get its checks has no use for more than the first few. */
static bool is_logging(int calls_so_far) {
    enum { MOST_PROBED_CALLS = 24 };
    return is_recorded || (is_observed && calls_so_far < MOST_PROBED_CALLS);
}

/* Zeroed memory that lasts until the run ends. */
static void *reserve_zeros(size_t size) {
    enum { ALIGNMENT = 16 };
    static char *scratch;
    static size_t used;
    if (!scratch) scratch = covhound_scratch();
    if (size > SCRATCH_ROOM - ALIGNMENT - used) covhound_reject("the test needs too much memory");
    char *start = scratch + used;
    used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return memset(start, 0, size);
}

enum handle_state { NEVER_OPENED, IS_OPEN, IS_CLOSED };

struct variable {
    char *address; /* This is NULL if its step was skipped or is still to come. */
    size_t size;
    enum handle_state state;
    bool holds_pointer;
    const struct variable *parent; /* This is the handle through which it was opened. */
};

static struct variable *variables;
static unsigned variable_count;

struct literal {
    struct literal *next;
    char *address;
    size_t size;
};

static struct literal *literals;

/* Equal literals share an address, as the compiler has them do in an exported test. */
static char *place_literal(const char *text, size_t length) {
    for (const struct literal *known = literals; known; known = known->next)
        if (known->size == length + 1 && memcmp(known->address, text, length) == 0)
            return known->address;
    struct literal *literal = reserve_zeros(sizeof *literal);
    *literal = (struct literal){literals, covhound_place(length + 1, 1), length + 1};
    literals = literal;
    return memcpy(literal->address, text, length);
}

static bool lies_in(const void *address, const char *start, size_t size) {
    return (uintptr_t)address - (uintptr_t)start < size;
}

static char *pointer_at(const void *address) {
    char *pointer;
    memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

static const struct variable *variable_around(const void *address) {
    for (const struct variable *each = variables; each < variables + variable_count; each++)
        if (each->address && lies_in(address, each->address, each->size)) return each;
    return NULL;
}

/* Closes a handle, and all that were opened through it. */
static void close_variable(struct variable *closed) {
    closed->state = IS_CLOSED;
    for (struct variable *each = variables; each < variables + variable_count; each++)
        if (each->parent == closed && each->state == IS_OPEN) close_variable(each);
}

/* How many bytes of the test's own memory, or of the program's, lie at and after an address. */
static size_t room_outside_heap(const char *address) {
    extern char __executable_start[], _end[];
    const struct variable *variable = variable_around(address);
    if (variable) return variable->address + variable->size - address;
    for (const struct literal *each = literals; each; each = each->next)
        if (lies_in(address, each->address, each->size))
            return each->address + each->size - address;
    for (char **entry = environ; entry && *entry; entry++)
        if (lies_in(address, *entry, strlen(*entry) + 1)) return strlen(address) + 1;
    return lies_in(address, __executable_start, _end - __executable_start) ? _end - address : 0;
}
