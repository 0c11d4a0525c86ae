#include "odometer.h"

enum { SHORTEST_TURN_MS = 60, LONGEST_TURN_MS = 3000, METRES_BETWEEN_SAVES = 5 };

static uint16_t wheel_millimetres = 2100;
static uint32_t metres, saved_metres;
static unsigned long last_pulse, turn_time;

bool odometer_set_wheel(uint16_t millimetres) {
    if (millimetres < 900 || millimetres > 2400) return false;
    wheel_millimetres = millimetres;
    return true;
}

static void add_turn(void) {
    static unsigned spare_millimetres;
    spare_millimetres += wheel_millimetres;
    metres += spare_millimetres / 1000;
    spare_millimetres %= 1000;
}

void odometer_pulse(void) {
    unsigned long now = board_milliseconds();
    unsigned long elapsed = now - last_pulse;
    /* The reed switch bounces. */
    if (elapsed < SHORTEST_TURN_MS) return;
    last_pulse = now;
    turn_time = elapsed > LONGEST_TURN_MS ? 0 : elapsed;
    add_turn();
    if (metres - saved_metres >= METRES_BETWEEN_SAVES && board_save_metres(metres)) saved_metres = metres;
}

uint32_t odometer_metres(void) {
    return metres;
}

unsigned odometer_speed(odometer_unit unit) {
    if (turn_time == 0) return 0;
    unsigned long speed = wheel_millimetres * 36ul / turn_time;
    return unit == UNIT_MILES ? speed * 1000 / 1609 : speed;
}
