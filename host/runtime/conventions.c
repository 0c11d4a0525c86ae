/* Defines the input, assume and error functions that the subject names in subject.def. */
#include "conventions.h"

#define CALLER __builtin_return_address(0)

#define INTEGER(name, type, kind) \
    type name(void) { \
        return (type)covhound_integer(kind, CALLER); \
    }
#define REAL(name, type, kind) \
    type name(void) { \
        return (type)covhound_real(kind, CALLER); \
    }
#define ASSUME(name, type) \
    void name(type condition) { \
        if (!condition) covhound_assumption_failed(); \
    }
#define ERROR(name) \
    void name(void) { \
        covhound_error_reached(CALLER); \
    }
#define IGNORED(name) \
    void name(void) {}

/* KLEE passes no type, so subject.def lists the type of each object by its label and size. */
#define OBJECTS(name, list) \
    void name(void *object, size_t size, const char *label) { \
        int is_integer = size == 1 || size == 2 || size == 4 || size == 8; \
        int kind = is_integer ? KIND_SIGNED | (int)size : 1; \
        (void)label; \
        list covhound_object(object, size, kind, is_integer, CALLER); \
    }
#define OBJECT(its_label, its_size, its_kind, its_an_integer) \
    if ((its_size ? size == its_size : size % (its_kind & KIND_SIZE) == 0) && label && \
        __builtin_strcmp(label, its_label) == 0) { \
        kind = its_kind; \
        is_integer = its_an_integer; \
    }

#include "subject.def"
