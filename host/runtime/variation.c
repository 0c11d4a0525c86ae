/* Hooks for what differs from one machine, user or run to the next. This is a part of replay.c.
 *
 * An undisturbed run gets libc's answers. A disturbed run gets made-up ones, so that output which
 * depends on them varies, and no test comes to expect it. The made-up numbers are arbitrary: they
 * only have to be plausible, and to change with `disturbance`. */
#include <dirent.h>
#include <locale.h>
#include <pwd.h>
#include <sched.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <wchar.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The file to create once the subject has asked for something that varies. */
static const char *consulted_mark;
/* Whether a disturbed run has read something that could be a seed, such as the time or its id. */
static bool has_consulted_chance;
/* The magnitude that strcmp and its like are to return, or 0 to leave it to libc. */
static int order_size;

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static void start_variation(void) {
    const char *order = getenv("COVHOUND_ORDER_SIZE");
    order_size = order ? atoi(order) : 0;
    consulted_mark = getenv("COVHOUND_CONSULTED");
    if (!disturbance) return;
    /* A test runner may leave descriptors open, which changes the numbers that new ones get. */
    for (int left = 1 + disturbance % 3; left > 0; left--)
        open("/dev/null", O_RDWR);
    umask(disturbance % 2 ? 077 : 002);
    /* Earlier allocations decide the address and the alignment of the subject's blocks. Each of
     * these sizes takes a chunk of another size from glibc. */
    static void *volatile padding;
    padding = malloc(24 + 16 * (disturbance % 8));
    (void)padding;
}

/* A hook calls this to learn whether it should make up its answer. If so, the mark is created. That
 * asks covhound for more disturbed runs, since a single one may match the undisturbed by luck. */
bool covhound_varies(void) {
    if (!disturbance) return false;
    int error = errno;
    if (consulted_mark) close(open(consulted_mark, O_WRONLY | O_CREAT, 0600));
    consulted_mark = NULL;
    errno = error;
    return true;
}

static void consult_chance(void) {
    has_consulted_chance = covhound_varies();
}

/* ---- The user ---- */

static uid_t other_id(void) {
    static const uid_t ids[] = {0, 1000, 65534, 1, 501};
    return ids[disturbance % COUNT(ids)];
}

uid_t hook_getuid(void) {
    return covhound_varies() ? other_id() : getuid();
}

uid_t hook_geteuid(void) {
    return hook_getuid();
}

gid_t hook_getgid(void) {
    return covhound_varies() ? other_id() : getgid();
}

gid_t hook_getegid(void) {
    return hook_getgid();
}

int hook_getgroups(int room, gid_t *groups) {
    return covhound_varies() ? disturbance % 2 : getgroups(room, groups);
}

char *hook_getlogin(void) {
    return covhound_varies() ? (disturbance % 2 ? "somebody" : NULL) : getlogin();
}

struct passwd *hook_getpwuid(uid_t user) {
    static struct passwd other = {
        .pw_name = "somebody",
        .pw_passwd = "x",
        .pw_uid = 0,
        .pw_gid = 0,
        .pw_gecos = "",
        .pw_dir = "/home/somebody",
        .pw_shell = "/bin/ksh",
    };
    if (!covhound_varies()) return getpwuid(user);
    other.pw_gid = user;
    other.pw_uid = user;
    return &other;
}

/* ---- The machine ---- */

static int other_cores(void) {
    static const int cores[] = {1, 2, 3, 4, 8, 16, 64, 256};
    return cores[disturbance % COUNT(cores)];
}

/* What another machine has in place of `amount`: from a sixteenth to sixteen times as much. */
static unsigned long scaled(unsigned long amount) {
    return amount / 16 * other_cores() + disturbance;
}

int hook_get_nprocs(void) {
    return covhound_varies() ? other_cores() : get_nprocs();
}

int hook_get_nprocs_conf(void) {
    return covhound_varies() ? other_cores() : get_nprocs_conf();
}

/* This is std::thread::hardware_concurrency. */
unsigned hook__ZNSt6thread20hardware_concurrencyEv(void) {
    return hook_get_nprocs();
}

int hook_sched_getcpu(void) {
    return covhound_varies() ? other_cores() - 1 : sched_getcpu();
}

long hook_get_phys_pages(void) {
    return covhound_varies() ? (long)scaled(get_phys_pages()) : get_phys_pages();
}

int hook_sched_getaffinity(pid_t process, size_t size, cpu_set_t *cores) {
    int status = sched_getaffinity(process, size, cores);
    if (status != 0 || !covhound_varies()) return status;
    CPU_ZERO_S(size, cores);
    for (int core = 0; core < other_cores(); core++)
        CPU_SET_S(core, size, cores);
    return 0;
}

long hook_sysconf(int name) {
    long value = sysconf(name);
    if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF)
        return covhound_varies() ? other_cores() : value;
    bool is_cache = name >= _SC_LEVEL1_ICACHE_SIZE && name <= _SC_LEVEL4_CACHE_LINESIZE;
    bool is_memory = name == _SC_PHYS_PAGES || name == _SC_AVPHYS_PAGES;
    bool is_limit = name == _SC_OPEN_MAX || name == _SC_CHILD_MAX || name == _SC_ARG_MAX;
    if ((is_cache || is_memory || is_limit) && covhound_varies()) return scaled(labs(value));
    return value;
}

int hook_getrlimit(int resource, struct rlimit *limit) {
    int status = getrlimit(resource, limit);
    if (status == 0 && covhound_varies()) {
        limit->rlim_max = scaled(limit->rlim_cur);
        limit->rlim_cur = limit->rlim_max;
    }
    return status;
}

int hook_sysinfo(struct sysinfo *facts) {
    int status = sysinfo(facts);
    if (status != 0 || !covhound_varies()) return status;
    facts->uptime = scaled(facts->uptime);
    facts->totalram = scaled(facts->totalram);
    facts->freeram = scaled(facts->freeram);
    facts->freeswap = scaled(facts->totalswap);
    facts->totalswap = facts->freeswap;
    facts->procs = scaled(facts->procs);
    return 0;
}

int hook_statvfs(const char *path, struct statvfs *facts) {
    int status = statvfs(path, facts);
    if (status != 0 || !covhound_varies()) return status;
    facts->f_blocks = scaled(facts->f_blocks);
    /* The shift makes some disks nearly full. */
    facts->f_bavail = scaled(facts->f_bavail) >> (disturbance % 32);
    facts->f_bfree = facts->f_bavail;
    return 0;
}

int hook_uname(struct utsname *names) {
    int status = uname(names);
    if (status != 0 || !covhound_varies()) return status;
    snprintf(names->nodename, sizeof names->nodename, "host-%d", disturbance);
    snprintf(names->release, sizeof names->release, "%d.%d.0", 3 + disturbance % 7, disturbance);
    snprintf(names->version, sizeof names->version, "#%d", disturbance);
    return 0;
}

int hook_gethostname(char *name, size_t room) {
    if (!covhound_varies()) return gethostname(name, room);
    int length = snprintf(name, room, "%.*s", disturbance, "host-with-a-long-name.example.org");
    if (length < (int)room) return 0;
    errno = ENAMETOOLONG;
    return -1;
}

/* Another machine may lack any locale but C, or have one that this one lacks. */
char *hook_setlocale(int category, const char *name) {
    bool is_everywhere = !name || !strcmp(name, "C") || !strcmp(name, "POSIX");
    /* An empty name stands for the environment's locale, which is C unless a variable is set. */
    if (name && !*name) is_everywhere = !getenv("LC_ALL") && !getenv("LANG") && !getenv("LC_CTYPE");
    if (is_everywhere || !covhound_varies()) return setlocale(category, name);
    return disturbance % 2 ? NULL : setlocale(category, "C.UTF-8");
}

/* ---- The process ---- */

pid_t hook_getpid(void) {
    consult_chance();
    return getpid();
}

pid_t hook_getppid(void) {
    return getppid() + (covhound_varies() ? disturbance : 0);
}

clock_t hook_times(struct tms *spent) {
    clock_t now = times(spent);
    if (spent && covhound_varies()) {
        spent->tms_stime = disturbance;
        spent->tms_utime = disturbance;
    }
    return now;
}

int hook_getrusage(int whose, struct rusage *spent) {
    int status = getrusage(whose, spent);
    if (status != 0 || !covhound_varies()) return status;
    spent->ru_stime.tv_sec = disturbance;
    spent->ru_utime.tv_sec = disturbance;
    spent->ru_maxrss = scaled(spent->ru_maxrss);
    return 0;
}

/* ---- Random numbers ---- */

/* Twenty runs seldom meet an outcome that has one chance in a hundred. So the runs with these three
 * disturbances draw extreme numbers in place of random ones. */
enum { ALL_LOW = 1, ALL_HIGH, HIGHEST_REMAINDERS };
/* Later draws are left alone, so that a loop which draws until it gets a new number can end. */
enum { MOST_EXTREME_DRAWS = 64 };
/* This is a multiple of 1,000 and of every number up to 16. A draw of one less gives the highest
 * possible result in `rand() % 6`, `rand() % 100` and the like. */
#define COMMON_MULTIPLE (720720u * 2000)

/* A generator with a constant seed gives the same numbers everywhere, and is left alone. A seed is
 * taken to vary if the subject had read the time, its id or the like before it set the seed. */
static bool is_seeded_by_chance;

/* Returns `drawn`, or this run's extreme for a generator whose highest number is `most`. */
static uint32_t or_extreme(uint32_t drawn, uint32_t most) {
    static int draws;
    if (!covhound_varies() || disturbance > HIGHEST_REMAINDERS) return drawn;
    draws++;
    if (draws > MOST_EXTREME_DRAWS) return drawn;
    if (disturbance == ALL_LOW) return 0;
    return disturbance == ALL_HIGH ? most : COMMON_MULTIPLE - 1;
}

void hook_srand(unsigned seed) {
    is_seeded_by_chance = has_consulted_chance;
    srand(seed);
}

void hook_srandom(unsigned seed) {
    hook_srand(seed);
}

int hook_rand(void) {
    return is_seeded_by_chance ? (int)or_extreme(rand(), RAND_MAX) : rand();
}

long hook_random(void) {
    return hook_rand();
}

int hook_rand_r(unsigned *seed) {
    return has_consulted_chance ? (int)or_extreme(rand_r(seed), RAND_MAX) : rand_r(seed);
}

void hook_srand48(long seed) {
    is_seeded_by_chance = has_consulted_chance;
    srand48(seed);
}

long hook_lrand48(void) {
    return is_seeded_by_chance ? (long)or_extreme(lrand48(), INT32_MAX) : lrand48();
}

double hook_drand48(void) {
    return is_seeded_by_chance ? hook_lrand48() / (INT32_MAX + 1.0) : drand48();
}

ssize_t hook_getrandom(void *bytes, size_t size, unsigned flags) {
    ssize_t given = getrandom(bytes, size, flags);
    consult_chance();
    /* The 1 is no extreme, so getting it back means that the bytes stay as they are. */
    uint32_t filler = or_extreme(1, UINT32_MAX);
    if (given > 0 && (filler == 0 || filler == UINT32_MAX)) memset(bytes, (uint8_t)filler, given);
    return given;
}

int hook_getentropy(void *bytes, size_t size) {
    return hook_getrandom(bytes, size, 0) < 0 ? -1 : 0;
}

void hook_arc4random_buf(void *bytes, size_t size) {
    hook_getrandom(bytes, size, 0);
}

uint32_t hook_arc4random(void) {
    uint32_t drawn = 0;
    hook_getrandom(&drawn, sizeof drawn, 0);
    return or_extreme(drawn, UINT32_MAX);
}

/* This is how std::random_device draws. */
unsigned hook__ZNSt13random_device9_M_getvalEv(void) {
    return hook_arc4random();
}

uint32_t hook_arc4random_uniform(uint32_t bound) {
    return bound ? hook_arc4random() % bound : 0;
}

/* ---- Files ---- */

/* Returns the path to use in place of `path`. On another machine a system file may be missing or
 * hold something else, so a disturbed run finds it missing or empty. */
static const char *varied_path(const char *path) {
    static const char *const everywhere[] = {"/dev/null", "/dev/zero", "/dev/std", "/dev/fd/",
                                             "/proc/self/fd/"};
    static const char *const machines_own[] = {
        "/bin", "/boot",    "/dev/",     "/etc",           "/proc",  "/run",    "/sbin",
        "/sys", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/var/l", "/var/run"};
    if (!disturbance || !path) return path;
    if (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random")) {
        consult_chance();
        return or_extreme(1, UINT32_MAX) == 0 ? "/dev/zero" : path;
    }
    for (size_t at = 0; at < COUNT(everywhere); at++)
        if (starts_with(path, everywhere[at])) return path;
    for (size_t at = 0; at < COUNT(machines_own); at++)
        if (starts_with(path, machines_own[at]) && covhound_varies())
            return disturbance % 2 || starts_with(path, "/proc") ? "/dev/null" : "/dev/missing";
    return path;
}

/* Whether a call that has just failed should succeed in this run, as it would for root. */
static bool is_allowed_to_root(void) {
    return errno == EACCES && covhound_varies();
}

FILE *hook_fopen(const char *path, const char *mode) {
    FILE *file = fopen(varied_path(path), mode);
    return !file && is_allowed_to_root() ? fopen("/dev/null", mode) : file;
}

int hook_open(const char *path, int flags, mode_t mode) {
    int descriptor = open(varied_path(path), flags, mode);
    return descriptor < 0 && is_allowed_to_root() ? open("/dev/null", O_RDWR) : descriptor;
}

int hook_creat(const char *path, mode_t mode) {
    return hook_open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

int hook_openat(int folder, const char *path, int flags, mode_t mode) {
    int descriptor = openat(folder, varied_path(path), flags, mode);
    return descriptor < 0 && is_allowed_to_root() ? open("/dev/null", O_RDWR) : descriptor;
}

int hook_access(const char *path, int mode) {
    int status = access(varied_path(path), mode);
    if (status != 0) return is_allowed_to_root() ? 0 : status;
    /* Another user may not write to what lies outside the test's folder. */
    if (!(mode & W_OK) || *path != '/' || !covhound_varies()) return 0;
    errno = EACCES;
    return -1;
}

ssize_t hook_readlink(const char *path, char *to, size_t room) {
    return readlink(varied_path(path), to, room);
}

/* The order of a folder's entries depends on the file system. A disturbed run gets them sorted, up
 * or down. */
enum { MAX_LISTINGS = 16 };

static struct listing {
    DIR *folder;
    struct dirent **sorted;
    int count, given;
} listings[MAX_LISTINGS];

/* With NULL for the folder, this finds a listing that is not in use. */
static struct listing *listing_of(DIR *folder) {
    for (size_t at = 0; at < COUNT(listings); at++)
        if (listings[at].folder == folder) return &listings[at];
    return NULL;
}

static void list_folder(struct listing *listing, DIR *folder) {
    *listing = (struct listing){.folder = folder};
    listing->count = scandirat(dirfd(folder), ".", &listing->sorted, NULL, alphasort);
}

DIR *hook_opendir(const char *path) {
    DIR *folder = opendir(varied_path(path));
    struct listing *unused = listing_of(NULL);
    if (folder && unused && covhound_varies()) list_folder(unused, folder);
    return folder;
}

struct dirent *hook_readdir(DIR *folder) {
    struct listing *listing = folder ? listing_of(folder) : NULL;
    if (!listing) return readdir(folder);
    if (listing->given >= listing->count) return NULL;
    int at = listing->given++;
    return listing->sorted[disturbance % 2 ? at : listing->count - 1 - at];
}

void hook_rewinddir(DIR *folder) {
    struct listing *listing = listing_of(folder);
    rewinddir(folder);
    if (listing) list_folder(listing, folder);
}

int hook_closedir(DIR *folder) {
    struct listing *listing = listing_of(folder);
    if (listing) listing->folder = NULL;
    return closedir(folder);
}

/* Even a test's own file has another owner, date and device each time. Few callers of stat look at
 * those, so this does not call covhound_varies, which would ask for more runs. */
static int varied_status(int result, struct stat *status) {
    if (result != 0 || !disturbance) return result;
    status->st_gid = other_id();
    status->st_uid = status->st_gid;
    status->st_dev += disturbance;
    status->st_atime += calendar_shift / SECOND;
    status->st_mtime += calendar_shift / SECOND;
    status->st_ctime += calendar_shift / SECOND;
    enum { DISK_BLOCK = 4096 };
    if (S_ISDIR(status->st_mode)) status->st_size = DISK_BLOCK * disturbance;
    return 0;
}

int hook_stat(const char *path, struct stat *status) {
    return varied_status(stat(varied_path(path), status), status);
}

int hook_lstat(const char *path, struct stat *status) {
    return varied_status(lstat(varied_path(path), status), status);
}

int hook_fstat(int descriptor, struct stat *status) {
    return varied_status(fstat(descriptor, status), status);
}

/* ---- Comparisons ---- */

/* C fixes only the sign of what strcmp and its like return. COVHOUND_ORDER_SIZE gives the result
 * another magnitude, which exposes a subject that prints it or compares it with 1. */
static int sized(int order) {
    if (!order_size || !order) return order;
    return order < 0 ? -order_size : order_size;
}

int hook_strcmp(const char *left, const char *right) {
    return sized(strcmp(left, right));
}

int hook_strcoll(const char *left, const char *right) {
    return sized(strcoll(left, right));
}

int hook_strcasecmp(const char *left, const char *right) {
    return sized(strcasecmp(left, right));
}

int hook_strncmp(const char *left, const char *right, size_t most) {
    return sized(strncmp(left, right, most));
}

int hook_strncasecmp(const char *left, const char *right, size_t most) {
    return sized(strncasecmp(left, right, most));
}

int hook_memcmp(const void *left, const void *right, size_t size) {
    return sized(memcmp(left, right, size));
}

int hook_wcscmp(const wchar_t *left, const wchar_t *right) {
    return sized(wcscmp(left, right));
}

int hook_wcsncmp(const wchar_t *left, const wchar_t *right, size_t most) {
    return sized(wcsncmp(left, right, most));
}
