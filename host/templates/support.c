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
{% if stems_with_registers %}
#include <sys/mman.h>
{% endif %}
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
{% if uses_time_zone %}
#include <time.h>
{% endif %}
#include <unistd.h>

__attribute__((noreturn)) static void give_up(const char *why) {
    fprintf(stderr, "cannot go on: %s\n", why);
    abort();
}

int {{ "(same_real)" if has_excess_precision else "same_real" }}(double actual, double expected) {
    return actual == expected || (actual != actual && expected != expected);
}

static char output_seen[(1 << 20) + 1];

const char *captured_output(void) { return output_seen; }

{% include "world.c" %}

{% if is_library %}
{% include "library_support.c" %}
{% else %}
static char *program_path, *arguments[66] = {"subject"};
static int argument_count = 1;
static size_t output_bytes;
static int status_at_exit;

int exit_status(void) { return status_at_exit; }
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
        while ((size = read(from, output_seen + output_bytes, sizeof output_seen - output_bytes)) > 0)
            output_bytes += (size_t)size;
        if (output_bytes == sizeof output_seen) give_up("the program prints more than any test expects");
    }
    return status;
}

/* Without this variable, a program that clang has instrumented would leave its counts in the scratch folder. */
static void pass_on_profile_name(void) {
    char **entry = callers_environment;
    while (*entry && strncmp(*entry, "LLVM_PROFILE_FILE=", 18)) entry++;
    if (*entry) give_variable(*entry);
}

void run_program(void) {
    int out[2], status;
    pid_t child;
    pass_on_profile_name();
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

const char *file_content(const char *name) {
    static char content[32 * 1024];
    FILE *file = fopen(name, "rb");
    size_t size = file ? fread(content, 1, sizeof content, file) : 0;
    memset(content + size, 0, sizeof content - size);
    if (file) fclose(file);
    return content;
}

long file_size(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 ? (long)status.st_size : -1;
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
    if (same < size)
        fprintf(stderr, "%s: %s differs from byte %lu on\n", place, what, (unsigned long)same), fail_test();
}
{% endif %}

{% for stem in stems_with_registers %}
void map_registers_of_{{ stem }}(void);
{% endfor %}

static void before_first_test(void) {
{% if has_constructors %}
    leave_scratch_folder();
    remove_tree(scratch_folder);
{% endif %}
{% if is_library %}
    /* The tests were recorded with a pipe, which a terminal's buffering must not change. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
{% endif %}
{% for stem in stems_with_registers %}
    map_registers_of_{{ stem }}();
{% endfor %}
}
{% if framework == "cmocka" %}

static int set_up(void **state) { return (void)state, begin_test(), 0; }
static int tear_down(void **state) { return (void)state, end_test(), 0; }

void run_cmocka_test(const char *name, void (*test)(void **state)) {
    const struct CMUnitTest one[] = {{ "{{name, test, set_up, tear_down, NULL}}" }};
    if (is_chosen(name) && is_own_process(name)) end_process(cmocka_run_group_tests_name(name, one, NULL, NULL));
}
{% elif is_unity %}

/* Only the new process returns from this and runs the test. The first one tells Unity how that ended. */
void begin_unity_test(void) {
    int failed_before = processes_failed;
    if (!processes_run) before_first_test();
    if (is_own_process(Unity.CurrentTestName)) {
        begin_test();
        return;
    }
    if (processes_failed == failed_before) TEST_PASS();
    if (unexplained_end) UnityFail(unexplained_end, Unity.CurrentTestLineNumber);
    Unity.CurrentTestFailed = 1;
    TEST_ABORT();
}

void end_unity_test(void) {
    if (test_process != 0) return;
    end_test();
    end_process((int)Unity.CurrentTestFailed);
}
{% if framework == "unity" %}

void setUp(void) { begin_unity_test(); }
void tearDown(void) { end_unity_test(); }
{% endif %}
{% endif %}
{% if framework != "ceedling" %}

static const char *chosen_test;

int is_chosen(const char *name) { return !chosen_test || strcmp(name, chosen_test) == 0; }

{% include "runners.c" %}

int main(int count, char **words) {
    int failures = 0;
{% if is_library %}
    if (count > 2) return fprintf(stderr, "usage: %s [TEST]\n", words[0]), 2;
    chosen_test = words[1];
{% else %}
    if (count < 2 || count > 3 || !(program_path = realpath(words[1], NULL)))
        return fprintf(stderr, "usage: %s PROGRAM [TEST]\n", words[0]), 2;
    chosen_test = words[2];
{% endif %}
{% if framework == "unity" %}
    UNITY_BEGIN();
{% else %}
    before_first_test();
{% endif %}
{% for runner in runners %}
    failures += {{ runner }}();
{% endfor %}
{% for runner in optional_runners %}
    if ({{ runner }}) failures += {{ runner }}();
{% endfor %}
    if (chosen_test && !processes_run) return fprintf(stderr, "there is no test %s\n", chosen_test), 2;
{% if framework == "unity" %}
    failures += UNITY_END();
{% else %}
    failures += processes_failed;
    printf("%d passed, %d failed\n", processes_run - processes_failed, processes_failed);
{% endif %}
    return failures != 0;
}
{% endif %}
