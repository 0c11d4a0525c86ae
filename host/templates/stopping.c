static jmp_buf stop_here;
static int expects_stop, status_at_exit;

int exit_status(void) { return status_at_exit; }

jmp_buf *stop_point(void) {
    expects_stop = 1;
    return &stop_here;
}

__attribute__((noreturn)) void stub_stop(int status) {
    if (!expects_stop) give_up("the code under test exits");
    status_at_exit = status;
    longjmp(stop_here, 1);
}

__attribute__((noreturn)) void stub_halt(void *place) {
    (void)place;
    give_up("an assertion of the code under test failed");
}

void tracked_exit(int status) { stub_stop(status); }
static void cut_call_short(void) { stub_stop(0); }
