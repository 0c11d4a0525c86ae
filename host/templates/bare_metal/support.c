#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
{% if bare_metal.is_trial %}
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
{% endif %}

{% include "bare_metal/console.c" %}

{% include "bare_metal/format.c" %}

static void print(const char *text) {
    while (*text) test_putchar(*text++);
}

__attribute__((unused)) static void print_number(long long number) {
    char digits[24];
    struct text text = {digits, sizeof digits, 0};
    add_format(&text, "%lld", number);
    print(digits);
}

/* An emulator's watchdog reads this too. */
volatile int tests_begun;
{% if framework == "c" %}
static jmp_buf end_of_test;

void fail_test(const char *why) {
    print(why);
    print("\n");
    longjmp(end_of_test, 1);
}
{% else %}

void fail_test(const char *why) {
    UnityFail(why, Unity.CurrentTestLineNumber);
    for (;;) {}
}
{% endif %}

#define give_up fail_test

int {{ "(same_real)" if has_excess_precision else "same_real" }}(double actual, double expected) {
    return actual == expected || (actual != actual && expected != expected);
}

{% include "bare_metal/memory.c" %}

{% include "bare_metal/log.c" %}

{% include "stopping.c" %}

#define vsnprintf format_text

{{ doubles }}

{% include "bare_metal/libc.c" %}

void set_bytes(volatile void *to, const char *bytes, size_t size) { memcpy((void *)to, bytes, size); }

void fill_with_pattern(volatile void *output, size_t size) { memset((void *)output, 0xa5, size); }

void storage_write(int device, unsigned long long block, unsigned long long offset, const char *bytes, size_t size) {
    stub_store(device, block, offset, bytes, size);
}
{% if bare_metal.stems_with_variables %}

{% include "bare_metal/variables.c" %}
{% endif %}

/* A test may leave blocks allocated, and a later one must find the heap as it was. */
static void free_live_blocks(void) {
    int index;
    for (index = 0; index < bucket_count; index++) {
        while (block_buckets[index]) {
            struct live_block *block = block_buckets[index];
            block_buckets[index] = block->next;
            free(block->start);
        }
    }
}

/* Undoes whatever the last test did, however that ended. */
static void begin_test(void) {
    /* What the sources' constructors have allocated must last for all tests. */
    if (tests_begun++ > 0) free_live_blocks();
    block_buckets = NULL;
    spare_blocks = NULL;
    bucket_count = live_block_count = allocations_to_failure = 0;
    storage_buckets = NULL;
    answers = last_answer = failures = NULL;
    calls_before_stop = expects_stop = status_at_exit = 0;
    memset(argument_buffers, 0, sizeof argument_buffers);
    arguments_written = 0;
    forget_stub_calls();
    forget_output();
    free_reserved();
{% if bare_metal.stems_with_variables %}
    restore_variables();
{% endif %}
    errno = 0;
}
{% if framework == "c" %}

static void complain(const char *place, const char *what, const char *complaint) {
    print(place);
    print(": ");
    print(what);
    print(complaint);
}

/* The first check that fails ends its test. */
void check_that(const char *place, const char *what, int holds) {
    if (holds) return;
    complain(place, "expected ", what);
    fail_test("");
}

void check_integer(const char *place, const char *what, long long actual, long long expected) {
    if (actual == expected) return;
    complain(place, what, " is ");
    print_number(actual);
    print(", not ");
    print_number(expected);
    fail_test("");
}

void check_bytes(const char *place, const char *what, const void *actual, const char *expected, size_t size) {
    size_t same = 0;
    while (actual && same < size && ((const char *)actual)[same] == expected[same]) same++;
    if (same == size) return;
    complain(place, what, " differs from byte ");
    print_number((long long)same);
    fail_test(" on");
}

static int tests_failed;
{% if bare_metal.is_trial %}

{% include "bare_metal/trial.c" %}
{% else %}

void run_test(const char *name, void (*test)(void)) {
    if (setjmp(end_of_test)) {
        tests_failed++;
        print("FAIL ");
        print(name);
        print("\n");
        return;
    }
    begin_test();
    test();
}
{% endif %}
{% else %}

void setUp(void) { begin_test(); }
void tearDown(void) {}
{% endif %}

{% include "runners.c" %}

int run_all_tests(void) {
{% if bare_metal.stems_with_variables %}
    remember_variables();
{% endif %}
{% if framework == "unity" %}
    UNITY_BEGIN();
{% endif %}
{% for runner in runners %}
    {{ runner }}();
{% endfor %}
{% for runner in optional_runners %}
    if ({{ runner }}) {{ runner }}();
{% endfor %}
{% if framework == "unity" %}
    return UNITY_END() != 0;
{% else %}
    print_number(tests_begun - tests_failed);
    print(" passed, ");
    print_number(tests_failed);
    print(" failed\n");
    return tests_failed != 0;
{% endif %}
}

/* A board that needs setting up has a `main` of its own, which takes the place of this one. */
__attribute__((weak)) int main(void) {
    test_exit(run_all_tests());
    return 0;
}
