/* What the driver needs of a worker or of a fresh process. */
#include <stddef.h>
#include <stdio.h>

#include "../conventions.h"

enum { SCRATCH_ROOM = 16 << 20, LARGEST_OBJECT = 1 << 16 };

/* Whether anyone reads the transcript. Most runs of a search make none. */
int covhound_is_observed(void);
void covhound_write(const char *text);
void *covhound_scratch(void);

int covhound_has_value(void);
int covhound_next_byte(void);

/* What a call found on stdin, and how much of that it took. It is empty if the call did not look. */
struct stdin_use {
    const char *bytes;
    size_t size, taken;
};

/* These surround an observed call. The first gives the stream for its stdout, whose bytes go to `keep_output`. */
FILE *covhound_begin_call(cookie_write_function_t *keep_output);
struct stdin_use covhound_end_call(FILE *output, cookie_write_function_t *keep_output);

/* Zeroed memory for an argument, beyond whose end an access is noticed. Only its `alignment` can be relied on. */
void *covhound_place(size_t size, size_t alignment);
void *covhound_allocate(size_t size, void *caller);
void covhound_release(void *block, void *caller);
/* What unused memory holds in this run. */
int covhound_junk(void);

/* The run makes a test of last resort. */
void covhound_doubt(void);
/* An argument may be one that no caller would give, so a crash or a hang is no finding. */
void covhound_guess(void);
/* It may poll a register that never changes here, so a hang is no finding. */
void covhound_may_wait(void);
/* The run is neither a test nor a finding. */
__attribute__((noreturn)) void covhound_reject(void);
__attribute__((noreturn)) void covhound_finish(void);
