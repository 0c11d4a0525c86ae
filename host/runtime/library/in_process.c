/* The driver in a fresh process. */
#include "driver.c"

#include <unistd.h>

static int junk;

/* Before replay.c hides the environment. */
__attribute__((constructor(101))) static void read_junk(void) {
    const char *text = getenv("COVHOUND_DISTURB");
    junk = text ? atoi(text) : 0;
}

int covhound_is_observed(void) { return 1; }

void covhound_write(const char *text) {
    for (ssize_t written; *text && (written = write(1, text, strlen(text))) > 0;) text += written;
}

void *covhound_scratch(void) { return malloc(SCRATCH_ROOM); }
int covhound_next_byte(void) { return getchar(); }
void *covhound_place(size_t size) { return calloc(1, size); }
void *covhound_allocate(size_t size, void *caller) { return (void)caller, malloc(size); }
void covhound_release(void *block, void *caller) { (void)caller, free(block); }
int covhound_junk(void) { return junk; }
void covhound_doubt(void) {}
void covhound_guess(void) {}
void covhound_may_wait(void) {}
void covhound_finish(void) { exit(0); }

void covhound_reject(void) {
    covhound_write("/* The arguments no longer fit. */\n");
    _exit(REJECTED);
}
