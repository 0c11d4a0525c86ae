/* Small values that survive a reset, kept as a log of records in two sectors of flash. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <stddef.h>
#include <stdint.h>

#define SETTINGS_MAX_VALUE 32

enum settings_result {
    SETTINGS_OK = 0,
    SETTINGS_IO_ERROR = -1,
    SETTINGS_NOT_FORMATTED = -2,
    SETTINGS_NOT_FOUND = -3,
    SETTINGS_FULL = -4,
    SETTINGS_BAD_ARGUMENT = -5,
};

/* The flash chip. Each function returns 0, or a negative number if it fails. */
struct settings_flash {
    int (*read)(uint32_t sector, uint32_t offset, void *buffer, size_t size);
    int (*program)(uint32_t sector, uint32_t offset, const void *buffer, size_t size);
    int (*erase)(uint32_t sector);
    /* A multiple of 64, from 64 to 1024. */
    uint32_t sector_size;
};

/* Only the library sets these members. */
struct settings {
    const struct settings_flash *flash;
    uint32_t sector;
    uint32_t end;
    uint8_t generation;
};

int settings_format(struct settings *settings, const struct settings_flash *flash);
int settings_mount(struct settings *settings, const struct settings_flash *flash);
int settings_put(struct settings *settings, uint8_t key, const uint8_t *value, size_t size);
/* Returns the size of the value, of which it copies as much as there is room for. */
int settings_get(struct settings *settings, uint8_t key, uint8_t *buffer, size_t size);
int settings_remove(struct settings *settings, uint8_t key);

#endif
