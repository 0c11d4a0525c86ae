#ifndef THERMOSTAT_H
#define THERMOSTAT_H

#include <stdbool.h>
#include <stdint.h>

enum mode { MODE_IDLE, MODE_HEATING, MODE_FAULT };

/* Temperatures are in tenths of a degree. */
bool sensor_read(int16_t *tenths);

void thermostat_init(int16_t target);
enum mode thermostat_step(void);

#endif
