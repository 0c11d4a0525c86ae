/* A bicycle computer's count of distance and speed. */
#ifndef ODOMETER_H
#define ODOMETER_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { UNIT_KILOMETRES, UNIT_MILES } odometer_unit;

/* The board provides these. The clock wraps round after 49 days. */
unsigned long board_milliseconds(void);
bool board_save_metres(uint32_t metres);

/* Returns false for a wheel that no bicycle has. */
bool odometer_set_wheel(uint16_t millimetres);
/* Counts one turn of the wheel. */
void odometer_pulse(void);
uint32_t odometer_metres(void);
/* In tenths of a kilometre or of a mile an hour. */
unsigned odometer_speed(odometer_unit unit);

#endif
