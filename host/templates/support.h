/* What the tests call. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
{% if framework == "cmocka" %}
#include <stdint.h>

#include <cmocka.h>
{% elif is_unity %}

#include "unity.h"
{% else %}

void check_integer(const char *place, const char *what, long long actual, long long expected);
void check_bytes(const char *place, const char *what, const void *actual, const char *expected, size_t size);
void check_that(const char *place, const char *what, int holds);
#define AS_TEXT(line) #line
#define PLACE(line) __FILE__ ":" AS_TEXT(line)
#define CHECK_INT(actual, expected) check_integer(PLACE(__LINE__), #actual, (long long)(actual), (long long)(expected))
#define CHECK_UINT CHECK_INT
#define CHECK_REAL(actual, expected) check_that(PLACE(__LINE__), #actual " == " #expected, same_real(actual, expected))
#define CHECK_BYTES(actual, expected, size) \
    check_bytes(PLACE(__LINE__), #actual, (const void *)(actual), expected, size)
#define CHECK_STRING(actual, expected) CHECK_BYTES(actual, expected, sizeof(expected))
#define CHECK_TRUE(claim) check_that(PLACE(__LINE__), #claim, claim)
#define CHECK_FALSE(claim) check_that(PLACE(__LINE__), #claim " to be false", !(claim))
#define CHECK_NULL(actual) check_that(PLACE(__LINE__), #actual " == NULL", !(actual))
#define CHECK_NOT_NULL(actual) check_that(PLACE(__LINE__), #actual " != NULL", !!(actual))
#define CHECK_POINTER(actual, expected) \
    check_that(PLACE(__LINE__), #actual " == " #expected, \
               (const volatile void *)(actual) == (const volatile void *)(expected))
{% endif %}

/* Not a number is the same as itself here. */
int same_real(double actual, double expected);
{% if has_excess_precision %}
/* The x87 keeps more digits of a result than its type has, until the result is stored. */
#define STORED(real) ((volatile __typeof__(real)){real})
#define same_real(actual, expected) same_real(STORED(actual), STORED(expected))
{% endif %}
const char *captured_output(void);
int exit_status(void);

{% if bare_metal %}
/* These two are all that the tests need of a board. Define either to replace the one in the support code. */
void test_putchar(int letter);
/* The status is 0 if all tests have passed. */
void test_exit(int status);

/* For a `main` of your own. It returns that status. */
int run_all_tests(void);
/* Ends the current test as a failure. */
__attribute__((noreturn)) void fail_test(const char *why);
/* Zeroed memory that lasts as long as the test. */
void *new_fixture(size_t size, size_t alignment);
{% else %}
/* Each test starts in an empty folder, with no environment variable and nothing on stdin. */
void give_file(const char *name, const char *bytes, size_t size);
/* It takes NAME=value. */
void give_variable(const char *entry);
/* It replaces whatever is left there. */
void give_stdin(const char *bytes, size_t size);
/* The start of a file in the test's folder. The size of a missing one is -1. */
const char *file_content(const char *name);
long file_size(const char *name);
{% endif %}

{% if is_library %}
void capture_output(void);
void end_capture(void);
void set_bytes(volatile void *to, const char *bytes, size_t size);

/* Declares a variable for the library to write to. Each byte is 0xa5, so a check for 0 shows a missing write. */
#define DECLARE_OUTPUT(type, name) __typeof__(type) name; fill_with_pattern(&name, sizeof name)
void fill_with_pattern(volatile void *output, size_t size);

/* The nth allocation from now on fails. */
void fail_allocation(int nth);
int allocated_blocks(void);
/* A copy on the heap, for a function that frees its argument or keeps it. */
void *heap_copy(const volatile void *object, size_t size);

{% if not bare_metal %}
/* A `FILE *` to read `content` from. If that is empty, it can be written to. */
void *open_stream(const char *content, size_t size);
void *open_failing_stream(void);
/* Writes to this one seem to succeed until it is flushed or closed. */
void *open_full_stream(void);
/* What has been written to a stream. */
const char *stream_content(const void *stream);
{% endif %}
void *standard_output(void);

/* Each stub takes what is queued for it in order. After that it gives zeros, or acts as a device that works. */
void stub_returns(const char *stub, long long value);
void stub_returns_real(const char *stub, double value);
void stub_returns_pointer(const char *stub, const volatile void *pointer);
void stub_returns_object(const char *stub, const volatile void *object, size_t size);
/* Parameters count from 1. */
void stub_writes(const char *stub, int parameter, const volatile void *bytes, size_t size);
/* The nth call of a stub from now on does nothing but return `result`. */
void fail_stub_call(const char *stub, int nth, long long result);
/* Changes what the stubs that read a device will find there. */
void storage_write(int device, unsigned long long block, unsigned long long offset, const char *bytes, size_t size);
/* The calls of stubs since the test began, or since they were last forgotten. The first is number 1. */
const char *nth_stub_call(int nth);
int stub_call_count(void);
void forget_stub_calls(void);
/* All of those calls in one text. They are then forgotten. */
const char *stub_calls(void);
void stop_after_stub_calls(int count);

/* For a call that ends by `exit`, or that would never end. */
jmp_buf *stop_point(void);
#define UNTIL_STOPPED(call) do { if (!setjmp(*stop_point())) call; } while (0)

/* Tests do on purpose what these warn of: they drop results, call old functions, and pass odd formats and sizes. */
#pragma GCC diagnostic ignored "-Wunused-result"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wformat-security"
#pragma GCC diagnostic ignored "-Wformat-zero-length"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#pragma GCC diagnostic ignored "-Wformat"
{% if bare_metal %}
/* `int32_t` is an `int` on the PC that made the tests, and may be a `long` of the same size on the target. */
#pragma GCC diagnostic ignored "-Wincompatible-pointer-types"
{% endif %}
/* A buffer that comes with its length has no room for a NUL. */
#if __GNUC__ >= 15 || (defined __clang__ && __clang_major__ >= 21)
#pragma GCC diagnostic ignored "-Wunterminated-string-initialization"
#endif
{% else %}
enum { ABORTED = -1, CRASHED = -2 };
void give_argument(const char *argument);
/* The answers to nondet and KLEE calls, one a line. */
void give_values(const char *lines);
void run_program(void);
size_t output_size(void);
{% endif %}

{% if bare_metal and is_unity %}
#define RUN(test) RUN_TEST(test)
{% elif bare_metal %}
void run_test(const char *name, void (*test)(void));
#define RUN(test) run_test(#test, test)
{% else %}
void begin_test(void);
void end_test(void);
/* True in a new process, which must call `end_process`. False here, once that has ended. */
int is_own_process(const char *name);
void end_process(int failures);
{% if framework != "ceedling" %}
/* Whether the command line names this test, or none. */
int is_chosen(const char *name);
{% endif %}
{% if framework == "c" %}
#define RUN(test) \
    do { if (is_chosen(#test) && is_own_process(#test)) begin_test(), test(), end_test(), end_process(0); } while (0)
{% elif is_unity %}
/* These give each test a process of its own, so that it starts from the first values of all static variables. */
void begin_unity_test(void);
void end_unity_test(void);
{% if framework == "unity" %}
#define RUN(test) do { if (is_chosen(#test)) RUN_TEST(test); } while (0)
{% endif %}
{% else %}
void run_cmocka_test(const char *name, void (*test)(void **state));
#define RUN(test) run_cmocka_test(#test, test)
{% endif %}
{% endif %}
