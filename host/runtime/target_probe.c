/* Asks a cross compiler about its target. It is only compiled, and never linked or run.
 * host/src/frontend/project/target/probe.rs finds the array in the object by its first letters, and
 * reads the answers in this order. */

#if defined __has_include
#if __has_include(<time.h>)
#include <time.h>
#define TIME_SIZE sizeof(time_t)
#endif
#endif
/* A compiler may be installed without its C library. */
#ifndef TIME_SIZE
#define TIME_SIZE 0
#endif

#ifdef __linux__
#define HAS_LINUX 1
#else
#define HAS_LINUX 0
#endif

enum small { ONLY_VALUE };

struct padded {
    char first;
    long long wide;
};

const struct {
    char mark[16];
    unsigned char sizes[8], wide_alignment, answers[5];
} covhound_target = {
    "covhound target",
    {sizeof(int), sizeof(long), sizeof(void *), sizeof(double), sizeof(long double),
     sizeof(__WCHAR_TYPE__), sizeof(__INT_FAST8_TYPE__), TIME_SIZE},
    __builtin_offsetof(struct padded, wide),
    {(char)-1 > 0, sizeof(enum small) == 1, __FLT_EVAL_METHOD__ == 2,
     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, HAS_LINUX},
};
