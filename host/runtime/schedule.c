/* The order in which threads and child processes get to run is not fixed, but is nearly always the
 * same on one machine. A disturbed run forces an order, so that output which depends on it shows as
 * varying.
 *
 * These functions stand in for libc's in the whole process, so they also see the threads of C++ and
 * OpenMP. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

bool covhound_varies(void);

/* Later ones are left alone, so that a run does not take long. */
enum { MOST_ORDERED = 6, TURN_MICROSECONDS = 2000 };

/* With an odd disturbance each child runs before its parent goes on. With an even one the children
 * run last, in reverse. */
static bool children_go_first;
static int children;

static int next_child(void) {
    return __atomic_fetch_add(&children, 1, __ATOMIC_RELAXED);
}

static void hold_parent(int child) {
    if (child < MOST_ORDERED && covhound_varies() && children_go_first) usleep(TURN_MICROSECONDS);
}

static void hold_child(int child) {
    if (child < MOST_ORDERED && covhound_varies() && !children_go_first)
        usleep((MOST_ORDERED - child) * TURN_MICROSECONDS);
}

static void hold_after_fork(void) {
    hold_parent(next_child());
}
static void hold_forked(void) {
    hold_child(next_child());
}

/* Before replay.c hides the environment. */
__attribute__((constructor(101))) static void choose_order(void) {
    const char *disturbance = getenv("COVHOUND_DISTURB");
    if (!disturbance) return;
    children_go_first = atoi(disturbance) % 2;
    pthread_atfork(NULL, hold_after_fork, hold_forked);
}

struct start {
    void *(*function)(void *);
    void *argument;
    int child;
};

static void *start_in_turn(void *given) {
    struct start start = *(struct start *)given;
    free(given);
    hold_child(start.child);
    return start.function(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument) {
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    int child = next_child();
    *start = (struct start){function, argument, child};
    int error = create(thread, attributes, start_in_turn, start);
    hold_parent(child);
    return error;
}

/* In glibc a C11 thread is a POSIX thread whose result is read as an int. */
int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    return pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))function, argument)
               ? thrd_error
               : thrd_success;
}
