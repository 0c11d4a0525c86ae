/* Linked into a program, this makes it run many times, each time on other inputs. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS = 300, MOST_HANGS = 3, MOST_INPUTS = 400, TIME_LIMIT_US = 100000 };

static int inputs_given;

/* Most comparisons are with small numbers, or go wrong at the end of a type's range. */
long __VERIFIER_nondet_long(void) {
    static const int widths[] = {7, 8, 15, 16, 31, 32, 63};
    if (++inputs_given > MOST_INPUTS)
        exit(0);
    switch (lrand48() % 8) {
    case 0:
        return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
    case 1:
        return (1ull << widths[lrand48() % 7]) + lrand48() % 5 - 2;
    case 2:
        return lrand48() % 300 - 30;
    default:
        return lrand48() % 12 - 3;
    }
}

/* Each child returns from here and goes on to `main`. One that crashes or hangs leaves no counts. */
__attribute__((constructor)) static void run_many_times(void) {
    int hangs = 0;
    for (int run = 0; run < RUNS && hangs < MOST_HANGS; run++) {
        int status;
        if (fork() == 0) {
            srand48(run);
            ualarm(TIME_LIMIT_US, 0);
            return;
        }
        wait(&status);
        hangs += WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    }
    _exit(0);
}
