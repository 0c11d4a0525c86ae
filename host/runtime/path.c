/* Records the path of a fresh process (see path.h) in the file that COVHOUND_PATH names. The file
 * is mapped into memory, so covhound can read the path however the process ends. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "path.h"

/* Decisions go here, where nobody reads them, before the file is mapped and in a forked child. */
static struct path unshared = {.most_decisions = UINT64_MAX};
static struct path *path = &unshared;

static void leave_to_parent(void) {
    path = &unshared;
}

/* This must run before replay.c hides the environment, which it does at priority 102. */
__attribute__((constructor(101))) static void share_path(void) {
    const char *name = getenv("COVHOUND_PATH");
    int file = name ? open(name, O_RDWR) : -1;
    void *shared = mmap(NULL, sizeof *path, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) abort();
    path = shared;
    close(file);
    pthread_atfork(NULL, NULL, leave_to_parent);
}

int covhound_decides(unsigned point, int outcome) {
    if (!note_decision(path, point, outcome)) raise(SIGKILL);
    return outcome;
}
