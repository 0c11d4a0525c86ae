#include "config.h"
#include "dimmer.h"
#include "tools.h"

/* The setting is a notch of the knob. */
int level_of(int setting) {
    if (setting < 0 || setting > LAST_SETTING) return -1;
    return DIMMER_TOP * setting / LAST_SETTING;
}
