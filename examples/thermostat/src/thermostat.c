#include "thermostat.h"

#include "hal.h"

#define HYSTERESIS 5

static int16_t wanted;
static enum mode mode;

static void switch_heater(bool on) {
    if (on) HEATER_CONTROL |= HEATER_ON;
    else HEATER_CONTROL &= ~HEATER_ON;
    __asm__ volatile("dsb sy" ::: "memory");
}

void thermostat_init(int16_t target) {
    wanted = target;
    mode = MODE_IDLE;
    switch_heater(false);
}

enum mode thermostat_step(void) {
    int16_t now;
    if (mode == MODE_FAULT) return mode;
    if (HEATER_STATUS & HEATER_FAULT || !sensor_read(&now)) {
        switch_heater(false);
        hal_uart_write("fault\n", 6);
        return mode = MODE_FAULT;
    }
    if (now < wanted - HYSTERESIS) mode = MODE_HEATING;
    else if (now > wanted + HYSTERESIS) mode = MODE_IDLE;
    switch_heater(mode == MODE_HEATING);
    return mode;
}
