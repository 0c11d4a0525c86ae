/* Each test runs as it was recorded: in a process and an empty folder of its own, with only the variables and the
 * stdin that it gives itself. */

extern char **environ;
static char **callers_environment, *variables[{{ most_variables + 4 }}];
static int variable_count, callers_folder = -1, scratch_root;
static char scratch_folder[4096];

static void make_scratch_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/test-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(scratch_folder)) give_up("no scratch folder; set TMPDIR to a writable one");
}

/* A link is removed and not followed, since only a folder that is not empty outlasts `remove`. */
static void remove_tree(const char *path) {
    DIR *folder = remove(path) != 0 && errno == ENOTEMPTY && chmod(path, 0700) == 0 ? opendir(path) : NULL;
    struct dirent *entry;
    char inner[4096];
    if (!folder) return;
    while ((entry = readdir(folder)))
        if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..") &&
            snprintf(inner, sizeof inner, "%s/%s", path, entry->d_name) < (int)sizeof inner)
            remove_tree(inner);
    closedir(folder);
    remove(path);
}

/* A high number leaves the code under test the descriptors that it was recorded with. */
static int copied_aside(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 200); }

static int opened_aside(const char *folder) {
    int low = open(folder, O_RDONLY), high = copied_aside(low);
    close(low);
    return high;
}

void give_variable(const char *entry) { variables[variable_count++] = (char *)entry; }

void give_file(const char *name, const char *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) give_up("a file cannot be written");
}

void give_stdin(const char *bytes, size_t size) {
    int ends[2];
    if (pipe(ends) || write(ends[1], bytes, size) != (ssize_t)size) give_up("stdin cannot be written");
    close(ends[1]);
    if (ends[0] != 0) {
        dup2(ends[0], 0);
        close(ends[0]);
    }
    __fpurge(stdin);
    clearerr(stdin);
}

static void enter_scratch_folder(void) {
    callers_folder = opened_aside(".");
    scratch_root = opened_aside(scratch_folder);
    if (chdir(scratch_folder) || mkdir("run", 0700) || chdir("run")) give_up("no scratch folder");
    callers_environment = environ;
    environ = variables;
{% if uses_time_zone %}
    if (!variable_count) give_variable("TZ=UTC0");
    tzset();
{% endif %}
}

/* A test framework and a coverage tool look at both when they write their results. */
static void leave_scratch_folder(void) {
    environ = callers_environment;
    if (callers_folder >= 0 && fchdir(callers_folder) == 0) close(callers_folder);
    callers_folder = -1;
}

/* No test touches a file outside its folder today, but it might after the code has changed. From Linux 6.2 on,
 * Landlock keeps it from removing, renaming or truncating one. Plain writes stay open for coverage tools. */
static void protect_other_files(void) {
    enum { CREATE_RULESET = 444, ADD_RULE, RESTRICT_SELF };
    enum { REMOVE_FOLDER = 1 << 4, REMOVE_FILE = 1 << 5, MOVE_FILE = 1 << 13, TRUNCATE_FILE = 1 << 14 };
    struct {
        unsigned long long rights;
        int folder;
    } rule = {REMOVE_FOLDER | REMOVE_FILE | MOVE_FILE | TRUNCATE_FILE, 0};
    int rules = (int)syscall(CREATE_RULESET, &rule.rights, sizeof rule.rights, 0);
    if (rules < 0) return;
    rule.folder = scratch_root;
    if (syscall(ADD_RULE, rules, 1, &rule, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        syscall(RESTRICT_SELF, rules, 0);
    close(rules);
}

void begin_test(void) {
    enter_scratch_folder();
    protect_other_files();
    give_stdin("", 0);
}
{% if has_constructors %}

/* The code under test has constructors, which run before any test does. */
__attribute__((constructor(101))) static void before_constructors(void) {
    make_scratch_folder();
    enter_scratch_folder();
}
{% endif %}
{% if asks_for_terminal %}

int isatty(int descriptor) {
    (void)descriptor;
    errno = ENOTTY;
    return 0;
}
{% endif %}
{% if clock %}

{{ clock }}

static int64_t time_passed;

static void pass_time(int64_t nanoseconds) { time_passed += nanoseconds; }

/* Time creeps on as it is read, so that a loop which waits for it ends. */
static int64_t read_clock(clockid_t which) {
    /* This system call gives the seconds and the nanoseconds as two longs, however wide time_t is. */
    static long start[2];
    if (!start[0]) syscall(SYS_clock_gettime, CLOCK_REALTIME, start);
    pass_time(100000);
    return (which == CLOCK_REALTIME ? start[0] : 1) * SECOND + time_passed;
}
{% endif %}

/* This exit status tells a failed check from a sanitizer's report. */
enum { FAILED_CHECK = 99 };
static int processes_run, processes_failed;
static pid_t test_process;
{% if is_unity %}
/* Why the last test failed, if it had no chance to say so itself. */
static const char *unexplained_end;
{% endif %}

static void end_slow_test(int number) {
    (void)number;
    kill(-test_process, SIGKILL);
}

int is_own_process(const char *name) {
    siginfo_t ended;
    fflush(NULL);
    make_scratch_folder();
    if ((test_process = fork()) < 0) give_up("no new process");
    if (test_process == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGALRM, SIG_DFL);
        return 1;
    }
    signal(SIGALRM, end_slow_test);
    alarm(90);
    while (waitid(P_PID, (id_t)test_process, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR) {}
    alarm(0);
    /* Whatever the test has started ends with it. */
    kill(-test_process, SIGKILL);
    waitpid(test_process, NULL, 0);
    remove_tree(scratch_folder);
    processes_run++;
{% if is_unity %}
    (void)name;
    unexplained_end = ended.si_code != CLD_EXITED ? strsignal(ended.si_status) : NULL;
    if (ended.si_code == CLD_EXITED && ended.si_status != FAILED_CHECK) unexplained_end = "it exits";
{% else %}
    if (ended.si_code != CLD_EXITED) printf("FAIL %s, by a signal: %s\n", name, strsignal(ended.si_status));
    else if (ended.si_status != 0) printf("FAIL %s\n", name);
{% endif %}
    processes_failed += ended.si_code != CLD_EXITED || ended.si_status != 0;
    return 0;
}

void end_process(int failures) { exit(failures ? FAILED_CHECK : 0); }
