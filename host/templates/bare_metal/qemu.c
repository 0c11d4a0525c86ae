{% if not is_one_file %}
/* Starts the tests on QEMU's board {{ bare_metal.machine.name }}, made by covhound. On a real board, your own start-up code
 * takes the place of this file. */
#include <errno.h>
#include <stddef.h>

{% endif %}
#define BOARD_REGISTER(address) (*(volatile unsigned *)(address))

/* QEMU loads the program into RAM, so no variable needs copying. The heap and the stack have this other RAM. */
#define BOARD_RAM ((char *){{ bare_metal.machine.ram }})
enum { BOARD_HEAP_SIZE = 8 << 20, BOARD_RAM_SIZE = 16 << 20 };

#define BOARD_UART {{ bare_metal.machine.uart }}
enum { UART_DATA = 0, UART_STATE = 4, UART_CONTROL = 8, UART_BAUD_DIVIDER = 16 };

int main(void);
void fail_test(const char *why) __attribute__((noreturn));
extern volatile int tests_begun;
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);

void test_putchar(int letter) {
    enum { IS_FULL = 1 };
    while (BOARD_REGISTER(BOARD_UART + UART_STATE) & IS_FULL) {}
    BOARD_REGISTER(BOARD_UART + UART_DATA) = (unsigned)letter;
}

/* A handler cannot jump out of its exception. So it changes the registers that the processor has saved, and then
 * returns into `fail_test`. */
static void return_to_failure(unsigned *saved, const char *why) {
    enum { R0 = 0, PC = 6, STATUS = 7, THUMB = 1 << 24, STACK_WAS_ALIGNED = 1 << 9 };
    saved[R0] = (unsigned)why;
    saved[PC] = (unsigned)fail_test & ~1u;
    saved[STATUS] = THUMB | (saved[STATUS] & STACK_WAS_ALIGNED);
}

static void on_board_fault(void) { return_to_failure(__builtin_dwarf_cfa(), "the processor faults"); }

static void on_board_tick(void) {
    enum { MOST_TICKS = 20 * 10 };
    static int watched_test, ticks;
    ticks = watched_test == tests_begun ? ticks + 1 : 0;
    watched_test = tests_begun;
    if (ticks == MOST_TICKS) return_to_failure(__builtin_dwarf_cfa(), "it does not end");
}

/* These make faults of what would also crash on a PC, and of what the target's processor cannot do. */
static void enable_traps(void) {
    enum { TRAP_UNALIGNED = 1 << 3, TRAP_DIVISION_BY_ZERO = 1 << 4 };
    BOARD_REGISTER(0xe000ed14) |= TRAP_DIVISION_BY_ZERO;
#if __ARM_ARCH_ISA_THUMB == 1
    BOARD_REGISTER(0xe000ed14) |= TRAP_UNALIGNED;
#endif
#if __ARM_ARCH < 8
    /* The first region of the MPU forbids the 32 KiB at the null pointer. All else keeps its usual rights. */
    BOARD_REGISTER(0xe000ed9c) = 1 << 4;
    BOARD_REGISTER(0xe000eda0) = 14 << 1 | 1;
    BOARD_REGISTER(0xe000ed94) = 1 << 2 | 1;
#endif
}

void _start(void) {
    void (**constructor)(void);
#ifdef __ARM_FP
    /* The floating-point unit is off after a reset. */
    BOARD_REGISTER(0xe000ed88) |= 0xf << 20;
    __asm__ volatile("dsb\n isb");
#endif
    enable_traps();
    BOARD_REGISTER(BOARD_UART + UART_BAUD_DIVIDER) = 16;
    BOARD_REGISTER(BOARD_UART + UART_CONTROL) = 1;
    /* SysTick interrupts about ten times a second. */
    BOARD_REGISTER(0xe000e014) = 2500000;
    BOARD_REGISTER(0xe000e010) = 7;
    for (constructor = __init_array_start; constructor < __init_array_end; constructor++) (*constructor)();
    main();
}

/* The processor takes its first stack pointer and its handlers from here. Every fault becomes a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[15])(void);
} board_vectors = {BOARD_RAM + BOARD_RAM_SIZE, {[0] = _start, [2] = on_board_fault, [14] = on_board_tick}};

void *_sbrk(ptrdiff_t more) {
    static ptrdiff_t used;
    if (more > BOARD_HEAP_SIZE - used) {
        errno = ENOMEM;
        return (void *)-1;
    }
    used += more;
    return BOARD_RAM + used - more;
}

/* A division that the processor cannot do by itself calls one of these if the divisor is zero. */
void __aeabi_idiv0(void) { fail_test("the code under test divides by zero"); }
void __aeabi_ldiv0(void) { __aeabi_idiv0(); }

/* Parts of newlib name these system calls, although no test makes one. */
__attribute__((used)) static int no_system_call(void) { return -1; }
{% for name in ["close", "fstat", "getpid", "isatty", "kill", "lseek", "read", "write"] %}
__asm__(".weak _{{ name }}\n.thumb_set _{{ name }}, no_system_call");
{% endfor %}
