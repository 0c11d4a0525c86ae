#include "dimmer.h"

static int clamp(int value, int least, int most) {
    if (value < least) return least;
    if (value > most) return most;
    return value;
}

int dimmer_init(struct dimmer *dimmer, int step) {
    if (step < 1 || step > DIMMER_TOP) return -1;
    dimmer->level = 0;
    dimmer->target = 0;
    dimmer->step = step;
    return 0;
}

void dimmer_aim(struct dimmer *dimmer, int target) {
    dimmer->target = clamp(target, 0, DIMMER_TOP);
}

int dimmer_tick(struct dimmer *dimmer) {
    dimmer->level += clamp(dimmer->target - dimmer->level, -dimmer->step, dimmer->step);
    return dimmer->level;
}
