/* A search worker: a process that is linked with the subject and runs batches of inputs on it.
 *
 * Starting a process costs far more than most inputs do, so the worker calls the subject's main
 * again and again, and undoes what each call did. For that it must see the subject's calls to libc.
 * The build sends the subject's calls of NAME to hook_NAME, wherever such a function exists.
 *
 * covhound writes a batch to shared memory, and sends a command that names a range of its inputs.
 * For each of them the worker does the following.
 *
 * 1. `load_input` unpacks the input's values, stdin, arguments, variables and files.
 * 2. `start` restores the subject's globals, and jumps to `launcher` on the subject's own stack,
 *    which calls its main. An input that begins like an earlier one resumes a snapshot instead.
 * 3. The subject runs. Hooks answer its reads, and gcov's counters count its arcs.
 * 4. An exit, a fault or a limit ends in `finish`, which jumps back to the worker's stack.
 * 5. `write_record` appends the outcome to the results, with the counts if they show anything new.
 * 6. `run_in_process` closes the subject's files and clears its heap.
 *
 * Then the worker writes a byte to its socket, and waits for the next command. If a subject changes
 * its process in ways that cannot be undone, the command has the flag FORK. Then `run_forked` runs
 * the subject in a child process, which needs nothing restored and writes the record itself.
 *
 * The worker is one translation unit, since it is compiled on the user's machine and that should be
 * quick. Each part builds on those above it:
 *
 * - ../clock.h: the hooks for clocks and sleeps, which fresh processes have too.
 * - ../conventions.h: the functions through which a subject asks for values.
 * - ../library/platform.h: the functions that a library's driver needs.
 * - ../path.h: the hash of a run's decisions.
 * - ../subject.h: the facts and limits that workers and fresh processes agree on.
 * - wire.h: the structs that the worker and covhound exchange.
 * - state.h: the state of the worker, `W`, and of the current input, `RUN`.
 * - memory.c: the subject's globals, stack and heap, and the hooks for allocation.
 * - snapshots.c: pausing a run, so that inputs which begin alike can resume from a copy.
 * - reads.c: the log of reads, and the supply of values.
 * - files.c: the working folder, and the hooks that open and close files.
 * - streams.c: the standard streams, and the hooks that read from any stream.
 * - written.c: the hash of the files that a program has written.
 * - printing.c: a printf that only measures its output.
 * - world.c: time, process ids, the environment, libc's hidden state, and exit.
 * - comparisons.c: the log of comparisons.
 * - cpp_streams.c: C++'s standard streams and file streams.
 * - cpp.c: C++'s heap, exceptions, static objects and comparisons of strings.
 * - library.c: the worker's side of ../library/platform.h.
 * - mutants.c: the switch that turns one mutant on.
 * - record.c: the scan of gcov's counters, and the writing of a record.
 * - signals.c: the handlers for faults, refused system calls and the timer. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unwind.h>

#include "../clock.h"
#include "../conventions.h"
#include "../library/platform.h"
#include "../path.h"
#include "../subject.h"
#include "wire.h"

#include "state.h"
#include "memory.c"
#include "snapshots.c"
#include "reads.c"
#include "files.c"
#include "streams.c"
#include "written.c"
#include "printing.c"
#include "world.c"
#include "comparisons.c"
#include "cpp_streams.c"
#include "cpp.c"
#include "library.c"
#include "mutants.c"
#include "record.c"
#include "signals.c"

/* host/src/frontend/c/link.rs gives the subject's main this name. */
int covhound_own_main(int argument_count, char **arguments, char **environment);

static void finish(enum end end, int code, const void *place) {
    if (asked(FORK) && getpid() != W->process) {
        /* A process that the subject forked ends as it would anywhere, and reports nothing. */
        if (end != EXITED) raise(SIGKILL);
        _exit(code);
    }
    if (place == INNERMOST_CALL) place = subject_frame();
    W->running = false;
    if (end == EXITED) place = RUN->undefined_at;
    if (asked(FORK)) {
        write_record(end, code, place);
        _exit(0);
    }
    RUN->record.end = end;
    RUN->record.code = code;
    RUN->record.place = (uintptr_t)place;
    _longjmp(W->back, FINISHED);
}

/* Runs when code without hooks, such as a shared library, calls libc's exit. That cannot be undone,
 * so the worker reports the run and then retires. */
static void on_real_exit(int status, void *unused) {
    (void)unused;
    if (!asked(FORK)) W->results->retiring = true;
    hook_exit(status);
}

/* Waits on the subject's stack. Each input jumps here, so each starts with the same registers. */
static void launcher(void) {
    /* fill_stack overwrites this frame's return address, so an exception that looks for its handler
     * must be told that the stack ends here. */
#if defined __x86_64__
    __asm__ volatile(".cfi_undefined rip");
#elif defined __i386__
    __asm__ volatile(".cfi_undefined eip");
#else
    __asm__ volatile(".cfi_undefined x30");
#endif
    /* The first pass only records this place, and returns to set_up_launcher. */
    if (!_setjmp(W->launch)) _longjmp(W->back, FINISHED);
    W->running = true;
    for (hook_function **each = __start_covhound_init; each != __stop_covhound_init; each++)
        (*each)();
    hook_exit(covhound_own_main(RUN->argument_count, W->arguments, environ));
}

static void set_up_launcher(void) {
    /* With room above main, a small overflow meets memory here as it would in a real process. */
    enum { HEADROOM = 512 };
    ucontext_t context;
    getcontext(&context);
    context.uc_stack =
        (stack_t){.ss_sp = (char *)STACK_TOP - FIRST_STACK, .ss_size = FIRST_STACK - HEADROOM};
    makecontext(&context, launcher, 0);
    if (!_setjmp(W->back)) setcontext(&context);
}

/* Returns the blob at `*at`, and moves `*at` past it and its NUL. */
static struct blob take_blob(char **at) {
    uint32_t size;
    memcpy(&size, *at, sizeof size);
    struct blob blob = {*at + sizeof size, size};
    *at = blob.bytes + size + 1;
    return blob;
}

/* Starts a new `struct run` for an input. The input is copied, because the subject may write to its
 * arguments, and must find them at the same address in every worker. */
static void load_input(uint32_t index) {
    const struct input *input = input_at(index);
    /* This is argv[0]. Its size keeps the values behind it aligned. */
    static const char name[sizeof(uint64_t)] = "subject";
    memset((char *)INPUT_ADDRESS, 0, W->input_size);
    W->input_size = sizeof name + input->size;
    char *at = mempcpy((char *)INPUT_ADDRESS, name, sizeof name);
    memcpy(at, input + 1, input->size);

    *RUN = (struct run){
        .known_reads = input->known_reads, .value_count = input->values, .mutant = input->mutant};
    RUN->path.most_decisions = input->most_decisions ? input->most_decisions : UINT64_MAX;
    if (W->reached_size) {
        memset(W->reached, 0, W->reached_size);
        W->reached_size = 0;
    }

    RUN->values = (const uint64_t *)at;
    RUN->value_is_real = (const uint8_t *)(RUN->values + input->values);
    at += (sizeof *RUN->values + sizeof *RUN->value_is_real) * input->values;
    RUN->stdin_text = take_blob(&at);

    W->arguments[RUN->argument_count++] = (char *)INPUT_ADDRESS;
    for (uint32_t i = 0; i < input->arguments; i++)
        W->arguments[RUN->argument_count++] = take_blob(&at).bytes;
    /* As in a real process, the environment follows the arguments. */
    char **entry = &W->arguments[RUN->argument_count];
    *entry++ = NULL;
    if (covhound_uses_time_zone) *entry++ = TIME_ZONE;
    for (; RUN->variable_count < input->variables; RUN->variable_count++) {
        W->variables[RUN->variable_count] = take_blob(&at);
        *entry++ = W->variables[RUN->variable_count].bytes;
    }
    *entry = NULL;

    for (; RUN->file_count < input->files; RUN->file_count++) {
        W->file_names[RUN->file_count] = take_blob(&at);
        write_file(W->file_names[RUN->file_count].bytes, take_blob(&at));
    }
    char *program = (char *)ROUND_UP((uintptr_t)at, sizeof(uint64_t));
    if (program < (char *)INPUT_ADDRESS + W->input_size) RUN->program = program;
    if (asked(WANT_COMPARISONS)) memset(W->visits, 0, visits_size());
}

NORETURN static void launch(void) {
    connect_streams();
    prepare_cpp();
    fill_stack();
    environ = &W->arguments[RUN->argument_count + 1];
    errno = 0;
    _longjmp(W->launch, 1);
}

NORETURN static void start(uint32_t index) {
    struct snapshot *snapshot = plan_snapshots(index);
    if (snapshot) resume(snapshot);
    restore_image();
    launch();
}

static void run_in_process(uint32_t index) {
    switch (_setjmp(W->back)) {
    /* Neither call returns. The subject's stack is left by a jump, which comes back to here. */
    case 0:
        start(index);
    case PAUSED:
        save_and_go_on();
    case FINISHED:
        break;
    }
    forget_exceptions();
    write_record(RUN->record.end, RUN->record.code, (void *)(uintptr_t)RUN->record.place);
    if (W->results->retiring) _exit(0);
    close_files();
    release_stack_and_heap();
    if (RUN->touched_signals) set_up_signals();
    /* This is the seed that a new process has. */
    if (RUN->touched_rand) srand(1);
}

static void run_forked(void) {
    uint32_t done = W->results->done;
    W->results->forks = 0;
    pid_t child = fork();
    if (child < 0) give_up("fork");
    if (child == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        W->process = getpid();
        create_ticker();
        set_ticker(TICK_NANOSECONDS);
        launch();
    }
    /* The child stays a zombie for now, so that no other process can take its group's id before
     * whatever it started has been killed. */
    siginfo_t ended;
    while (waitid(P_PID, child, &ended, WEXITED | WNOWAIT) && errno == EINTR) {
    }
    kill(-child, SIGKILL);
    while (waitpid(-child, NULL, 0) > 0 || waitpid(-1, NULL, WNOHANG) > 0) {
    }
    /* Any damage was done to the child, and not to this process. */
    W->results->retiring = false;
    /* A child that ended without reaching `finish` has written no record. */
    if (W->results->done == done)
        publish_killed(ended.si_code == CLD_EXITED ? EXITED : CRASHED, ended.si_status, 0);
    empty_folder(W->folder, ".");
}

static void *map_shared(int descriptor, int protection, size_t *size) {
    *size = lseek(descriptor, 0, SEEK_END);
    void *mapped = mmap(NULL, *size, protection, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED) give_up("mapping shared memory");
    return mapped;
}

static void set_up(void) {
    dup3(GIVEN_SOCKET, SOCKET, O_CLOEXEC);
    /* This page keeps brk from growing the heap next to the image. So libc allocates with mmap, far
     * from the reach of an index that is out of bounds. */
    map((uintptr_t)page_end(sbrk(0)), PAGE, PROT_NONE);
    map(WORKER_ADDRESS, sizeof *W, PROT_READ | PROT_WRITE);
    size_t batch_room;
    W->batch = map_shared(GIVEN_BATCH, PROT_READ, &batch_room);
    W->layout = in_batch(0);
    W->code = W->layout->code;
    W->results = map_shared(GIVEN_RESULTS, PROT_READ | PROT_WRITE, &W->results_room);
    W->visits = map(0, visits_size(), PROT_READ | PROT_WRITE);
    W->process = getpid();

    int null = open("/dev/null", O_RDWR);
    W->folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (null < 0 || W->folder < 0) give_up("opening /dev/null and the working folder");
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(null, descriptor);
    close(null);
    /* The subject's orphans become our children, so that run_forked can wait for them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    on_exit(on_real_exit, NULL);

    set_up_memory();
    set_up_streams();
    set_up_cpp_streams();
    set_up_signals();
    set_up_launcher();
    create_ticker();
    is_set_up = true;
    remember_image();
    if (W->image_copy.size <= LARGEST_SNAPSHOT_IMAGE)
        W->snapshots = map(0, MAX_SNAPSHOTS * snapshot_size(), PROT_READ | PROT_WRITE);
}

int main(void) {
    /* libc's frames leave its stack canary behind, where an uninitialised local can find it. So the
     * random canary, which lies in the thread's control block, is replaced with one that every
     * worker has. */
#if defined __x86_64__
    __asm__ volatile("movq $0x2f5a3c00, %%fs:0x28" : : : "memory");
#elif defined __i386__
    __asm__ volatile("movl $0x2f5a3c00, %%gs:0x14" : : : "memory");
#endif
    set_up();
    char ready = '.';
    while (write(SOCKET, &ready, 1) == 1 &&
           read(SOCKET, &W->command, sizeof W->command) == sizeof W->command) {
        W->snapshot_count = 0;
        const void *watched = (void *)(uintptr_t)W->command.watched_site;
        W->watched_site = in_subject(watched) ? watched : NULL;
        if (!asked(FORK)) set_ticker(TICK_NANOSECONDS);
        for (uint32_t index = W->command.first; index < W->command.end; index++) {
            /* covhound sees how many are done, and asks again for the rest. */
            if (W->results_room - W->results->size < W->layout->largest_record) break;
            load_input(index);
            if (asked(FORK))
                run_forked();
            else
                run_in_process(index);
        }
        set_ticker(0);
    }
    _exit(0);
}
