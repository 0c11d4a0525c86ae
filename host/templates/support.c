#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
{% if not is_library %}
#include <poll.h>
{% endif %}
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
{% if has_registers %}
#include <sys/mman.h>
{% endif %}
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
{% if uses_time_zone %}
#include <time.h>
{% endif %}
#include <unistd.h>

static void give_up(const char *why) {
    fprintf(stderr, "cannot go on: %s\n", why);
    abort();
}

int same_real(long double actual, long double expected) {
    return actual == expected || (actual != actual && expected != expected);
}

static char output_seen[(1 << 20) + 1];
static int status_at_exit;

const char *captured_output(void) { return output_seen; }
int exit_status(void) { return status_at_exit; }

{% include "world.c" %}

{% if is_library %}
static int capture_file = -1, real_output;

void capture_output(void) {
    int file = openat(scratch_root, "output", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (file < 0) give_up("no file for the output");
    fflush(stdout);
    capture_file = copied_aside(file);
    real_output = copied_aside(1);
    dup2(file, 1);
    close(file);
}

void end_capture(void) {
    ssize_t size;
    fflush(stdout);
    dup2(real_output, 1);
    size = pread(capture_file, output_seen, sizeof output_seen - 1, 0);
    output_seen[size > 0 ? size : 0] = 0;
    close(real_output);
    close(capture_file);
    capture_file = -1;
}

void set_bytes(volatile void *to, const char *bytes, size_t size) { memcpy((void *)to, bytes, size); }

{% if has_registers %}
void map_register(const volatile void *address, size_t size) {
    size_t page;
    for (page = (size_t)address & -4096; page < (size_t)address + size; page += 4096) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        if (mmap((void *)page, 4096, PROT_READ | PROT_WRITE, flags, -1, 0) != (void *)page && errno != EEXIST)
            give_up("the address of a register cannot be mapped");
    }
}

{% endif %}
static void *live_blocks[4096];
static int live_count, allocations_to_failure;

void fail_allocation(int nth) { allocations_to_failure = nth; }
int allocated_blocks(void) { return live_count; }

static int must_fail(void) {
    if (!allocations_to_failure || --allocations_to_failure) return 0;
    errno = ENOMEM;
    return 1;
}

static void *remember_block(void *block) {
    if (live_count == sizeof live_blocks / sizeof *live_blocks) give_up("too many blocks");
    return block ? live_blocks[live_count++] = block : NULL;
}

static void forget_block(const void *block) {
    int at;
    for (at = live_count; at--;)
        if (live_blocks[at] == block) live_blocks[at] = live_blocks[--live_count];
}

void *tracked_malloc(size_t size) { return must_fail() ? NULL : remember_block(malloc(size)); }
void *tracked_calloc(size_t count, size_t size) { return must_fail() ? NULL : remember_block(calloc(count, size)); }

void *tracked_realloc(void *block, size_t size) {
    if (must_fail()) return NULL;
    forget_block(block);
    return remember_block(realloc(block, size ? size : 1));
}

char *tracked_strdup(const char *text) {
    char *copy = tracked_malloc(strlen(text) + 1);
    return copy ? strcpy(copy, text) : NULL;
}

void tracked_free(void *block) {
    forget_block(block);
    free(block);
}

static jmp_buf stop_here;
static int expects_stop;

jmp_buf *stop_point(void) {
    expects_stop = 1;
    return &stop_here;
}

void stub_stop(int status) {
    if (!expects_stop) give_up("the code under test exits");
    status_at_exit = status;
    longjmp(stop_here, 1);
}

void tracked_exit(int status) { stub_stop(status); }

static struct stub_result {
    const char *stub, *bytes;
    long long integer;
    double real;
} stub_results[16384];
static char stub_log[1 << 16], stub_texts[32][80];
static int results_queued, calls_before_stop;
static unsigned texts_used;

static void queue_result(const char *stub, const char *bytes, long long integer, double real) {
    struct stub_result *result = &stub_results[results_queued++];
    result->stub = stub, result->bytes = bytes, result->integer = integer, result->real = real;
}

static struct stub_result take_result(const char *stub) {
    struct stub_result result = {NULL, "", 0, 0};
    int at;
    for (at = 0; at < results_queued && !result.stub; at++)
        if (stub_results[at].stub && strcmp(stub_results[at].stub, stub) == 0) result = stub_results[at], stub_results[at].stub = NULL;
    return result;
}

void stub_returns(const char *stub, long long value) { queue_result(stub, "", value, 0); }
void stub_returns_real(const char *stub, double value) { queue_result(stub, "", 0, value); }
void stub_writes(const char *stub, const char *bytes, size_t size) { queue_result(stub, bytes, (long long)size, 0); }
void stop_after_stub_calls(int count) { calls_before_stop = count; }

const char *stub_calls(void) {
    static char told[sizeof stub_log];
    strcpy(told, stub_log);
    stub_log[0] = 0;
    return told;
}

void stub_call(const char *format, ...) {
    size_t used = strlen(stub_log);
    va_list arguments;
    if (used > sizeof stub_log - 1024) give_up("too many calls of stubs");
    if (used) used += (size_t)sprintf(stub_log + used, "; ");
    va_start(arguments, format);
    vsnprintf(stub_log + used, sizeof stub_log - used, format, arguments);
    va_end(arguments);
    if (calls_before_stop && --calls_before_stop == 0) stub_stop(0);
}

const char *stub_text(const char *text) {
    char *quoted = stub_texts[texts_used++ % 32];
    if (text) sprintf(quoted, "'%.60s'", text);
    return text ? quoted : "NULL";
}

const char *stub_bytes(const volatile void *bytes, size_t size) {
    char *digits = stub_texts[texts_used++ % 32];
    const char *text = (const char *)bytes;
    size_t at = 0;
    if (!bytes) return "NULL";
    while (at < size && (text[at] == '\n' || (text[at] >= ' ' && text[at] <= '~'))) at++;
    if (at == size && size > 2 && size <= 60) return sprintf(digits, "'%.*s'", (int)size, text), digits;
    digits[0] = '<';
    for (at = 0; at < size && at < 32; at++) sprintf(digits + 1 + 2 * at, "%02x", ((const volatile unsigned char *)bytes)[at]);
    strcpy(digits + 1 + 2 * at, ">");
    return digits;
}

long long stub_integer(const char *stub, int size, int is_signed) { return (void)size, (void)is_signed, take_result(stub).integer; }
double stub_real(const char *stub) { return take_result(stub).real; }

void *stub_block(const char *stub) {
    static long double blocks[256][64];
    static unsigned used;
    return take_result(stub).integer ? memset(blocks[used++ % 256], 0, sizeof *blocks) : NULL;
}

void stub_fill(const char *stub, volatile void *bytes, size_t size) {
    struct stub_result result;
    if (!bytes) return;
    result = take_result(stub);
    memcpy(memset((void *)bytes, 0, size), result.bytes, (size_t)result.integer < size ? (size_t)result.integer : size);
}

/* What the code under test has not freed is freed here. */
void end_test(void) {
    if (capture_file >= 0) end_capture();
    while (live_count) free(live_blocks[--live_count]);
    leave_scratch_folder();
}
{% else %}
static char *program_path, *arguments[66] = {"subject"};
static int argument_count = 1;
static size_t output_bytes;

size_t output_size(void) { return output_bytes; }

void give_argument(const char *argument) { arguments[argument_count++] = (char *)argument; }

void give_values(const char *lines) { give_file("../values", lines, strlen(lines)); }

/* The program has ended when its own process has, even if one that it started still holds the pipe. */
static int read_until_end(pid_t program, int from) {
    struct pollfd output = {0, POLLIN, 0};
    int status = 0, has_ended = 0;
    ssize_t size;
    output.fd = from;
    fcntl(from, F_SETFL, O_NONBLOCK);
    while (!has_ended) {
        has_ended = waitpid(program, &status, WNOHANG) != 0;
        if (!has_ended) poll(&output, 1, 10);
        while ((size = read(from, output_seen + output_bytes, sizeof output_seen - output_bytes)) > 0) output_bytes += (size_t)size;
        if (output_bytes == sizeof output_seen) give_up("the program prints more than any test expects");
    }
    return status;
}

void run_program(void) {
    int out[2], status;
    pid_t child;
{% if harness %}
    give_variable("COVHOUND_VALUES=../values");
{% endif %}
    if (pipe(out) || (child = fork()) < 0) give_up("no new process");
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY);
        dup2(out[1], 1);
        dup2(nowhere, 2);
        close(out[0]);
        close(out[1]);
        close(nowhere);
        execv(program_path, arguments);
        _exit(127);
    }
    close(out[1]);
    status = read_until_end(child, out[0]);
    status_at_exit = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status) == SIGABRT ? ABORTED : CRASHED;
}

void end_test(void) { leave_scratch_folder(); }
{% endif %}
{% if framework == "c" %}

/* The first check that fails ends its test. */
static void fail_test(void) { end_test(), end_process(1); }

void check_that(const char *place, const char *what, int holds) {
    if (!holds) fprintf(stderr, "%s: expected %s\n", place, what), fail_test();
}

void check_integer(const char *place, const char *what, long long actual, long long expected) {
    if (actual != expected) fprintf(stderr, "%s: %s is %lld, not %lld\n", place, what, actual, expected), fail_test();
}

void check_bytes(const char *place, const char *what, const void *actual, const char *expected, size_t size) {
    size_t same = 0;
    while (actual && same < size && ((const char *)actual)[same] == expected[same]) same++;
    if (same < size) fprintf(stderr, "%s: %s differs from byte %lu on\n", place, what, (unsigned long)same), fail_test();
}
{% elif framework == "cmocka" %}

int set_up(void **state) { return (void)state, begin_test(), 0; }
int tear_down(void **state) { return (void)state, end_test(), 0; }
{% else %}

void setUp(void) { begin_test(); }
void tearDown(void) { end_test(); }
{% endif %}

{% for unit in units %}
{% if unit.registers %}
void map_registers_of_{{ unit.stem }}(void);
{% endif %}
int run_tests_of_{{ unit.stem }}(void);
{% endfor %}

{% if is_library %}
int main(void) {
    int failures = 0;
{% else %}
int main(int count, char **words) {
    int failures = 0;
    if (count != 2 || !(program_path = realpath(words[1], NULL))) return fprintf(stderr, "usage: %s PROGRAM\n", words[0]), 2;
{% endif %}
{% if has_constructors %}
    leave_scratch_folder();
    remove_tree(scratch_folder);
{% endif %}
{% if is_library %}
    /* The tests were recorded with a pipe, which a terminal's buffering must not change. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
{% endif %}
{% for unit in units if unit.registers %}
    map_registers_of_{{ unit.stem }}();
{% endfor %}
{% if framework == "unity" %}
    UNITY_BEGIN();
{% endif %}
{% for unit in units %}
    failures += run_tests_of_{{ unit.stem }}();
{% endfor %}
{% if framework == "unity" %}
    Unity.NumberOfTests = (UNITY_COUNTER_TYPE)processes_run, Unity.TestFailures = (UNITY_COUNTER_TYPE)processes_failed;
    failures += UNITY_END();
{% else %}
    failures += processes_failed;
    printf("%d passed, %d failed\n", processes_run - processes_failed, processes_failed);
{% endif %}
    return failures != 0;
}
