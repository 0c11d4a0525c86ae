/* The log of the stubs' calls. */

enum { LOG_ROOM = 1 << 16, LONGEST_ENTRY = 1 << 13 };

/* Each entry of the log ends with a NUL and a space. */
static char *stub_log;
static size_t stub_log_size;
static int stub_calls_counted;

/* A log that is full stays as it is. No test expects one that long. */
static void add_entry(const char *stub, const char *format, va_list arguments) {
    char entry[LONGEST_ENTRY];
#ifdef COVHOUND_DRIVER
    if (!is_logging(stub_calls_counted)) return;
#endif
    if (!stub_log) stub_log = reserve_zeros(LOG_ROOM);
    if (stub_log_size + strlen(stub) + 2 * sizeof entry > LOG_ROOM) return;
    vsnprintf(entry, sizeof entry, format, arguments);
    stub_log_size += (size_t)sprintf(stub_log + stub_log_size, "%s(%s)%c ", stub, entry, 0);
}

static void log_call(const char *stub, const char *format, va_list arguments) {
    add_entry(stub, format, arguments);
    stub_calls_counted++;
}

void forget_stub_calls(void) {
    stub_log_size = 0;
    stub_calls_counted = 0;
}

int stub_call_count(void) {
    return stub_calls_counted;
}

const char *nth_stub_call(int nth) {
    size_t at = 0;
    while (at < stub_log_size && --nth > 0)
        at += strlen(stub_log + at) + 2;
    return at < stub_log_size ? stub_log + at : "no call";
}

/* The text stays where it is until the next call of a stub. */
const char *stub_calls(void) {
    const char *log = stub_log_size ? stub_log : "";
    size_t at;
    for (at = 0; at + 2 < stub_log_size; at++)
        if (!stub_log[at]) stub_log[at] = ';';
    forget_stub_calls();
    return log;
}
