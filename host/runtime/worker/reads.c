/* The log of reads, which tells the search what the subject asked for and in what state it was.
 * This file also hands out the input's values, as ../conventions.h declares. */

enum { EFFORT_PER_LOGGED_READ = 50, EFFORT_PER_SCALAR = 10, HASHED_BYTES_PER_EFFORT = 4 };

/* Where libc lies can differ between workers, so all pointers into it must hash alike. */
#if __SIZEOF_POINTER__ == 8
/* Linux maps shared libraries near the top of the address space, which has 47 bits on x86-64 and 48
 * on AArch64. These are the bits of such an address above LIBRARY_SHIFT. */
enum { LIBRARY_SHIFT = 44, X86_64_LIBRARIES = 0x7, AARCH64_LIBRARIES = 0xf };

static uint64_t without_library_addresses(uint64_t word) {
    uint64_t top_bits = word >> LIBRARY_SHIFT;
    return top_bits == X86_64_LIBRARIES || top_bits == AARCH64_LIBRARIES ? 1 : word;
}
#else
/* In a 32-bit process, Linux maps shared libraries in this range. */
#define LIBRARIES_START 0xe7000000u
#define LIBRARIES_END 0xf8000000u

static uint64_t without_library_address(uint32_t half) {
    return half >= LIBRARIES_START && half < LIBRARIES_END ? 1 : half;
}

static uint64_t without_library_addresses(uint64_t word) {
    return without_library_address(word >> 32) << 32 | without_library_address(word);
}
#endif

/* Adds a word to a hash. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ without_library_addresses(word)) * GOLDEN_MULTIPLIER;
    return hash ^ (hash >> MIXING_SHIFT);
}

static uint64_t hash_globals(uint64_t hash) {
    const struct span *spans = in_batch(W->layout->state_spans_at);
    for (uint32_t i = 0; i < W->layout->state_spans; i++) {
        const char *at = start_of(spans[i]);
        const char *end = at + spans[i].size;
        for (; at + sizeof(uint64_t) <= end; at += sizeof(uint64_t)) {
            uint64_t word;
            memcpy(&word, at, sizeof word);
            hash = mix(hash, word);
        }
        for (; at < end; at++)
            hash = mix(hash, (uint8_t)*at);
        RUN->record.effort += spans[i].size / HASHED_BYTES_PER_EFFORT;
    }
    return hash;
}

/* Where a number lies among the thresholds. If those are 10 and 20, then a number below 10 is in
 * band 0, 10 is in band 1, 11 to 19 are in band 2, 20 is in band 3, and the rest are in band 4. */
static uint32_t band_of(int32_t number) {
    const int32_t *thresholds = in_batch(W->layout->thresholds_at);
    uint32_t low = 0;
    uint32_t high = W->layout->thresholds;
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

/* Hashes the band of each scalar global. This is coarser than hash_globals: states that differ only
 * in ways that the source's constants cannot tell apart are in the same region. */
static uint32_t hash_region(uint64_t hash) {
    const struct span *spans = in_batch(W->layout->scalar_spans_at);
    for (uint32_t i = 0; i < W->layout->scalar_spans; i++) {
        const char *at = start_of(spans[i]);
        const char *end = at + spans[i].size;
        for (; at + sizeof(int32_t) <= end; at += sizeof(int32_t)) {
            int32_t word;
            memcpy(&word, at, sizeof word);
            hash = mix(hash, band_of(word));
        }
        for (; at < end; at++)
            hash = mix(hash, band_of(*at));
    }
    RUN->record.effort += EFFORT_PER_SCALAR * W->layout->scalar_spans;
    return hash;
}

/* Returns a new entry of the log, or NULL if none is wanted or the log is full. The caller sets the
 * entry's end once the read is done. */
static struct read *log_read(int channel, enum want want, uint32_t detail, size_t start,
                             void *caller) {
    if (!asked(WANT_READS)) return NULL;
    uint32_t earlier_reads = RUN->reads_seen++;
    if (earlier_reads < RUN->known_reads || RUN->record.reads == MAX_READS) return NULL;
    struct read *read = &W->reads[RUN->record.reads++];
    *read = (struct read){
        .state = hash_globals((uintptr_t)caller),
        .site = (uintptr_t)caller,
        .start = start,
        .end = start,
        .detail = detail,
        .region = hash_region((uintptr_t)caller),
        .channel = channel,
        .want = want,
    };
    RUN->record.effort += EFFORT_PER_LOGGED_READ;
    return read;
}

NORETURN void hook_exit(int status);

__attribute__((noinline)) static void before_value(int kind, void *caller) {
    pause_if_planned(kind);
    struct read *read = log_read(CHANNEL_VALUES, WANT_VALUE, kind, RUN->values_read, caller);
    if (RUN->values_read == RUN->value_count) {
        RUN->record.flags |= STARVED;
        hook_exit(0);
    }
    if (read) read->end++;
}

/* Returns the bits of the input's next value. If there is none, the subject exits with 0. */
__attribute__((always_inline)) static inline uint64_t next_value(int kind, bool *is_real,
                                                                 void *caller) {
    /* Some subjects do little but read values, so the usual case makes no call. */
    if (W->pause_count || asked(WANT_READS) || RUN->values_read == RUN->value_count)
        before_value(kind, caller);
    uint32_t index = RUN->values_read++;
    uint64_t bits = RUN->values[index];
    *is_real = RUN->value_is_real[index];
    W->kinds[index] = kind;
    return bits;
}

union value {
    uint64_t bits;
    double real;
};

/* A real that is this large, or is not a number, is read as the integer 0. */
#define HUGE_REAL 1e18

/* A value that was proposed for one type may be asked for as another. These two functions must
 * convert it just as host/src/model/value.rs does. */
long long covhound_integer(int kind, void *caller) {
    bool is_real;
    union value value = {.bits = next_value(kind, &is_real, caller)};
    long long integer;
    if (!is_real)
        integer = (long long)value.bits;
    else if (value.real > -HUGE_REAL && value.real < HUGE_REAL)
        integer = (long long)value.real;
    else
        integer = 0;
    return (kind & KIND_CLASS) == KIND_BOOL ? integer & 1 : integer;
}

double covhound_real(int kind, void *caller) {
    bool is_real;
    union value value = {.bits = next_value(kind, &is_real, caller)};
    double real = is_real ? value.real : (double)(int64_t)value.bits;
    return (kind & KIND_SIZE) == sizeof(float) ? (float)real : real;
}

/* Fills an object with one value for each of its elements. */
void covhound_object(void *object, size_t size, int element_kind, int is_integer, void *caller) {
    size_t step = element_kind & KIND_SIZE;
    /* A fresh process reads an object whole or not at all. So if too few values are left for this
     * one, they are dropped, and the run ends at its first element. */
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
