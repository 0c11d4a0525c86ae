/* The subject's globals, stack and heap, and how each is reset between inputs. */

/* The linker defines these. The image is all that lies between the first and the last. */
extern char __data_start[], __bss_start[], _end[];

enum { PAGE = 4096 };
/* The stack and the heap start with this much mapped, and double when they need more. */
enum { FIRST_STACK = 8 * KIB, FIRST_HEAP = 64 * KIB };

enum { EFFORT_PER_ALLOCATION = 16, ALLOCATED_BYTES_PER_EFFORT = 8 };
enum { EFFORT_PER_LARGE_FRAME = 20000, RECURSION_BYTES_PER_EFFORT = 2 };

static char *page_end(const void *address) {
    return (char *)ROUND_UP((uintptr_t)address, PAGE);
}

static size_t image_size(void) {
    return page_end(_end) - __data_start;
}

static size_t doubled_to_hold(size_t size, size_t needed) {
    while (size < needed)
        size *= 2;
    return size;
}

/* How much of the image is restored by copying. A long tail of zeros, such as a huge array, is left
 * out. Handing its pages back to the kernel is cheaper, and makes them zeros again. */
static size_t copied_image_size(void) {
    const char *last = page_end(_end);
    while (last > __data_start && !last[-1])
        last--;
    size_t filled = page_end(last > __bss_start ? last : __bss_start) - __data_start;
    return image_size() - filled > COPIED_IMAGE ? filled : image_size();
}

static void set_up_memory(void) {
    map(INPUT_ADDRESS, INPUT_ROOM, PROT_READ | PROT_WRITE);
    map(HEAP_ADDRESS, HEAP_ROOM, PROT_NONE);
    map(STACK_TOP - STACK_ROOM, STACK_ROOM, PROT_NONE);
    W->stack_mapped = FIRST_STACK;
    map(STACK_TOP - FIRST_STACK, FIRST_STACK, PROT_READ | PROT_WRITE);
    W->heap_mapped = FIRST_HEAP;
    map(HEAP_ADDRESS, FIRST_HEAP, PROT_READ | PROT_WRITE);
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
    /* A page more is cleared than was allocated, in case the subject overran its last block. */
    size_t dirty = SMALLER(RUN->heap_used + PAGE, W->heap_mapped);
    memset((char *)HEAP_ADDRESS, 0, SMALLER(dirty, KEPT_HEAP));
    if (W->heap_mapped > KEPT_HEAP) map(HEAP_ADDRESS + KEPT_HEAP, HEAP_ROOM - KEPT_HEAP, PROT_NONE);
    if (W->heap_mapped > FIRST_HEAP)
        mprotect((char *)HEAP_ADDRESS + FIRST_HEAP, W->heap_mapped - FIRST_HEAP, PROT_NONE);
    W->heap_mapped = FIRST_HEAP;
    memset(W->free_blocks, 0, sizeof W->free_blocks);
}

static void fill_stack(void) {
    memset((char *)STACK_TOP - W->stack_mapped, stack_filler(), W->stack_mapped);
}

/* Maps the stack down to a faulting address, or returns false if the fault has another cause. The
 * stack grows on demand like this so that only the part in use needs filling for each input. */
static bool grow_stack(const void *fault) {
    size_t depth = STACK_TOP - (uintptr_t)fault;
    if (depth <= W->stack_mapped || depth > STACK_ROOM) return false;
    size_t size = doubled_to_hold(W->stack_mapped, depth);
    size_t old = W->stack_mapped;
    /* Recursion faults just below the mapped part. It touches every page, which is slow, so it may
     * use only a share of the memory limit. One large array skips most pages, and may use more. */
    enum { RECURSION_SHARE = 8 };
    bool recurses = old > KEPT_STACK && depth < old + 2 * PAGE;
    if (recurses && size > W->command.max_heap / RECURSION_SHARE) finish(TOO_MUCH_MEMORY, 0, NULL);
    char *bottom = map(STACK_TOP - size, size - old, PROT_READ | PROT_WRITE);
    char *top = bottom + size;
    /* Only the top of the stack gets junk. Further down, a real process has zeros too. */
    size_t junk = SMALLER(size, KEPT_STACK);
    if (junk > old) memset(top - junk, stack_filler(), junk - old);
    W->stack_mapped = size;
    if (size > KEPT_STACK)
        RUN->record.effort += recurses ? size / RECURSION_BYTES_PER_EFFORT : EFFORT_PER_LARGE_FRAME;
    return true;
}

/* The subject's heap is a bump allocator with a free list for each class of sizes. A block is this
 * header, then the subject's bytes, then a guard word that shows whether they have overflowed. */
struct block {
    uint32_t mark, size;
    struct block *next_free;
};

/* The mark and the guard of an allocated block both hold this. */
enum { IN_USE = 0x0a110c8d };

/* These are glibc's figures: a chunk's alignment, the size of its header, and the least room. */
enum { MALLOC_ALIGNMENT = 16, CHUNK_HEADER = sizeof(size_t), LEAST_CHUNK_ROOM = 3 * CHUNK_HEADER };

static bool in_heap(const void *pointer) {
    return (uintptr_t)pointer - HEAP_ADDRESS < HEAP_ROOM;
}

/* The guard lies where glibc would put the next chunk's header: with 64 bits, at 24, 40, 56 and so
 * on. An overflow that stops short of it does no harm in a real process either. */
static size_t guard_offset(size_t size) {
    return size < LEAST_CHUNK_ROOM ? LEAST_CHUNK_ROOM
                                   : ROUND_UP(size - CHUNK_HEADER, MALLOC_ALIGNMENT) + CHUNK_HEADER;
}

static uint32_t *guard(struct block *block) {
    return (uint32_t *)((char *)(block + 1) + guard_offset(block->size));
}

/* Returns the class of a block, and sets `rounded` to the room that all blocks of that class have.
 *
 * There are four classes to each power of two, so that a block wastes at most a quarter of itself.
 * The rooms go up in units of 16 to 128, then in units of 32 to 256, and so on. */
static unsigned size_class(size_t asked_size, size_t *rounded) {
    enum { CLASS_BITS = 2, CLASSES_PER_DOUBLING = 1 << CLASS_BITS, LEAST_SHIFT = 4, TOP_BIT = 63 };
    size_t size = guard_offset(asked_size) + CHUNK_HEADER;
    /* The unit is 1 << shift. */
    unsigned shift = size <= (CLASSES_PER_DOUBLING << LEAST_SHIFT)
                         ? LEAST_SHIFT
                         : TOP_BIT - CLASS_BITS - __builtin_clzll(size - 1);
    size_t units = ((size - 1) >> shift) + 1;
    *rounded = units << shift;
    return CLASSES_PER_DOUBLING * (shift - LEAST_SHIFT) + units - 1;
}

/* This never returns NULL. A request beyond the limit ends the run. */
static void *allocate(size_t size, size_t alignment, void *caller) {
    /* A real process may grant one huge block that is never filled, so the mutant may live. */
    if (size > W->command.max_heap && RUN->mutant) doubt();
    if (size > W->command.max_heap || alignment > W->command.max_heap)
        finish(TOO_MUCH_MEMORY, 0, caller);
    size_t rounded;
    struct block **reusable = &W->free_blocks[size_class(size, &rounded)];
    struct block *block = *reusable;
    if (block && alignment <= MALLOC_ALIGNMENT) {
        *reusable = block->next_free;
    } else {
        size_t start = ROUND_UP(RUN->heap_used + sizeof *block, alignment);
        if (start + rounded > W->command.max_heap) finish(TOO_MUCH_MEMORY, 0, caller);
        RUN->heap_used = start + rounded;
        if (RUN->heap_used > W->heap_mapped) {
            size_t doubled = doubled_to_hold(W->heap_mapped, RUN->heap_used);
            W->heap_mapped = SMALLER(doubled, HEAP_ROOM);
            mprotect((void *)HEAP_ADDRESS, W->heap_mapped, PROT_READ | PROT_WRITE);
        }
        block = (struct block *)(HEAP_ADDRESS + start) - 1;
    }
    *block = (struct block){.mark = IN_USE, .size = size, .next_free = NULL};
    *guard(block) = IN_USE;
    RUN->record.effort += EFFORT_PER_ALLOCATION + size / ALLOCATED_BYTES_PER_EFFORT;
    return heap_filler() ? memset(block + 1, heap_filler(), size) : block + 1;
}

/* Returns the header of an allocated block. A double free or an overflow is always a crash here,
 * although libc only sometimes notices one. */
static struct block *live_block(void *pointer, void *caller) {
    struct block *block = (struct block *)pointer - 1;
    if (block->mark != IN_USE || block->size > RUN->heap_used || *guard(block) != IN_USE)
        finish(CRASHED, SIGABRT, caller);
    return block;
}

static void release(void *pointer, void *caller) {
    /* A block that libc allocated for the subject, as realpath does, goes back to libc. */
    if (!in_heap(pointer)) {
        free(pointer);
        return;
    }
    size_t rounded;
    struct block *block = live_block(pointer, caller);
    struct block **reusable = &W->free_blocks[size_class(block->size, &rounded)];
    if (heap_filler()) memset(pointer, heap_filler(), block->size);
    *block = (struct block){.mark = 0, .size = block->size, .next_free = *reusable};
    *reusable = block;
}

static void *reallocate(void *pointer, size_t size, void *caller) {
    if (!pointer) return allocate(size, MALLOC_ALIGNMENT, caller);
    if (!in_heap(pointer)) return realloc(pointer, size);
    struct block *block = live_block(pointer, caller);
    size_t rounded;
    if (size && size <= W->command.max_heap &&
        size_class(size, &rounded) == size_class(block->size, &rounded)) {
        block->size = size;
        *guard(block) = IN_USE;
        return pointer;
    }
    void *moved = size ? allocate(size, MALLOC_ALIGNMENT, caller) : NULL;
    if (moved) memcpy(moved, pointer, SMALLER(size, block->size));
    release(pointer, caller);
    return moved;
}

/* A product that overflows becomes SIZE_MAX, which is beyond any limit. */
static size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static char *copy_text(const char *text, size_t length, void *caller) {
    char *copy = allocate(length + 1, MALLOC_ALIGNMENT, caller);
    memcpy(copy, text, length);
    copy[length] = 0;
    return copy;
}

void *hook_malloc(size_t size) {
    return allocate(size, MALLOC_ALIGNMENT, CALLER);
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
    return memset(allocate(product(count, size), MALLOC_ALIGNMENT, CALLER), 0, count * size);
}

void *hook_aligned_alloc(size_t alignment, size_t size) {
    return allocate(size, alignment > MALLOC_ALIGNMENT ? alignment : MALLOC_ALIGNMENT, CALLER);
}

char *hook_strdup(const char *text) {
    return copy_text(text, strlen(text), CALLER);
}

char *hook_strndup(const char *text, size_t most) {
    return copy_text(text, strnlen(text, most), CALLER);
}

int hook_posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    *result = allocate(size, alignment > MALLOC_ALIGNMENT ? alignment : MALLOC_ALIGNMENT, CALLER);
    return 0;
}

int hook_asprintf(char **result, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length >= 0) {
        *result = allocate(length + 1, MALLOC_ALIGNMENT, CALLER);
        vsprintf(*result, format, again);
    }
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
    RUN->mapped_by_subject -= SMALLER(size, RUN->mapped_by_subject);
    return munmap(address, size);
}
