/* Snapshots save inputs that begin with the same values from each running that beginning.
 *
 * covhound sorts such a batch, and says how many values each input shares with the one before it.
 * A run pauses wherever a later input will differ from it, and is copied. With the inputs 1 2 3,
 * 1 2 4 and 1 5, the first pauses after one value and after two. The second resumes from the later
 * copy, and the third from the earlier. So the snapshots form a stack, with the deepest on top. */

/* A subject whose globals take more than this gets no snapshots. */
enum { LARGEST_SNAPSHOT_IMAGE = 4 * COPIED_IMAGE };
enum { CACHE_LINE = 64 };

static size_t snapshot_size(void) {
    return ROUND_UP(sizeof(struct snapshot) + W->image_copy.size, CACHE_LINE);
}

static struct snapshot *snapshot_at(int level) {
    return (struct snapshot *)(W->snapshots + level * snapshot_size());
}

static const struct input *input_at(uint32_t index) {
    const uint32_t *offsets = in_batch(W->command.inputs_at);
    return in_batch(offsets[index]);
}

/* Returns the snapshot that this input can resume from, or NULL, and plans where it will pause. */
static struct snapshot *plan_snapshots(uint32_t index) {
    /* A snapshot is of no more use once it has read a value that this input does not share. */
    while (W->snapshot_count &&
           snapshot_at(W->snapshot_count - 1)->run.values_read > input_at(index)->shared_values)
        W->snapshot_count--;
    struct snapshot *start = W->snapshot_count ? snapshot_at(W->snapshot_count - 1) : NULL;
    uint32_t depth = start ? start->run.values_read : 0;

    /* What a later input shares with this one is the least that any neighbours between them share.
     * Each new minimum is therefore a place to pause. */
    uint32_t shared = UINT32_MAX;
    W->pause_count = 0;
    for (uint32_t later = index + 1;
         later < W->command.end && input_at(later)->shared_values > depth; later++) {
        if (input_at(later)->shared_values >= shared) continue;
        shared = input_at(later)->shared_values;
        if (W->snapshot_count + W->pause_count < MAX_SNAPSHOTS)
            W->pauses[W->pause_count++] = shared;
    }
    return start;
}

/* Whether all that the run has changed so far lies in its image, its stack and its `struct run`. */
static bool fits_a_snapshot(void) {
    return W->snapshots && !RUN->heap_used && W->stack_mapped <= KEPT_STACK &&
           W->image_copy.size == image_size() && !__fpending(W->out);
}

/* Runs before each value is read. A pause leaves the subject's stack, so that it can be copied. The
 * call returns once for this run, and once more for each run that resumes from the copy. */
static void pause_if_planned(int kind) {
    if (!W->pause_count || W->pauses[W->pause_count - 1] != RUN->values_read) return;
    W->pause_count--;
    /* covhound_object has already checked that this input has enough values for the whole object,
     * and that need not hold for an input that resumes. */
    if (kind & (KIND_OPENS_OBJECT | KIND_INSIDE_OBJECT) || !fits_a_snapshot()) return;
    if (!_setjmp(snapshot_at(W->snapshot_count)->registers)) {
        W->running = false;
        _longjmp(W->back, PAUSED);
    }
    W->running = true;
}

NORETURN static void save_and_go_on(void) {
    struct snapshot *snapshot = snapshot_at(W->snapshot_count++);
    snapshot->run = *RUN;
    snapshot->stack_size = W->stack_mapped;
    memcpy(snapshot->stack, (char *)STACK_TOP - W->stack_mapped, W->stack_mapped);
    memcpy(snapshot->image, __data_start, W->image_copy.size);
    _longjmp(snapshot->registers, 1);
}

NORETURN static void resume(struct snapshot *snapshot) {
    /* The progress of the run comes from the snapshot, but the input is the one just loaded. */
    struct run loaded = *RUN;
    *RUN = snapshot->run;
    RUN->values = loaded.values;
    RUN->value_is_real = loaded.value_is_real;
    RUN->value_count = loaded.value_count;
    RUN->stdin_text = loaded.stdin_text;
    RUN->known_reads = loaded.known_reads;

    char *bottom = (char *)STACK_TOP - snapshot->stack_size;
    if (W->stack_mapped < snapshot->stack_size) grow_stack(bottom);
    memset((char *)STACK_TOP - W->stack_mapped, stack_filler(),
           W->stack_mapped - snapshot->stack_size);
    memcpy(bottom, snapshot->stack, snapshot->stack_size);
    memcpy(__data_start, snapshot->image, W->image_copy.size);
    __fpurge(W->out);
    _longjmp(snapshot->registers, 1);
}
