/* The log of comparisons. Only the tracing build calls anything here. */

enum { MAX_VISITS = 48, MAX_SWITCH_VISITS = 8, MAX_CASES = 256, MAX_OPERAND = 64 };
/* Logs are costly to pass on and to read, so a long one goes on with first visits only. */
enum { LONG_LOG = 3072 };

/* The number of earlier visits to a site, or -1 if this one is not to be logged. */
static inline int visit(void *site, int most) {
    RUN->undecided = NULL;
    if (!in_subject(site)) return -1;
    uint8_t *visits = &W->visits[((uintptr_t)site - W->code.start) / 4];
    return *visits < (RUN->record.comparisons < LONG_LOG ? most : 1) ? (*visits)++ : -1;
}

static struct comparison *log_comparison(uint32_t site, int visits, int kind, uint64_t left,
                                         uint64_t right) {
    if (visits < 0 || RUN->record.comparisons == MAX_COMPARISONS) return NULL;
    struct comparison *entry = &W->comparisons[RUN->record.comparisons++];
    *entry = (struct comparison){left, right, site, left == right, kind, visits, 0};
    return entry;
}

__attribute__((always_inline)) static inline void compared(void *site, int kind, uint64_t left,
                                                           uint64_t right) {
    RUN->undecided = log_comparison((uintptr_t)site, visit(site, MAX_VISITS), kind, left, right);
}

/* The block that follows a comparison tells which way it went. */
void __sanitizer_cov_trace_pc(void) {
    if (!RUN->undecided) return;
    RUN->undecided->outcome = (uintptr_t)CALLER;
    RUN->undecided = NULL;
}

#define INTEGERS(size, type) \
    void __sanitizer_cov_trace_cmp##size(type left, type right) { \
        compared(CALLER, size, left, right); \
    } \
    void __sanitizer_cov_trace_const_cmp##size(type constant, type other) { \
        compared(CALLER, size, other, constant); \
        if (RUN->undecided) RUN->undecided->right_is_constant = true; \
    }
INTEGERS(1, uint8_t)
INTEGERS(2, uint16_t)
INTEGERS(4, uint32_t)
INTEGERS(8, uint64_t)

static uint64_t bits_of(double real) {
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

void __sanitizer_cov_trace_cmpf(float left, float right) {
    compared(CALLER, COMPARED_REALS, bits_of(left), bits_of(right));
}
void __sanitizer_cov_trace_cmpd(double left, double right) {
    compared(CALLER, COMPARED_REALS, bits_of(left), bits_of(right));
}

/* Gives one comparison of many at a site a name of its own, above every address of code. */
static uint32_t variant_site(void *site, uint64_t variant) {
    return mix(mix(0, (uintptr_t)site), variant) >> 32 | 1u << 31;
}

/* `cases` holds their number, their width in bits, and then the cases. */
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    int visits = visit(CALLER, MAX_SWITCH_VISITS), size = cases[1] < 8 ? 1 : cases[1] / 8;
    uint64_t mask = UINT64_MAX >> (64 - 8 * size), nearest = cases[0] ? cases[2] : 0;
    for (uint64_t i = 0; visits >= 0 && i < cases[0] && i < MAX_CASES; i++) {
        struct comparison *entry = log_comparison(variant_site(CALLER, i), visits, size,
                                                  value & mask, cases[2 + i] & mask);
        if (entry) entry->right_is_constant = true;
        if ((value & mask) == (cases[2 + i] & mask)) nearest = value;
    }
    /* The default is a way out too: this one is equal if any case is. */
    struct comparison *any =
        log_comparison(variant_site(CALLER, MAX_CASES), visits, size, value & mask, nearest & mask);
    if (any) any->right_is_constant = true;
}

static bool is_constant(const void *text) {
    extern char __executable_start[];
    return (const char *)text >= __executable_start && (const char *)text < __data_start;
}

static void compared_memory(void *site, int kind, const void *left, const void *right, size_t most,
                            bool equal) {
    int visits = visit(site, MAX_VISITS);
    if (visits < 0) return;
    if (most > MAX_OPERAND) most = MAX_OPERAND;
    uint64_t left_size = kind == COMPARED_TEXT ? strnlen(left, most) : most;
    uint64_t right_size = kind == COMPARED_TEXT ? strnlen(right, most) : most;
    int64_t left_at = note(left, left_size), right_at = note(right, right_size);
    if (left_at < 0 || right_at < 0) return;
    /* A loop over a table of keywords makes a different decision for each keyword. */
    const void *keyword = is_constant(right) ? right : is_constant(left) ? left : NULL;
    struct comparison *entry =
        log_comparison(variant_site(site, (uintptr_t)keyword), visits, kind,
                       left_size << 32 | left_at, right_size << 32 | right_at);
    if (entry) entry->outcome = equal;
}

#define ORDERS(name, kind, parameters, arguments, most) \
    int traced_##name parameters { \
        int order = name arguments; \
        compared_memory(CALLER, kind, left, right, most, order == 0); \
        return order; \
    }
ORDERS(strcmp, COMPARED_TEXT, (const char *left, const char *right), (left, right), SIZE_MAX)
ORDERS(strcasecmp, COMPARED_TEXT, (const char *left, const char *right), (left, right), SIZE_MAX)
ORDERS(strncmp, COMPARED_TEXT, (const char *left, const char *right, size_t most),
       (left, right, most), most)
ORDERS(strncasecmp, COMPARED_TEXT, (const char *left, const char *right, size_t most),
       (left, right, most), most)
ORDERS(memcmp, COMPARED_BYTES, (const void *left, const void *right, size_t size),
       (left, right, size), size)

char *traced_strstr(const char *text, const char *part) {
    char *found = strstr(text, part);
    compared_memory(CALLER, COMPARED_TEXT, found ? found : text, part, strlen(part), found);
    return found;
}

char *traced_strchr(const char *text, int letter) {
    char *found = strchr(text, letter), wanted[2] = {letter, 0};
    compared_memory(CALLER, COMPARED_TEXT, found ? found : text, wanted, 1, found);
    return found;
}
