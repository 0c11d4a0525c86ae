/* What the code under test gets in place of the C library's functions. */

/* No test expects a call to print more than this. */
enum { OUTPUT_ROOM = {{ bare_metal.longest_output }} + 2 };

static struct text output_seen;
static int is_capturing;

static void forget_output(void) {
    output_seen.letters = NULL;
    is_capturing = 0;
}

void capture_output(void) {
    if (!output_seen.letters) output_seen.letters = reserve_zeros(OUTPUT_ROOM);
    memset(output_seen.letters, 0, OUTPUT_ROOM);
    output_seen.room = OUTPUT_ROOM;
    output_seen.length = 0;
    is_capturing = 1;
}

void end_capture(void) { is_capturing = 0; }

const char *captured_output(void) { return output_seen.letters ? output_seen.letters : ""; }
{% if bare_metal.passes_stdout %}

void *standard_output(void) { return stdout; }
{% endif %}
{% if bare_metal.printing %}

/* What no test looks at is dropped, since a serial line is slow. */
int tracked_vfprintf(FILE *stream, const char *format, va_list arguments) {
    if (is_capturing && stream == stdout) add_list(&output_seen, format, arguments);
    return (int)format_text(NULL, 0, format, arguments);
}

int tracked_fprintf(FILE *stream, const char *format, ...) {
    va_list arguments;
    int length;
    va_start(arguments, format);
    length = tracked_vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}

int tracked_printf(const char *format, ...) {
    va_list arguments;
    int length;
    va_start(arguments, format);
    length = tracked_vfprintf(stdout, format, arguments);
    va_end(arguments);
    return length;
}

int tracked_fputc(int letter, FILE *stream) {
    tracked_fprintf(stream, "%c", letter);
    return (unsigned char)letter;
}

size_t tracked_fwrite(const void *bytes, size_t size, size_t count, FILE *stream) {
    size_t at;
    for (at = 0; at < size * count; at++) tracked_fputc(((const char *)bytes)[at], stream);
    return size ? count : 0;
}

int tracked_fputs(const char *string, FILE *stream) {
    tracked_fprintf(stream, "%s", string);
    return 1;
}

int tracked_vprintf(const char *format, va_list arguments) { return tracked_vfprintf(stdout, format, arguments); }
int tracked_puts(const char *string) { return tracked_printf("%s\n", string); }
int tracked_putc(int letter, FILE *stream) { return tracked_fputc(letter, stream); }
int tracked_putchar(int letter) { return tracked_fputc(letter, stdout); }
int tracked_fflush(FILE *stream) { return (void)stream, 0; }
void tracked_perror(const char *string) { (void)string; }
{% endif %}
{% if bare_metal.unavailable %}

/* The tests that call these were left out, but a change to the code can lead another one here. */
{% endif %}
{% for name in bare_metal.unavailable %}
void unavailable_{{ name }}(void) { fail_test("it calls {{ name }}, which the target lacks or does in another way"); }
{% endfor %}

/* These are newlib's and glibc's names for what a failed `assert` calls. */
__attribute__((weak, noreturn)) void __assert_func(const char *file, int line, const char *function, const char *claim) {
    char why[160];
    struct text text = {why, sizeof why, 0};
    add_format(&text, "%s:%d: in %s, the assertion %s failed", file, line, function, claim);
    fail_test(why);
}

#ifdef __GLIBC__
__attribute__((weak, noreturn)) void __assert_fail(const char *claim, const char *file, unsigned line,
                                                   const char *function) {
    __assert_func(file, (int)line, function, claim);
}
#endif

__attribute__((weak)) void abort(void) { fail_test("the code under test aborts"); }
