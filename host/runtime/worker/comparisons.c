/* The log of comparisons, whose operands tell the search what to put into an input.
 *
 * Only the tracing build calls anything here. gcc's -fsanitize-coverage calls the __sanitizer_cov_
 * functions, and the build sends the subject's calls of NAME to traced_NAME. A site is the address
 * from which such a call comes. */

/* A run logs only so many visits to a site, cases of a switch, and bytes of an operand. */
enum { MAX_VISITS = 48, MAX_SWITCH_VISITS = 8, MAX_CASES = 256, MAX_OPERAND = 64 };
/* Logs are costly to pass on and to read, so beyond this length only first visits are added. */
enum { LONG_LOG = 3072 };
/* No call is shorter than this many bytes, so each site has its own entry in `W->visits`. */
enum { SITE_SPACING = 4 };

static size_t visits_size(void) {
    return W->layout->code.size / SITE_SPACING + 1;
}

/* Counts a visit to a site. Returns the number of earlier ones, or -1 if it is not to be logged. */
static inline int visit(void *site, int most) {
    RUN->undecided = NULL;
    if (!in_subject(site)) return -1;
    if (W->watched_site)
        return site == W->watched_site && RUN->record.comparisons < LONG_LOG
                   ? (int)RUN->record.comparisons
                   : -1;
    uint8_t *visits = &W->visits[((uintptr_t)site - W->code.start) / SITE_SPACING];
    if (*visits >= (RUN->record.comparisons < LONG_LOG ? most : 1)) return -1;
    return (*visits)++;
}

/* Returns the new entry, or NULL if `visits` is -1 or the log is full. */
static struct comparison *log_comparison(uint32_t site, int visits, int kind, uint64_t left,
                                         uint64_t right) {
    if (visits < 0 || RUN->record.comparisons == MAX_COMPARISONS) return NULL;
    struct comparison *entry = &W->comparisons[RUN->record.comparisons++];
    *entry = (struct comparison){
        .left = left,
        .right = right,
        .site = site,
        .outcome = left == right,
        .kind = kind,
        .visit = visits,
        .right_is_constant = false,
    };
    return entry;
}

__attribute__((always_inline)) static inline void compared(void *site, int kind, uint64_t left,
                                                           uint64_t right) {
    RUN->undecided = log_comparison((uintptr_t)site, visit(site, MAX_VISITS), kind, left, right);
}

/* gcc calls this at the start of every basic block. It does not say what a comparison's operator
 * was, so the address of the block that follows serves as the outcome. */
void __sanitizer_cov_trace_pc(void) {
    if (!RUN->undecided) return;
    RUN->undecided->outcome = (uintptr_t)CALLER;
    RUN->undecided = NULL;
}

/* Defines the callbacks for integers of one size. A constant is logged as the right operand. */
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

/* Makes up a site for one of several comparisons that share a call, such as a case of a switch.
 * Its top bit keeps it apart from every real address of code. */
static uint32_t variant_site(void *site, uint64_t variant) {
    return mix(mix(0, (uintptr_t)site), variant) >> 32 | 1u << 31;
}

/* gcc describes a switch with an array: the number of cases, their width in bits, and the cases. */
enum { CASE_COUNT, CASE_BITS, FIRST_CASE };

/* Logs a switch as a comparison with each of its cases. */
void __sanitizer_cov_trace_switch(uint64_t value, const uint64_t *cases) {
    int visits = visit(CALLER, MAX_SWITCH_VISITS);
    int size = cases[CASE_BITS] < CHAR_BIT ? 1 : cases[CASE_BITS] / CHAR_BIT;
    uint64_t mask = UINT64_MAX >> (64 - CHAR_BIT * size);
    uint64_t taken_or_first = cases[CASE_COUNT] ? cases[FIRST_CASE] : 0;
    for (uint64_t i = 0; visits >= 0 && i < cases[CASE_COUNT] && i < MAX_CASES; i++) {
        struct comparison *entry = log_comparison(variant_site(CALLER, i), visits, size,
                                                  value & mask, cases[FIRST_CASE + i] & mask);
        if (entry) entry->right_is_constant = true;
        if ((value & mask) == (cases[FIRST_CASE + i] & mask)) taken_or_first = value;
    }
    /* One more comparison stands for the default. Its operands are equal if any case was taken. */
    struct comparison *any = log_comparison(variant_site(CALLER, MAX_CASES), visits, size,
                                            value & mask, taken_or_first & mask);
    if (any) any->right_is_constant = true;
}

/* Whether the text lies in the read-only part of the program, as a string literal does. */
static bool is_constant(const void *text) {
    extern char __executable_start[];
    return (const char *)text >= __executable_start && (const char *)text < __data_start;
}

/* Logs a comparison of at most `most` bytes, and copies both operands to the notes. */
static void compared_memory(void *site, int kind, const void *left, const void *right, size_t most,
                            bool equal) {
    int visits = visit(site, MAX_VISITS);
    if (visits < 0) return;
    if (most > MAX_OPERAND) most = MAX_OPERAND;
    uint64_t left_size = kind == COMPARED_TEXT ? strnlen(left, most) : most;
    uint64_t right_size = kind == COMPARED_TEXT ? strnlen(right, most) : most;
    int64_t left_at = note(left, left_size);
    int64_t right_at = note(right, right_size);
    if (left_at < 0 || right_at < 0) return;
    /* A loop over a table of keywords has one call, but each keyword gets a site of its own. */
    const void *keyword = is_constant(right) ? right : is_constant(left) ? left : NULL;
    struct comparison *entry =
        log_comparison(variant_site(site, (uintptr_t)keyword), visits, kind,
                       left_size << 32 | left_at, right_size << 32 | right_at);
    if (entry) entry->outcome = equal;
}

/* Defines traced_NAME for a function that orders `left` and `right` as strcmp does. */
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

/* A search is logged as a comparison with its match, or else with the start of the text. */
char *traced_strstr(const char *text, const char *part) {
    char *found = strstr(text, part);
    compared_memory(CALLER, COMPARED_TEXT, found ? found : text, part, strlen(part), found);
    return found;
}

char *traced_strchr(const char *text, int letter) {
    char *found = strchr(text, letter);
    char wanted[2] = {letter, 0};
    compared_memory(CALLER, COMPARED_TEXT, found ? found : text, wanted, 1, found);
    return found;
}
