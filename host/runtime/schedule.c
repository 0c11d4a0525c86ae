/* Forces an order on the threads and child processes of a disturbed run (see replay.c).
 *
 * Their order is not fixed, but on one machine it is nearly always the same. Forcing other orders
 * makes output that depends on it vary, so that no test comes to expect it.
 *
 * These functions are not hooks. They replace libc's in the whole process, so that they also see
 * the threads that C++ and OpenMP start. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <threads.h>
#include <unistd.h>

/* variation.c defines this. */
bool covhound_varies(void);

/* Only the first few children are ordered, so that the delays do not add up to a long run. */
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

/* This must run before replay.c hides the environment, which it does at priority 102. */
__attribute__((constructor(101))) static void choose_order(void) {
    const char *disturbance = getenv("COVHOUND_DISTURB");
    if (!disturbance) return;
    children_go_first = atoi(disturbance) % 2;
    pthread_atfork(NULL, hold_after_fork, hold_forked);
}

/* What a new thread is to run, and its number among the children. */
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
    *start = (struct start){.function = function, .argument = argument, .child = child};
    int error = create(thread, attributes, start_in_turn, start);
    hold_parent(child);
    return error;
}

/* In glibc a C11 thread is a POSIX thread whose result is read as an int. */
int thrd_create(thrd_t *thread, thrd_start_t function, void *argument) {
    /* The cast through void (*)(void) tells gcc that the change of type is meant. */
    void *(*posix_function)(void *) = (void *(*)(void *))(void (*)(void))function;
    int error = pthread_create(thread, NULL, posix_function, argument);
    return error ? thrd_error : thrd_success;
}
