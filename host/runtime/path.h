/* A run's path: how often each condition went each way, as a hash. */

struct path {
    uint64_t decisions, most_decisions;
    uint32_t hash, padding;
};

/* Returns 0 once there have been too many. */
static int note_decision(struct path *path, unsigned point, int outcome) {
    uint64_t mixed = (2 * (uint64_t)point + outcome + 1) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
    /* Odd, so that no small count of one outcome adds up to nothing. */
    path->hash += (uint32_t)(mixed >> 32) | 1;
    return ++path->decisions <= path->most_decisions;
}
