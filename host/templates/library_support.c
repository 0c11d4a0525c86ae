static int capture_file = -1, real_output;

void capture_output(void) {
    int file = openat(scratch_root, "output", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (file < 0) give_up("no file for the output");
    fflush(stdout);
    capture_file = copied_aside(file);
    real_output = copied_aside(1);
    dup2(file, 1);
    close(file);
}

void end_capture(void) {
    ssize_t size;
    fflush(stdout);
    dup2(real_output, 1);
    size = pread(capture_file, output_seen, sizeof output_seen - 1, 0);
    output_seen[size > 0 ? size : 0] = 0;
    close(real_output);
    close(capture_file);
    capture_file = -1;
}

void set_bytes(volatile void *to, const char *bytes, size_t size) { memcpy((void *)to, bytes, size); }

{% if stems_with_registers %}
/* AddressSanitizer would otherwise forbid the addresses at which a Cortex-M has the registers of its core. */
__attribute__((weak)) const char *__asan_default_options(void) { return "protect_shadow_gap=0"; }

void stub_register(const volatile void *address, size_t size) {
    size_t page;
    for (page = (size_t)address & -4096; page < (size_t)address + size; page += 4096) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        if (mmap((void *)page, 4096, PROT_READ | PROT_WRITE, flags, -1, 0) != (void *)page && errno != EEXIST)
            give_up("the address of a register cannot be mapped");
    }
}

{% endif %}
{% include "stopping.c" %}

/* Zeroed memory that lasts as long as the test's process. The list of live blocks lies in it, so a leak checker does
 * not complain of what a test leaves allocated. */
static void *reserve_zeros(size_t size) {
    static long double reserve[1 << 20];
    static size_t used;
    size_t count = size / sizeof *reserve + 1;
    if (count > sizeof reserve / sizeof *reserve - used) give_up("the test needs too much memory");
    used += count;
    return reserve + used - count;
}

static void *system_allocate(size_t size, void *caller) {
    (void)caller;
    return malloc(size);
}

static void system_release(void *block, void *caller) {
    (void)caller;
    free(block);
}

{{ hosted_doubles }}

{{ doubles }}

void storage_write(int device, unsigned long long block, unsigned long long offset, const char *bytes, size_t size) {
    stub_store(device, block, offset, bytes, size);
}

void end_test(void) {
    if (capture_file >= 0) end_capture();
    leave_scratch_folder();
}
