/* The standard streams, and the hooks that read from any stream or descriptor.
 *
 * When inputs run in this process, the standard streams are virtual: fopencookie makes them call
 * the functions below, and no system call is made. A forked input gets real descriptors. */

enum { EFFORT_PER_READ = 10, EFFORT_PER_SCAN = 120, EFFORT_PER_STDERR_WRITE = 100 };

/* glibc's getline starts with a buffer of this size. It is also logged as the room of any read
 * that takes a line of any length. */
enum { FIRST_LINE_ROOM = 120 };

static ssize_t give_stdin(void *unused, char *to, size_t room) {
    (void)unused;
    size_t left = RUN->stdin_text.size - RUN->stdin_given;
    size_t size = SMALLER(room, left);
    memcpy(to, RUN->stdin_text.bytes + RUN->stdin_given, size);
    RUN->stdin_given += size;
    return size;
}

/* This must agree with `hash_bytes` in host/src/exec/wire/decode.rs. */
static uint32_t hash_bytes(uint32_t hash, const char *bytes, size_t size) {
    enum { FNV_PRIME = 16777619 };
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * FNV_PRIME + 1;
    return hash;
}

static void hash_output(const char *bytes, size_t size) {
    if (asked(WANT_OUTPUT))
        RUN->record.output_hash = hash_bytes(RUN->record.output_hash, bytes, size);
}

static const void *subject_frame(void);

static ssize_t take_stdout(void *unused, const char *bytes, size_t size) {
    (void)unused;
    RUN->output_size += size;
    if (RUN->output_size > W->command.max_output) finish(TOO_MUCH_OUTPUT, 0, subject_frame());
    if (!RUN->is_capturing) {
        hash_output(bytes, size);
        return size;
    }
    if (RUN->captured_size + size <= sizeof W->captured)
        memcpy(W->captured + RUN->captured_size, bytes, size);
    RUN->captured_size += size;
    return size;
}

static ssize_t take_stderr(void *unused, const char *bytes, size_t size) {
    (void)unused;
    (void)bytes;
    RUN->record.effort += EFFORT_PER_STDERR_WRITE + size;
    return size;
}

static FILE *virtual_stream(const char *mode, cookie_io_functions_t functions, char *buffer) {
    FILE *stream = fopencookie(NULL, mode, functions);
    if (!stream) give_up("fopencookie");
    setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, buffer ? sizeof W->stdin_buffer : 0);
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    return stream;
}

static void set_up_streams(void) {
    W->in = virtual_stream("r", (cookie_io_functions_t){.read = give_stdin}, W->stdin_buffer);
    W->out = virtual_stream("w", (cookie_io_functions_t){.write = take_stdout}, W->stdout_buffer);
    W->err = virtual_stream("w", (cookie_io_functions_t){.write = take_stderr}, NULL);
}

/* No stdin is longer than a pipe holds, so it can all be written before the subject reads it. */
static void fill_stdin_pipe(void) {
    enum { READ_END, WRITE_END };
    int ends[2];
    struct blob text = RUN->stdin_text;
    if (pipe2(ends, O_NONBLOCK) ||
        write(ends[WRITE_END], text.bytes, text.size) != (ssize_t)text.size)
        give_up("filling stdin");
    if (dup2(ends[READ_END], STDIN_FILENO) < 0) give_up("dup2");
    close(ends[READ_END]);
    close(ends[WRITE_END]);
}

static void connect_streams(void) {
    if (!asked(FORK)) {
        stdin = W->in;
        stdout = W->out;
        stderr = W->err;
        /* The last input may have left bytes in the buffers, or the end-of-file flag set. */
        __fpurge(stdin);
        __fpurge(stdout);
        clearerr_unlocked(stdin);
        clearerr_unlocked(stdout);
        return;
    }
    fill_stdin_pipe();
    W->captured_output = memfd_create("stdout", MFD_CLOEXEC);
    if (dup2(W->captured_output, STDOUT_FILENO) < 0) give_up("dup2");
    W->in = stdin;
}

/* How much a forked input has written to its stdout. */
static size_t captured_size(void) {
    off_t size = lseek(W->captured_output, 0, SEEK_CUR);
    return size < 0 ? 0 : size;
}

static void read_captured_output(void) {
    RUN->output_size = captured_size();
    if (!asked(WANT_OUTPUT) || RUN->output_size > W->command.max_output) return;
    char chunk[1024];
    off_t at = 0;
    while (true) {
        ssize_t size = pread(W->captured_output, chunk, sizeof chunk, at);
        if (size <= 0) break;
        hash_output(chunk, size);
        at += size;
    }
}

/* A read in progress. It takes from a stream, or from a descriptor if the stream is NULL. */
struct source {
    FILE *stream;
    int descriptor;
    struct read *read; /* This is its entry in the log, or NULL if it has none. */
    void *caller;
};

static bool is_stdin(const struct source *source) {
    return source->stream ? source->stream == W->in : source->descriptor == STDIN_FILENO;
}

/* How many bytes of the source the subject has taken. stdin cannot seek, so there it is the number
 * given out, less those that still wait in stdio's buffer. */
static size_t position(const struct source *source) {
    if (!is_stdin(source))
        return source->stream ? ftell(source->stream) : lseek(source->descriptor, 0, SEEK_CUR);
    int in_pipe = 0;
    if (asked(FORK) && ioctl(STDIN_FILENO, FIONREAD, &in_pipe) == 0)
        RUN->stdin_given = RUN->stdin_text.size - in_pipe;
    return RUN->stdin_given -
           (source->stream ? source->stream->_IO_read_end - source->stream->_IO_read_ptr : 0);
}

static size_t stdin_used(void) {
    /* A forked subject may have closed or replaced its stdin, so all of it counts as used. */
    return asked(FORK) ? RUN->stdin_text.size : position(&(struct source){.stream = W->in});
}

/* Every hook that reads calls this before it reads, and end_read afterwards. */
static struct source begin_read(FILE *stream, int descriptor, enum want want, uint32_t detail,
                                void *caller) {
    struct source source = {
        .stream = stream, .descriptor = descriptor, .read = NULL, .caller = caller};
    RUN->record.effort += want == WANT_FORMAT ? EFFORT_PER_SCAN : EFFORT_PER_READ;
    if (!asked(WANT_READS)) return source;
    struct open_file *file = tracked(stream, descriptor);
    int channel = file ? file->channel : is_stdin(&source) ? CHANNEL_STDIN : NO_CHANNEL;
    if (channel >= 0) source.read = log_read(channel, want, detail, position(&source), caller);
    return source;
}

/* A subject that keeps reading at the end of its input would never stop, so its run is ended. */
static void end_read(const struct source *source, bool at_end) {
    if (source->read) source->read->end = position(source);
    if (!at_end) return;
    RUN->record.flags |= STARVED;
    RUN->reads_past_end++;
    if (RUN->reads_past_end > W->command.max_reads_past_end)
        finish(ENDLESS_READS, 0, source->caller);
}

static int scan(FILE *stream, const char *format, va_list targets, void *caller) {
    struct source source = begin_read(stream, NO_DESCRIPTOR, WANT_FORMAT, 0, caller);
    if (source.read) source.read->detail = note(format, strlen(format));
    int matched = vfscanf(stream, format, targets);
    /* A program that reads on after a failure is computing with a variable that nothing set. */
    if (matched == EOF) {
        uint32_t earlier_failures = RUN->failed_scans++;
        if (earlier_failures) doubt();
    }
    /* A word that matches nothing stays in the stream. It stalls a careless loop just as the end of
     * the stream does, so it counts as that. */
    end_read(&source, matched == 0 || feof_unlocked(stream));
    return matched;
}

/* The body of a hook like scanf. It is a macro because only the hook itself can use va_start. */
#define SCAN(stream) \
    va_list targets; \
    va_start(targets, format); \
    int matched = scan(stream, format, targets, CALLER); \
    va_end(targets); \
    return matched;

int hook_scanf(const char *format, ...) {
    SCAN(stdin)
}

int hook_fscanf(FILE *stream, const char *format, ...) {
    SCAN(stream)
}

int hook_vscanf(const char *format, va_list targets) {
    return scan(stdin, format, targets, CALLER);
}

int hook_vfscanf(FILE *stream, const char *format, va_list targets) {
    return scan(stream, format, targets, CALLER);
}

static int read_byte(FILE *stream, void *caller) {
    struct source source = begin_read(stream, NO_DESCRIPTOR, WANT_BYTES, 1, caller);
    int byte = getc_unlocked(stream);
    end_read(&source, byte == EOF);
    return byte;
}

int hook_getchar(void) {
    return read_byte(stdin, CALLER);
}

int hook_getc(FILE *stream) {
    return read_byte(stream, CALLER);
}

int hook_fgetc(FILE *stream) {
    return read_byte(stream, CALLER);
}

char *hook_fgets(char *line, int room, FILE *stream) {
    struct source source = begin_read(stream, NO_DESCRIPTOR, WANT_LINE, room, CALLER);
    char *result = fgets(line, room, stream);
    end_read(&source, feof_unlocked(stream));
    return result;
}

size_t hook_fread(void *to, size_t size, size_t count, FILE *stream) {
    struct source source = begin_read(stream, NO_DESCRIPTOR, WANT_BYTES, size * count, CALLER);
    size_t given = fread(to, size, count, stream);
    end_read(&source, given < count);
    return given;
}

ssize_t hook_read(int descriptor, void *to, size_t room) {
    struct source source = begin_read(NULL, descriptor, WANT_BYTES, room, CALLER);
    bool is_virtual_stdin = descriptor == STDIN_FILENO && !asked(FORK);
    ssize_t given = is_virtual_stdin ? give_stdin(NULL, to, room) : read(descriptor, to, room);
    end_read(&source, given == 0 && room);
    return given;
}

/* libc's getdelim cannot be used, since it would give a block of our heap to libc's realloc. */
static ssize_t read_until(char **line, size_t *room, int delimiter, FILE *stream, void *caller) {
    struct source source = begin_read(stream, NO_DESCRIPTOR, WANT_LINE, FIRST_LINE_ROOM, caller);
    size_t length = 0;
    int byte = EOF;
    if (!*line || !*room) {
        *room = FIRST_LINE_ROOM;
        *line = reallocate(*line, *room, caller);
    }
    while (byte != delimiter && (byte = getc_unlocked(stream)) != EOF) {
        /* There must be room for this byte and a NUL. */
        if (length + 2 > *room) {
            *room *= 2;
            *line = reallocate(*line, *room, caller);
        }
        (*line)[length++] = byte;
    }
    if (length) (*line)[length] = 0;
    end_read(&source, byte == EOF);
    return length ? (ssize_t)length : -1;
}

ssize_t hook_getline(char **line, size_t *room, FILE *stream) {
    return read_until(line, room, '\n', stream, CALLER);
}

ssize_t hook_getdelim(char **line, size_t *room, int delimiter, FILE *stream) {
    return read_until(line, room, delimiter, stream, CALLER);
}

ssize_t hook_write(int descriptor, const void *bytes, size_t size) {
    if (descriptor == STDOUT_FILENO && !asked(FORK)) return take_stdout(NULL, bytes, size);
    return write(descriptor, bytes, size);
}

int hook_fileno(FILE *stream) {
    if (!is_virtual(stream)) return fileno(stream);
    if (stream == W->in) return STDIN_FILENO;
    return stream == W->out ? STDOUT_FILENO : STDERR_FILENO;
}

/* Without a fork this is ignored, because the stream would go on using the subject's buffer in
 * later inputs. Buffering changes a branch only where streams and descriptors are mixed, and such a
 * subject is forked. */
int hook_setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    return asked(FORK) ? setvbuf(stream, buffer, mode, size) : 0;
}

void hook_setbuf(FILE *stream, char *buffer) {
    hook_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

void hook_setlinebuf(FILE *stream) {
    hook_setvbuf(stream, NULL, _IOLBF, 0);
}
