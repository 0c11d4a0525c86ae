#include "record.h"

/* Neither erased flash nor zeros have a fitting checksum. */
static uint8_t checksum_of(const struct record *record) {
    uint8_t sum = (uint8_t)(0x5a + record->key + 3 * record->size);
    for (int at = 0; at < record->size; at++)
        sum = (uint8_t)(31 * sum + record->value[at]);
    return sum;
}

int record_load(const struct settings_flash *flash, uint32_t sector, uint32_t offset,
                struct record *record) {
    if (offset + RECORD_HEAD > flash->sector_size) return 0;
    if (flash->read(sector, offset, record, RECORD_HEAD) < 0) return SETTINGS_IO_ERROR;
    if (record->size > SETTINGS_MAX_VALUE) return 0;
    if (offset + RECORD_HEAD + record->size > flash->sector_size) return 0;
    if (flash->read(sector, offset + RECORD_HEAD, record->value, record->size) < 0)
        return SETTINGS_IO_ERROR;
    return record->checksum == checksum_of(record);
}

int record_store(const struct settings_flash *flash, uint32_t sector, uint32_t offset,
                 struct record *record) {
    if (offset + RECORD_HEAD + record->size > flash->sector_size) return SETTINGS_FULL;
    record->checksum = checksum_of(record);
    if (flash->program(sector, offset, record, RECORD_HEAD + record->size) < 0)
        return SETTINGS_IO_ERROR;
    return SETTINGS_OK;
}
