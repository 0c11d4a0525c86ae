#include "dimmer.h"
#include "tools.h"

int percent_of(int level) {
    if (level < 0 || level > DIMMER_TOP) return 0;
#ifdef ROUND_DOWN
    return level * 100 / DIMMER_TOP;
#else
    return (level * 100 + DIMMER_TOP / 2) / DIMMER_TOP;
#endif
}
