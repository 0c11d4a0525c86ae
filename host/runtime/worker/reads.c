/* The log of what the subject asked for, and the answers to the value conventions. */

static uint64_t mix(uint64_t hash, uint64_t word) {
    /* Where libc lies can differ between workers, so all pointers into it hash alike. */
    if (word >> 44 == 7 || word >> 44 == 15) word = 1;
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static uint64_t hash_globals(uint64_t hash) {
    const struct span *spans = in_batch(W->layout->state_spans_at);
    for (uint32_t i = 0; i < W->layout->state_spans; i++) {
        const char *at = (const char *)spans[i].start, *end = at + spans[i].size;
        for (uint64_t word; at + 8 <= end; at += 8)
            hash = mix(hash, (memcpy(&word, at, 8), word));
        for (; at < end; at++)
            hash = mix(hash, (uint8_t)*at);
        RUN->record.effort += spans[i].size / 4;
    }
    return hash;
}

/* Even between two thresholds, and odd at one. */
static uint32_t band_of(int32_t number) {
    const int32_t *thresholds = in_batch(W->layout->thresholds_at);
    uint32_t low = 0, high = W->layout->thresholds;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (thresholds[middle] == number) return 2 * middle + 1;
        if (thresholds[middle] < number)
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low;
}

static uint32_t hash_region(uint64_t hash) {
    const struct span *spans = in_batch(W->layout->scalar_spans_at);
    for (uint32_t i = 0; i < W->layout->scalar_spans; i++) {
        const char *at = (const char *)spans[i].start, *end = at + spans[i].size;
        for (int32_t word; at + 4 <= end; at += 4)
            hash = mix(hash, band_of((memcpy(&word, at, 4), word)));
        for (; at < end; at++)
            hash = mix(hash, band_of(*at));
    }
    RUN->record.effort += 10 * W->layout->scalar_spans;
    return hash;
}

/* Opens a log entry, if one is wanted. The caller sets its end once the read is done. */
static struct read *log_read(int channel, enum want want, uint32_t detail, size_t start,
                             void *caller) {
    if (!asked(WANT_READS) || RUN->reads_seen++ < RUN->known_reads ||
        RUN->record.reads == MAX_READS)
        return NULL;
    struct read *read = &W->reads[RUN->record.reads++];
    *read = (struct read){hash_globals((uintptr_t)caller), (uintptr_t)caller, start, start, detail,
                          hash_region((uintptr_t)caller),  channel,           want};
    RUN->record.effort += 50;
    return read;
}

NORETURN void hook_exit(int status);

static uint64_t next_value(int kind, bool *is_real, void *caller) {
    pause_if_planned(kind);
    uint32_t index = RUN->values_read;
    struct read *read = log_read(CHANNEL_VALUES, WANT_VALUE, kind, index, caller);
    if (index == RUN->value_count) {
        RUN->record.flags |= STARVED;
        hook_exit(0);
    }
    if (read) read->end++;
    W->kinds[RUN->values_read++] = kind;
    *is_real = RUN->value_is_real[index];
    return RUN->values[index];
}

/* A value proposed for one type may be asked for as another. input.rs converts the same way. */
long long covhound_integer(int kind, void *caller) {
    bool is_real;
    union {
        uint64_t bits;
        double real;
    } value = {next_value(kind, &is_real, caller)};
    long long integer = !is_real                                  ? (long long)value.bits
                        : value.real > -1e18 && value.real < 1e18 ? (long long)value.real
                                                                  : 0;
    return (kind & KIND_CLASS) == KIND_BOOL ? integer & 1 : integer;
}

double covhound_real(int kind, void *caller) {
    bool is_real;
    union {
        uint64_t bits;
        double real;
    } value = {next_value(kind, &is_real, caller)};
    double real = is_real ? value.real : (double)(int64_t)value.bits;
    return (kind & KIND_SIZE) == sizeof(float) ? (float)real : real;
}

void covhound_object(void *object, size_t size, int element_kind, int is_integer, void *caller) {
    size_t step = element_kind & KIND_SIZE;
    /* In a fresh process an object is read whole or not at all, so a part of one is no value. */
    if (size / step > RUN->value_count - RUN->values_read) RUN->value_count = RUN->values_read;
    for (size_t at = 0; at < size; at += step) {
        int kind = element_kind | (is_integer ? 0 : at ? KIND_INSIDE_OBJECT : KIND_OPENS_OBJECT);
        union {
            long long integer;
            double real;
            float narrow;
        } element;
        if ((kind & KIND_CLASS) != KIND_REAL)
            element.integer = covhound_integer(kind, caller);
        else if (step == sizeof(float))
            element.narrow = covhound_real(kind, caller);
        else
            element.real = covhound_real(kind, caller);
        memcpy((char *)object + at, &element, step);
    }
}

void covhound_assumption_failed(void) {
    hook_exit(0);
}
