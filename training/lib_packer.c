/* A library: compresses bytes with runs and back references, and expands them in pieces. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { WINDOW = 64, MAGIC = 0xb7, LITERALS = 0x00, RUN = 0x40, MATCH = 0x80, END = 0xc0 };
enum { MORE = 1, DONE = 0, BAD_ARGUMENT = -1, NO_ROOM = -2, BAD_DATA = -3, BAD_SUM = -4 };
enum stage { AT_MAGIC, AT_FLAGS, AT_TAG, IN_LITERALS, AT_RUN_BYTE, AT_DISTANCE, AT_SUM, FINISHED, BROKEN };

typedef struct unpacker {
    enum stage stage;
    uint8_t window[WINDOW], left, sum, is_summed, is_delta, previous;
    size_t total;
} unpacker;

static size_t match_length(const uint8_t *bytes, size_t at, size_t size, size_t distance) {
    size_t length = 0;
    while (at + length < size && length < 63 && bytes[at + length] == bytes[at + length - distance]) length++;
    return length;
}

int pack(const uint8_t *bytes, size_t size, uint8_t *out, size_t room, int level) {
    if (!bytes || !out || level < 0 || level > 3) return BAD_ARGUMENT;
    if (room < 4) return NO_ROOM;
    size_t used = 0, open = 0;
    uint8_t sum = 0;
    out[used++] = MAGIC, out[used++] = level > 1;
    for (size_t at = 0; at < size;) {
        size_t best = 0, distance = 0;
        for (size_t back = 1; level && back <= at && back <= (level == 3 ? WINDOW : 8u); back++) {
            size_t length = match_length(bytes, at, size, back);
            if (length > best) best = length, distance = back;
            if (best == 63) break;
        }
        if (level == 3 && best >= 3 && distance > 1 && match_length(bytes, at + 1, size, 1) > best + 1) best = 0;
        if (used + 4 > room) return NO_ROOM;
        if (best >= 3) {
            out[used++] = (distance == 1 ? RUN : MATCH) | best;
            out[used++] = distance == 1 ? bytes[at] : distance;
            open = 0;
        } else {
            if (!open || out[open] == 63) out[open = used++] = LITERALS;
            out[open]++, out[used++] = bytes[at], best = 1;
        }
        while (best--) sum += bytes[at++];
    }
    out[used++] = END;
    if (level > 1) out[used++] = sum;
    return used;
}

void unpacker_init(unpacker *self) {
    memset(self, 0, sizeof *self);
}

static int emit(unpacker *self, uint8_t byte, uint8_t *out, size_t room, size_t *made) {
    if (*made == room) return 0;
    self->window[self->total++ % WINDOW] = byte;
    if (self->is_delta) byte = self->previous += byte;
    self->sum += out[(*made)++] = byte;
    return 1;
}

int unpacker_feed(unpacker *self, const uint8_t *bytes, size_t size, uint8_t *out, size_t room, size_t *made) {
    if (!self || !bytes || !out || !made) return BAD_ARGUMENT;
    *made = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t byte = bytes[at];
        switch (self->stage) {
        case AT_MAGIC: self->stage = byte == MAGIC ? AT_FLAGS : BROKEN; break;
        case AT_FLAGS:
            self->is_summed = byte & 1, self->is_delta = byte & 2;
            self->stage = byte > 3 ? BROKEN : AT_TAG;
            break;
        case AT_TAG:
            self->left = byte & 63;
            if (byte == END) self->stage = self->is_summed ? AT_SUM : FINISHED;
            else if (byte > END || !self->left) self->stage = BROKEN;
            else self->stage = byte >= MATCH ? AT_DISTANCE : byte >= RUN ? AT_RUN_BYTE : IN_LITERALS;
            break;
        case IN_LITERALS:
            if (!emit(self, byte, out, room, made)) return NO_ROOM;
            if (--self->left == 0) self->stage = AT_TAG;
            break;
        case AT_RUN_BYTE:
            for (; self->left; self->left--)
                if (!emit(self, byte, out, room, made)) return NO_ROOM;
            self->stage = AT_TAG;
            break;
        case AT_DISTANCE:
            self->stage = byte == 0 || byte > WINDOW || byte > self->total ? BROKEN : AT_TAG;
            for (; self->stage == AT_TAG && self->left; self->left--)
                if (!emit(self, self->window[(self->total - byte) % WINDOW], out, room, made)) return NO_ROOM;
            break;
        case AT_SUM:
            if (byte != self->sum) return self->stage = BROKEN, BAD_SUM;
            self->stage = self->total > 300 && self->is_delta ? AT_MAGIC : FINISHED;
            break;
        default: return BAD_DATA;
        }
    }
    return self->stage == FINISHED ? DONE : self->stage == BROKEN ? BAD_DATA : MORE;
}
