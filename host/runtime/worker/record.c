/* Reads gcov's counters and writes an input's record. */

/* A run of adjacent counters, the first of which has the index `first`. */
struct counters {
    const uint64_t *counts;
    size_t size, first, next_span;
};

static bool next_counters(struct counters *part) {
    if (part->next_span == W->layout->counter_spans) return false;
    struct span span =
        ((const struct span *)in_batch(W->layout->counter_spans_at))[part->next_span];
    *part = (struct counters){(const uint64_t *)span.start, span.size / 8, part->first + part->size,
                              part->next_span + 1};
    return true;
}

static uint64_t count_steps(void) {
    uint64_t steps = 0;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t i = 0; i < part.size; i++)
            steps += part.counts[i];
    return steps;
}

/* The first counter that has about as many steps as any: the same wherever a tick cut the loop. */
static uint32_t hot_counter(void) {
    uint64_t most = 0;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t i = 0; i < part.size; i++)
            most = part.counts[i] > most ? part.counts[i] : most;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t i = 0; i < part.size; i++)
            if (part.counts[i] >= most - most / 8) return part.first + i;
    return 0;
}

/* The hot loop: one vectorised pass. Says whether any count is above its ceiling. */
static bool weigh_counters(struct record *record) {
    const uint32_t *weights =
        in_batch(record->flags & DOUBTFUL ? W->layout->doubtful_weights_at : W->layout->weights_at);
    const uint32_t *ceilings = in_batch(W->layout->ceilings_at);
    uint32_t signature = 0, above = 0;
    uint64_t steps = 0;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t i = 0; i < part.size; i++) {
            uint32_t count = part.counts[i];
            steps += part.counts[i];
            signature += count * weights[part.first + i];
            above |= count > ceilings[part.first + i];
        }
    record->steps = steps;
    record->signature = signature;
    return above;
}

static uint32_t list_counts(struct count *list, bool all) {
    const uint32_t *ceilings = in_batch(W->layout->ceilings_at);
    uint32_t listed = 0;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t i = 0; i < part.size; i++) {
            list[listed] = (struct count){part.first + i, part.counts[i]};
            listed += part.counts[i] > (all ? 0 : ceilings[part.first + i]);
        }
    return listed;
}

static char *append(char *to, const void *from, size_t size) {
    return size ? mempcpy(to, from, size) : to;
}

static char *next_record(void) {
    return (char *)(W->results + 1) + W->results->size;
}

static void publish(struct record *record, const char *end) {
    record->size = (end - next_record() + 7) & -8;
    memcpy(next_record(), record, sizeof *record);
    W->results->size += record->size;
    __atomic_store_n(&W->results->done, W->results->done + 1, __ATOMIC_RELEASE);
}

/* How far a killed input got depends on the moment of a tick, so its record tells none of that. */
static void publish_killed(enum end end, int code, uint32_t place) {
    uint8_t flags = RUN->may_wait ? GUESSED : RUN->record.flags & GUESSED;
    publish(
        &(struct record){
            .end = end, .code = code, .flags = flags, .place = place, .stdin_used = UINT32_MAX},
        next_record() + sizeof(struct record));
}

static void write_record(enum end end, int code, const void *place) {
    struct record *record = &RUN->record;
    bool above_ceiling = weigh_counters(record);
    if (asked(FORK)) read_captured_output();
    /* Whatever follows a refusal, even a crash or a hang, says nothing about the subject. */
    if (RUN->refusals) {
        end = REFUSED, code = LEFT_CONFINEMENT, place = RUN->refused_at;
        if (record->steps > W->command.max_steps)
            return publish_killed(end, code, (uintptr_t)place);
    } else if (RUN->overslept_at && end == EXITED) {
        end = REFUSED, code = SLEPT_LONG, place = RUN->overslept_at;
    }
    /* The verdict is a fact about the counts, whether or not a tick came in time to see it. */
    if (record->steps > W->command.max_steps)
        return publish_killed(TOO_MANY_STEPS, 0, hot_counter());
    if (RUN->output_size > W->command.max_output && end != REFUSED) end = TOO_MUCH_OUTPUT;
    if (end == BLOCKED || end == TOO_MUCH_OUTPUT) return publish_killed(end, 0, (uintptr_t)place);

    record->end = end, record->code = code, record->place = (uintptr_t)place;
    record->effort += RUN->output_size + 50 * record->comparisons;
    char *at = next_record() + sizeof *record;
    if (end == EXITED || end == ABORTED) {
        if (record->signature || asked(WANT_COUNTERS)) record->flags |= ALL_COUNTERS;
        bool all = record->flags & ALL_COUNTERS;
        if (all || (above_ceiling && !(record->flags & DOUBTFUL)))
            record->counts = list_counts((struct count *)at, all);
    }
    record->kinds = RUN->values_read;
    record->stdin_used = stdin_used();
    record->path = RUN->path.hash, record->decisions = RUN->path.decisions;
    at += record->counts * sizeof(struct count);
    at = append(at, W->reads, record->reads * sizeof(struct read));
    at = append(at, W->comparisons, record->comparisons * sizeof(struct comparison));
    at = append(at, W->kinds, record->kinds);
    at = append(at, W->reached, record->reached);
    publish(record, append(at, W->notes, record->notes));
}
