/* No test looks at a later call of a stub than this. The others are only counted, which saves memory. */
enum { MOST_LOGGED_CALLS = {{ bare_metal.most_logged_calls }} };

struct logged_call {
    struct logged_call *next;
    char text[1];
};

static struct logged_call *logged_calls;
static int stub_calls_counted;

static void log_call(const char *stub, const char *format, va_list arguments) {
    struct logged_call **end = &logged_calls;
    struct text text = {NULL, 0, 0};
    if (++stub_calls_counted > MOST_LOGGED_CALLS) return;
    while (*end) end = &(*end)->next;
    text.room = strlen(stub) + sizeof "()" + format_text(NULL, 0, format, arguments);
    *end = system_allocate(sizeof **end + text.room, NULL);
    (*end)->next = NULL;
    text.letters = (*end)->text;
    add_format(&text, "%s(", stub);
    add_list(&text, format, arguments);
    add_letter(&text, ')');
}

void forget_stub_calls(void) {
    stub_calls_counted = 0;
    while (logged_calls) {
        struct logged_call *call = logged_calls;
        logged_calls = call->next;
        free(call);
    }
}

int stub_call_count(void) { return stub_calls_counted; }

const char *nth_stub_call(int nth) {
    const struct logged_call *call = logged_calls;
    if (nth > MOST_LOGGED_CALLS) fail_test("this call of a stub is not logged. Raise MOST_LOGGED_CALLS");
    while (call && --nth > 0) call = call->next;
    return call ? call->text : "no call";
}

const char *stub_calls(void) {
    const struct logged_call *call;
    struct text text = {NULL, 1, 0};
    for (call = logged_calls; call; call = call->next) text.room += strlen(call->text) + strlen("; ");
    text.letters = reserve_zeros(text.room);
    for (call = logged_calls; call; call = call->next) add_format(&text, call->next ? "%s; " : "%s", call->text);
    forget_stub_calls();
    return text.letters;
}
