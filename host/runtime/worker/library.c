/* What the driver of a library needs of a worker. */

int covhound_is_observed(void) {
    return asked(WANT_OUTPUT | FORK);
}
void covhound_write(const char *text) {
    hook_write(1, text, strlen(text));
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
    if (!RUN->touched_stdin) return (struct stdin_use){"", 0, 0};
    size_t start = RUN->stdin_at_call, end = position(&(struct source){.stream = W->in});
    return (struct stdin_use){RUN->stdin_text.bytes + start, RUN->stdin_text.size - start,
                              end - start};
}

/* Each object ends where a page without access begins, or as near to it as its alignment allows. */
void *covhound_place(size_t size, size_t alignment) {
    size = (size + alignment - 1) & -alignment;
    if (RUN->places == MAX_PLACES) covhound_reject();
    char *start = (char *)PLACES_ADDRESS + RUN->places * (LARGEST_OBJECT + PAGE),
         *end = start + LARGEST_OBJECT;
    if (RUN->places == W->places_mapped)
        map((uintptr_t)start, LARGEST_OBJECT, PROT_READ | PROT_WRITE), W->places_mapped++;
    /* With a margin, so that a short step before an object finds the same in every run. */
    size_t cleared = size + 64 < LARGEST_OBJECT ? size + 64 : LARGEST_OBJECT;
    memset(end - cleared, 0, cleared);
    RUN->places++, RUN->record.effort += 50 + size / 8;
    return end - size;
}

void *covhound_allocate(size_t size, void *caller) {
    return allocate(size, 16, caller);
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

/* A sanitizer would turn such a test into a finding. */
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
