/* The hardware layer. Its code exists only on the target. */
#ifndef HAL_H
#define HAL_H

#include <stddef.h>
#include <stdint.h>

#define HEATER_CONTROL (*(volatile uint32_t *)0x40020014)
#define HEATER_STATUS (*(volatile uint32_t *)0x40020010)
#define HEATER_ON 0x1u
#define HEATER_FAULT 0x80u

/* Both return 0 on success. */
int hal_i2c_read(uint8_t address, uint8_t *bytes, size_t size);
int hal_uart_write(const char *text, size_t size);

#endif
