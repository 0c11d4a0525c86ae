/* The rest of C++'s library: its heap, exceptions and static objects, which must all be put back
 * between inputs, and its comparisons of strings. cpp_streams.c says how the names are written. */

/* This is set before the image is remembered, and never changes afterwards. */
static bool is_set_up;

#if __SIZEOF_POINTER__ == 8
#define OPERATOR_NEW _Znwm
#else
#define OPERATOR_NEW _Znwj
#endif

/* These two are operator new and operator delete, which the library's other forms of them call.
 * They replace the library's in the whole process, because it deletes blocks that the subject has
 * made and the other way round. A subject's own definitions win over them.
 *
 * The subject's heap is not safe for threads, so a forked input gets libc's. */
WEAK void *OPERATOR_NEW(size_t size) {
    if (!is_set_up || !W->running) return malloc(size);
    if (size > W->command.max_heap) finish(TOO_MUCH_MEMORY, 0, subject_frame());
    if (!asked(FORK)) return allocate(size, MALLOC_ALIGNMENT, INNERMOST_CALL);
    void *block = malloc(size);
    if (!block) finish(TOO_MUCH_MEMORY, 0, subject_frame());
    return block;
}

WEAK void _ZdlPv(void *block) {
    release(block, INNERMOST_CALL);
}

/* Compiled code registers the destructor of each static object through this. */
int hook___cxa_atexit(void (*destructor)(void *), void *object) {
    return add_exit_handler(destructor, object);
}

/* What the library knows of a thread's exceptions. */
struct exceptions {
    void *being_handled;
    unsigned being_thrown;
};

struct exceptions *__cxa_get_globals(void) WEAK;
void *__cxa_allocate_exception(size_t size) WEAK;
/* These are std::set_terminate and std::set_new_handler. */
void *_ZSt13set_terminatePFvvE(void (*handler)(void)) WEAK;
void *_ZSt15set_new_handlerPFvvE(void (*handler)(void)) WEAK;

/* Each `throw` calls this first, and then costs as much as thousands of steps. */
void *hook___cxa_allocate_exception(size_t size) {
    enum { EFFORT_PER_THROW = 4000 };
    RUN->record.effort += EFFORT_PER_THROW;
    return __cxa_allocate_exception(size);
}

/* The library's own handler would abort from within libc, which costs a new worker. */
static void on_terminate(void) {
    covhound_error_reached((void *)subject_frame());
}

static void prepare_cpp(void) {
    connect_cpp_streams();
    if (_ZSt13set_terminatePFvvE) _ZSt13set_terminatePFvvE(on_terminate);
    if (_ZSt15set_new_handlerPFvvE) _ZSt15set_new_handlerPFvvE(NULL);
}

/* A run may end while an exception is thrown or handled. That lies in libc's heap and is lost, so a
 * worker retires before many have piled up. */
static void forget_exceptions(void) {
    enum { MOST_LOST = 10000 };
    struct exceptions *exceptions = __cxa_get_globals ? __cxa_get_globals() : NULL;
    if (!exceptions || (!exceptions->being_handled && !exceptions->being_thrown)) return;
    *exceptions = (struct exceptions){NULL, 0};
    if (++W->lost_exceptions > MOST_LOST) W->results->retiring = true;
}

/* The first two fields of libstdc++'s std::string. */
struct string {
    const char *text;
    size_t size;
};

static bool same_text(struct string left, struct string right, void *caller) {
    bool equal = left.size == right.size && memcmp(left.text, right.text, left.size) == 0;
    compared_memory(caller, COMPARED_TEXT, left.text, right.text, SIZE_MAX, equal);
    return equal;
}

/* The tracing build calls these in place of the library's == and != of strings, as
 * host/src/frontend/c/cpp.rs arranges. Each operand is a std::string or a C string. */
#define STRING(side) *(const struct string *)side
#define TEXT(side) \
    (struct string) { \
        side, strlen(side) \
    }
#define EQUALITY(sides, LEFT, RIGHT) \
    bool covhound_eq_##sides(const void *left, const void *right) { \
        return same_text(LEFT(left), RIGHT(right), CALLER); \
    } \
    bool covhound_ne_##sides(const void *left, const void *right) { \
        return !same_text(LEFT(left), RIGHT(right), CALLER); \
    }
EQUALITY(string_string, STRING, STRING)
EQUALITY(string_text, STRING, TEXT)
EQUALITY(text_string, TEXT, STRING)
