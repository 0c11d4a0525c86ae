/* The transcript's text. Each function here gives an empty string at no cost when nobody observes the run. */

static bool is_observed, announces;
static char *scratch;
static size_t scratch_used;

static char *reserve(size_t size) {
    if (!scratch) scratch = covhound_scratch();
    if (size > SCRATCH_ROOM - 16 - scratch_used) covhound_reject();
    scratch_used += (size + 15) & -16;
    return scratch + scratch_used - ((size + 15) & -16);
}

static const char *format_list(const char *pattern, va_list arguments) {
    if (!is_observed) return "";
    va_list again;
    va_copy(again, arguments);
    char *text = reserve(vsnprintf(NULL, 0, pattern, again) + 1);
    va_end(again);
    vsprintf(text, pattern, arguments);
    return text;
}

__attribute__((format(printf, 1, 2))) static const char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

static const char *listed(const char *list, const char *item) { return *list ? format("%s, %s", list, item) : item; }

/* Statements wait here for their call, since the values may run out before it is made. */
static const char *pending = "";

static void statement(const char *text) { pending = format("%s%s;\n", pending, text); }

static void flush(void) {
    if (*pending) covhound_write(pending);
    pending = "";
}

/* Three octal digits cannot run on into the next character, and an escaped `?` makes no trigraph. */
static const char *quoted(const void *bytes, size_t size) {
    if (!is_observed) return "";
    const unsigned char *from = bytes;
    char *text = reserve(4 * size + 3), *to = text;
    *to++ = '"';
    for (size_t i = 0; i < size; i++) {
        const char *named = "\n\r\t\"\\", *found = from[i] ? strchr(named, from[i]) : NULL;
        if (found) to += sprintf(to, "\\%c", "nrt\"\\"[found - named]);
        else if (from[i] == '?' && i && from[i - 1] == '?') to += sprintf(to, "\\?");
        else if (from[i] < ' ' || from[i] > '~') to += sprintf(to, "\\%03o", from[i]);
        else *to++ = from[i];
    }
    strcpy(to, "\"");
    return text;
}

enum { MOST_NAMES = 512 };

/* `wanted`, or with a number if the test has it already. */
static const char *new_name(const char *wanted) {
    static const char **names;
    static int count;
    if (!is_observed) return "";
    if (!names) names = (const char **)reserve(MOST_NAMES * sizeof *names);
    if (count == MOST_NAMES) covhound_reject();
    const char *name = wanted;
    for (int i = 0, number = 1; i < count; i++)
        if (strcmp(names[i], name) == 0) name = format("%s_%d", wanted, ++number), i = -1;
    return names[count++] = name;
}

static const char *declaration(type *its, const char *name) { return format("%s%s%s", its->before, name, its->after); }

static const char *cast_to(type *its, const char *value) {
    size_t length = strlen(its->before);
    return format("(%.*s%s)%s", (int)(length - (its->before[length - 1] == ' ')), its->before, its->after, value);
}
