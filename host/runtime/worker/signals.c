/* Faults, refusals, and the tick that ends an input which has run out of steps. */

enum { TICK_NANOSECONDS = 1000000 };
/* A tick rarely ends an input inside libc, which it could leave in pieces. The watchdog does. */
enum { PATIENT_TICKS = 20, WATCHDOG_TICKS = 1500 };

static _Unwind_Reason_Code stop_at_subject(struct _Unwind_Context *frame, void *found) {
    void *address = (void *)_Unwind_GetIP(frame);
    if (!in_subject(address)) return _URC_NO_REASON;
    *(void *volatile *)found = address;
    return _URC_END_OF_STACK;
}

/* The innermost call that the subject made, or NULL if its stack is beyond reading. */
static const void *subject_frame(void) {
    void *volatile found = NULL;
    RUN->unwinding = true;
    if (!_setjmp(W->unwound)) _Unwind_Backtrace(stop_at_subject, (void *)&found);
    RUN->unwinding = false;
    return found;
}

/* One past the interrupted instruction's first byte, to read like a return address. */
static const char *interrupted_at(const ucontext_t *context) {
#if defined __x86_64__
    return (const char *)context->uc_mcontext.gregs[REG_RIP] + 1;
#elif defined __aarch64__
    return (const char *)context->uc_mcontext.pc + 1;
#else
#error "covhound runs on x86-64 and AArch64"
#endif
}

static void on_fault(int number, siginfo_t *info, void *context) {
    if (number == SIGSEGV && grow_stack(info->si_addr)) return;
    if (RUN->unwinding) _longjmp(W->unwound, 1);
    /* The subject broke something that the worker needs. covhound starts another. */
    if (!W->running) _exit(71);
    const void *place =
        in_subject(interrupted_at(context)) ? interrupted_at(context) : subject_frame();
    /* libc aborts when its own memory is damaged. */
    if (number == SIGABRT && !RUN->touched_signals) W->results->retiring = true;
    finish(number == SIGABRT   ? ABORTED
           : number == SIGXFSZ ? TOO_MUCH_OUTPUT
                               : CRASHED,
           number == SIGABRT ? 0 : number, place);
}

/* covhound sends SIGSYS when the confinement has refused a call of the subject, or of a program
 * that it started. */
static void on_refusal(int number, siginfo_t *info, void *context) {
    enum { MOST_REFUSALS = 16 };
    (void)number, (void)info, (void)context;
    if (!W->running || RUN->unwinding) return;
    if (RUN->refusals++ == 0) RUN->refused_at = subject_frame();
    /* Leaving libc in the middle of a call would cost a new worker, so the run goes on unless it
     * keeps trying. */
    if (!asked(FORK) && RUN->refusals < MOST_REFUSALS) return;
    if (!asked(FORK)) W->results->retiring = true;
    finish(REFUSED, LEFT_CONFINEMENT, RUN->refused_at);
}

static void on_tick(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    if (!W->running || RUN->unwinding) return;
    bool safe = asked(FORK) || in_subject(interrupted_at(context));
    if (++RUN->ticks < PATIENT_TICKS && !safe) return;
    int error = errno;
    enum end end = count_steps() > W->command.max_steps                     ? TOO_MANY_STEPS
                   : asked(FORK) && captured_size() > W->command.max_output ? TOO_MUCH_OUTPUT
                   : RUN->ticks > WATCHDOG_TICKS                            ? BLOCKED
                                                                            : EXITED;
    errno = error;
    if (end == EXITED) return;
    if (!safe) W->results->retiring = true;
    finish(end, 0, end == TOO_MANY_STEPS ? NULL : subject_frame());
}

static void set_up_signals(void) {
    sigaltstack(&(stack_t){.ss_sp = W->signal_stack, .ss_size = sizeof W->signal_stack}, NULL);
    /* Handlers leave by a jump, so none may leave a signal blocked. */
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (int number = 1; number < 32; number++) {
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

static void set_ticker(long nanoseconds) {
    timer_settime(W->ticker, 0, &(struct itimerspec){{0, nanoseconds}, {0, nanoseconds}}, NULL);
}
