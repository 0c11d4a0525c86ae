/* C++'s streams: std::cin and its like, which must use the worker's virtual streams, and the files
 * that std::ifstream opens. The library's names are written mangled, and `c++filt` spells them out.
 * They are declared weak, so that a subject in C links without that library. */

#define WEAK __attribute__((weak))

/* These are std::cin, cout, cerr and clog. Naming them here has the linker put them in the image,
 * so their flags, widths and states are restored with the subject's own globals. */
extern char _ZSt3cin[] WEAK, _ZSt4cout[] WEAK, _ZSt4cerr[] WEAK, _ZSt4clog[] WEAK;
/* These are the constructor of std::ios_base::Init, and std::ios::rdbuf(). */
void _ZNSt8ios_base4InitC1Ev(void *object) WEAK;
void *_ZNKSt9basic_iosIcSt11char_traitsIcEE5rdbufEv(void *ios) WEAK;

/* libstdc++'s ABI fixes the layouts that follow. This is a std::streambuf. */
struct stream_buffer {
    void *virtual_table;
    const char *get_start, *get_next, *get_end;
    void *put_area[3], *locale;
};

/* The buffer of a standard stream. It holds nothing, and passes each character to a FILE. */
struct stdio_buffer {
    struct stream_buffer base;
    FILE *stream;
    int last_read;
};

/* The part of a std::filebuf that holds the open file. */
struct basic_file {
    FILE *stream;
};

struct file_buffer {
    struct stream_buffer base;
    pthread_mutex_t lock;
    struct basic_file file;
};

static void *buffer_of(void *stream) {
    /* std::ios is a virtual base, whose offset lies in the table of virtual functions. */
    enum { BASE_OFFSET_SLOT = -3 };
    const ptrdiff_t *virtual_table = *(ptrdiff_t **)stream;
    char *ios = (char *)stream + virtual_table[BASE_OFFSET_SLOT];
    return _ZNKSt9basic_iosIcSt11char_traitsIcEE5rdbufEv(ios);
}

static bool has_cpp_streams(void) {
    return _ZNSt8ios_base4InitC1Ev && _ZNKSt9basic_iosIcSt11char_traitsIcEE5rdbufEv;
}

/* Before gcc 13, the subject's first constructor would make the standard streams. They must exist
 * before the image is remembered. */
static void set_up_cpp_streams(void) {
    char object;
    if (has_cpp_streams()) _ZNSt8ios_base4InitC1Ev(&object);
}

static void connect_cpp_stream(void *stream, FILE *to) {
    struct stdio_buffer *buffer = buffer_of(stream);
    buffer->stream = to;
    buffer->last_read = EOF;
}

static void connect_cpp_streams(void) {
    if (!has_cpp_streams()) return;
    connect_cpp_stream(_ZSt3cin, stdin);
    connect_cpp_stream(_ZSt4cout, stdout);
    connect_cpp_stream(_ZSt4cerr, stderr);
    connect_cpp_stream(_ZSt4clog, stderr);
}

/* sync_with_stdio(false) is ignored. It would give std::cin a buffer of its own, which would hide
 * how far it has read. */
bool hook__ZNSt8ios_base15sync_with_stdioEb(void) {
    return true;
}

/* The next three functions are the members open, close and xsgetn of std::__basic_file, through
 * which every file stream goes. They are not hooks, since the library calls them and not the
 * subject. They replace the library's in the whole process, and this finds those. */
#define OPEN_FILE _ZNSt12__basic_fileIcE4openEPKcSt13_Ios_Openmodei
#define CLOSE_FILE _ZNSt12__basic_fileIcE5closeEv
#if __SIZEOF_POINTER__ == 8
#define FILL_FROM_FILE _ZNSt12__basic_fileIcE6xsgetnEPcl
#else
#define FILL_FROM_FILE _ZNSt12__basic_fileIcE6xsgetnEPci
#endif
#define NAME_OF(name) #name
#define REPLACED(name, found) ((__typeof__(name) *)find_replaced(NAME_OF(name), &(found)))

static void *find_replaced(const char *name, void **found) {
    if (!*found) *found = dlsym(RTLD_NEXT, name);
    return *found;
}

/* Walking the stack is slow, and only the log of reads needs to know the place. */
static void *caller_for_log(void) {
    return asked(WANT_READS) ? (void *)subject_frame() : NULL;
}

WEAK struct basic_file *OPEN_FILE(struct basic_file *file, const char *path, int mode, int rights) {
    enum { APPENDS = 1, WRITES = 16 };
    bool was_open = file->stream;
    struct basic_file *result = REPLACED(OPEN_FILE, W->open_cpp_file)(file, path, mode, rights);
    int error = errno;
    void *caller = caller_for_log();
    errno = error;
    if (was_open) return result;
    if (opened(file->stream, path, mode & (APPENDS | WRITES) ? "w" : "r", caller))
        tracked(file->stream, NO_DESCRIPTOR)->owner = file;
    return result;
}

WEAK struct basic_file *CLOSE_FILE(struct basic_file *file) {
    if (file->stream) forget(tracked(file->stream, NO_DESCRIPTOR));
    return REPLACED(CLOSE_FILE, W->close_cpp_file)(file);
}

/* A subject that takes a file whole, as with `text << file.rdbuf()`, shows only here. */
WEAK long FILL_FROM_FILE(struct basic_file *file, char *to, long room) {
    enum { EFFORT_PER_FILL = 500 };
    RUN->record.effort += EFFORT_PER_FILL;
    struct source source = {.descriptor = NO_DESCRIPTOR};
    if (!RUN->is_extracting)
        source = begin_read(NULL, fileno(file->stream), WANT_BYTES, room, caller_for_log());
    long given = REPLACED(FILL_FROM_FILE, W->fill_from_cpp_file)(file, to, room);
    end_read(&source, given == 0 && !RUN->is_extracting);
    return given;
}

/* The file that a stream reads, or NULL if it reads a string or the like. */
static FILE *file_of(const struct file_buffer *buffer) {
    for (struct open_file *file = W->open; file < W->open + RUN->open_count; file++)
        if (file->owner == &buffer->file) return file->stream;
    return NULL;
}

typedef void *extractor(void *stream, void *to, long third, int fourth);

/* What a function that reads from a std::istream was called with. One signature serves them all,
 * since a function ignores the arguments that it lacks. */
struct extraction {
    extractor *function;
    void *stream, *to;
    long third;
    int fourth;
};

/* Makes the call, and logs it as if scanf or fgets had read as much. */
static void *extract(struct extraction call, enum want want, uint32_t size, const char *format,
                     void *caller) {
    enum { EFFORT_PER_EXTRACTION = 100 };
    RUN->record.effort += EFFORT_PER_EXTRACTION;
    struct file_buffer *buffer = buffer_of(call.stream);
    FILE *file = file_of(buffer);
    if (!file && call.stream != _ZSt3cin)
        return call.function(call.stream, call.to, call.third, call.fourth);

    struct source source = file ? begin_read(NULL, fileno(file), want, size, caller)
                                : begin_read(stdin, NO_DESCRIPTOR, want, size, caller);
    /* A file's descriptor is ahead of the subject by what waits in the buffer. */
    const char *next_before = buffer->base.get_next;
    if (source.read && file) source.read->start -= buffer->base.get_end - next_before;
    if (source.read && want == WANT_FORMAT) source.read->detail = note(format, strlen(format));
    size_t start = file ? 0 : position(&source);

    RUN->is_extracting = true;
    void *result = call.function(call.stream, call.to, call.third, call.fourth);
    RUN->is_extracting = false;

    /* A read that takes nothing stalls a careless loop just as the end of the input does. */
    bool took_nothing = file ? buffer->base.get_next == next_before : position(&source) == start;
    end_read(&source, took_nothing || (!file && feof_unlocked(stdin)));
    if (source.read && file) source.read->end -= buffer->base.get_end - buffer->base.get_next;
    return result;
}

/* `size` may use `third`, the function's third argument. */
#define SIZED_EXTRACTOR(name, want, size, format) \
    extractor name WEAK; \
    void *hook_##name(void *stream, void *to, long third, int fourth) { \
        struct extraction call = {name, stream, to, third, fourth}; \
        return extract(call, want, size, format, CALLER); \
    }
#define EXTRACTOR(name, want, format) \
    SIZED_EXTRACTOR(name, want, want == WANT_LINE ? FIRST_LINE_ROOM : 1, format)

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

/* These are read, and the member getline without and with a delimiter. Their sizes are a `long`,
 * or with 32 bits an `int`. */
#if __SIZEOF_POINTER__ == 8
SIZED_EXTRACTOR(_ZNSi4readEPcl, WANT_BYTES, third, "")
SIZED_EXTRACTOR(_ZNSi7getlineEPcl, WANT_LINE, third, "")
SIZED_EXTRACTOR(_ZNSi7getlineEPclc, WANT_LINE, third, "")
#else
SIZED_EXTRACTOR(_ZNSi4readEPci, WANT_BYTES, third, "")
SIZED_EXTRACTOR(_ZNSi7getlineEPci, WANT_LINE, third, "")
SIZED_EXTRACTOR(_ZNSi7getlineEPcic, WANT_LINE, third, "")
#endif
