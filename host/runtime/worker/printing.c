/* Most runs need only the size of their output, and printf is the slowest part of many subjects. */

static bool only_size_matters(FILE *stream) {
    return stream == W->out && !asked(FORK | WANT_OUTPUT);
}

static int count_output(size_t size, void *caller) {
    RUN->output_size += size;
    if (RUN->output_size > W->command.max_output) finish(TOO_MUCH_OUTPUT, 0, caller);
    return size;
}

static size_t decimal_size(long number) {
    size_t size = 1 + (number < 0);
    while (number /= 10)
        size++;
    return size;
}

/* What printf would return, or -1 for a format with more than the commonest conversions. */
static ssize_t printed_size(const char *format, va_list arguments) {
    size_t size = 0;
    for (const char *at = format, *text; *at; at++) {
        if (*at != '%')
            size++;
        else if (*++at == 'd')
            size += decimal_size(va_arg(arguments, int));
        else if (*at == 'u')
            size += decimal_size(va_arg(arguments, unsigned));
        else if (*at == 'l' && *++at == 'd')
            size += decimal_size(va_arg(arguments, long));
        else if (at[-1] == 'l')
            return -1;
        else if (*at == 'c')
            size++, (void)va_arg(arguments, int);
        else if (*at == 's' && (text = va_arg(arguments, const char *)))
            size += strlen(text);
        else
            return -1;
    }
    return size;
}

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
