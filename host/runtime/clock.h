/* Virtual time: the subject's sleeps and clocks, on top of two functions of the including file. */
#include <errno.h>
#include <stdint.h>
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
    if (span->tv_sec < 0 || span->tv_nsec < 0 || span->tv_nsec >= SECOND) return nanosleep(span, NULL);
    pass_time((span->tv_sec > INT32_MAX ? INT32_MAX : span->tv_sec) * SECOND + span->tv_nsec);
    return 0;
}

int hook_clock_nanosleep(clockid_t clock, int flags, const struct timespec *span, struct timespec *left) {
    if (!(flags & TIMER_ABSTIME)) return hook_nanosleep(span, left) ? errno : 0;
    int64_t wait = span->tv_sec * SECOND + span->tv_nsec - read_clock(clock);
    if (wait > 0) pass_time(wait);
    return 0;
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

int hook_gettimeofday(struct timeval *result, void *zone) {
    (void)zone;
    int64_t now = read_clock(CLOCK_REALTIME);
    if (result) *result = (struct timeval){now / SECOND, now % SECOND / 1000};
    return 0;
}

clock_t hook_clock(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID) / (SECOND / CLOCKS_PER_SEC); }
