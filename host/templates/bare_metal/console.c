/* These two are weak, so that a board's own take their place. */
#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
/* Semihosting asks a debugger or an emulator to do the work. A board that has neither faults here. */
static void semihost(int operation, const void *argument) {
    __asm__ volatile("mov r0, %0\n mov r1, %1\n bkpt 0xab" : : "r"(operation), "r"(argument) : "r0", "r1", "memory");
}

{% if is_one_file %}
#ifndef ON_QEMU
{% endif %}
__attribute__((weak)) void test_putchar(int letter) {
    enum { WRITE_CHARACTER = 0x03 };
    char byte = (char)letter;
    semihost(WRITE_CHARACTER, &byte);
}
{% if is_one_file %}
#endif
{% endif %}

__attribute__((weak)) void test_exit(int status) {
    enum { EXIT = 0x18, RUN_TIME_ERROR = 0x20023, APPLICATION_EXIT = 0x20026 };
    semihost(EXIT, (const void *)(status ? RUN_TIME_ERROR : APPLICATION_EXIT));
    for (;;) {}
}
#else
{% if is_one_file and bare_metal.printing %}
/* In this file, the plain name is that of the function which captures what the code under test prints. */
int libc_putchar(int letter) __asm__("putchar");
__attribute__((weak)) void test_putchar(int letter) { libc_putchar(letter); }
{% else %}
__attribute__((weak)) void test_putchar(int letter) { putchar(letter); }
{% endif %}
__attribute__((weak)) void test_exit(int status) { exit(status); }
#endif
