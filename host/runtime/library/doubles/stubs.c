/* The answers that a test queues for stubs, and the text of their arguments. */

/* An answer is for a parameter, counted from 1, or for the result. */
enum { FOR_RESULT = 0 };
enum { LONGEST_LOGGED_TEXT = 60, MOST_LOGGED_BYTES = 32 };
/* A call's arguments are written before it is logged, so each needs a buffer of its own. */
enum { ARGUMENT_BUFFERS = 32, ARGUMENT_ROOM = 256 };

struct answer {
    struct answer *next;
    const char *stub;
    int parameter;
    long long integer;
    double real;
    const void *pointer;
    size_t size;
#ifdef COVHOUND_DRIVER
    unsigned step;
#endif
};

static struct answer *answers, *last_answer;
static struct answer *failures;
static long long failure_result;
static int calls_before_stop;
static char *argument_buffers[ARGUMENT_BUFFERS];
static unsigned arguments_written;

static struct answer *new_answer(const char *stub, int parameter) {
    struct answer *answer = reserve_zeros(sizeof *answer);
    answer->stub = stub;
    answer->parameter = parameter;
#ifdef COVHOUND_DRIVER
    answer->step = current_step;
#endif
    return answer;
}

static struct answer *queue_answer(const char *stub, int parameter) {
    struct answer *answer = new_answer(stub, parameter);
    if (answers)
        last_answer->next = answer;
    else
        answers = answer;
    last_answer = answer;
    return answer;
}

void stub_returns(const char *stub, long long value) {
    queue_answer(stub, FOR_RESULT)->integer = value;
}

void stub_returns_real(const char *stub, double value) {
    queue_answer(stub, FOR_RESULT)->real = value;
}

void stub_returns_pointer(const char *stub, const volatile void *pointer) {
    queue_answer(stub, FOR_RESULT)->pointer = (const void *)pointer;
}

void stub_writes(const char *stub, int parameter, const volatile void *bytes, size_t size) {
    struct answer *answer = queue_answer(stub, parameter);
    answer->pointer = (const void *)bytes;
    answer->size = size;
}

void stub_returns_object(const char *stub, const volatile void *object, size_t size) {
    stub_writes(stub, FOR_RESULT, object, size);
}

void fail_stub_call(const char *stub, int nth, long long result) {
    struct answer *failure = new_answer(stub, FOR_RESULT);
    failure->size = (size_t)nth;
    failure->integer = result;
    failure->next = failures;
    failures = failure;
}

void stop_after_stub_calls(int count) {
    calls_before_stop = count;
}

/* The first answer that is queued for a parameter. `before` is set to the one ahead of it. */
static struct answer *find_answer(const char *stub, int parameter, struct answer **before) {
    struct answer *answer;
    *before = NULL;
    for (answer = answers; answer; answer = answer->next) {
        if (answer->parameter == parameter && strcmp(answer->stub, stub) == 0) return answer;
        *before = answer;
    }
    return NULL;
}

/* Removes that answer from the queue. `size` is how many bytes the stub has room for. */
static const struct answer *take_answer(const char *stub, int parameter, size_t size) {
    struct answer *before;
    struct answer *answer = find_answer(stub, parameter, &before);
    (void)size;
#ifdef COVHOUND_DRIVER
    if (answer)
        note_use_of_step(answer->step);
    else
        note_missing_answer(stub, parameter, size);
#endif
    if (!answer) return NULL;
    if (before)
        before->next = answer->next;
    else
        answers = answer->next;
    if (answer == last_answer) last_answer = before;
    return answer;
}

long long stub_integer(const char *stub, long long usual) {
    const struct answer *answer = take_answer(stub, FOR_RESULT, 0);
    return answer ? answer->integer : usual;
}

long long stub_count(const char *stub, long long usual, long long length) {
    long long result = stub_integer(stub, usual);
    (void)length;
#ifdef COVHOUND_DRIVER
    /* No real function counts more elements than there are, or has an error code beyond an int. */
    if ((result > 1 && result > length) || result < INT_MIN) covhound_guess();
#endif
    return result;
}

double stub_real(const char *stub) {
    const struct answer *answer = take_answer(stub, FOR_RESULT, 0);
    return answer ? answer->real : 0;
}

void *stub_pointer(const char *stub) {
    const struct answer *answer = take_answer(stub, FOR_RESULT, 0);
    return answer ? (void *)answer->pointer : NULL;
}

/* Returns how many bytes the answer had for this buffer. */
static size_t write_answer(const struct answer *answer, volatile void *to, size_t size) {
    size_t given = answer->size < size ? answer->size : size;
    memmove((void *)to, answer->pointer, given);
    memset((char *)to + given, 0, size - given);
    return given;
}

int stub_write(const char *stub, int parameter, volatile void *to, size_t size) {
    const struct answer *answer = to ? take_answer(stub, parameter, size) : NULL;
    if (answer) write_answer(answer, to, size);
    return answer != NULL;
}

size_t stub_fill(const char *stub, int parameter, volatile void *to, size_t size) {
    const struct answer *answer = to ? take_answer(stub, parameter, size) : NULL;
    if (answer) return write_answer(answer, to, size);
    if (to) memset((void *)to, 0, size);
    return 0;
}

void stub_write_all(const char *stub, int parameter, volatile void *to) {
    const struct answer *answer = take_answer(stub, parameter, 0);
    if (answer && to) memmove((void *)to, answer->pointer, answer->size);
}

void stub_object(const char *stub, void *result, size_t size) {
    stub_fill(stub, FOR_RESULT, result, size);
}

long long stub_failure(void) {
    return failure_result;
}

/* Counts a call towards each planned failure of this stub, and says whether one is due. */
static int is_failing_call(const char *stub) {
    struct answer *failure;
    int is_due = 0;
    for (failure = failures; failure; failure = failure->next) {
        if (!failure->size || strcmp(failure->stub, stub) != 0 || --failure->size) continue;
        failure_result = failure->integer;
        is_due = 1;
#ifdef COVHOUND_DRIVER
        note_use_of_step(failure->step);
#endif
    }
    return is_due;
}

int stub_call(const char *stub, const char *format, ...) {
    va_list arguments;
#ifdef COVHOUND_DRIVER
    note_stub_call(stub);
#endif
    va_start(arguments, format);
    log_call(stub, format, arguments);
    va_end(arguments);
    arguments_written = 0;
    /* The last call is logged too, or the branches before it would go unchecked. */
    if (calls_before_stop && --calls_before_stop == 0) cut_call_short();
    return is_failing_call(stub);
}

static char *argument_buffer(void) {
    char **buffer = &argument_buffers[arguments_written++ % ARGUMENT_BUFFERS];
    if (!*buffer) *buffer = reserve_zeros(ARGUMENT_ROOM);
    return *buffer;
}

const char *stub_format(const char *format, ...) {
    char *text = argument_buffer();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, ARGUMENT_ROOM, format, arguments);
    va_end(arguments);
    return text;
}

const char *stub_text(const char *text) {
    if (!text) return "NULL";
#ifdef COVHOUND_DRIVER
    if (!is_logging(stub_calls_counted)) return "";
#endif
    return stub_format("'%.*s'", LONGEST_LOGGED_TEXT, text);
}

/* Bytes that look like text are written as text, and any others in hexadecimal. */
const char *stub_bytes(const volatile void *bytes, size_t size) {
    const unsigned char *start = (const unsigned char *)bytes;
    char *written;
    size_t at = 0;
    if (!bytes) return "NULL";
#ifdef COVHOUND_DRIVER
    if (!is_logging(stub_calls_counted)) return "";
#endif
    while (at < size && (start[at] == '\n' || (start[at] >= ' ' && start[at] <= '~')))
        at++;
    if (at == size && size > 2 && size <= LONGEST_LOGGED_TEXT)
        return stub_format("'%.*s'", (int)size, (const char *)start);
    written = argument_buffer();
    written[0] = '<';
    for (at = 0; at < size && at < MOST_LOGGED_BYTES; at++) {
        written[1 + 2 * at] = "0123456789abcdef"[start[at] / 16];
        written[2 + 2 * at] = "0123456789abcdef"[start[at] % 16];
    }
    strcpy(written + 1 + 2 * at, ">");
    return written;
}

/* Adds the size and the FNV-1a hash of all the data to the text that shows its start. */
static const char *with_checksum(const char *start, const volatile void *bytes, size_t size) {
    const unsigned char *data = (const unsigned char *)bytes;
    unsigned hash = 2166136261u;
    size_t at;
    if (!*start) return start;
    for (at = 0; at < size; at++)
        hash = (hash ^ data[at]) * 16777619u;
    return stub_format("%s and more: %lu bytes with the hash %08x", start, (unsigned long)size,
                       hash);
}

const char *stub_string(const char *text) {
    const char *start = stub_text(text);
    int is_cut = text && strlen(text) > LONGEST_LOGGED_TEXT;
    return is_cut ? with_checksum(start, text, strlen(text)) : start;
}

const char *stub_data(const volatile void *bytes, size_t size) {
    const char *start = stub_bytes(bytes, size);
    return *start == '<' && size > MOST_LOGGED_BYTES ? with_checksum(start, bytes, size) : start;
}

const char *stub_printed(const char *format, va_list arguments) {
    char text[1024];
    /* With %n, printing would write to the caller's memory. */
    if (!format || strstr(format, "%n")) return stub_string(format);
    vsnprintf(text, sizeof text, format, arguments);
    return stub_string(text);
}
