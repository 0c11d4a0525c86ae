/* A search worker: runs batches of inputs on the subject, in this process or in a fork for each.
 *
 * The build sends the subject's calls to NAME to hook_NAME, wherever such a function exists. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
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

/* One translation unit, each part building on those above it: it compiles at every start. */
#include "state.h"
#include "memory.c"
#include "snapshots.c"
#include "reads.c"
#include "files.c"
#include "streams.c"
#include "printing.c"
#include "world.c"
#include "comparisons.c"
#include "cpp.c"
#include "library.c"
#include "mutants.c"
#include "record.c"
#include "signals.c"

int covhound_own_main(int argument_count, char **arguments, char **environment);

static void finish(enum end end, int code, const void *place) {
    if (asked(FORK) && getpid() != W->process) {
        /* A process that the subject forked ends as it would anywhere, and reports nothing. */
        if (end != EXITED) raise(SIGKILL);
        _exit(code);
    }
    W->running = false;
    if (asked(FORK)) {
        write_record(end, code, place);
        _exit(0);
    }
    RUN->record.end = end, RUN->record.code = code, RUN->record.place = (uintptr_t)place;
    _longjmp(W->back, FINISHED);
}

/* A library called libc's exit, past the hook. */
static void on_real_exit(int status, void *unused) {
    (void)unused;
    if (!asked(FORK)) W->results->retiring = true;
    hook_exit(status);
}

/* Waits on the subject's stack. Each input jumps here, so each starts with the same registers. */
static void launcher(void) {
    /* Junk will cover the return address, so an exception that looks for its handler must stop
     * here. */
#if defined __x86_64__
    __asm__ volatile(".cfi_undefined rip");
#else
    __asm__ volatile(".cfi_undefined x30");
#endif
    if (!_setjmp(W->launch)) _longjmp(W->back, FINISHED);
    W->running = true;
    for (hook_function **each = __start_covhound_init; each != __stop_covhound_init; each++)
        (*each)();
    hook_exit(covhound_own_main(RUN->argument_count, W->arguments, environ));
}

static void set_up_launcher(void) {
    ucontext_t context;
    getcontext(&context);
    /* Room above main, so that a small overflow meets memory here as it would in a real process. */
    context.uc_stack =
        (stack_t){.ss_sp = (char *)STACK_TOP - FIRST_STACK, .ss_size = FIRST_STACK - 512};
    makecontext(&context, launcher, 0);
    if (!_setjmp(W->back)) setcontext(&context);
}

static struct blob take_blob(char **at) {
    uint32_t size;
    memcpy(&size, *at, sizeof size);
    struct blob blob = {*at + sizeof size, size};
    *at = blob.bytes + size + 1;
    return blob;
}

/* Copies the input to the same address in every worker; the subject may write to its arguments. */
static void load_input(uint32_t index) {
    const struct input *input = input_at(index);
    static const char name[8] = "subject";
    memset((char *)INPUT_ADDRESS, 0, W->input_size);
    W->input_size = sizeof name + input->size;
    char *at = mempcpy((char *)INPUT_ADDRESS, name, sizeof name);
    memcpy(at, input + 1, input->size);

    *RUN = (struct run){
        .known_reads = input->known_reads, .value_count = input->values, .mutant = input->mutant};
    RUN->path.most_decisions = input->most_decisions ? input->most_decisions : UINT64_MAX;
    if (W->reached_size) memset(W->reached, 0, W->reached_size), W->reached_size = 0;
    RUN->values = (const uint64_t *)at;
    RUN->value_is_real = (const uint8_t *)(RUN->values + input->values);
    at += 9 * (size_t)input->values;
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
    if (asked(WANT_COMPARISONS)) memset(W->visits, 0, W->layout->code.size / 4 + 1);
}

NORETURN static void launch(void) {
    connect_streams();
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
    case 0:
        start(index);
    case PAUSED:
        save_and_go_on();
    }
    write_record(RUN->record.end, RUN->record.code, (void *)(uintptr_t)RUN->record.place);
    if (W->results->retiring) _exit(0);
    close_files();
    release_stack_and_heap();
    if (RUN->touched_signals) set_up_signals();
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
    siginfo_t ended;
    while (waitid(P_PID, child, &ended, WEXITED | WNOWAIT) && errno == EINTR) {
    }
    kill(-child, SIGKILL);
    while (waitpid(-child, NULL, 0) > 0 || waitpid(-1, NULL, WNOHANG) > 0) {
    }
    W->results->retiring = false;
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
    dup3(0, SOCKET, O_CLOEXEC);
    /* With its break blocked, libc allocates far from the image, out of a stray index's reach. */
    map((uintptr_t)page_end(sbrk(0)), PAGE, PROT_NONE);
    map(WORKER_ADDRESS, sizeof *W, PROT_READ | PROT_WRITE);
    size_t batch_room;
    W->batch = map_shared(1, PROT_READ, &batch_room);
    W->layout = in_batch(0);
    W->code = W->layout->code;
    W->results = map_shared(2, PROT_READ | PROT_WRITE, &W->results_room);
    W->visits = map(0, W->layout->code.size / 4 + 1, PROT_READ | PROT_WRITE);
    W->process = getpid();

    int null = open("/dev/null", O_RDWR);
    W->folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (null < 0 || W->folder < 0) give_up("opening /dev/null and the working folder");
    for (int descriptor = 0; descriptor <= 2; descriptor++)
        dup2(null, descriptor);
    close(null);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    on_exit(on_real_exit, NULL);

    set_up_memory();
    set_up_streams();
    set_up_signals();
    set_up_launcher();
    create_ticker();
    remember_image();
    if (W->image_copy.size <= 4 * COPIED_IMAGE)
        W->snapshots = map(0, MAX_SNAPSHOTS * snapshot_size(), PROT_READ | PROT_WRITE);
}

int main(void) {
#if defined __x86_64__
    /* libc's frames leave its random stack canary behind, where an uninitialised local finds it. */
    __asm__ volatile("movq $0x2f5a3c00, %%fs:0x28" : : : "memory");
#endif
    set_up();
    char ready = '.';
    while (write(SOCKET, &ready, 1) == 1 &&
           read(SOCKET, &W->command, sizeof W->command) == sizeof W->command) {
        W->snapshot_count = 0;
        if (!asked(FORK)) set_ticker(TICK_NANOSECONDS);
        for (uint32_t index = W->command.first; index < W->command.end; index++) {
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
