/* The hooks for C++'s standard library. Its names are written mangled, and `c++filt` spells them
 * out. They are declared weak, so that a subject in C links without that library. */

#define WEAK __attribute__((weak))
extern char _ZSt3cin[] WEAK; /* This is std::cin. */

/* Hooks a function that reads from an istream, and logs a read from std::cin as if scanf had made
 * it with `format`. std::cin reads through stdin, whose position tells how much it took.
 *
 * One signature serves them all, since a function ignores the registers of arguments it lacks. */
#define EXTRACTOR(name, want, format) \
    void *name(void *stream, void *to, int delimiter) WEAK; \
    void *hook_##name(void *stream, void *to, int delimiter) { \
        if (stream != _ZSt3cin) return name(stream, to, delimiter); \
        uint32_t room = want == WANT_LINE ? FIRST_LINE_ROOM : 1; \
        struct source source = begin_read(stdin, NO_DESCRIPTOR, want, room, CALLER); \
        if (source.read && want == WANT_FORMAT) \
            source.read->detail = note(format, strlen(format)); \
        size_t start = position(&source); \
        void *result = name(stream, to, delimiter); \
        end_read(&source, feof_unlocked(stdin) || position(&source) == start); \
        return result; \
    }

/* These are operator>> for bool, the integers, and the floating-point types. */
EXTRACTOR(_ZNSirsERb, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERs, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERt, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERi, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERj, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERl, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERm, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERx, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERy, WANT_FORMAT, "%d")
EXTRACTOR(_ZNSirsERf, WANT_FORMAT, "%f")
EXTRACTOR(_ZNSirsERd, WANT_FORMAT, "%f")
EXTRACTOR(_ZNSirsERe, WANT_FORMAT, "%f")
/* These are get() and get(char &). */
EXTRACTOR(_ZNSi3getEv, WANT_BYTES, "")
EXTRACTOR(_ZNSi3getERc, WANT_BYTES, "")
/* These are operator>> for char and for std::string. */
EXTRACTOR(_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_, WANT_FORMAT, " %c")
EXTRACTOR(
    _ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE,
    WANT_FORMAT, "%s")
/* These are std::getline without and with a delimiter. */
EXTRACTOR(
    _ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EE,
    WANT_LINE, "")
EXTRACTOR(
    _ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx1112basic_stringIS4_S5_T1_EES4_,
    WANT_LINE, "")

/* sync_with_stdio(false) is ignored. It would give std::cin a buffer of its own, which would hide
 * how far it has read. */
bool hook__ZNSt8ios_base15sync_with_stdioEb(void) {
    return true;
}

/* Hooks operator new and new[]. The standard library deletes some of these blocks itself, without
 * any hook, so they must come from libc's heap. Only their size is checked. */
#define OPERATOR_NEW(name) \
    void *name(size_t size) WEAK; \
    void *hook_##name(size_t size) { \
        if (size > W->command.max_heap) finish(TOO_MUCH_MEMORY, 0, subject_frame()); \
        return name(size); \
    }
OPERATOR_NEW(_Znwm)
OPERATOR_NEW(_Znam)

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
