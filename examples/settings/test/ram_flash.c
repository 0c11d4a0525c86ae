/* A flash chip in RAM for the tests. As on a real one, programming can only clear bits. */
#include <string.h>

#include "settings.h"

#define SECTOR_SIZE 64

static uint8_t cells[2][SECTOR_SIZE];

static int ram_read(uint32_t sector, uint32_t offset, void *buffer, size_t size) {
    memcpy(buffer, cells[sector] + offset, size);
    return 0;
}

static int ram_program(uint32_t sector, uint32_t offset, const void *buffer, size_t size) {
    for (size_t at = 0; at < size; at++)
        cells[sector][offset + at] &= ((const uint8_t *)buffer)[at];
    return 0;
}

static int ram_erase(uint32_t sector) {
    memset(cells[sector], 0xff, SECTOR_SIZE);
    return 0;
}

const struct settings_flash ram_flash = {ram_read, ram_program, ram_erase, SECTOR_SIZE};
