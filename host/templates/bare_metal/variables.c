/* With no new process for each test, the variables of the sources are set back to their first values. Each list of
 * ranges ends with a null one. */
{% for stem in bare_metal.stems_with_variables %}
extern const void *const variables_of_{{ stem }}[][2];
{% endfor %}

static const void *const (*const variable_lists[])[2] = {
{% for stem in bare_metal.stems_with_variables %}
    variables_of_{{ stem }},
{% endfor %}
};

/* Only a range that is not all zeros needs a copy. */
static struct first_value {
    struct first_value *next;
    char *start;
    size_t size;
    char bytes[1];
} *first_values;

static void for_each_range(void (*visit)(char *start, size_t size)) {
    const void *const(*range)[2];
    size_t list;
    for (list = 0; list < sizeof variable_lists / sizeof *variable_lists; list++)
        for (range = variable_lists[list]; (*range)[0]; range++)
            visit((char *)(size_t)(*range)[0], (size_t)(*range)[1] - (size_t)(*range)[0]);
}

static void stop_run(const char *why) {
    print(why);
    test_exit(1);
    for (;;) {}
}

static void remember_range(char *start, size_t size) {
    struct first_value *copy;
    size_t zeros = 0;
    while (zeros < size && !start[zeros]) zeros++;
    if (zeros == size) return;
    for (copy = first_values; copy; copy = copy->next)
        if ((size_t)start - (size_t)copy->start + size <= copy->size && start >= copy->start) return;
    copy = malloc(sizeof *copy + size);
    if (!copy) stop_run("the heap has no room for a copy of the variables\n");
    copy->next = first_values;
    copy->start = start;
    copy->size = size;
    memcpy(copy->bytes, start, size);
    first_values = copy;
}
{% if bare_metal.stems_with_marks %}

/* The first range of a list with marks is a variable that must lie between them. */
static void check_marks(const char *file, const void *const (*ranges)[2]) {
    extern void __gcov_init(void) __attribute__((weak));
    size_t witness = (size_t)ranges[0][0];
    if (__gcov_init) {
        print(file);
        print(": gcov's counters are reset with the static variables of its functions, so it shows too little\n");
    }
    for (ranges++; (*ranges)[0]; ranges++)
        if ((size_t)(*ranges)[0] <= witness && witness < (size_t)(*ranges)[1]) return;
    print(file);
    stop_run(" needs -fno-data-sections, or the static variables of its functions cannot be reset\n");
}
{% endif %}

static void remember_variables(void) {
{% for stem in bare_metal.stems_with_marks %}
    check_marks("source_{{ stem }}.c", variables_of_{{ stem }});
{% endfor %}
    if (!first_values) for_each_range(remember_range);
}

static void clear_range(char *start, size_t size) { memset(start, 0, size); }

static void restore_variables(void) {
    const struct first_value *copy;
    for_each_range(clear_range);
    for (copy = first_values; copy; copy = copy->next) memcpy(copy->start, copy->bytes, copy->size);
}
