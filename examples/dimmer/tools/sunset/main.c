#include <stdio.h>

#include "dimmer.h"
#include "tools.h"

int main(void) {
    struct dimmer lamp;
    dimmer_init(&lamp, DIMMER_TOP);
    for (int minute = 0; minute <= 30; minute += 10) {
        dimmer_aim(&lamp, level_of(minute));
        printf("%d%%\n", percent_of(dimmer_tick(&lamp)));
    }
    return 0;
}
