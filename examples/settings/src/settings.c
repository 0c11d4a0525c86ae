#include "settings.h"

#include <assert.h>
#include <string.h>

#include "record.h"

/* A sector starts with the magic bytes and then its generation. The later generation counts. */
#define MAGIC "SET1"
#define MAGIC_SIZE 4
#define SECTOR_HEAD 5

static void start(struct settings *settings, const struct settings_flash *flash) {
    assert(flash->sector_size >= 64 && flash->sector_size <= 1024);
    assert(flash->sector_size % 64 == 0);
    settings->flash = flash;
    settings->sector = 0;
    settings->end = SECTOR_HEAD;
    settings->generation = 0;
}

static int seal(const struct settings_flash *flash, uint32_t sector, uint8_t generation) {
    uint8_t head[SECTOR_HEAD] = MAGIC;
    head[MAGIC_SIZE] = generation;
    return flash->program(sector, 0, head, sizeof head) < 0 ? SETTINGS_IO_ERROR : SETTINGS_OK;
}

/* Finds the last record of a key. Returns its offset, or an error. */
static int find(const struct settings *settings, uint8_t key, struct record *found) {
    int found_at = SETTINGS_NOT_FOUND;
    struct record record;
    for (uint32_t at = SECTOR_HEAD; at < settings->end; at += RECORD_HEAD + record.size) {
        if (record_load(settings->flash, settings->sector, at, &record) != 1)
            return SETTINGS_IO_ERROR;
        if (record.key == key) {
            *found = record;
            found_at = record.size > 0 ? (int)at : SETTINGS_NOT_FOUND;
        }
    }
    return found_at;
}

/* Copies the records that still count to the other sector, which is sealed last. */
static int compact(struct settings *settings) {
    const struct settings_flash *flash = settings->flash;
    uint32_t other = 1 - settings->sector, end = SECTOR_HEAD;
    struct record record, last;
    if (flash->erase(other) < 0) return SETTINGS_IO_ERROR;
    for (uint32_t at = SECTOR_HEAD; at < settings->end; at += RECORD_HEAD + record.size) {
        if (record_load(flash, settings->sector, at, &record) != 1) return SETTINGS_IO_ERROR;
        int last_at = find(settings, record.key, &last);
        if (last_at == SETTINGS_IO_ERROR) return last_at;
        if (last_at != (int)at) continue;
        if (record_store(flash, other, end, &record) < 0) return SETTINGS_IO_ERROR;
        end += RECORD_HEAD + record.size;
    }
    if (seal(flash, other, settings->generation + 1) < 0) return SETTINGS_IO_ERROR;
    settings->sector = other;
    settings->end = end;
    settings->generation++;
    return SETTINGS_OK;
}

static int append(struct settings *settings, struct record *record) {
    int result = record_store(settings->flash, settings->sector, settings->end, record);
    if (result == SETTINGS_FULL) {
        result = compact(settings);
        if (result < 0) return result;
        result = record_store(settings->flash, settings->sector, settings->end, record);
    }
    if (result == SETTINGS_OK) settings->end += RECORD_HEAD + record->size;
    return result;
}

int settings_format(struct settings *settings, const struct settings_flash *flash) {
    start(settings, flash);
    if (flash->erase(0) < 0 || flash->erase(1) < 0) return SETTINGS_IO_ERROR;
    return seal(flash, 0, 1);
}

int settings_mount(struct settings *settings, const struct settings_flash *flash) {
    int result = SETTINGS_NOT_FORMATTED;
    start(settings, flash);
    for (uint32_t sector = 0; sector < 2; sector++) {
        uint8_t head[SECTOR_HEAD];
        if (flash->read(sector, 0, head, sizeof head) < 0) return SETTINGS_IO_ERROR;
        if (memcmp(head, MAGIC, MAGIC_SIZE) != 0) continue;
        if (result == SETTINGS_OK && head[MAGIC_SIZE] != (uint8_t)(settings->generation + 1))
            continue;
        settings->sector = sector;
        settings->generation = head[MAGIC_SIZE];
        result = SETTINGS_OK;
    }
    if (result < 0) return result;

    struct record record;
    while ((result = record_load(flash, settings->sector, settings->end, &record)) == 1)
        settings->end += RECORD_HEAD + record.size;
    return result;
}

int settings_put(struct settings *settings, uint8_t key, const uint8_t *value, size_t size) {
    if (size == 0 || size > SETTINGS_MAX_VALUE) return SETTINGS_BAD_ARGUMENT;
    struct record record = {.key = key, .size = (uint8_t)size};
    memcpy(record.value, value, size);
    return append(settings, &record);
}

int settings_get(struct settings *settings, uint8_t key, uint8_t *buffer, size_t size) {
    struct record record;
    int result = find(settings, key, &record);
    if (result < 0) return result;
    memcpy(buffer, record.value, record.size < size ? record.size : size);
    return record.size;
}

int settings_remove(struct settings *settings, uint8_t key) {
    struct record record;
    int result = find(settings, key, &record);
    if (result < 0) return result;
    record.size = 0;
    return append(settings, &record);
}
