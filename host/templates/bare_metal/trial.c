/* This build only finds out which tests cannot run on bare metal. No register is mapped, so a test that touches one
 * faults. host/src/output/export/c/bare_metal/selection.rs reads what is printed here. */

{% for stem in stems_with_registers %}
void map_registers_of_{{ stem }}(void);
{% endfor %}

static size_t fault_address;

/* It is called for each register after a fault. The ordinary export maps whole pages. */
void stub_register(const volatile void *address, size_t size) {
    enum { PAGE = 4096 };
    size_t page = fault_address / PAGE;
    if ((size_t)address / PAGE <= page && page <= ((size_t)address + size - 1) / PAGE) print("TOUCHED A REGISTER\n");
}

static void on_fault(int number, siginfo_t *fault, void *context) {
    (void)number, (void)context;
    fault_address = (size_t)fault->si_addr;
{% for stem in stems_with_registers %}
    map_registers_of_{{ stem }}();
{% endfor %}
    test_exit(1);
}

void run_test(const char *name, void (*test)(void)) {
    print("TRIED ");
    print(name);
    print("\n");
    fflush(stdout);
    if (fork() == 0) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
        alarm(10);
        if (!setjmp(end_of_test)) begin_test(), test();
        test_exit(0);
    }
    wait(NULL);
}
