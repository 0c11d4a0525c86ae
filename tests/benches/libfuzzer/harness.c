/* Runs a whole program under libFuzzer, as quickly as a harness written for it would. The program's
 * globals are put back for each input, its values come from the fuzzer's bytes, and it prints
 * nothing. mod.rs renames its symbols and sections to those that are used here. */
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char __start_program_data[] __attribute__((weak)), __stop_program_data[] __attribute__((weak));
extern char __start_program_bss[] __attribute__((weak)), __stop_program_bss[] __attribute__((weak));
int program_main(void);

static const uint8_t *next, *end;
static jmp_buf finished;

void program_stop(void) {
    _longjmp(finished, 1);
}

int program_print(void) {
    return 0;
}

#define NONDET(name, type) \
    type __VERIFIER_nondet_##name(void) { \
        type value; \
        if ((size_t)(end - next) < sizeof value) program_stop(); \
        memcpy(&value, next, sizeof value); \
        next += sizeof value; \
        return value; \
    }
NONDET(char, char)
NONDET(uchar, unsigned char)
NONDET(int, int)
NONDET(uint, unsigned)
NONDET(long, long)

bool __VERIFIER_nondet_bool(void) {
    return __VERIFIER_nondet_uchar() & 1;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static char *first_data;
    size_t data_size = __stop_program_data - __start_program_data;
    if (!first_data) first_data = memcpy(malloc(data_size + 1), __start_program_data, data_size);
    memcpy(__start_program_data, first_data, data_size);
    memset(__start_program_bss, 0, __stop_program_bss - __start_program_bss);
    next = bytes;
    end = bytes + size;
    if (!_setjmp(finished)) program_main();
    return 0;
}
