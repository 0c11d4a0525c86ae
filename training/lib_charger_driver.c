/* A library: the driver of a battery charger, whose registers lie behind a bus that can fail. */
#include <stddef.h>
#include <stdint.h>

int bus_read(uint8_t reg, uint8_t *bytes, size_t size);
int bus_write(uint8_t reg, const uint8_t *bytes, size_t size);
void wait_ms(unsigned milliseconds);

enum { REG_ID = 0x0f, REG_CONTROL = 0x10, REG_LIMITS = 0x12, REG_STATUS = 0x20, REG_SAMPLES = 0x22, REG_TRIM = 0x40 };
enum { OK, E_BUS = -1, E_NULL = -2, E_CHIP = -3, E_RANGE = -4, E_STATE = -5, E_TIMEOUT = -6, E_FAULT = -7 };
enum mode { UNKNOWN, IDLE, TRICKLE, FAST, TOP_UP, FAULTED };

typedef struct charger {
    enum mode mode;
    uint8_t revision, faults;
    int8_t trim;
    uint16_t millivolts, milliamps;
} charger;

struct sample {
    int millivolts, milliamps, celsius;
};

static int change_bits(uint8_t reg, uint8_t mask, uint8_t bits) {
    uint8_t old, new;
    if (bus_read(reg, &old, 1) != 0) return E_BUS;
    new = (old & ~mask) | bits;
    return new != old && bus_write(reg, &new, 1) != 0 ? E_BUS : OK;
}

static int wait_until_clear(uint8_t reg, uint8_t mask) {
    for (int tries = 0; tries < 5; tries++) {
        uint8_t value;
        if (bus_read(reg, &value, 1) != 0) return E_BUS;
        if (!(value & mask)) return OK;
        wait_ms(2);
    }
    return E_TIMEOUT;
}

int charger_init(charger *self) {
    uint8_t id[2], trim[2];
    if (!self) return E_NULL;
    *self = (charger){0};
    if (bus_read(REG_ID, id, 2) != 0) return E_BUS;
    if (id[0] != 0x6c || (id[1] & 0xf0) != 0x20) return E_CHIP;
    self->revision = id[1] & 0x0f;
    int status = change_bits(REG_CONTROL, 0x80, 0x80);
    if (status == OK) status = wait_until_clear(REG_CONTROL, 0x80);
    if (status != OK) return status;
    if (self->revision >= 3) {
        if (bus_read(REG_TRIM, trim, 2) != 0) return E_BUS;
        if ((trim[0] ^ trim[1]) == 0xff) self->trim = trim[0];
    }
    self->mode = IDLE;
    return OK;
}

int charger_set_limits(charger *self, uint16_t millivolts, uint16_t milliamps) {
    if (!self) return E_NULL;
    if (self->mode != IDLE && self->mode != TRICKLE) return E_STATE;
    if (millivolts < 3500 || millivolts > 4440 || millivolts % 20) return E_RANGE;
    if (milliamps < 64 || milliamps > (self->revision < 2 ? 1500 : 3000)) return E_RANGE;
    uint8_t limits[2] = {(millivolts - 3500) / 20, milliamps / 64}, check[2];
    if (bus_write(REG_LIMITS, limits, 2) != 0 || bus_read(REG_LIMITS, check, 2) != 0) return E_BUS;
    if (check[0] != limits[0] || check[1] != limits[1]) return E_CHIP;
    self->millivolts = millivolts, self->milliamps = milliamps;
    return OK;
}

int charger_sample(charger *self, struct sample *sample) {
    uint8_t raw[5];
    if (!self || !sample) return E_NULL;
    if (self->mode == UNKNOWN) return E_STATE;
    int status = wait_until_clear(REG_STATUS, 0x01);
    if (status != OK) return status;
    if (bus_read(REG_SAMPLES, raw, sizeof raw) != 0) return E_BUS;
    *sample = (struct sample){(raw[0] << 8 | raw[1]) / 8 + self->trim, (int16_t)(raw[2] << 8 | raw[3]) / 4, raw[4] - 40};
    if (sample->millivolts < 0) sample->millivolts = 0;
    return OK;
}

int charger_poll(charger *self) {
    struct sample now;
    int status = charger_sample(self, &now);
    if (status != OK) return status;
    if (!self->millivolts || self->mode == FAULTED) return E_STATE;
    enum mode next = self->mode;
    if (now.celsius > 55 || now.celsius < -5 || now.millivolts > self->millivolts + 100)
        next = ++self->faults >= 3 ? FAULTED : IDLE;
    else if (self->mode == IDLE && now.millivolts < self->millivolts - 150)
        next = now.millivolts < 3000 || now.celsius < 10 ? TRICKLE : FAST;
    else if (self->mode == TRICKLE && now.millivolts >= 3000 && now.celsius >= 10)
        next = FAST;
    else if (self->mode == FAST && now.millivolts >= self->millivolts - 10)
        next = TOP_UP;
    else if (self->mode == TOP_UP && now.milliamps >= 0 && now.milliamps < self->milliamps / 10)
        next = IDLE, self->faults = 0;
    if (next != self->mode && (status = change_bits(REG_CONTROL, 0x07, next)) != OK) return status;
    self->mode = next;
    return next == FAULTED ? E_FAULT : OK;
}

int charger_clear_fault(charger *self, uint32_t key) {
    if (!self) return E_NULL;
    if (self->mode != FAULTED) return E_STATE;
    if (key != 0x5afe0000u + self->millivolts) return E_RANGE;
    int status = change_bits(REG_STATUS, 0xf0, 0);
    if (status == OK) self->mode = IDLE, self->faults = 0;
    return status;
}
