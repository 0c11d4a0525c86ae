/* Scans gcov's counters after a run, and writes the run's record to the results. */

enum { EFFORT_PER_COMPARISON = 50 };

/* A cursor over the spans of counters, which starts as all zeros. The current span has `size`
 * counters, and `first` is the number of its first one among all the subject's counters. */
struct counters {
    const uint64_t *counts;
    size_t size, first, next_span;
};

/* Moves to the next span, or returns false if there is none. */
static bool next_counters(struct counters *part) {
    if (part->next_span == W->layout->counter_spans) return false;
    const struct span *spans = in_batch(W->layout->counter_spans_at);
    struct span span = spans[part->next_span];
    *part = (struct counters){
        .counts = (const uint64_t *)start_of(span),
        .size = span.size / sizeof *part->counts,
        .first = part->first + part->size,
        .next_span = part->next_span + 1,
    };
    return true;
}

static uint64_t count_steps(void) {
    uint64_t steps = 0;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t i = 0; i < part.size; i++)
            steps += part.counts[i];
    return steps;
}

/* The counter that locates a hang: the first that is within an eighth of the highest. Which of a
 * loop's counters is the very highest depends on where the tick interrupted it. */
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

/* Sets the record's steps and signature, and returns whether any count is above its ceiling. This
 * follows every run, so it is one pass without branches, which gcc can vectorise. */
static bool weigh_counters(struct record *record) {
    const uint32_t *weights =
        in_batch(record->flags & DOUBTFUL ? W->layout->doubtful_weights_at : W->layout->weights_at);
    const uint32_t *ceilings = in_batch(W->layout->ceilings_at);
    uint32_t signature = 0;
    uint32_t above = 0;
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

/* Most counters of a library are zero, so they are looked at in groups of this many. */
enum { GROUP = 8 };

static bool are_zeros(const uint64_t *counts) {
    uint64_t any = 0;
    for (size_t i = 0; i < GROUP; i++)
        any |= counts[i];
    return !any;
}

/* Lists all counts that are not zero, or else only those above their ceiling. Returns how many. */
static uint32_t list_counts(struct count *list, bool all) {
    const uint32_t *ceilings = in_batch(W->layout->ceilings_at);
    uint32_t listed = 0;
    for (struct counters part = {0}; next_counters(&part);)
        for (size_t start = 0; start < part.size; start += GROUP) {
            if (start + GROUP <= part.size && are_zeros(part.counts + start)) continue;
            for (size_t i = start; i < SMALLER(start + GROUP, part.size); i++) {
                /* To avoid a branch, every count is written, and the next overwrites one that is
                 * not wanted. */
                list[listed] = (struct count){.counter = part.first + i, .count = part.counts[i]};
                listed += part.counts[i] > (all ? 0 : ceilings[part.first + i]);
            }
        }
    return listed;
}

static char *append(char *to, const void *from, size_t size) {
    return size ? mempcpy(to, from, size) : to;
}

static char *next_record(void) {
    return (char *)(W->results + 1) + W->results->size;
}

/* Completes the next record, whose logs are in place and stop at `end`. `done` changes last, so
 * that a worker which dies here leaves no half-written record to be read. */
static void publish(struct record *record, const char *end) {
    record->size = ROUND_UP(end - next_record(), RECORD_ALIGNMENT);
    memcpy(next_record(), record, sizeof *record);
    W->results->size += record->size;
    __atomic_store_n(&W->results->done, W->results->done + 1, __ATOMIC_RELEASE);
}

/* Publishes a record without counts or logs. How far a killed input got depends on the moment of a
 * tick, and nothing that the search sees may depend on timing. */
static void publish_killed(enum end end, int code, uint32_t place) {
    uint8_t flags = RUN->may_wait ? GUESSED : RUN->record.flags & GUESSED;
    char *no_logs = next_record() + sizeof(struct record);
    struct record record = {
        .end = end, .code = code, .flags = flags, .place = place, .stdin_used = UINT32_MAX};
    publish(&record, no_logs);
}

static void write_record(enum end end, int code, const void *place) {
    struct record *record = &RUN->record;
    bool above_ceiling = weigh_counters(record);
    if (asked(FORK)) read_captured_output();
    /* Whatever follows a refusal, even a crash or a hang, says nothing about the subject. */
    if (RUN->refusals) {
        end = REFUSED;
        code = LEFT_CONFINEMENT;
        place = RUN->refused_at;
        if (record->steps > W->command.max_steps) {
            publish_killed(end, code, (uintptr_t)place);
            return;
        }
    } else if (RUN->overslept_at && end == EXITED) {
        end = REFUSED;
        code = SLEPT_LONG;
        place = RUN->overslept_at;
    }
    /* A run over the limit is a hang even if it ended before a tick came to stop it. */
    if (record->steps > W->command.max_steps) {
        publish_killed(TOO_MANY_STEPS, 0, hot_counter());
        return;
    }
    if (RUN->output_size > W->command.max_output && end != REFUSED) end = TOO_MUCH_OUTPUT;
    if (end == BLOCKED || end == TOO_MUCH_OUTPUT) {
        publish_killed(end, 0, (uintptr_t)place);
        return;
    }

    if (end == EXITED || end == ABORTED) hash_written_files(end);
    record->end = end;
    record->code = code;
    record->place = (uintptr_t)place;
    record->effort += RUN->output_size + EFFORT_PER_COMPARISON * record->comparisons;
    char *at = next_record() + sizeof *record;
    /* Only these two ends leave gcov's counts behind when the test runs in a fresh process. A run
     * of a library that aborts is no test, so what it reached must not count either. */
    if (end == EXITED || (end == ABORTED && !RUN->program)) {
        if (record->signature || asked(WANT_COUNTERS)) record->flags |= ALL_COUNTERS;
        bool all = record->flags & ALL_COUNTERS;
        if (all || (above_ceiling && !(record->flags & DOUBTFUL)))
            record->counts = list_counts((struct count *)at, all);
    }
    record->kinds = RUN->values_read;
    record->stdin_used = stdin_used();
    record->path = RUN->path.hash;
    record->decisions = RUN->path.decisions;

    at += record->counts * sizeof(struct count);
    at = append(at, W->reads, record->reads * sizeof(struct read));
    at = append(at, W->comparisons, record->comparisons * sizeof(struct comparison));
    at = append(at, W->kinds, record->kinds);
    at = append(at, W->reached, record->reached);
    at = append(at, W->notes, record->notes);
    publish(record, at);
}
