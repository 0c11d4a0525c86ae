/* Four nodes spread the newest version over whichever links are up. */
#include <stdio.h>
_Bool __VERIFIER_nondet_bool(void);
char __VERIFIER_nondet_char(void);
void __VERIFIER_assume(int);

#define LINKS(EACH) EACH(0, 1, 2, 3) EACH(0, 2, 1, 3) EACH(0, 3, 1, 2) EACH(1, 0, 2, 3) EACH(1, 2, 0, 3) EACH(1, 3, 0, 2) \
                    EACH(2, 0, 1, 3) EACH(2, 1, 0, 3) EACH(2, 3, 0, 1) EACH(3, 0, 1, 2) EACH(3, 1, 0, 2) EACH(3, 2, 0, 1)
static _Bool up[4][4];
static char version[4], known[4], rounds[4];

#define READ(from, to, a, b) up[from][to] = __VERIFIER_nondet_bool();
#define CONNECTED(from, to, a, b) \
    if (!(up[from][to] || (up[from][a] && up[a][to]) || (up[from][b] && up[b][to]) || \
          (up[from][a] && up[a][b] && up[b][to]) || (up[from][b] && up[b][a] && up[a][to]))) return 0;
#define SEND(from, to, a, b) \
    if (up[from][to] && known[from] > known[to]) { \
        if (rounds[to]++ == 2 && known[a] == known[b]) printf("%d is last\n", to); \
        known[to] = known[from]; \
    }

static int is_valid(void) {
    for (int node = 0; node < 4; node++) {
        if (version[node] < 0 || known[node] != version[node] || rounds[node] != 0) return 0;
        for (int other = 0; other < node; other++)
            if (version[other] == version[node]) return 0;
    }
    LINKS(CONNECTED)
    return 1;
}

int main(void) {
    LINKS(READ)
    for (int node = 0; node < 4; node++)
        version[node] = __VERIFIER_nondet_char(), known[node] = __VERIFIER_nondet_char(), rounds[node] = __VERIFIER_nondet_char();
    __VERIFIER_assume(is_valid());
    for (int round = 0; round < 3; round++) {
        LINKS(SEND)
    }
    return 0;
}
