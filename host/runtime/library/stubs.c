/* Stubs and callbacks: their results are inputs, and their calls are noted. */

enum { MOST_STUB_CALLS = 200, MOST_BYTES_NOTED = 32, MOST_BYTES_FILLED = 256 };
/* Why a call did not return. */
enum { EXITED = 1, BOUNDED };

static jmp_buf stop_point;
static int exit_status, stub_calls, stub_call_bound;
static const char *stub_log = "";

void stub_stop(int status) {
    exit_status = status;
    _longjmp(stop_point, EXITED);
}

void tracked_exit(int status) { stub_stop(status); }

void stub_call(const char *pattern, ...) {
    if (++stub_calls > MOST_STUB_CALLS) covhound_reject();
    va_list arguments;
    va_start(arguments, pattern);
    stub_log = format(*stub_log ? "%s; %s" : "%s%s", stub_log, format_list(pattern, arguments));
    va_end(arguments);
    /* The last call is noted too, or the branches before it would go unchecked. */
    if (stub_calls == stub_call_bound) _longjmp(stop_point, BOUNDED);
}

const char *stub_text(const char *text) { return text ? format("'%.60s'", text) : "NULL"; }

const char *stub_bytes(const volatile void *bytes, size_t size) {
    if (!bytes) return "NULL";
    size_t plain = 0;
    for (const volatile char *text = bytes; plain < size && (text[plain] == '\n' || (text[plain] >= ' ' && text[plain] <= '~'));) plain++;
    if (plain == size && size > 2 && size <= 60) return format("'%.*s'", (int)size, (const char *)bytes);
    const char *digits = "";
    for (size_t i = 0; i < size && i < MOST_BYTES_NOTED; i++) digits = format("%s%02x", digits, ((const volatile unsigned char *)bytes)[i]);
    return format("<%s>", digits);
}

/* A test cannot end in the middle of a call. */
static void need_value(void) {
    if (!covhound_has_value()) covhound_reject();
}

static void prepare_stub(const char *text) {
    statement(text);
    if (announces) flush();
}

long long stub_integer(const char *stub, int size, int is_signed) {
    need_value();
    long long number = size ? draw_integer(size, is_signed, stub) : covhound_integer(KIND_BOOL | 1, (void *)stub) & 1;
    prepare_stub(format("stub_returns(\"%s\", %s)", stub, spell_integer(number, is_signed || number < 0)));
    return number;
}

double stub_real(const char *stub) {
    need_value();
    double real = covhound_real(KIND_REAL | 8, (void *)stub);
    prepare_stub(format("stub_returns_real(\"%s\", %s)", stub, spell_real(real, sizeof real)));
    return real;
}

void *stub_block(const char *stub) {
    enum { SIZE = 1024 };
    covhound_guess();
    return stub_integer(stub, 0, false) ? covhound_place(SIZE, 16) : NULL;
}

void stub_fill(const char *stub, volatile void *bytes, size_t size) {
    if (!bytes) return;
    memset((void *)bytes, 0, size);
    size_t filled = draw_bytes((char *)bytes, size < MOST_BYTES_FILLED ? size : MOST_BYTES_FILLED, false);
    prepare_stub(format("stub_writes(\"%s\", %s, %zu)", stub, quoted((void *)bytes, filled), filled));
}
