/* Inputs that start with the same values need not each run that start.
 *
 * covhound sorts such a batch and says how many values each input shares with the one before it.
 * A run pauses where later inputs will part from it, and they go on from a copy made there. */

static size_t snapshot_size(void) {
    return (sizeof(struct snapshot) + W->image_copy.size + 63) & -64;
}

static struct snapshot *snapshot_at(int level) {
    return (struct snapshot *)(W->snapshots + level * snapshot_size());
}

static const struct input *input_at(uint32_t index) {
    return in_batch(((const uint32_t *)in_batch(W->command.inputs_at))[index]);
}

/* The snapshot that this input can go on from, if any. Also plans where it will pause. */
static struct snapshot *plan_snapshots(uint32_t index) {
    while (W->snapshot_count &&
           snapshot_at(W->snapshot_count - 1)->run.values_read > input_at(index)->shared_values)
        W->snapshot_count--;
    struct snapshot *start = W->snapshot_count ? snapshot_at(W->snapshot_count - 1) : NULL;
    uint32_t depth = start ? start->run.values_read : 0, shared = UINT32_MAX;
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

static void pause_if_planned(int kind) {
    if (!W->pause_count || W->pauses[W->pause_count - 1] != RUN->values_read) return;
    W->pause_count--;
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
    struct run loaded = *RUN;
    *RUN = snapshot->run;
    RUN->values = loaded.values, RUN->value_is_real = loaded.value_is_real,
    RUN->value_count = loaded.value_count;
    RUN->stdin_text = loaded.stdin_text, RUN->known_reads = loaded.known_reads;
    char *bottom = (char *)STACK_TOP - snapshot->stack_size;
    if (W->stack_mapped < snapshot->stack_size) grow_stack(bottom);
    memset((char *)STACK_TOP - W->stack_mapped, stack_filler(),
           W->stack_mapped - snapshot->stack_size);
    memcpy(bottom, snapshot->stack, snapshot->stack_size);
    memcpy(__data_start, snapshot->image, W->image_copy.size);
    __fpurge(W->out);
    _longjmp(snapshot->registers, 1);
}
