/* What the driver of a library needs of a worker. ../library/platform.h describes each function,
 * and ../library/in_process.c defines the same ones for a fresh process. */

enum { EFFORT_PER_PLACE = 60, EFFORT_PER_PAGE = 60, EFFORT_PER_STEP = 60 };

const void *covhound_program(void) {
    return RUN->program;
}

/* The report is not the subject's output, so it does not count towards the limit on that. */
void covhound_report(const char *text, size_t size) {
    hash_output(text, size);
    RUN->record.effort += size;
}

char *covhound_scratch(void) {
    if (!W->scratch) W->scratch = map(SCRATCH_ADDRESS, SCRATCH_ROOM, PROT_READ | PROT_WRITE);
    return W->scratch;
}

/* The room for variables comes in a few sizes, with an unmapped page after each piece. */
static const struct {
    size_t room;
    uint32_t count;
} PLACE_CLASSES[PLACE_CLASS_COUNT] = {{PAGE, 1024}, {16 * PAGE, 128}, {LARGEST_OBJECT, 32}};

static char gap_filler(void) {
    return asked(DISTURB) ? 0 : 0xa5;
}

/* Alignment may leave a gap between a variable and its unmapped page. A read there shows because a
 * disturbed run finds other bytes, and a write shows when the run ends. */
static void guard_gap(char *start, size_t size) {
    memset(start, gap_filler(), size);
    if (size && RUN->gap_count < MAX_GAPS) RUN->gaps[RUN->gap_count++] = (struct blob){start, size};
}

static void check_gaps(void) {
    for (const struct blob *gap = RUN->gaps; gap < RUN->gaps + RUN->gap_count; gap++)
        for (size_t at = 0; at < gap->size; at++)
            if (gap->bytes[at] != gap_filler()) doubt();
}

/* Each variable ends where an unmapped page begins, or as near to it as its alignment allows. So
 * an access beyond its end faults. */
void *covhound_place(size_t size, size_t alignment) {
    size_t own_size = size;
    size = ROUND_UP(size, alignment);
    /* A disturbed run moves it, which shows whether the code depends on its address. If it started
     * at the start of a word it no longer does, and the other way round. */
    enum { WORD = 8, CACHE_LINE = 64 };
    if (asked(DISTURB) && size + CACHE_LINE <= LARGEST_OBJECT)
        size = size % WORD ? ROUND_UP(size, CACHE_LINE) : size + alignment;
    char *start = (char *)PLACES_ADDRESS;
    int size_index = 0;
    for (; size_index < PLACE_CLASS_COUNT && size > PLACE_CLASSES[size_index].room; size_index++)
        start += PLACE_CLASSES[size_index].count * (PLACE_CLASSES[size_index].room + PAGE);
    if (size_index == PLACE_CLASS_COUNT ||
        RUN->places[size_index] == PLACE_CLASSES[size_index].count)
        finish(UNFIT, 0, NULL);

    size_t room = PLACE_CLASSES[size_index].room;
    start += RUN->places[size_index] * (room + PAGE);
    if (RUN->places[size_index]++ == W->places_mapped[size_index]) {
        map((uintptr_t)start, room, PROT_READ | PROT_WRITE);
        W->places_mapped[size_index]++;
    }
    /* Whole pages are cleared, so that a read before a variable finds the same in every run. */
    size_t cleared = SMALLER(ROUND_UP(size + 1, PAGE), room);
    memset(start + room - cleared, 0, cleared);
    RUN->record.effort += EFFORT_PER_PLACE * (cleared / PAGE);
    guard_gap(start + room - size + own_size, size - own_size);
    return start + room - size;
}

void covhound_map_page(uintptr_t page) {
    uint32_t at = 0;
    while (at < W->page_count && W->pages[at] != page)
        at++;
    if (at == W->page_count) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        if (at == MAX_PAGES) finish(UNFIT, 0, NULL);
        void *mapped = mmap((void *)page, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0);
        if (mapped != (void *)page) finish(UNFIT, 0, NULL);
        W->pages[W->page_count++] = page;
    }
    /* Every run asks for its pages in the same order, so each is cleared when it first comes up. */
    if (at < RUN->pages_cleared) return;
    RUN->pages_cleared = at + 1;
    memset((void *)page, 0, PAGE);
    RUN->record.effort += EFFORT_PER_PAGE;
}

void *covhound_allocate(size_t size, void *caller) {
    return allocate(size, MALLOC_ALIGNMENT, caller);
}

/* A small block is not used again within a run, or a stale pointer might find a live object. */
void covhound_release(void *block, void *caller) {
    enum { LARGEST_RETIRED = 1024, MOST_RETIRED_HEAP = 1 * MIB };
    if (!in_heap(block) || RUN->heap_used > MOST_RETIRED_HEAP) return release(block, caller);
    struct block *header = live_block(block, caller);
    if (header->size > LARGEST_RETIRED) return release(block, caller);
    header->mark = 0;
}

void covhound_adopt_stream(FILE *stream) {
    enum { EFFORT_PER_STREAM = 1000 };
    W->open[RUN->open_count++] =
        (struct open_file){.stream = stream, .descriptor = NO_DESCRIPTOR, .channel = NO_CHANNEL};
    if (RUN->open_count == MAX_OPEN) finish(UNFIT, 0, NULL);
    RUN->record.effort += EFFORT_PER_STREAM;
}

int covhound_junk(void) {
    return stack_filler();
}

void covhound_give_stdin(const char *bytes, size_t size) {
    RUN->stdin_text = (struct blob){(char *)bytes, size};
    RUN->stdin_given = 0;
    if (asked(FORK)) fill_stdin_pipe();
    __fpurge(W->in);
    clearerr_unlocked(W->in);
}

void covhound_begin_capture(void) {
    fflush(stdout);
    RUN->is_capturing = true;
    RUN->captured_size = 0;
    if (asked(FORK) && ftruncate(W->captured_output, 0) == 0)
        lseek(W->captured_output, 0, SEEK_SET);
}

size_t covhound_end_capture(char *to, size_t room) {
    fflush(stdout);
    RUN->is_capturing = false;
    if (!asked(FORK)) {
        memcpy(to, W->captured, SMALLER(room, SMALLER(RUN->captured_size, sizeof W->captured)));
        return RUN->captured_size;
    }
    size_t size = captured_size();
    if (pread(W->captured_output, to, room, 0) < 0 || ftruncate(W->captured_output, 0)) return 0;
    lseek(W->captured_output, 0, SEEK_SET);
    return size;
}

/* A test of functions reads no values, so the log of their kinds holds the outcomes of its steps.
 */
void covhound_note_outcome(unsigned step, int outcome) {
    if (step >= MAX_VALUES) return;
    RUN->record.flags |= HAS_OUTCOMES;
    for (; RUN->values_read <= step; RUN->values_read++) {
        W->kinds[RUN->values_read] = 0;
        RUN->record.effort += EFFORT_PER_STEP;
    }
    W->kinds[step] = outcome;
}

bool covhound_wants_events(void) {
    return asked(WANT_READS);
}

/* An event travels as a read. Its numbers, and then any bytes, lie in the notes. */
void covhound_note_event(int kind, unsigned step, uint32_t which, const uint64_t numbers[3],
                         const void *bytes, size_t size) {
    int64_t at = size ? note(bytes, size) : note(numbers, 3 * sizeof *numbers);
    if (at < 0 || RUN->record.reads == MAX_READS) return;
    W->reads[RUN->record.reads++] = (struct read){
        .site = which,
        .start = step,
        .end = size,
        .detail = at,
        .channel = kind,
        .want = WANT_EVENT,
    };
    RUN->record.effort += EFFORT_PER_LOGGED_READ;
}

void covhound_doubt(void) {
    doubt();
}

void covhound_guess(void) {
    RUN->record.flags |= GUESSED;
}

void covhound_passes_null(void) {
    RUN->passes_null = true;
}

void covhound_may_wait(void) {
    RUN->may_wait = true;
}

void covhound_halt(void *place) {
    finish(ABORTED, 0, place);
}

void covhound_reject(const char *why) {
    (void)why;
    finish(UNFIT, 0, NULL);
}

void covhound_finish(void) {
    check_gaps();
    hook_exit(0);
}

/* gcc calls these when an operation is undefined. The run is doubtful, because a sanitizer would
 * turn its test into a finding. */
void __ubsan_handle_add_overflow(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_sub_overflow(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_mul_overflow(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_negate_overflow(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_divrem_overflow(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_shift_out_of_bounds(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_nonnull_arg(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_float_cast_overflow(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_invalid_builtin(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_load_invalid_value(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_vla_bound_not_positive(void) {
    note_undefined(CALLER);
}

void __ubsan_handle_type_mismatch_v1(void) {
    note_undefined(CALLER);
}
