/* A shallow state machine with two numbers in its state, and some states that end the run. */
#include <stdlib.h>
int __VERIFIER_nondet_int(void);

static int mode, gear, heat = 40, load = 300;

#define SCATTER(n, salt) (int)((((n) + 7u) * 2654435761u + (salt) * 97531u) % 10007u)
#define IN_BAND(number, band) ((band) == 0 ? number < 100 : (band) == 1 ? number >= 100 && number < 180 : number >= 180)
#define RULE(n) \
    if (mode == (n) % 6 && IN_BAND(heat, SCATTER(n, 1) % 3) && event == 1 + (n) / 6 % 5 && \
        (gear == (n) / 30 % 4 || (load > 900 && gear == SCATTER(n, 2) % 4))) { \
        heat = (heat * 3 + SCATTER(n, 3)) % 400 - 90; \
        load = (load * 7 + SCATTER(n, 4)) % 1000; \
        mode = SCATTER(n, 5) % 6, gear = SCATTER(n, 6) % 4; \
        if (SCATTER(n, 7) % 9 == 0 && load < 300) exit(1); \
        return; \
    }
#define FIVE(n) RULE(n) RULE(n + 1) RULE(n + 2) RULE(n + 3) RULE(n + 4)
#define THIRTY(n) FIVE(n) FIVE(n + 5) FIVE(n + 10) FIVE(n + 15) FIVE(n + 20) FIVE(n + 25)

static void react(int event) {
    THIRTY(0)
    THIRTY(30)
    THIRTY(60)
    THIRTY(90)
    THIRTY(120)
    THIRTY(150)
    THIRTY(180)
}

int main(void) {
    for (;;) {
        int event = __VERIFIER_nondet_int();
        if (event < 1 || event > 5) return 2;
        react(event);
    }
}
