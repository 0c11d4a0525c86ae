{% if uses_files %}
#include <dirent.h>
{% endif %}
#include <errno.h>
{% if not is_library %}
#include <fcntl.h>
#include <signal.h>
{% endif %}
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
{% if has_registers %}
#include <sys/mman.h>
{% endif %}
{% if uses_files %}
#include <sys/stat.h>
{% endif %}
#include <sys/wait.h>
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

{% if uses_files %}
static char scratch_folder[64];

static void enter_scratch_folder(void) {
    if (*scratch_folder) return;
    if (!mkdtemp(strcpy(scratch_folder, "/tmp/test-XXXXXX")) || chdir(scratch_folder) || mkdir("run", 0700) || chdir("run"))
        give_up("no scratch folder");
}

/* A link is removed and not followed, since only a folder that is not empty outlasts `remove`. */
static void remove_tree(const char *path) {
    DIR *folder = remove(path) != 0 && errno == ENOTEMPTY ? opendir(path) : NULL;
    struct dirent *entry;
    char inner[4096];
    if (!folder) return;
    while ((entry = readdir(folder)))
        if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..") && snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name) < (int)sizeof inner)
            remove_tree(inner);
    closedir(folder);
    remove(path);
}

static void remove_scratch_folder(void) {
    if (*scratch_folder) remove_tree(scratch_folder);
    *scratch_folder = 0;
}

void give_file(const char *name, const char *bytes, size_t size) {
    FILE *file;
    enter_scratch_folder();
    if (!(file = fopen(name, "wb")) || fwrite(bytes, 1, size, file) != size || fclose(file)) give_up("a file cannot be written");
}

{% endif %}
{% if is_library %}
static FILE *capture_file;
static int real_output;

void capture_output(void) {
    fflush(stdout);
    if (!(capture_file = tmpfile())) give_up("no temporary file");
    real_output = dup(1);
    dup2(fileno(capture_file), 1);
}

void end_capture(void) {
    fflush(stdout);
    dup2(real_output, 1);
    close(real_output);
    rewind(capture_file);
    output_seen[fread(output_seen, 1, sizeof output_seen - 1, capture_file)] = 0;
    fclose(capture_file);
    capture_file = NULL;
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
    if (capture_file) end_capture();
    while (live_count) free(live_blocks[--live_count]);
    allocations_to_failure = results_queued = expects_stop = calls_before_stop = stub_log[0] = 0;
}
{% else %}
static char *program_path, *arguments[66] = {"subject"};
static int argument_count = 1, stdin_pipe[2] = {-1, -1};
static size_t output_bytes;

size_t output_size(void) { return output_bytes; }

static void start_test(void) {
    enter_scratch_folder();
    if (stdin_pipe[0] < 0 && pipe(stdin_pipe)) give_up("no pipe");
}

void give_argument(const char *argument) { arguments[argument_count++] = (char *)argument; }

void give_values(const char *lines) { give_file("../values", lines, strlen(lines)); }

void give_stdin(const char *bytes, size_t size) {
    start_test();
    if (write(stdin_pipe[1], bytes, size) != (ssize_t)size) give_up("stdin cannot be written");
}

void run_program(void) {
    char *environment[] = {"COVHOUND_VALUES=../values", NULL};
    int out[2], status;
    ssize_t size;
    pid_t child;
    start_test();
    close(stdin_pipe[1]);
    if (pipe(out) || (child = fork()) < 0) give_up("no new process");
    if (child == 0) {
        dup2(stdin_pipe[0], 0), dup2(out[1], 1), dup2(open("/dev/null", O_WRONLY), 2);
        close(stdin_pipe[0]), close(out[0]), close(out[1]);
        alarm(60);
        execve(program_path, arguments, environment + {{ 0 if harness else 1 }});
        _exit(127);
    }
    close(stdin_pipe[0]), close(out[1]);
    for (output_bytes = 0; (size = read(out[0], output_seen + output_bytes, sizeof output_seen - 1 - output_bytes)) > 0;) output_bytes += (size_t)size;
    close(out[0]);
    waitpid(child, &status, 0);
    status_at_exit = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status) == SIGABRT ? ABORTED : CRASHED;
}

void end_test(void) {
    remove_scratch_folder();
    stdin_pipe[0] = -1, argument_count = 1;
    memset(arguments + 1, 0, sizeof arguments - sizeof *arguments);
}
{% endif %}
{% if is_isolated %}

static int processes_run, processes_failed;

int is_own_process(const char *name) {
    int status;
    pid_t child;
    fflush(NULL);
{% if is_library and uses_files %}
    enter_scratch_folder();
{% endif %}
    if ((child = fork()) < 0) give_up("no new process");
    if (child == 0) return alarm(90), 1;
    waitpid(child, &status, 0);
{% if is_library and uses_files %}
    remove_scratch_folder();
{% endif %}
    processes_run++;
    if (status) processes_failed++, printf("FAIL %s%s\n", name, WIFSIGNALED(status) ? ", by a signal" : "");
    return 0;
}

void end_process(int failures) { exit(failures != 0); }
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

int tear_down(void **state) { return (void)state, end_test(), 0; }
{% else %}

void setUp(void) {}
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
{% if is_isolated %}
    Unity.NumberOfTests = (UNITY_COUNTER_TYPE)processes_run, Unity.TestFailures = (UNITY_COUNTER_TYPE)processes_failed;
{% endif %}
    failures += UNITY_END();
{% elif is_isolated %}
    failures += processes_failed;
    printf("%d passed, %d failed\n", processes_run - processes_failed, processes_failed);
{% endif %}
    return failures != 0;
}
