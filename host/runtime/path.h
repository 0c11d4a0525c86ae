/* A run's path is a hash of how often each condition went each way. It is a sum with a term for
 * each decision, so their order does not matter. */

/* host/src/exec/replay.rs reads and writes this struct too. */
struct path {
    uint64_t decisions, most_decisions;
    uint32_t hash, padding;
};

/* These spread the bits of a small number over a whole word. The multipliers are SplitMix64's. */
#define GOLDEN_MULTIPLIER 0x9e3779b97f4a7c15
#define SCRAMBLING_MULTIPLIER 0xbf58476d1ce4e5b9
enum { MIXING_SHIFT = 29 };

/* Adds the outcome, 0 or 1, of the condition numbered `point`. Returns 0 once the run has made more
 * decisions than it may. */
static int note_decision(struct path *path, unsigned point, int outcome) {
    uint64_t mixed = (2 * (uint64_t)point + outcome + 1) * GOLDEN_MULTIPLIER;
    mixed = (mixed ^ (mixed >> MIXING_SHIFT)) * SCRAMBLING_MULTIPLIER;
    /* The term is odd, so it takes 2^32 repeats of one outcome to add up to zero. */
    path->hash += (uint32_t)(mixed >> 32) | 1;
    path->decisions++;
    return path->decisions <= path->most_decisions;
}
