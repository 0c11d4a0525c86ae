/* The streams that a test passes as a `FILE *`. */

enum { STREAM_ROOM = 1 << 14 };

struct test_stream {
    struct test_stream *next;
    void *stream;
    char *bytes;
};

static struct test_stream *test_streams;

static void *opened_stream(FILE *stream, char *bytes) {
    struct test_stream *known = reserve_zeros(sizeof *known);
    if (!stream) give_up("a stream cannot be opened");
#ifdef COVHOUND_DRIVER
    covhound_adopt_stream(stream);
#endif
    /* Without a buffer, its content can be checked even after the code under test has closed it. */
    setvbuf(stream, NULL, _IONBF, 0);
    known->next = test_streams;
    known->stream = stream;
    known->bytes = bytes;
    test_streams = known;
    return stream;
}

void *open_stream(const char *content, size_t size) {
    char *bytes = reserve_zeros(size ? size + 1 : STREAM_ROOM);
    if (!size) return opened_stream(fmemopen(bytes, STREAM_ROOM - 1, "w+"), bytes);
    return opened_stream(fmemopen(memcpy(bytes, content, size), size, "r"), NULL);
}

/* A folder can be opened for reading, but can be neither read nor written. */
void *open_failing_stream(void) {
    return opened_stream(fopen(".", "r"), NULL);
}

/* Writes go into the buffer and seem to succeed. The stream behind it is at its end already, so
 * `fflush` and `fclose` fail. */
void *open_full_stream(void) {
    FILE *stream = opened_stream(fmemopen(reserve_zeros(1), 1, "r+"), NULL);
    fseek(stream, 1, SEEK_SET);
    setvbuf(stream, reserve_zeros(BUFSIZ), _IOFBF, BUFSIZ);
    return stream;
}

void *standard_output(void) {
    return stdout;
}

const char *stream_content(const void *stream) {
    const struct test_stream *known = test_streams;
    while (known && known->stream != stream)
        known = known->next;
    return known && known->bytes ? known->bytes : "";
}
