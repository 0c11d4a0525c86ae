/* A flash driver, with every register read left to the input. Its state lies in locals. */
#include <stdio.h>
int __VERIFIER_nondet_int(void);
#define reg __VERIFIER_nondet_int

enum { PROBE = 0x9f, READ = 0x03, PROGRAM = 0x102, ERASE = 0x2d8, SUSPEND = 0x7500, PROTECT = 0x36001 };
enum { BUSY = 259, TIMED_OUT = -110, REFUSED = -13 };

static int wait_ready(int patience) {
    int status;
    while ((status = reg()) == BUSY)
        if (--patience == 0) return TIMED_OUT;
    return status & 0x20 ? REFUSED : status < 0 ? status : 0;
}

int main(void) {
    int size = 0, locked_below = 0, erased = -1, suspended = 0;
    for (int request = 0; request < 8; request++) {
        int command = reg(), address = reg(), length = reg(), result = 0;
        if (command == PROBE) {
            int maker = reg(), device = reg();
            if (maker == 0xef && device >= 0x4014 && device <= 0x4018) size = 1 << (device - 0x4000);
            else if (maker == 0xc2 && (device & 0xff00) == 0x2000) size = 65536;
            else return 3;
        } else if (size == 0 || address < 0 || length < 0 || address > size - length) {
            return 2;
        } else if (command == READ) {
            if (suspended && address / 4096 == erased) result = REFUSED;
            else if (length > 256 && reg() != length) result = wait_ready(2);
        } else if (command == ERASE) {
            if (address % 4096 || length != 4096 || address < locked_below) result = REFUSED;
            else if ((result = wait_ready(4)) == 0) erased = address / 4096;
        } else if (command == PROGRAM) {
            if (address / 4096 != erased || suspended) result = REFUSED;
            else if (address % 256 + length > 256) puts("wraps");
            else if ((result = wait_ready(3)) == TIMED_OUT) puts("worn out");
        } else if (command == SUSPEND) {
            if (erased >= 0 && reg() == BUSY) suspended = !suspended;
        } else if (command == PROTECT) {
            if (reg() == (address ^ 0x5a5a) && length == 0) locked_below = address;
        } else {
            return 1;
        }
        if (result == REFUSED && locked_below > 0) puts("locked?");
    }
    return 0;
}
