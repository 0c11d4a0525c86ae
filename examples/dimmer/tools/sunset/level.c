#include "config.h"
#include "dimmer.h"
#include "tools.h"

/* The setting is the number of minutes since the sun went down. */
int level_of(int setting) {
    if (setting < 0) return -1;
    if (setting >= LAST_SETTING) return 0;
    return DIMMER_TOP - DIMMER_TOP * setting / LAST_SETTING;
}
