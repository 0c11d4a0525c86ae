/* The stubs' calls are compared as text. The printf of a small C library has no `long long`, and a large one needs
 * much of an operating system, so the text is made here. */

/* `length` goes on counting once there is no more room. */
struct text {
    char *letters;
    size_t room, length;
};

/* What stands between a `%` and its letter. A precision that is not given is negative. */
struct conversion {
    int is_left, pads_with_zeros, has_prefix, width, precision;
    char sign, size;
};

static void add_letter(struct text *text, char letter) {
    if (text->length + 1 < text->room) {
        text->letters[text->length] = letter;
        text->letters[text->length + 1] = 0;
    }
    text->length++;
}

static void add_repeated(struct text *text, char letter, int count) {
    while (count-- > 0) add_letter(text, letter);
}

static void add_field(struct text *text, const struct conversion *how, const char *prefix, int zeros, const char *body,
                      int length) {
    int padding = how->width - (int)strlen(prefix) - zeros - length;
    if (!how->is_left) add_repeated(text, ' ', padding);
    while (*prefix) add_letter(text, *prefix++);
    add_repeated(text, '0', zeros);
    while (length--) add_letter(text, *body++);
    if (how->is_left) add_repeated(text, ' ', padding);
}

static void add_integer(struct text *text, const struct conversion *how, char letter, const char *prefix,
                        unsigned long long magnitude) {
    const char *alphabet = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' ? 16 : 10;
    char digits[22];
    int count = 0, zeros;
    if (how->has_prefix && base == 16 && magnitude) prefix = letter == 'X' ? "0X" : "0x";
    for (; magnitude; magnitude /= base) digits[sizeof digits - (size_t)++count] = alphabet[magnitude % base];
    zeros = (how->precision < 0 ? 1 : how->precision) - count;
    if (how->pads_with_zeros && !how->is_left && how->precision < 0 && how->width - (int)strlen(prefix) - count > zeros)
        zeros = how->width - (int)strlen(prefix) - count;
    if (how->has_prefix && base == 8 && zeros < 1) zeros = 1;
    add_field(text, how, prefix, zeros < 0 ? 0 : zeros, digits + sizeof digits - count, count);
}

/* The sizes `H` and `q` stand for `hh` and `ll`. */
static long long take_signed(char size, va_list *arguments) {
    if (size == 'q' || size == 'j') return va_arg(*arguments, long long);
    if (size == 'l') return va_arg(*arguments, long);
    if (size == 'z' || size == 't') return va_arg(*arguments, ptrdiff_t);
    if (size == 'h') return (short)va_arg(*arguments, int);
    return size == 'H' ? (signed char)va_arg(*arguments, int) : va_arg(*arguments, int);
}

static unsigned long long take_unsigned(char size, va_list *arguments) {
    if (size == 'q' || size == 'j') return va_arg(*arguments, unsigned long long);
    if (size == 'l') return va_arg(*arguments, unsigned long);
    if (size == 'z' || size == 't') return va_arg(*arguments, size_t);
    if (size == 'h') return (unsigned short)va_arg(*arguments, unsigned);
    return size == 'H' ? (unsigned char)va_arg(*arguments, unsigned) : va_arg(*arguments, unsigned);
}

static int take_count(const char **format, va_list *arguments) {
    int count = 0;
    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    while (**format >= '0' && **format <= '9') count = 10 * count + *(*format)++ - '0';
    return count;
}

/* Reads from just after a `%`, and returns where the letter is. */
static const char *read_conversion(const char *format, struct conversion *how, va_list *arguments) {
    memset(how, 0, sizeof *how);
    for (; *format && strchr("-+ #0", *format); format++) {
        how->is_left |= *format == '-';
        how->pads_with_zeros |= *format == '0';
        how->has_prefix |= *format == '#';
        if (*format == '+' || (*format == ' ' && !how->sign)) how->sign = *format;
    }
    how->width = take_count(&format, arguments);
    if (how->width < 0) {
        how->is_left = 1;
        how->width = -how->width;
    }
    how->precision = -1;
    if (*format == '.') {
        format++;
        how->precision = take_count(&format, arguments);
    }
    for (; *format && strchr("hlLjzt", *format); format++)
        how->size = how->size == 'h' ? 'H' : how->size == 'l' ? 'q' : *format;
    return format;
}
{% if bare_metal.formats_reals %}

/* The digits of a real are left to the C library. With newlib-nano, link with `-u _printf_float`. */
static void add_real(struct text *text, const struct conversion *how, char letter, double real) {
    char format[12] = "";
    struct text parts = {format, sizeof format, 0};
    size_t room = text->length < text->room ? text->room - text->length : 0;
    add_letter(&parts, '%');
    add_repeated(&parts, '-', how->is_left);
    add_repeated(&parts, '0', how->pads_with_zeros);
    add_repeated(&parts, '#', how->has_prefix);
    add_repeated(&parts, how->sign, how->sign != 0);
    add_letter(&parts, '*');
    add_letter(&parts, '.');
    add_letter(&parts, '*');
    add_letter(&parts, letter);
    text->length +=
        (size_t)snprintf(room ? text->letters + text->length : NULL, room, format, how->width, how->precision, real);
}
{% endif %}

static void add_converted(struct text *text, struct conversion *how, char letter, va_list *arguments) {
    if (letter == 'd' || letter == 'i') {
        long long number = take_signed(how->size, arguments);
        char sign[2] = "";
        sign[0] = number < 0 ? '-' : how->sign;
        add_integer(text, how, letter, sign, number < 0 ? -(unsigned long long)number : (unsigned long long)number);
    } else if (strchr("uoxX", letter)) {
        add_integer(text, how, letter, "", take_unsigned(how->size, arguments));
    } else if (letter == 'p') {
        const void *pointer = va_arg(*arguments, void *);
        if (pointer) add_integer(text, how, 'x', "0x", (size_t)pointer);
        else add_field(text, how, "(nil)", 0, "", 0);
    } else if (letter == 'c') {
        char byte = (char)va_arg(*arguments, int);
        add_field(text, how, "", 0, &byte, 1);
    } else if (letter == 's') {
        const char *string = va_arg(*arguments, const char *);
        int length = 0;
        if (!string) string = "(null)";
        while (length != how->precision && string[length]) length++;
        add_field(text, how, "", 0, string, length);
{% if bare_metal.formats_reals %}
    } else if (strchr("aAeEfFgG", letter)) {
        add_real(text, how, letter, how->size == 'L' ? (double)va_arg(*arguments, long double) : va_arg(*arguments, double));
{% endif %}
    } else {
        add_letter(text, letter);
    }
}

static void add_list(struct text *text, const char *format, va_list given) {
    struct conversion how;
    va_list arguments;
    __builtin_va_copy(arguments, given);
    if (text->length < text->room) text->letters[text->length] = 0;
    for (; *format; format++) {
        if (*format != '%') {
            add_letter(text, *format);
            continue;
        }
        format = read_conversion(format + 1, &how, &arguments);
        if (!*format) break;
        add_converted(text, &how, *format, &arguments);
    }
    va_end(arguments);
}

static void add_format(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_list(text, format, arguments);
    va_end(arguments);
}

/* It does what vsnprintf does. */
static size_t format_text(char *letters, size_t room, const char *format, va_list arguments) {
    struct text text = {NULL, 0, 0};
    text.letters = letters;
    text.room = room;
    add_list(&text, format, arguments);
    return text.length;
}
