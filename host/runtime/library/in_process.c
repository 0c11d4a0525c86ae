/* The driver in a fresh process, with its side of platform.h. The test comes in the file that
 * COVHOUND_PROGRAM names, and the report goes to what was stdout at the start. */
#include "driver.c"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/mman.h>

/* The driver's descriptors are out of the way of those that a function opens or is given. */
enum { FIRST_OWN_DESCRIPTOR = 200 };
/* This is the exit status of a run that says nothing about the library. */
enum { REJECTED = 97 };
enum { PAGE = 4096 };
enum { READ_END, WRITE_END };

static int junk;
static int call_output;
static FILE *report_file;
static const void *program;

static int moved_aside(int descriptor) {
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    close(descriptor);
    return moved;
}

static void load_program(const char *path) {
    int file = path ? open(path, O_RDONLY) : -1;
    off_t size = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    if (size > 0) program = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (file >= 0) close(file);
}

/* An exported test's stdout may be a file, a pipe or a terminal. So a calm run gives the library a
 * file and a disturbed run a pipe, and no test comes to expect that it can seek or read there. */
static void redirect_stdout(void) {
    enum { PIPE_SIZE = 1 << 20 };
    if (!junk) {
        call_output = moved_aside(memfd_create("stdout", 0));
        dup2(call_output, STDOUT_FILENO);
        return;
    }
    /* Nobody reads while a call runs, so a full pipe must not make the call wait. */
    int ends[2];
    if (pipe2(ends, O_NONBLOCK)) covhound_reject("no pipe for stdout");
    fcntl(ends[WRITE_END], F_SETPIPE_SZ, PIPE_SIZE);
    call_output = moved_aside(ends[READ_END]);
    dup2(moved_aside(ends[WRITE_END]), STDOUT_FILENO);
}

/* This runs before replay.c hides the environment. Descriptor 1 is the library's from here on, so
 * nothing that it writes can get into the report. */
__attribute__((constructor(101))) static void set_up(void) {
    const char *disturbance = getenv("COVHOUND_DISTURB");
    junk = disturbance ? atoi(disturbance) : 0;
    load_program(getenv("COVHOUND_PROGRAM"));
    report_file = fdopen(moved_aside(STDOUT_FILENO), "w");
    redirect_stdout();
}

const void *covhound_program(void) {
    return program;
}

void covhound_report(const char *text, size_t size) {
    fwrite(text, 1, size, report_file);
}

char *covhound_scratch(void) {
    return mmap(NULL, SCRATCH_ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* Where a compiler puts a test's variables is its own affair. So a disturbed run gives each no more
 * than the alignment that it needs, and lays them out from the top down, where a calm run goes up.
 * They lie among junk, which shows a read that is too far out of bounds for a sanitizer to notice.
 */
static void *place_among_junk(size_t size, size_t alignment) {
    enum { ROOM = 64 << 20, GAP = 256, JUNK_AROUND = 1 << 14 };
    static char *bottom, *next, *junk_from;
    if (!bottom) {
        bottom = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        junk_from = bottom + ROOM;
        next = junk_from - JUNK_AROUND;
    }
    if ((size_t)(next - bottom) < size + 2 * GAP + JUNK_AROUND)
        covhound_reject("the test needs too much memory");
    next = (char *)((uintptr_t)(next - size - GAP) & -(uintptr_t)GAP);
    memset(next - JUNK_AROUND, junk, junk_from - (next - JUNK_AROUND));
    junk_from = next - JUNK_AROUND;
    return memset(next + alignment * (junk % 2 ? 1 : 3), 0, size);
}

void *covhound_place(size_t size, size_t alignment) {
    enum { LEAST_ALIGNMENT = 16 };
    void *block = NULL;
    if (junk) return place_among_junk(size, alignment);
    if (posix_memalign(&block, alignment < LEAST_ALIGNMENT ? LEAST_ALIGNMENT : alignment, size))
        covhound_reject("the test needs too much memory");
    return memset(block, 0, size);
}

/* AddressSanitizer keeps its records of low memory there. frontend/sanitizers.rs looks for the
 * words with which such a run is rejected. */
static bool is_kept_by_sanitizer(uintptr_t page) {
    extern void __asan_get_shadow_mapping(size_t * scale, size_t * offset) __attribute__((weak));
    size_t scale, offset;
    if (!__asan_get_shadow_mapping) return false;
    __asan_get_shadow_mapping(&scale, &offset);
    /* With 32 bits, the records of all memory lie in that one range. */
    size_t recorded = sizeof(void *) == 4 ? SIZE_MAX : offset;
    return page - offset < recorded >> scale;
}

void covhound_map_page(uintptr_t page) {
    if (is_kept_by_sanitizer(page)) covhound_reject("a register lies in shadow memory");
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    void *mapped = mmap((void *)page, PAGE, PROT_READ | PROT_WRITE, flags, -1, 0);
    /* Registers share pages, and a sanitizer has mapped the gap above its own memory. */
    if (mapped != (void *)page && errno != EEXIST) covhound_reject("a register cannot be mapped");
}

void *covhound_allocate(size_t size, void *caller) {
    (void)caller;
    return malloc(size);
}

void covhound_release(void *block, void *caller) {
    (void)caller;
    free(block);
}

int covhound_junk(void) {
    return junk;
}

void covhound_give_stdin(const char *bytes, size_t size) {
    int ends[2];
    if (pipe(ends) || write(ends[WRITE_END], bytes, size) < 0) covhound_reject("no pipe for stdin");
    close(ends[WRITE_END]);
    if (ends[READ_END] != STDIN_FILENO) {
        dup2(ends[READ_END], STDIN_FILENO);
        close(ends[READ_END]);
    }
    __fpurge(stdin);
    clearerr(stdin);
}

/* Returns how many bytes it threw away. */
static size_t drain_pipe(void) {
    char unwanted[PAGE];
    size_t total = 0;
    for (ssize_t size; (size = read(call_output, unwanted, sizeof unwanted)) > 0;)
        total += size;
    return total;
}

void covhound_begin_capture(void) {
    /* If the call crashes, the report shows how far the test got. */
    fflush(report_file);
    fflush(stdout);
    if (junk) {
        drain_pipe();
        return;
    }
    if (lseek(call_output, 0, SEEK_CUR) == 0) return;
    if (ftruncate(call_output, 0) || lseek(call_output, 0, SEEK_SET))
        covhound_reject("the output cannot be captured");
}

size_t covhound_end_capture(char *to, size_t room) {
    fflush(stdout);
    if (junk) {
        ssize_t kept = read(call_output, to, room);
        return kept > 0 ? kept + drain_pipe() : 0;
    }
    off_t size = lseek(call_output, 0, SEEK_CUR);
    if (size > 0 && pread(call_output, to, room, 0) < 0)
        covhound_reject("the output cannot be captured");
    return size > 0 ? size : 0;
}

/* Only the search has a use for what the next functions are told. */

void covhound_adopt_stream(FILE *stream) {
    (void)stream;
}

void covhound_note_outcome(unsigned step, int outcome) {
    (void)step;
    (void)outcome;
}

bool covhound_wants_events(void) {
    return false;
}

void covhound_note_event(int kind, unsigned step, uint32_t which, const uint64_t numbers[3],
                         const void *bytes, size_t size) {
    (void)kind, (void)step, (void)which, (void)numbers, (void)bytes, (void)size;
}

void covhound_doubt(void) {}
void covhound_guess(void) {}
void covhound_passes_null(void) {}
void covhound_may_wait(void) {}

void covhound_halt(void *place) {
    (void)place;
    fputs("an assertion failed\n", stderr);
    abort();
}

void covhound_reject(const char *why) {
    fflush(report_file);
    fprintf(stderr, "%s\n", why);
    _exit(REJECTED);
}

void covhound_finish(void) {
    fflush(report_file);
    exit(0);
}
