/* A test's data comes from the C library's heap, so that it takes only the room which that test needs. */

static void *system_allocate(size_t size, void *caller) {
    void *block = malloc(size ? size : 1);
    (void)caller;
    if (!block) fail_test("the heap has no room for what this test needs");
    return block;
}

static void system_release(void *block, void *caller) {
    (void)caller;
    free(block);
}

/* This lies before each reserved block. The other members keep what follows it aligned. */
union reserved {
    union reserved *next;
    long long integer;
    long double real;
};

static union reserved *reserved;

/* Zeroed memory that lasts until the next test begins. */
static void *reserve_zeros(size_t size) {
    union reserved *block = system_allocate(sizeof *block + size, NULL);
    block->next = reserved;
    reserved = block;
    return memset(block + 1, 0, size);
}

static void free_reserved(void) {
    while (reserved) {
        union reserved *block = reserved;
        reserved = block->next;
        free(block);
    }
}

void *new_fixture(size_t size, size_t alignment) {
    char *start = reserve_zeros(size + alignment - 1);
    return start + -(size_t)start % alignment;
}
