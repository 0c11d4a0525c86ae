/* Advises a pilot about one intruder. The rules are made up for this example; do not fly by them.
 *
 * It reads the own altitude and the intruder's, in feet; both climb rates, in feet a second; the range in feet and
 * the speed at which it closes; the aircraft's ceiling; and what the intruder has been told. */
#include <stdio.h>

#define HIGHEST 60000
#define FASTEST 2000
#define LOWEST_ADVICE 1000
#define LOWEST_DESCENT 1500
#define TRAFFIC_SECONDS 45

enum advice { NONE, CLIMB, DESCEND };

static int within(int value, int least, int most) {
    return value >= least && value <= most;
}

static int warning_seconds(int altitude) {
    if (altitude < 5000)
        return 20;
    if (altitude < 20000)
        return 30;
    return 35;
}

static int safe_gap(int altitude) {
    return altitude < 10000 ? 350 : 600;
}

/* `gap` is how far the own aircraft will be above the intruder when they meet. */
static enum advice choose(int altitude, int ceiling, int gap, int theirs) {
    int can_climb = altitude + safe_gap(altitude) <= ceiling;
    int can_descend = altitude >= LOWEST_DESCENT;
    int wants_climb = theirs == DESCEND || (theirs == NONE && gap >= 0);
    if (can_climb && (wants_climb || !can_descend))
        return CLIMB;
    if (can_descend && theirs != DESCEND)
        return DESCEND;
    return NONE;
}

int main(void) {
    int own, other, own_rate, other_rate, range, closing, ceiling, theirs;
    if (scanf("%d %d %d %d %d %d %d %d", &own, &other, &own_rate, &other_rate, &range, &closing, &ceiling, &theirs) != 8) {
        puts("expected eight whole numbers");
        return 2;
    }
    if (!within(own, 0, HIGHEST) || !within(other, 0, HIGHEST) || !within(own_rate, -200, 200) ||
        !within(other_rate, -200, 200) || range < 0 || closing > FASTEST || !within(theirs, NONE, DESCEND)) {
        puts("sensor fault");
        return 1;
    }
    if (closing <= 0 || range / closing > TRAFFIC_SECONDS) {
        puts("clear");
        return 0;
    }
    int seconds = range / closing;
    int gap = own - other + (own_rate - other_rate) * seconds;
    if (own < LOWEST_ADVICE || seconds > warning_seconds(own) || !within(gap, -safe_gap(own), safe_gap(own))) {
        puts("traffic");
        return 0;
    }
    enum advice advice = choose(own, ceiling, gap, theirs);
    puts(advice == CLIMB ? "climb" : advice == DESCEND ? "descend" : "level off");
    return 0;
}
