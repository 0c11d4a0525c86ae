/* The driver in a fresh process. */
#include "driver.c"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>

/* Out of the way of the descriptors that a function opens or is given. */
enum { FIRST_OWN_DESCRIPTOR = 200 };

static int junk, transcript, call_output;
/* The driver draws its text from these bytes, and each call finds the rest of them on stdin. */
static char input[1 << 16];
static size_t input_size, input_used, input_at_call;

static int moved_aside(int descriptor) {
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    close(descriptor);
    return moved;
}

/* Before replay.c hides the environment. Descriptor 1 is the library's from here on, so nothing that it writes
 * can get into the transcript. */
__attribute__((constructor(101))) static void set_up(void) {
    const char *text = getenv("COVHOUND_DISTURB");
    junk = text ? atoi(text) : 0;
    for (ssize_t size; (size = read(0, input + input_size, sizeof input - input_size)) > 0;) input_size += size;
    call_output = moved_aside(memfd_create("stdout", 0));
    transcript = moved_aside(1);
    dup2(call_output, 1);
}

int covhound_is_observed(void) { return 1; }

void covhound_write(const char *text) {
    for (ssize_t written; *text && (written = write(transcript, text, strlen(text))) > 0;) text += written;
}

void *covhound_scratch(void) { return malloc(SCRATCH_ROOM); }
int covhound_next_byte(void) { return input_used < input_size ? (unsigned char)input[input_used++] : EOF; }

FILE *covhound_begin_call(cookie_write_function_t *keep_output) {
    (void)keep_output;
    int ends[2];
    input_at_call = input_used;
    if (pipe(ends) || write(ends[1], input + input_used, input_size - input_used) < 0) covhound_reject();
    close(ends[1]);
    if (ends[0] != 0) dup2(ends[0], 0), close(ends[0]);
    __fpurge(stdin);
    clearerr(stdin);

    fflush(stdout);
    if (ftruncate(call_output, 0) || lseek(call_output, 0, SEEK_SET)) covhound_reject();
    return stdout;
}

struct stdin_use covhound_end_call(FILE *output, cookie_write_function_t *keep_output) {
    fflush(output);
    char chunk[1024];
    ssize_t size;
    for (off_t at = 0; (size = pread(call_output, chunk, sizeof chunk, at)) > 0; at += size) keep_output(NULL, chunk, size);

    int in_pipe = 0;
    ioctl(0, FIONREAD, &in_pipe);
    size_t given = input_size - input_at_call, unread = in_pipe + (stdin->_IO_read_end - stdin->_IO_read_ptr);
    if ((size_t)in_pipe >= given || unread > given) return (struct stdin_use){"", 0, 0};
    if (input_used < input_size - unread) input_used = input_size - unread;
    return (struct stdin_use){input + input_at_call, given, given - unread};
}

/* Where a compiler puts a test's variables is its own affair. So a disturbed run gives each argument no more than
 * the alignment that it needs, and lays them out from the top down, where a calm run goes up. They lie among junk,
 * which shows a read that is too far out of bounds for a sanitizer to notice. */
void *covhound_place(size_t size, size_t alignment) {
    enum { ROOM = 32 << 20, GAP = 4 * EXACT_ALIGNMENT, JUNK_AROUND = 1 << 16 };
    static char *bottom, *next, *junk_from;
    if (!junk) {
        void *block = NULL;
        if (posix_memalign(&block, alignment < 16 ? 16 : alignment, size)) covhound_reject();
        return memset(block, 0, size);
    }
    if (!bottom) {
        bottom = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        junk_from = bottom + ROOM;
        next = junk_from - JUNK_AROUND;
    }
    if ((size_t)(next - bottom) < size + 2 * GAP + JUNK_AROUND) covhound_reject();
    next = (char *)((uintptr_t)(next - size - GAP) & -(uintptr_t)GAP);
    memset(next - JUNK_AROUND, junk, junk_from - (next - JUNK_AROUND));
    junk_from = next - JUNK_AROUND;
    return memset(next + alignment * (junk % 2 ? 1 : 3), 0, size);
}

void *covhound_allocate(size_t size, void *caller) { return (void)caller, malloc(size); }
void covhound_release(void *block, void *caller) { (void)caller, free(block); }
int covhound_junk(void) { return junk; }
void covhound_doubt(void) {}
void covhound_guess(void) {}
void covhound_may_wait(void) {}
void covhound_finish(void) { exit(0); }

void covhound_reject(void) {
    covhound_write("/* The arguments no longer fit. */\n");
    _exit(REJECTED);
}
