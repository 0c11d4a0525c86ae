/* A state machine whose rules each fire for one input in one state. A wrong input changes nothing,
   and the last states lie dozens of right inputs deep. */
#include <stdio.h>
int __VERIFIER_nondet_int(void);

static int unit, phase, group;

#define SCATTER(n) (((n) * 2654435761u + 40503u) % 1009u)
#define TARGET(n) ((n) / 3 + (int)(SCATTER(n) % 6) - ((n) > 9 ? 2 : 0))
#define RULE(n) \
    if (phase == (n) / 3 % 5 && symbol == 1 + (n) % 3 * 2 + SCATTER(n) % 2 && unit == (n) / 15 % 4 && group == (n) / 60) { \
        phase = TARGET(n) % 5, unit = TARGET(n) / 5 % 4, group = TARGET(n) / 20; \
        return n; \
    }
#define FIVE(n) RULE(n) RULE(n + 1) RULE(n + 2) RULE(n + 3) RULE(n + 4)
#define THIRTY(n) FIVE(n) FIVE(n + 5) FIVE(n + 10) FIVE(n + 15) FIVE(n + 20) FIVE(n + 25)

static int react(int symbol) {
    THIRTY(0)
    THIRTY(30)
    THIRTY(60)
    THIRTY(90)
    THIRTY(120)
    THIRTY(150)
    THIRTY(180)
    THIRTY(210)
    return -1;
}

int main(void) {
    for (int turn = 0; turn < 70; turn++) {
        int symbol = __VERIFIER_nondet_int();
        if (symbol < 1 || symbol > 6) return 2;
        printf("%d\n", react(symbol));
    }
    return 0;
}
