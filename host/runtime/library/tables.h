/* How a unit describes its functions to the driver. frontend/c/library/tables.rs writes these. */
#include "stubs.h"

enum {
    COVHOUND_OPAQUE, COVHOUND_VOID, COVHOUND_BOOL, COVHOUND_SIGNED, COVHOUND_UNSIGNED, COVHOUND_REAL,
    COVHOUND_POINTER, COVHOUND_ARRAY, COVHOUND_STRUCT, COVHOUND_UNION, COVHOUND_FUNCTION, COVHOUND_STREAM
};

enum {
    /* Of a type. */
    COVHOUND_CHAR = 1, COVHOUND_TO_CONST = 2, COVHOUND_HAS_POINTERS = 4, COVHOUND_HANDLED = 8,
    /* Of a slot. */
    COVHOUND_NULLABLE = 1, COVHOUND_INDEXED = 2, COVHOUND_LENGTH = 4, COVHOUND_RANGED = 8,
    COVHOUND_INTERNAL = 16, COVHOUND_REGISTER = 32,
    /* Of a function, which may be internal too. */
    COVHOUND_INITIALISES = 1, COVHOUND_RELEASES = 2, COVHOUND_ENDLESS = 4, COVHOUND_SETS_UP = 8,
    COVHOUND_HAS_STATE = 32, COVHOUND_INSPECTS_ADDRESSES = 64, COVHOUND_FOLLOWS_REGISTER = 128
};

struct covhound_type {
    int kind, flags;
    unsigned long size;
    /* Around a name, they declare it. `before` is null if C has no name for the type. */
    const char *before, *after;
    /* `identity` is the same for all of a type's names. */
    int identity, target;
    /* Its members or enumerators among the slots, or the length of an array. */
    int first, count;
    void (*stand_in)(void);
    const char *stand_in_name;
};

/* A parameter, a member, an enumerator or a global. */
struct covhound_slot {
    const char *name;
    /* For a test's variable that holds it, or what it points to. */
    const char *variable;
    int type, flags;
    /* The sibling that holds its length, or else the length that it is declared with. */
    int length_slot, length;
    /* In bits. For an enumerator, its value. */
    long long offset;
    int width;
    long double least, most;
    const volatile void *address;
};

struct covhound_function {
    const char *name;
    void (*call)(void **arguments, void *result);
    int flags, result, first, count;
    /* The type that it gives a new object of, or -1. */
    int makes;
    /* The slots of the globals that it reads, up to a -1. */
    const int *reads;
};

struct covhound_unit {
    const struct covhound_type *types;
    const struct covhound_slot *slots;
    const struct covhound_function *functions;
    int function_count, first_global, global_count, allocates, depth, revision;
    const char *result_name;
};
