#include "thermostat.h"

void hal_sleep_ms(unsigned milliseconds);

int main(void) {
    thermostat_init(210);
    for (;;) hal_sleep_ms(thermostat_step() == MODE_FAULT ? 10000 : 500);
}
