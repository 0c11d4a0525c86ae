/* Virtual time: sleeps return at once, and move the clocks on. It rests on two functions that are
 * defined below it. */
#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

/* What a clock shows, in nanoseconds. */
static int64_t read_clock(clockid_t clock);
/* Moves the clocks on without waiting. */
static void pass_time(int64_t nanoseconds);

unsigned hook_sleep(unsigned seconds) {
    pass_time(seconds * SECOND);
    return 0;
}

int hook_usleep(useconds_t microseconds) {
    pass_time(microseconds * INT64_C(1000));
    return 0;
}

int hook_nanosleep(const struct timespec *span, struct timespec *left) {
    (void)left;
    if (span->tv_sec < 0 || span->tv_nsec < 0 || span->tv_nsec >= SECOND) {
        errno = EINVAL;
        return -1;
    }
    pass_time((span->tv_sec > INT32_MAX ? INT32_MAX : span->tv_sec) * SECOND + span->tv_nsec);
    return 0;
}

int hook_thrd_sleep(const struct timespec *span, struct timespec *left) {
    return hook_nanosleep(span, left) ? -2 : 0;
}

int hook_clock_nanosleep(clockid_t clock, int flags, const struct timespec *span,
                         struct timespec *left) {
    int64_t wait;
    if (!(flags & TIMER_ABSTIME)) return hook_nanosleep(span, left) ? errno : 0;
    wait = span->tv_sec * SECOND + span->tv_nsec - read_clock(clock);
    if (wait > 0) pass_time(wait);
    return 0;
}

/* With no descriptor to wait for, `select` and `poll` are sleeps. */
int hook_select(int count, fd_set *reading, fd_set *writing, fd_set *failing,
                struct timeval *most) {
    struct timespec span = {0, 0};
    if (most)
        span = (struct timespec){most->tv_sec + most->tv_usec / 1000000,
                                 most->tv_usec % 1000000 * 1000};
    if (most && (count == 0 || !(reading || writing || failing)))
        return hook_nanosleep(&span, NULL);
    return pselect(count, reading, writing, failing, most ? &span : NULL, NULL);
}

int hook_poll(struct pollfd *descriptors, nfds_t count, int milliseconds) {
    struct timespec span = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    /* This system call takes two longs, however wide time_t is. */
    long limit[2] = {(long)span.tv_sec, span.tv_nsec};
    if (count == 0 && milliseconds >= 0) return hook_nanosleep(&span, NULL);
    return (int)syscall(SYS_ppoll, descriptors, count, milliseconds < 0 ? NULL : limit, NULL, 0);
}

time_t hook_time(time_t *result) {
    time_t now = read_clock(CLOCK_REALTIME) / SECOND;
    if (result) *result = now;
    return now;
}

int hook_clock_gettime(clockid_t clock, struct timespec *result) {
    int64_t now = read_clock(clock);
    *result = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}

int hook_timespec_get(struct timespec *result, int base) {
    hook_clock_gettime(CLOCK_REALTIME, result);
    return base;
}

static void store_time(struct timeval *result, int64_t now) {
    if (result) *result = (struct timeval){now / SECOND, now % SECOND / 1000};
}

int hook_gettimeofday(struct timeval *result, void *zone) {
    (void)zone;
    store_time(result, read_clock(CLOCK_REALTIME));
    return 0;
}

clock_t hook_clock(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC);
}
