/* What conventions.c needs from whoever supplies the values: values.c, or a search worker. */
#ifndef COVHOUND_CONVENTIONS_H
#define COVHOUND_CONVENTIONS_H

#include <stddef.h>

/* A scalar kind is a size in bytes and a class. The last two bits place an element in an object. */
enum {
    KIND_SIZE = 0x0f,
    KIND_UNSIGNED = 0x00,
    KIND_SIGNED = 0x10,
    KIND_REAL = 0x20,
    KIND_BOOL = 0x30,
    KIND_CLASS = 0x30,
    KIND_OPENS_OBJECT = 0x40,
    KIND_INSIDE_OBJECT = 0x80,
};

/* These three end the program with status 0 when the values have run out. */
long long covhound_integer(int kind, void *caller);
double covhound_real(int kind, void *caller);
void covhound_object(void *object, size_t size, int element_kind, int is_integer, void *caller);

__attribute__((noreturn)) void covhound_assumption_failed(void);
__attribute__((noreturn)) void covhound_error_reached(void *caller);

#endif
