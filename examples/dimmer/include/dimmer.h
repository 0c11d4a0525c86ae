#ifndef DIMMER_H
#define DIMMER_H

#ifdef DIMMER_FINE
#define DIMMER_TOP 1000
#else
#define DIMMER_TOP 100
#endif

struct dimmer {
    int level;
    int target;
    int step;
};

/* Returns 0, or -1 if the step is not between 1 and DIMMER_TOP. */
int dimmer_init(struct dimmer *dimmer, int step);
void dimmer_aim(struct dimmer *dimmer, int target);
/* Moves one step towards the target, and returns the new level. */
int dimmer_tick(struct dimmer *dimmer);

#endif
