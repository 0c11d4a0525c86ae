#include "hal.h"
#include "thermostat.h"

static uint8_t checksum(const uint8_t *bytes, size_t size) {
    uint8_t sum = 0x5a;
    for (size_t i = 0; i < size; i++) sum ^= bytes[i];
    return sum;
}

bool sensor_read(int16_t *tenths) {
    uint8_t frame[3];
    if (hal_i2c_read(SENSOR_ADDRESS, frame, sizeof frame) != 0) return false;
    if (checksum(frame, 2) != frame[2]) return false;
    *tenths = (int16_t)(frame[0] * 5 - 400);
    return true;
}
