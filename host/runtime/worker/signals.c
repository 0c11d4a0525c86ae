/* The signal handlers. They deal with faults, with system calls that the confinement has refused,
 * and with the tick: a timer that checks every millisecond whether the run is over a limit. */

enum { TICK_NANOSECONDS = 1000000 };
/* Ending a run inside libc could leave libc's state broken, and so costs a new worker. For this
 * many ticks, a run is ended only if the tick finds it in the subject's own code. */
enum { PATIENT_TICKS = 20 };
/* A run that lasts for this many ticks without using up its steps is taken to be blocked. */
enum { WATCHDOG_TICKS = 1500 };
/* A fault below this address comes from following a null pointer. */
enum { NEAR_NULL = 1 << 17 };

/* The real-time signals start at this number. */
enum { END_OF_STANDARD_SIGNALS = 32 };

static _Unwind_Reason_Code stop_at_subject(struct _Unwind_Context *frame, void *found) {
    void *address = (void *)_Unwind_GetIP(frame);
    if (!in_subject(address)) return _URC_NO_REASON;
    *(void *volatile *)found = address;
    return _URC_END_OF_STACK;
}

/* The innermost call that the subject made, or NULL if its stack is too damaged to tell. If walking
 * the stack faults, on_fault jumps back to here. */
static const void *subject_frame(void) {
    void *volatile found = NULL;
    RUN->unwinding = true;
    if (!_setjmp(W->unwound)) _Unwind_Backtrace(stop_at_subject, (void *)&found);
    RUN->unwinding = false;
    return found;
}

/* The address of the interrupted instruction, plus one. Every other place is a return address,
 * which lies just after its instruction, and so this one can be looked up in the same way. */
static const char *interrupted_at(const ucontext_t *context) {
#if defined __x86_64__
    return (const char *)context->uc_mcontext.gregs[REG_RIP] + 1;
#elif defined __i386__
    return (const char *)context->uc_mcontext.gregs[REG_EIP] + 1;
#elif defined __aarch64__
    return (const char *)context->uc_mcontext.pc + 1;
#else
#error "covhound runs on x86 and AArch64"
#endif
}

static void on_fault(int number, siginfo_t *info, void *context) {
    if (number == SIGSEGV && grow_stack(info->si_addr)) return;
    if (RUN->unwinding) _longjmp(W->unwound, 1);
    /* A fault between runs means that the subject has damaged the worker. covhound replaces it. */
    if (!W->running) _exit(STATUS_DAMAGED);
    const void *place =
        in_subject(interrupted_at(context)) ? interrupted_at(context) : subject_frame();
    /* The subject's own aborts raise no signal unless it has set a handler. So this one comes from
     * libc, which aborts when it finds its own memory damaged. */
    if (number == SIGABRT && !RUN->touched_signals) W->results->retiring = true;
    if (RUN->passes_null && (uintptr_t)info->si_addr < NEAR_NULL) RUN->record.flags |= GUESSED;
    int code = number == SIGABRT ? 0 : number;
    enum end end = number == SIGABRT ? ABORTED : number == SIGXFSZ ? TOO_MUCH_OUTPUT : CRASHED;
    finish(end, code, place);
}

/* covhound sends SIGSYS when the confinement has refused a call of the subject, or of a program
 * that it started. */
static void on_refusal(int number, siginfo_t *info, void *context) {
    enum { MOST_REFUSALS = 16 };
    (void)number;
    (void)info;
    (void)context;
    if (!W->running || RUN->unwinding) return;
    if (RUN->refusals++ == 0) RUN->refused_at = subject_frame();
    /* Leaving libc in the middle of a call would cost a new worker, so the run goes on unless it
     * keeps trying. */
    if (!asked(FORK) && RUN->refusals < MOST_REFUSALS) return;
    if (!asked(FORK)) W->results->retiring = true;
    finish(REFUSED, LEFT_CONFINEMENT, RUN->refused_at);
}

static void on_tick(int number, siginfo_t *info, void *context) {
    (void)number;
    (void)info;
    if (!W->running || RUN->unwinding) return;
    bool safe = asked(FORK) || in_subject(interrupted_at(context));
    if (++RUN->ticks < PATIENT_TICKS && !safe) return;
    int error = errno;
    /* Here EXITED means that the run is within all its limits. */
    enum end end = count_steps() > W->command.max_steps                     ? TOO_MANY_STEPS
                   : asked(FORK) && captured_size() > W->command.max_output ? TOO_MUCH_OUTPUT
                   : RUN->ticks > WATCHDOG_TICKS                            ? BLOCKED
                                                                            : EXITED;
    errno = error;
    if (end == EXITED) return;
    if (!safe) W->results->retiring = true;
    finish(end, 0, end == TOO_MANY_STEPS ? NULL : subject_frame());
}

/* Installs the worker's handlers, and undoes whatever a subject did to the standard signals. */
static void set_up_signals(void) {
    /* The handlers need a stack of their own, because one of them grows the subject's. */
    sigaltstack(&(stack_t){.ss_sp = W->signal_stack, .ss_size = sizeof W->signal_stack}, NULL);
    /* Handlers leave by a jump, so none may leave a signal blocked. */
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (int number = 1; number < END_OF_STANDARD_SIGNALS; number++) {
        bool fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE ||
                     number == SIGILL || number == SIGTRAP || number == SIGABRT ||
                     number == SIGXFSZ;
        action.sa_sigaction = on_fault;
        if (fault)
            sigaction(number, &action, NULL);
        else
            signal(number, SIG_DFL);
    }
    action.sa_sigaction = on_refusal;
    sigaction(SIGSYS, &action, NULL);
    action.sa_sigaction = on_tick;
    sigaction(TICK, &action, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void create_ticker(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK};
    if (timer_create(CLOCK_MONOTONIC, &event, &W->ticker)) give_up("timer_create");
}

/* Sets the time between ticks. With 0 they stop. */
static void set_ticker(long nanoseconds) {
    struct itimerspec period = {.it_interval = {0, nanoseconds}, .it_value = {0, nanoseconds}};
    timer_settime(W->ticker, 0, &period, NULL);
}
