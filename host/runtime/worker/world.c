/* The rest of what a subject can see or change in its process: clocks, libc's memory, its end. */

/* A fixed date, so that no decision of the search reads a real clock. */
static int64_t read_clock(clockid_t clock) {
    int64_t start = clock != CLOCK_REALTIME ? 1 : asked(DISTURB) ? 1912345678 : 1700000000;
    /* Time creeps on as it is read, so that a loop which waits for it ends. */
    return start * SECOND + RUN->slept + ++RUN->clock_reads * (asked(DISTURB) ? 170001 : 100000);
}

static void pass_time(int64_t nanoseconds) {
    RUN->slept += nanoseconds;
    if (covhound_tests_functions) {
        /* Sleeps cost a function's test nothing, for as long as the clocks can hold them. */
        if (RUN->slept > INT64_MAX / 4) finish(UNFIT, 0, NULL);
        return;
    }
    if (RUN->slept > 24 * 3600 * SECOND) finish(BLOCKED, 0, subject_frame());
    /* The run goes on, since it may yet crash or turn out to sleep for ever. */
    if (RUN->slept > LONGEST_SLEEP && !RUN->overslept_at) RUN->overslept_at = subject_frame();
}

/* Only a timer can end it, and only a short one is worth waiting for. A tick must not. */
int hook_pause(void) {
    struct itimerval timer;
    getitimer(ITIMER_REAL, &timer);
    if (timer.it_value.tv_sec || !timer.it_value.tv_usec) finish(BLOCKED, 0, CALLER);
    sigset_t all_but_alarm;
    sigfillset(&all_but_alarm), sigdelset(&all_but_alarm, SIGALRM);
    RUN->record.effort += 1000000;
    return sigsuspend(&all_but_alarm);
}

static pid_t virtual_process(void) {
    return asked(DISTURB) ? 31337 : 4242;
}

pid_t hook_getpid(void) {
    return getpid() == W->process ? virtual_process() : getpid();
}

/* Only itself and its children: a made-up number must not reach a stranger. */
int hook_kill(pid_t process, int number) {
    siginfo_t ignored;
    if (process == virtual_process()) return kill(W->process, number);
    if (process == getpid() ||
        (process > 0 && waitid(P_PID, process, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0))
        return kill(process, number);
    finish(REFUSED, LEFT_CONFINEMENT, CALLER);
}

enum { MAX_FORKS = 32 };

pid_t hook_fork(void) {
    if (__atomic_add_fetch(&W->results->forks, 1, __ATOMIC_RELAXED) > MAX_FORKS)
        finish(TOO_MANY_PROCESSES, 0, CALLER);
    pid_t child = fork();
    if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

#define TICK (SIGRTMAX - 1)

int hook_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    RUN->touched_signals = true;
    /* The worker's own handlers stay: a fault is a finding even if the subject would catch it. */
    bool ours = number == TICK || number == SIGSEGV || number == SIGBUS || number == SIGXFSZ ||
                number == SIGSYS;
    return sigaction(number, ours ? NULL : action, old);
}

sighandler_t hook_signal(int number, sighandler_t handler) {
    struct sigaction old;
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    return hook_sigaction(number, &action, &old) ? SIG_ERR
           : old.sa_flags & SA_ONSTACK           ? SIG_DFL
                                                 : old.sa_handler;
}

/* Tells the search of a variable that it could set or change. */
static char *look_up_variable(const char *name, void *caller) {
    char *value = getenv(name);
    int channel = value ? -1 : CHANNEL_UNSET_VARIABLE;
    for (int i = 0; value && i < RUN->variable_count; i++)
        if (value == W->variables[i].bytes + strlen(name) + 1) channel = CHANNEL_FIRST_VARIABLE + i;
    int64_t noted = channel >= 0 && asked(WANT_READS) ? note(name, strlen(name)) : -1;
    struct read *read = noted >= 0 ? log_read(channel, WANT_VARIABLE, noted, 0, caller) : NULL;
    if (read && value) read->end = strlen(value);
    return value;
}

char *hook_getenv(const char *name) {
    return look_up_variable(name, CALLER);
}
char *hook_secure_getenv(const char *name) {
    return look_up_variable(name, CALLER);
}

/* A variable that the subject overwrites holds its own state, so the log loses its name and it
 * becomes no input. */
int hook_setenv(const char *name, const char *value, int overwrites) {
    for (struct read *read = W->reads; overwrites && read < W->reads + RUN->record.reads; read++)
        if (read->want == WANT_VARIABLE && !strcmp(W->notes + read->detail, name))
            W->notes[read->detail] = 0;
    return setenv(name, value, overwrites);
}

int hook_rand(void) {
    return RUN->touched_rand = true, rand();
}
long hook_random(void) {
    return RUN->touched_rand = true, random();
}
void hook_srand(unsigned seed) {
    RUN->touched_rand = true, srand(seed);
}
void hook_srandom(unsigned seed) {
    hook_srand(seed);
}

char *hook_strtok(char *text, const char *delimiters) {
    return strtok_r(text, delimiters, &RUN->strtok_rest);
}

/* getopt forgets the last input's half-read option only when optind is 0. */
static void start_getopt(void) {
    if (!RUN->started_getopt && optind == 1) optind = 0;
    RUN->started_getopt = true;
}

int hook_getopt(int count, char *const *words, const char *letters) {
    return start_getopt(), getopt(count, words, letters);
}

int hook_getopt_long(int count, char *const *words, const char *letters,
                     const struct option *options, int *index) {
    return start_getopt(), getopt_long(count, words, letters, options, index);
}

int hook_getopt_long_only(int count, char *const *words, const char *letters,
                          const struct option *options, int *index) {
    return start_getopt(), getopt_long_only(count, words, letters, options, index);
}

int hook_atexit(void (*handler)(void)) {
    if (RUN->exit_handler_count == MAX_EXIT_HANDLERS) return -1;
    W->exit_handlers[RUN->exit_handler_count++] = handler;
    return 0;
}

/* The build moves the subject's constructors and destructors here, to run them for each input. */
typedef void hook_function(void);
extern hook_function *__start_covhound_init[] __attribute__((weak)),
    *__stop_covhound_init[] __attribute__((weak));
extern hook_function *__start_covhound_fini[] __attribute__((weak)),
    *__stop_covhound_fini[] __attribute__((weak));

void hook_exit(int status) {
    while (RUN->exit_handler_count)
        W->exit_handlers[--RUN->exit_handler_count]();
    if (!RUN->ran_destructors) {
        RUN->ran_destructors = true;
        /* Those of C++'s static objects. */
        extern void __cxa_finalize(void *program), *__dso_handle;
        if (asked(FORK)) __cxa_finalize(&__dso_handle);
        for (hook_function **each = __stop_covhound_fini; each != __start_covhound_fini;)
            (*--each)();
    }
    fflush_unlocked(asked(FORK) ? NULL : W->out);
    finish(EXITED, status, NULL);
}

void hook__exit(int status) {
    finish(EXITED, status, NULL);
}

/* gcov keeps no counts after these two. */
void hook__Exit(int status) {
    doubt(), finish(EXITED, status, NULL);
}
void hook_quick_exit(int status) {
    hook__Exit(status);
}

/* These would call libc's exit, which costs a new worker. Their message goes to stderr. */
void hook_err(int status) {
    hook_exit(status);
}
void hook_errx(int status) {
    hook_exit(status);
}

void covhound_error_reached(void *caller) {
    if (RUN->touched_signals) abort();
    finish(ABORTED, 0, caller);
}

void hook_abort(void) {
    covhound_error_reached(CALLER);
}
void hook___assert_fail(void) {
    covhound_error_reached(CALLER);
}

/* -fsanitize=bounds calls this. What lies beside an array differs from build to build. */
void __ubsan_handle_out_of_bounds(void) {
    doubt();
}

/* The worker reads gcov's counters where they lie, so libgcov is not linked. */
void __gcov_init(void) {}
void __gcov_exit(void) {}
void __gcov_merge_add(void) {}
