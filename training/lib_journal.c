/* A library: records by key in a journal on flash, with checksums and compaction. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int flash_read(uint32_t address, void *buffer, size_t size);
int flash_write(uint32_t address, const void *buffer, size_t size);
int flash_erase(uint32_t address, size_t size);

enum { HALF = 128, HEADER = 4, LONGEST = 24, BLANK = 0xff, DELETED = 0xfe, MAGIC = 0x4a };
enum { OK, E_IO = -1, E_ARGUMENT = -2, E_MISSING = -3, E_FULL = -4, E_CORRUPT = -5, E_CLOSED = -6 };

typedef struct journal {
    uint32_t base, end;
    uint8_t generation, is_open, repairs;
} journal;

struct record {
    uint8_t key, size, sum, bytes[LONGEST];
};

static uint8_t sum_of(const struct record *record) {
    uint8_t sum = record->key ^ record->size;
    for (int i = 0; record->size != DELETED && i < record->size; i++) sum = sum * 5 + record->bytes[i];
    return sum;
}

static size_t size_of(const struct record *record) {
    return 3 + (record->size == DELETED ? 0 : record->size);
}

static int load(uint32_t at, uint32_t limit, struct record *record) {
    if (at + 3 > limit) return E_MISSING;
    if (flash_read(at, record, 3) < 0) return E_IO;
    if (record->key == BLANK) return E_MISSING;
    if (record->size != DELETED) {
        if (record->size > LONGEST || at + 3 + record->size > limit) return E_CORRUPT;
        if (flash_read(at + 3, record->bytes, record->size) < 0) return E_IO;
    }
    return sum_of(record) == record->sum ? OK : E_CORRUPT;
}

static int start_half(uint32_t base, uint8_t generation) {
    uint8_t header[HEADER] = {MAGIC, generation, (uint8_t)~generation, 0};
    return flash_write(base, header, HEADER) < 0 ? E_IO : OK;
}

int journal_format(void) {
    return flash_erase(0, 2 * HALF) < 0 ? E_IO : start_half(0, 1);
}

int journal_open(journal *self) {
    int found = 0;
    for (uint32_t base = 0; base < 2 * HALF; base += HALF) {
        uint8_t header[HEADER];
        if (flash_read(base, header, HEADER) < 0) return E_IO;
        if (header[0] != MAGIC || (header[1] ^ header[2]) != 0xff) continue;
        if (!found++ || (int8_t)(header[1] - self->generation) > 0) *self = (journal){base, 0, header[1], 0, 0};
    }
    if (!found) return E_CORRUPT;
    struct record record;
    int status;
    for (self->end = self->base + HEADER; (status = load(self->end, self->base + HALF, &record)) == OK;)
        self->end += size_of(&record);
    if (status == E_IO) return status;
    self->repairs = status == E_CORRUPT;
    self->is_open = 1;
    return OK;
}

static int find(const journal *self, uint8_t key, struct record *found) {
    int result = E_MISSING;
    struct record record;
    for (uint32_t at = self->base + HEADER; at < self->end; at += size_of(&record)) {
        int status = load(at, self->end, &record);
        if (status != OK) return status;
        if (record.key != key) continue;
        *found = record;
        result = record.size == DELETED ? E_MISSING : OK;
    }
    return result;
}

static int compact(journal *self) {
    uint32_t base = HALF - self->base, end = base + HEADER;
    if (flash_erase(base, HALF) < 0) return E_IO;
    for (uint8_t key = 0; key < 8; key++) {
        struct record record;
        int status = find(self, key, &record);
        if (status == E_MISSING) continue;
        if (status != OK) return status;
        if (flash_write(end, &record, size_of(&record)) < 0) return E_IO;
        end += size_of(&record);
    }
    if (start_half(base, self->generation + 1) != OK) return E_IO;
    *self = (journal){base, end, self->generation + 1, 1, 0};
    return OK;
}

static int append(journal *self, struct record *record) {
    record->sum = sum_of(record);
    if (self->repairs || self->end + size_of(record) > self->base + HALF) {
        int status = compact(self);
        if (status != OK) return status;
        if (self->end + size_of(record) > self->base + HALF) return E_FULL;
    }
    if (flash_write(self->end, record, size_of(record)) < 0) return self->repairs = 1, E_IO;
    self->end += size_of(record);
    return OK;
}

int journal_put(journal *self, uint8_t key, const uint8_t *bytes, size_t size) {
    if (!self->is_open) return E_CLOSED;
    if (key >= 8 || size > LONGEST || !bytes) return E_ARGUMENT;
    struct record record;
    if (find(self, key, &record) == OK && record.size == size && !memcmp(record.bytes, bytes, size)) return OK;
    record.key = key;
    record.size = size;
    memcpy(record.bytes, bytes, size);
    return append(self, &record);
}

int journal_get(journal *self, uint8_t key, uint8_t *buffer, size_t room) {
    struct record record;
    int status = self->is_open ? find(self, key, &record) : E_CLOSED;
    if (status != OK) return status;
    if (record.size > room) return E_ARGUMENT;
    memcpy(buffer, record.bytes, record.size);
    return record.size;
}

int journal_remove(journal *self, uint8_t key) {
    struct record record;
    int status = self->is_open ? find(self, key, &record) : E_CLOSED;
    record.size = DELETED;
    return status == OK ? append(self, &record) : status;
}

void journal_close(journal *self) {
    self->is_open = 0;
}
