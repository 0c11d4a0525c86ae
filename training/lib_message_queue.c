/* A library: a queue of messages with priorities, over an allocator and a lock that it is given. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void *port_allocate(size_t size);
void port_free(void *block);
int port_lock(uint32_t patience);
void port_unlock(void);
uint32_t port_now(void);

enum { OK, INVALID = -1, FULL = -2, EMPTY = -3, BUSY = -4, NO_MEMORY = -5, TOO_SMALL = -6 };
enum { OVERWRITES = 1, MERGES = 2, LARGEST = 48 };

struct message {
    struct message *next;
    uint32_t deadline;
    uint8_t topic, priority, size, bytes[LARGEST];
};

typedef struct queue {
    struct message *first;
    unsigned count, capacity, flags, dropped, is_paused;
} queue;

queue *queue_create(unsigned capacity, unsigned flags) {
    if (capacity == 0 || capacity > 12 || flags > (OVERWRITES | MERGES)) return NULL;
    queue *made = port_allocate(sizeof *made);
    if (made) *made = (queue){.capacity = capacity, .flags = flags};
    return made;
}

static void drop(queue *self, struct message **link) {
    struct message *gone = *link;
    *link = gone->next;
    port_free(gone);
    self->count--;
}

static int make_room(queue *self, uint8_t priority) {
    if (self->count < self->capacity) return OK;
    if (!(self->flags & OVERWRITES)) return FULL;
    struct message **last = &self->first;
    while ((*last)->next) last = &(*last)->next;
    if ((*last)->priority > priority) return FULL;
    drop(self, last);
    if (++self->dropped == 5) self->is_paused = 1;
    return OK;
}

static int merge(queue *self, uint8_t topic, const uint8_t *bytes, size_t size) {
    for (struct message *each = self->first; each; each = each->next) {
        if (each->topic != topic || each->size + size > LARGEST) continue;
        if (each->size && size && each->bytes[each->size - 1] == bytes[0]) continue;
        memcpy(each->bytes + each->size, bytes, size);
        each->size += size;
        return 1;
    }
    return 0;
}

int queue_send(queue *self, uint8_t topic, uint8_t priority, const uint8_t *bytes, size_t size, uint32_t life) {
    if (!self || (!bytes && size) || size > LARGEST || priority > 7) return INVALID;
    if (self->is_paused && priority < 7) return BUSY;
    if (port_lock(life) != 0) return BUSY;
    int result = OK;
    if (!(self->flags & MERGES) || !size || !merge(self, topic, bytes, size)) {
        result = make_room(self, priority);
        struct message *made = result == OK ? port_allocate(sizeof *made) : NULL;
        if (made) {
            struct message **link = &self->first;
            while (*link && (*link)->priority >= priority) link = &(*link)->next;
            *made = (struct message){*link, life ? port_now() + life : 0, topic, priority, size, {0}};
            if (size) memcpy(made->bytes, bytes, size);
            *link = made;
            self->count++;
        } else if (result == OK) {
            result = NO_MEMORY;
        }
    }
    port_unlock();
    return result;
}

int queue_receive(queue *self, int topic, uint8_t *buffer, size_t room) {
    if (!self || !buffer) return INVALID;
    if (port_lock(0) != 0) return BUSY;
    int result = EMPTY, skipped = 0;
    for (struct message **link = &self->first; *link && result == EMPTY;) {
        struct message *each = *link;
        if (each->deadline && (int32_t)(port_now() - each->deadline) > 0) {
            drop(self, link);
        } else if (topic >= 0 && each->topic != topic) {
            if (++skipped > 3 && each->priority < 7) each->priority++;
            link = &each->next;
        } else if (each->size > room) {
            result = TOO_SMALL;
        } else {
            memcpy(buffer, each->bytes, result = each->size);
            drop(self, link);
        }
    }
    if (self->is_paused && self->count == 0) self->is_paused = self->dropped = 0;
    port_unlock();
    return result;
}

int queue_move(queue *from, queue *to) {
    int moved = 0;
    while (from && to && from != to && from->first) {
        struct message *each = from->first;
        if (queue_send(to, each->topic, each->priority, each->bytes, each->size, 0) != OK) return moved ? moved : FULL;
        drop(from, &from->first);
        if (++moved == 6) break;
    }
    return moved;
}

void queue_destroy(queue *self) {
    while (self && self->first) drop(self, &self->first);
    if (self) port_free(self);
}
