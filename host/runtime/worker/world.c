/* The rest of what a subject can see or change in its process: the time, process ids, signals, the
 * environment, the state that libc keeps between calls, and the ways to exit. */

enum { EFFORT_PER_PAUSE = 1000000 };

/* The date is fixed, so that no decision of the search depends on a real clock. These are seconds
 * since 1970, in November 2023 and in August 2030. */
enum { USUAL_DATE = 1700000000, DISTURBED_DATE = 1912345678 };
#define DAY (24 * 3600 * SECOND)

static int64_t read_clock(clockid_t clock) {
    int64_t start = clock != CLOCK_REALTIME ? 1 : asked(DISTURB) ? DISTURBED_DATE : USUAL_DATE;
    int64_t now = start * SECOND + RUN->slept;
    RUN->clock_reads++;
    return now + RUN->clock_reads * (asked(DISTURB) ? DISTURBED_CLOCK_STEP : CLOCK_STEP);
}

static void pass_time(int64_t nanoseconds) {
    RUN->slept += nanoseconds;
    if (covhound_tests_functions) {
        /* A library's tests never really sleep, so the only limit is that no clock may overflow. */
        if (RUN->slept > INT64_MAX / 4) finish(UNFIT, 0, NULL);
        return;
    }
    if (RUN->slept > DAY) finish(BLOCKED, 0, subject_frame());
    /* The run goes on, since it may yet crash or turn out to sleep for ever. */
    if (RUN->slept > LONGEST_SLEEP && !RUN->overslept_at) RUN->overslept_at = subject_frame();
}

/* Only the subject's own timer can end a pause, and it is worth waiting for only if it is due
 * within a second. All other signals are blocked meanwhile, so that a tick does not end the pause
 * early. */
int hook_pause(void) {
    struct itimerval timer;
    getitimer(ITIMER_REAL, &timer);
    if (timer.it_value.tv_sec || !timer.it_value.tv_usec) finish(BLOCKED, 0, CALLER);
    sigset_t all_but_alarm;
    sigfillset(&all_but_alarm);
    sigdelset(&all_but_alarm, SIGALRM);
    RUN->record.effort += EFFORT_PER_PAUSE;
    return sigsuspend(&all_but_alarm);
}

/* A subject that starts threads runs in a process of its own. In any other, nothing could unlock a
 * mutex that is locked, so there is no need to wait for the watchdog. A library may have been
 * called in an order that it does not allow, which makes this no finding. */
int hook_pthread_mutex_lock(pthread_mutex_t *mutex) {
    if (asked(FORK)) return pthread_mutex_lock(mutex);
    const struct timespec long_ago = {0};
    int error = pthread_mutex_timedlock(mutex, &long_ago);
    if (error != ETIMEDOUT) return error;
    RUN->may_wait |= RUN->program != NULL;
    finish(BLOCKED, 0, CALLER);
}

/* The process id that the subject sees, which is the same in every worker. */
static pid_t virtual_process(void) {
    enum { USUAL_ID = 4242, DISTURBED_ID = 31337 };
    return asked(DISTURB) ? DISTURBED_ID : USUAL_ID;
}

pid_t hook_getpid(void) {
    return getpid() == W->process ? virtual_process() : getpid();
}

/* The subject may signal only itself and its children, because an id that the search made up could
 * belong to any process. waitid succeeds only for a child, and here neither waits nor reaps it. */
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

/* The signal of the worker's timer, which signals.c handles. */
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
    if (hook_sigaction(number, &action, &old)) return SIG_ERR;
    /* SA_ONSTACK marks a handler of the worker's, where a real process would have the default. */
    return old.sa_flags & SA_ONSTACK ? SIG_DFL : old.sa_handler;
}

/* Does getenv, and logs the variable if the search could set it or change it. */
static char *look_up_variable(const char *name, void *caller) {
    char *value = getenv(name);
    int channel = value ? NO_CHANNEL : CHANNEL_UNSET_VARIABLE;
    /* A value is the input's if it lies just behind the "NAME=" of one of the input's variables. */
    for (int i = 0; value && i < RUN->variable_count; i++)
        if (value == W->variables[i].bytes + strlen(name) + 1) channel = CHANNEL_FIRST_VARIABLE + i;
    int64_t name_at = channel >= 0 && asked(WANT_READS) ? note(name, strlen(name)) : -1;
    struct read *read = name_at >= 0 ? log_read(channel, WANT_VARIABLE, name_at, 0, caller) : NULL;
    if (read && value) read->end = strlen(value);
    return value;
}

char *hook_getenv(const char *name) {
    return look_up_variable(name, CALLER);
}

char *hook_secure_getenv(const char *name) {
    return look_up_variable(name, CALLER);
}

/* A variable that the subject overwrites holds the subject's own state, and is not an input. Its
 * name is blanked in the log, so that the search does not try to set it. */
int hook_setenv(const char *name, const char *value, int overwrites) {
    for (struct read *read = W->reads; overwrites && read < W->reads + RUN->record.reads; read++)
        if (read->want == WANT_VARIABLE && !strcmp(W->notes + read->detail, name))
            W->notes[read->detail] = 0;
    return setenv(name, value, overwrites);
}

/* The state of rand lies in libc, outside the image, so a run that uses it must be followed by a
 * reset. */
int hook_rand(void) {
    RUN->touched_rand = true;
    return rand();
}

long hook_random(void) {
    RUN->touched_rand = true;
    return random();
}

void hook_srand(unsigned seed) {
    RUN->touched_rand = true;
    srand(seed);
}

void hook_srandom(unsigned seed) {
    hook_srand(seed);
}

/* libc's strtok would remember its place from one input to the next. */
char *hook_strtok(char *text, const char *delimiters) {
    return strtok_r(text, delimiters, &RUN->strtok_rest);
}

/* getopt forgets the last input's half-read option only when optind is 0. */
static void start_getopt(void) {
    if (!RUN->started_getopt && optind == 1) optind = 0;
    RUN->started_getopt = true;
}

int hook_getopt(int count, char *const *words, const char *letters) {
    start_getopt();
    return getopt(count, words, letters);
}

int hook_getopt_long(int count, char *const *words, const char *letters,
                     const struct option *options, int *index) {
    start_getopt();
    return getopt_long(count, words, letters, options, index);
}

int hook_getopt_long_only(int count, char *const *words, const char *letters,
                          const struct option *options, int *index) {
    start_getopt();
    return getopt_long_only(count, words, letters, options, index);
}

static int add_exit_handler(void (*function)(void *), void *argument) {
    if (RUN->exit_handler_count == MAX_EXIT_HANDLERS) return -1;
    W->exit_handlers[RUN->exit_handler_count++] = (struct exit_handler){function, argument};
    return 0;
}

int hook_atexit(void (*handler)(void *)) {
    return add_exit_handler(handler, NULL);
}

/* The build moves the subject's constructors and destructors into two sections of our own, so that
 * they can run for each input. The linker defines these bounds if the sections exist. */
typedef void hook_function(void);
extern hook_function *__start_covhound_init[] __attribute__((weak));
extern hook_function *__stop_covhound_init[] __attribute__((weak));
extern hook_function *__start_covhound_fini[] __attribute__((weak));
extern hook_function *__stop_covhound_fini[] __attribute__((weak));

/* Does what exit does, in the same order. A handler or a destructor may itself call exit. */
void hook_exit(int status) {
    while (RUN->exit_handler_count) {
        struct exit_handler handler = W->exit_handlers[--RUN->exit_handler_count];
        handler.function(handler.argument);
    }
    if (!RUN->ran_destructors) {
        RUN->ran_destructors = true;
        hook_function **each = __stop_covhound_fini;
        while (each != __start_covhound_fini) {
            each--;
            (*each)();
        }
    }
    fflush_unlocked(asked(FORK) ? NULL : W->out);
    finish(EXITED, status, NULL);
}

void hook__exit(int status) {
    finish(EXITED, status, NULL);
}

/* In a real process gcov writes no counts after these two, so such a test would cover nothing. */
void hook__Exit(int status) {
    doubt();
    finish(EXITED, status, NULL);
}

void hook_quick_exit(int status) {
    hook__Exit(status);
}

/* libc's err and errx call its exit, which would cost a new worker. Their message can be left out,
 * since it would go to stderr. */
void hook_err(int status) {
    hook_exit(status);
}

void hook_errx(int status) {
    hook_exit(status);
}

void covhound_error_reached(void *caller) {
    /* The subject may have a handler for SIGABRT, which only a real abort would run. */
    if (RUN->touched_signals) abort();
    finish(ABORTED, 0, caller);
}

void hook_abort(void) {
    covhound_error_reached(CALLER);
}

void hook___assert_fail(void) {
    covhound_error_reached(CALLER);
}

/* -fsanitize=bounds calls this for an index out of bounds. The run is doubtful, because what lies
 * beside an array differs from build to build. */
void __ubsan_handle_out_of_bounds(void) {
    enum { MOST_BAD_INDICES = 4 };
    note_undefined(CALLER);
    if (asked(STOP_STRAYING) && ++RUN->bad_indices > MOST_BAD_INDICES)
        finish(CRASHED, SIGSEGV, CALLER);
}

/* The worker reads gcov's counters where they lie, so libgcov is not linked. */
void __gcov_init(void) {}
void __gcov_exit(void) {}
void __gcov_merge_add(void) {}
