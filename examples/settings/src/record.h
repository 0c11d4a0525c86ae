/* One entry of the log. This header is the library's own. */
#ifndef RECORD_H
#define RECORD_H

#include "settings.h"

#define RECORD_HEAD 3

struct record {
    uint8_t key;
    /* A size of 0 says that the key has been removed. */
    uint8_t size;
    uint8_t checksum;
    uint8_t value[SETTINGS_MAX_VALUE];
};

/* Returns 1 for a sound record, 0 at the end of the log, or an error. */
int record_load(const struct settings_flash *flash, uint32_t sector, uint32_t offset,
                struct record *record);
int record_store(const struct settings_flash *flash, uint32_t sector, uint32_t offset,
                 struct record *record);

#endif
