/* The subject's globals, stack and heap, and how each returns to its first state. */

extern char __data_start[], _end[];

enum { PAGE = 4096, FIRST_STACK = 8 * KIB, FIRST_HEAP = 64 * KIB };

static char *page_end(const void *address) {
    return (char *)(((uintptr_t)address + PAGE - 1) & -PAGE);
}

static size_t image_size(void) {
    return page_end(_end) - __data_start;
}

static size_t doubled_to_hold(size_t size, size_t needed) {
    while (size < needed)
        size *= 2;
    return size;
}

/* How much of the image is copied back. A long tail of zeros is dropped page by page instead. */
static size_t copied_image_size(void) {
    const char *last = page_end(_end);
    while (last > __data_start && !last[-1])
        last--;
    extern char __bss_start[];
    size_t filled = page_end(last > __bss_start ? last : __bss_start) - __data_start;
    return image_size() - filled > COPIED_IMAGE ? filled : image_size();
}

static void set_up_memory(void) {
    map(INPUT_ADDRESS, INPUT_ROOM, PROT_READ | PROT_WRITE);
    map(HEAP_ADDRESS, HEAP_ROOM, PROT_NONE);
    map(STACK_TOP - STACK_ROOM, STACK_ROOM, PROT_NONE);
    map(STACK_TOP - FIRST_STACK, W->stack_mapped = FIRST_STACK, PROT_READ | PROT_WRITE);
    map(HEAP_ADDRESS, W->heap_mapped = FIRST_HEAP, PROT_READ | PROT_WRITE);
}

static void remember_image(void) {
    W->image_copy.size = copied_image_size();
    W->image_copy.bytes = map(0, W->image_copy.size, PROT_READ | PROT_WRITE);
    memcpy(W->image_copy.bytes, __data_start, W->image_copy.size);
}

static void restore_image(void) {
    size_t copied = W->image_copy.size;
    memcpy(__data_start, W->image_copy.bytes, copied);
    if (copied < image_size()) madvise(__data_start + copied, image_size() - copied, MADV_DONTNEED);
}

static void release_stack_and_heap(void) {
    if (W->stack_mapped > KEPT_STACK) {
        map(STACK_TOP - STACK_ROOM, STACK_ROOM - FIRST_STACK, PROT_NONE);
        W->stack_mapped = FIRST_STACK;
    }
    if (!RUN->heap_used) return;
    size_t dirty = RUN->heap_used + PAGE < W->heap_mapped ? RUN->heap_used + PAGE : W->heap_mapped;
    memset((char *)HEAP_ADDRESS, 0, dirty < KEPT_HEAP ? dirty : KEPT_HEAP);
    if (W->heap_mapped > KEPT_HEAP) map(HEAP_ADDRESS + KEPT_HEAP, HEAP_ROOM - KEPT_HEAP, PROT_NONE);
    if (W->heap_mapped > FIRST_HEAP)
        mprotect((char *)HEAP_ADDRESS + FIRST_HEAP, W->heap_mapped - FIRST_HEAP, PROT_NONE);
    W->heap_mapped = FIRST_HEAP;
    memset(W->free_blocks, 0, sizeof W->free_blocks);
}

static void fill_stack(void) {
    memset((char *)STACK_TOP - W->stack_mapped, stack_filler(), W->stack_mapped);
}

/* The stack grows by faults, so that only the part in use needs clearing. */
static bool grow_stack(const void *fault) {
    size_t depth = STACK_TOP - (uintptr_t)fault;
    if (depth <= W->stack_mapped || depth > STACK_ROOM) return false;
    size_t size = doubled_to_hold(W->stack_mapped, depth), old = W->stack_mapped;
    /* Recursion touches every page and is slow, so it has a quick limit. One large array has not.
     */
    bool recurses = old > KEPT_STACK && depth < old + 2 * PAGE;
    if (recurses && size > W->command.max_heap / 8) finish(TOO_MUCH_MEMORY, 0, NULL);
    char *top = size + (char *)map(STACK_TOP - size, size - old, PROT_READ | PROT_WRITE);
    /* Further down, a real process has zeros too. */
    size_t junk = size < KEPT_STACK ? size : KEPT_STACK;
    if (junk > old) memset(top - junk, stack_filler(), junk - old);
    W->stack_mapped = size;
    if (size > KEPT_STACK) RUN->record.effort += recurses ? size / 2 : 20000;
    return true;
}

struct block {
    uint32_t mark, size;
    struct block *next_free;
};
enum { IN_USE = 0x0a110c8d };

static bool in_heap(const void *pointer) {
    return (uintptr_t)pointer - HEAP_ADDRESS < HEAP_ROOM;
}

/* Where libc's own records would start behind a block. A shorter overflow is harmless there too. */
static size_t guard_offset(size_t size) {
    return size < 24 ? 24 : ((size + 7) & -16) + 8;
}

static uint32_t *guard(struct block *block) {
    return (uint32_t *)((char *)(block + 1) + guard_offset(block->size));
}

/* Four classes to each power of two, so that a block wastes at most a quarter of itself. */
static unsigned size_class(size_t asked_size, size_t *rounded) {
    size_t size = guard_offset(asked_size) + 8;
    unsigned shift = size <= 64 ? 4 : 61 - __builtin_clzll(size - 1);
    size_t units = ((size - 1) >> shift) + 1;
    *rounded = units << shift;
    return 4 * (shift - 4) + units - 1;
}

static void *allocate(size_t size, size_t alignment, void *caller) {
    /* A real process may grant one huge block that is never filled. */
    if (size > W->command.max_heap && RUN->mutant) doubt();
    if (size > W->command.max_heap || alignment > W->command.max_heap)
        finish(TOO_MUCH_MEMORY, 0, caller);
    size_t rounded;
    struct block **reusable = &W->free_blocks[size_class(size, &rounded)], *block = *reusable;
    if (block && alignment <= sizeof *block) {
        *reusable = block->next_free;
    } else {
        size_t start = (RUN->heap_used + sizeof *block + alignment - 1) & -alignment;
        if (start + rounded > W->command.max_heap) finish(TOO_MUCH_MEMORY, 0, caller);
        RUN->heap_used = start + rounded;
        if (RUN->heap_used > W->heap_mapped) {
            size_t doubled = doubled_to_hold(W->heap_mapped, RUN->heap_used);
            W->heap_mapped = doubled < HEAP_ROOM ? doubled : HEAP_ROOM;
            mprotect((void *)HEAP_ADDRESS, W->heap_mapped, PROT_READ | PROT_WRITE);
        }
        block = (struct block *)(HEAP_ADDRESS + start) - 1;
    }
    *block = (struct block){IN_USE, size, NULL};
    *guard(block) = IN_USE;
    RUN->record.effort += 16 + size / 8;
    return heap_filler() ? memset(block + 1, heap_filler(), size) : block + 1;
}

/* A double free or an overflow is a crash here, although libc only sometimes notices. */
static struct block *live_block(void *pointer, void *caller) {
    struct block *block = (struct block *)pointer - 1;
    if (block->mark != IN_USE || block->size > RUN->heap_used || *guard(block) != IN_USE)
        finish(CRASHED, SIGABRT, caller);
    return block;
}

static void release(void *pointer, void *caller) {
    if (!in_heap(pointer)) {
        free(pointer);
        return;
    }
    size_t rounded;
    struct block *block = live_block(pointer, caller);
    struct block **reusable = &W->free_blocks[size_class(block->size, &rounded)];
    if (heap_filler()) memset(pointer, heap_filler(), block->size);
    *block = (struct block){0, block->size, *reusable};
    *reusable = block;
}

static void *reallocate(void *pointer, size_t size, void *caller) {
    if (!pointer) return allocate(size, 16, caller);
    if (!in_heap(pointer)) return realloc(pointer, size);
    struct block *block = live_block(pointer, caller);
    size_t rounded;
    if (size && size <= W->command.max_heap &&
        size_class(size, &rounded) == size_class(block->size, &rounded)) {
        block->size = size;
        *guard(block) = IN_USE;
        return pointer;
    }
    void *moved = size ? allocate(size, 16, caller) : NULL;
    if (moved) memcpy(moved, pointer, size < block->size ? size : block->size);
    release(pointer, caller);
    return moved;
}

static size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static char *copy_text(const char *text, size_t length, void *caller) {
    char *copy = memcpy(allocate(length + 1, 16, caller), text, length);
    copy[length] = 0;
    return copy;
}

void *hook_malloc(size_t size) {
    return allocate(size, 16, CALLER);
}
void hook_free(void *pointer) {
    release(pointer, CALLER);
}
void *hook_realloc(void *pointer, size_t size) {
    return reallocate(pointer, size, CALLER);
}
void *hook_reallocarray(void *pointer, size_t count, size_t size) {
    return reallocate(pointer, product(count, size), CALLER);
}
void *hook_calloc(size_t count, size_t size) {
    return memset(allocate(product(count, size), 16, CALLER), 0, count * size);
}
void *hook_aligned_alloc(size_t alignment, size_t size) {
    return allocate(size, alignment > 16 ? alignment : 16, CALLER);
}
char *hook_strdup(const char *text) {
    return copy_text(text, strlen(text), CALLER);
}
char *hook_strndup(const char *text, size_t most) {
    return copy_text(text, strnlen(text, most), CALLER);
}

int hook_posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    *result = allocate(size, alignment > 16 ? alignment : 16, CALLER);
    return 0;
}

int hook_asprintf(char **result, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length >= 0) vsprintf(*result = allocate(length + 1, 16, CALLER), format, again);
    va_end(again);
    va_end(arguments);
    return length;
}

void *hook_mmap(void *address, size_t size, int protection, int flags, int descriptor,
                off_t offset) {
    if (size > W->command.max_heap - RUN->mapped_by_subject) finish(TOO_MUCH_MEMORY, 0, CALLER);
    RUN->mapped_by_subject += size;
    return mmap(address, size, protection, flags, descriptor, offset);
}

int hook_munmap(void *address, size_t size) {
    RUN->mapped_by_subject -= size < RUN->mapped_by_subject ? size : RUN->mapped_by_subject;
    return munmap(address, size);
}
