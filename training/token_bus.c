/* Stations pass a token round a bus. Their whole set-up is input, and must be consistent. */
#include <stdio.h>
char __VERIFIER_nondet_char(void);
void __VERIFIER_assume(int);

#define STATIONS(EACH) EACH(0, 1) EACH(1, 2) EACH(2, 3) EACH(3, 4) EACH(4, 5) EACH(5, 0)
static char address[6], credit[6], holds[6], waiting[6], faults[6];

#define SET_UP(n, next) \
    address[n] = __VERIFIER_nondet_char(), credit[n] = __VERIFIER_nondet_char(); \
    holds[n] = __VERIFIER_nondet_char(), waiting[n] = __VERIFIER_nondet_char(), faults[n] = __VERIFIER_nondet_char();
#define CHECK(n, next) \
    if (address[n] < 0 || address[n] == address[next] || faults[n] != 0) return 0; \
    if (credit[n] < 1 || credit[n] > 9 || (holds[n] != 0 && holds[n] != 1) || waiting[n] < 0) return 0; \
    tokens += holds[n];
#define TURN(n, next) \
    if (holds[n] && waiting[n] > credit[n]) waiting[n] -= credit[n], faults[n]++; \
    else if (holds[n] && address[n] > address[next] && waiting[next] == waiting[n]) credit[next]++, waiting[n] += 3; \
    else if (holds[n]) holds[n] = 0, holds[next] = 1, waiting[n] = 0; \
    if (faults[n] == 3 && credit[n] == credit[next]) printf("%d starves\n", address[next]);

static int is_consistent(void) {
    int tokens = 0;
    STATIONS(CHECK)
    return tokens == 1;
}

int main(void) {
    STATIONS(SET_UP)
    __VERIFIER_assume(is_consistent());
    for (int round = 0; round < 8; round++) {
        STATIONS(TURN)
    }
    return 0;
}
