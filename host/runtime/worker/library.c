/* What the driver of a library needs of a worker. ../library/platform.h describes each function,
 * and ../library/in_process.c defines the same ones for a fresh process. */

enum { EFFORT_PER_PLACE = 50 };

int covhound_is_observed(void) {
    return asked(WANT_OUTPUT | FORK);
}

void covhound_write(const char *text) {
    hook_write(STDOUT_FILENO, text, strlen(text));
}

void *covhound_scratch(void) {
    if (!W->scratch) W->scratch = map(SCRATCH_ADDRESS, SCRATCH_ROOM, PROT_READ | PROT_WRITE);
    return W->scratch;
}

int covhound_has_value(void) {
    return RUN->values_read < RUN->value_count;
}

int covhound_next_byte(void) {
    return read_byte(stdin, CALLER);
}

FILE *covhound_begin_call(cookie_write_function_t *keep_output) {
    RUN->touched_stdin = false;
    RUN->stdin_at_call = position(&(struct source){.stream = W->in});
    return fopencookie(NULL, "w", (cookie_io_functions_t){.write = keep_output});
}

struct stdin_use covhound_end_call(FILE *output, cookie_write_function_t *keep_output) {
    (void)keep_output;
    fclose(output);
    if (!RUN->touched_stdin) return (struct stdin_use){.bytes = "", .size = 0, .taken = 0};
    size_t start = RUN->stdin_at_call;
    size_t end = position(&(struct source){.stream = W->in});
    return (struct stdin_use){
        .bytes = RUN->stdin_text.bytes + start,
        .size = RUN->stdin_text.size - start,
        .taken = end - start,
    };
}

/* Each object ends where an unmapped page begins, or as near to it as its alignment allows. So an
 * access beyond its end faults. */
void *covhound_place(size_t size, size_t alignment) {
    size = ROUND_UP(size, alignment);
    if (RUN->places == MAX_PLACES) covhound_reject();
    char *start = (char *)PLACES_ADDRESS + RUN->places * (LARGEST_OBJECT + PAGE);
    char *end = start + LARGEST_OBJECT;
    if (RUN->places == W->places_mapped) {
        map((uintptr_t)start, LARGEST_OBJECT, PROT_READ | PROT_WRITE);
        W->places_mapped++;
    }
    /* A margin is cleared too, so that a read just before an object finds the same in every run. */
    enum { MARGIN = 64 };
    size_t cleared = SMALLER(size + MARGIN, LARGEST_OBJECT);
    memset(end - cleared, 0, cleared);
    RUN->places++;
    RUN->record.effort += EFFORT_PER_PLACE + size / ALLOCATED_BYTES_PER_EFFORT;
    return end - size;
}

void *covhound_allocate(size_t size, void *caller) {
    return allocate(size, MALLOC_ALIGNMENT, caller);
}

void covhound_release(void *block, void *caller) {
    release(block, caller);
}

int covhound_junk(void) {
    return stack_filler();
}

void covhound_doubt(void) {
    doubt();
}

void covhound_guess(void) {
    RUN->record.flags |= GUESSED;
}

void covhound_may_wait(void) {
    RUN->may_wait = true;
}

void covhound_reject(void) {
    finish(UNFIT, 0, NULL);
}

void covhound_finish(void) {
    hook_exit(0);
}

/* gcc calls these when signed arithmetic overflows. The run is doubtful, because a sanitizer would
 * turn its test into a finding. */
void __ubsan_handle_add_overflow(void) {
    doubt();
}

void __ubsan_handle_sub_overflow(void) {
    doubt();
}

void __ubsan_handle_mul_overflow(void) {
    doubt();
}

void __ubsan_handle_negate_overflow(void) {
    doubt();
}

void __ubsan_handle_divrem_overflow(void) {
    doubt();
}
