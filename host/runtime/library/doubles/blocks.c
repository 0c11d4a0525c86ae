/* The heap of the code under test. Its blocks are counted, and an allocation can be made to fail.
 */

struct live_block {
    struct live_block *next;
    char *start;
    size_t size;
};

/* The blocks are in a hash table by their addresses. It grows with them, so that code which
 * allocates in an endless loop gets to a limit in linear time. */
static struct live_block **block_buckets, *spare_blocks;
static int bucket_count, live_block_count, allocations_to_failure;

void fail_allocation(int nth) {
    allocations_to_failure = nth;
}

int allocated_blocks(void) {
    return live_block_count;
}

/* This is Fibonacci hashing, which spreads addresses well that lie at even distances. */
static struct live_block **bucket_of(const void *start) {
    enum { ALIGNMENT = 16 };
    unsigned hash = (unsigned)((size_t)start / ALIGNMENT) * 2654435769u;
    return &block_buckets[hash / (~0u / (unsigned)bucket_count + 1)];
}

static void add_buckets(void) {
    enum { FIRST_COUNT = 128, GROWTH = 4 };
    struct live_block **old_buckets = block_buckets;
    int old_count = bucket_count, index;
    bucket_count = old_count ? GROWTH * old_count : FIRST_COUNT;
    block_buckets = reserve_zeros(bucket_count * sizeof *block_buckets);
    for (index = 0; index < old_count; index++) {
        while (old_buckets[index]) {
            struct live_block *block = old_buckets[index];
            struct live_block **bucket = bucket_of(block->start);
            old_buckets[index] = block->next;
            block->next = *bucket;
            *bucket = block;
        }
    }
}

/* The link that leads to a block, or else the end of the list that it would be in. */
static struct live_block **link_to_block(const void *start) {
    enum { MOST_PER_BUCKET = 4 };
    struct live_block **link;
    if (live_block_count >= MOST_PER_BUCKET * bucket_count) add_buckets();
    link = bucket_of(start);
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    return link;
}

static void *remember_block(void *start, size_t size) {
    struct live_block *block = spare_blocks;
    if (!start) return NULL;
    if (block)
        spare_blocks = block->next;
    else
        block = reserve_zeros(sizeof *block);
    block->next = NULL;
    block->start = start;
    block->size = size;
    *link_to_block(start) = block;
    live_block_count++;
    return start;
}

/* `caller` is the place in the code under test, to which a fault is put down. */
static void *allocate_block(size_t size, void *caller) {
#ifdef COVHOUND_DRIVER
    note_allocation(allocations_to_failure == 1);
#endif
    if (allocations_to_failure && --allocations_to_failure == 0) {
        errno = ENOMEM;
        return NULL;
    }
    return remember_block(system_allocate(size, caller), size);
}

static void release_block(void *start, void *caller) {
    struct live_block **link = link_to_block(start);
    struct live_block *block = *link;
#ifdef COVHOUND_DRIVER
    note_release(start, block ? block->size : 0, block != NULL);
#endif
    if (block) {
        *link = block->next;
        block->next = spare_blocks;
        spare_blocks = block;
        live_block_count--;
    }
    system_release(start, caller);
}

/* A block always moves, so that code which goes on using the old one is noticed. */
static void *move_block(void *old, size_t size, void *caller) {
    const struct live_block *known = old ? *link_to_block(old) : NULL;
    void *moved;
    if (old && !known) give_up("the code under test resizes a block that it did not allocate");
    moved = allocate_block(size, caller);
    if (moved && known) {
        memcpy(moved, old, known->size < size ? known->size : size);
        release_block(old, caller);
    }
    return moved;
}

void *tracked_malloc(size_t size) {
    return allocate_block(size, __builtin_return_address(0));
}

void *tracked_calloc(size_t count, size_t size) {
    size_t total = size && count > (size_t)-1 / size ? (size_t)-1 : count * size;
    void *start = allocate_block(total, __builtin_return_address(0));
    return start ? memset(start, 0, total) : NULL;
}

void *tracked_realloc(void *block, size_t size) {
    return move_block(block, size, __builtin_return_address(0));
}

char *tracked_strdup(const char *text) {
    char *copy = allocate_block(strlen(text) + 1, __builtin_return_address(0));
    return copy ? strcpy(copy, text) : NULL;
}

void tracked_free(void *block) {
    release_block(block, __builtin_return_address(0));
}

void *stub_allocate(void *old, size_t size) {
    return move_block(old, size, NULL);
}

void stub_release(const volatile void *block) {
    release_block((void *)block, NULL);
}

void *heap_copy(const volatile void *object, size_t size) {
    void *copy = remember_block(system_allocate(size, NULL), size);
    if (!copy) give_up("no memory");
    return memcpy(copy, (const void *)object, size);
}
