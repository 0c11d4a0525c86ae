/* The hooks for printf and puts. Formatting is the slowest part of many subjects, and most runs
 * need only the size of their output. So these measure the text without making it, if they can. */

static bool only_size_matters(FILE *stream) {
    return stream == W->out && !asked(FORK | WANT_OUTPUT);
}

static int count_output(size_t size, void *caller) {
    RUN->output_size += size;
    if (RUN->output_size > W->command.max_output) finish(TOO_MUCH_OUTPUT, 0, caller);
    return size;
}

/* The number of characters in a number, with its sign. */
static size_t decimal_size(long number) {
    size_t size = 1 + (number < 0);
    while (true) {
        number /= 10;
        if (number == 0) break;
        size++;
    }
    return size;
}

/* What printf would return, or -1 if the format uses anything beyond %d, %u, %ld, %c and %s. */
static ssize_t printed_size(const char *format, va_list arguments) {
    size_t size = 0;
    for (const char *at = format; *at; at++) {
        /* The tests step `at` past the '%', and past an 'l', to the letter of the conversion. */
        if (*at != '%') {
            size++;
        } else if (*++at == 'd') {
            size += decimal_size(va_arg(arguments, int));
        } else if (*at == 'u') {
            size += decimal_size(va_arg(arguments, unsigned));
        } else if (*at == 'l' && *++at == 'd') {
            size += decimal_size(va_arg(arguments, long));
        } else if (at[-1] == 'l') {
            return -1;
        } else if (*at == 'c') {
            size++;
            (void)va_arg(arguments, int);
        } else if (*at == 's') {
            const char *text = va_arg(arguments, const char *);
            if (!text) return -1;
            size += strlen(text);
        } else {
            return -1;
        }
    }
    return size;
}

/* The body of a hook like printf. It is a macro because only the hook itself can use va_start. */
#define PRINT(stream) \
    va_list arguments; \
    va_start(arguments, format); \
    ssize_t size = only_size_matters(stream) ? printed_size(format, arguments) : -1; \
    va_end(arguments); \
    if (size >= 0) return count_output(size, CALLER); \
    va_start(arguments, format); \
    size = vfprintf(stream, format, arguments); \
    va_end(arguments); \
    return size;

int hook_printf(const char *format, ...) {
    PRINT(stdout)
}

int hook_fprintf(FILE *stream, const char *format, ...) {
    PRINT(stream)
}

int hook_puts(const char *text) {
    return only_size_matters(stdout) ? count_output(strlen(text) + 1, CALLER) : puts(text);
}
