/* The objects that a test has a name for, and the blocks that the library has allocated. */

enum { MOST_OBJECTS = 256, MOST_BLOCKS = 2048, LARGEST_BLOCK = 1 << 20 };

struct object {
    const char *name;
    char *address;
    /* Of an element. */
    type *type;
    /* 0 unless it is an array. */
    size_t count;
    /* 0 unless it is the text that a handle points to. */
    size_t room;
    /* Its name is that of a pointer to it. */
    bool is_pointed_to, is_const;
    /* Another call may be given it. */
    bool is_offered;
    /* It lies in something else that the library manages. */
    bool is_borrowed;
    /* It has been in a call with an array to write, and may remember that one. */
    bool has_met_array;
    const char *before_call;
};

struct block {
    char *start;
    size_t size;
    /* The calls before the one that allocated it. */
    int birth;
};

static struct object *objects;
static struct block *blocks;
static int object_count, block_count, calls_made;
static int allocations, failing_allocation;

static size_t size_of(const struct object *object) { return object->room ? object->room : object->type->size * (object->count ? object->count : 1); }

static const char *pointer_to(const struct object *object) {
    return object->is_pointed_to || object->count ? object->name : format("&%s", object->name);
}

static struct object *add_object(struct object object) {
    if (!objects) objects = (struct object *)reserve(MOST_OBJECTS * sizeof *objects);
    if (object_count == MOST_OBJECTS) covhound_reject();
    objects[object_count] = object;
    return &objects[object_count++];
}

static bool lies_in(const void *address, const char *start, size_t size) { return (uintptr_t)address - (uintptr_t)start < size; }

static struct block *block_around(const void *address) {
    for (int i = block_count; i--;)
        if (blocks[i].start == address || lies_in(address, blocks[i].start, blocks[i].size)) return &blocks[i];
    return NULL;
}

/* One that the test itself holds. */
static struct object *argument_around(const void *address) {
    for (int i = object_count; i--;)
        if (!objects[i].is_pointed_to && lies_in(address, objects[i].address, size_of(&objects[i]))) return &objects[i];
    return NULL;
}

/* How many bytes can be read there for sure. */
static size_t room_at(const char *address) {
    extern char __executable_start[], _end[];
    struct block *block = block_around(address);
    struct object *object = block ? NULL : argument_around(address);
    if (block) return block->start + block->size - address;
    if (object) return object->address + size_of(object) - address;
    for (char **variable = environ; variable && *variable; variable++)
        if (lies_in(address, *variable, strlen(*variable) + 1)) return strlen(address) + 1;
    return lies_in(address, __executable_start, _end - __executable_start) ? (size_t)(_end - address) : 0;
}

static void *allocate_block(size_t size, void *caller) {
    if (++allocations == failing_allocation) return errno = ENOMEM, NULL;
    /* Whether such a block is granted depends on the machine. */
    if (size > LARGEST_BLOCK || block_count == MOST_BLOCKS) covhound_reject();
    if (!blocks) blocks = (struct block *)reserve(MOST_BLOCKS * sizeof *blocks);
    blocks[block_count] = (struct block){covhound_allocate(size, caller), size, calls_made};
    return memset(blocks[block_count++].start, covhound_junk(), size);
}

static void release_block(void *start, void *caller) {
    struct block *block = start ? block_around(start) : NULL;
    /* The library takes an argument for its own, so a real caller would have allocated it. */
    if (start && !block && room_at(start)) covhound_reject();
    if (block && block->start == start) {
        for (int i = 0; i < object_count; i++)
            if (objects[i].address == start || lies_in(objects[i].address, start, block->size)) objects[i].address = NULL;
        /* So that a later use crashes in the search, and not only under a sanitizer. */
        memset(start, 0xdd, block->size);
        *block = blocks[--block_count];
    }
    covhound_release(start, caller);
}

#define CALLER __builtin_return_address(0)

void *tracked_malloc(size_t size) { return allocate_block(size, CALLER); }
void tracked_free(void *start) { release_block(start, CALLER); }

void *tracked_calloc(size_t count, size_t size) {
    size_t total;
    char *start = allocate_block(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total, CALLER);
    return start ? memset(start, 0, total) : NULL;
}

void *tracked_realloc(void *start, size_t size) {
    struct block *old = start ? block_around(start) : NULL;
    if (start && !old) covhound_reject();
    size_t kept = !old ? 0 : old->size < size ? old->size : size;
    void *moved = allocate_block(size, CALLER);
    if (moved && start) memcpy(moved, start, kept), release_block(start, CALLER);
    return moved;
}

char *tracked_strdup(const char *text) {
    char *copy = allocate_block(strlen(text) + 1, CALLER);
    return copy ? strcpy(copy, text) : NULL;
}
