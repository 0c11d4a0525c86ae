/* What the two launchers share. A launcher is confined once, and then starts a process for each
 * test, which inherits that confinement. That is several times quicker than confining each process.
 *
 * host/src/sys/confine/launcher.rs is the other side. The launcher's stdin is a socket, and for
 * each test the two exchange the following.
 *
 * 1. covhound sends a `struct header` with the test's three standard streams attached. Strings
 *    follow, each ended by a NUL: the folder, the program, the arguments and the variables.
 * 2. The launcher answers with the id of the new process, or with minus an errno.
 * 3. When that has ended, it sends the wait status, and then whether it can take another test. */
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET = STDIN_FILENO, STREAMS = 3 };

struct header {
    uint32_t size, arguments, variables;
};

struct request {
    int streams[STREAMS];
    const char *folder, *program;
    int argument_count;
    /* As in any process, the variables follow the arguments and their NULL. */
    char **arguments, **variables;
};

static void answer(const int32_t *words, size_t count) {
    if (send(SOCKET, words, count * sizeof *words, MSG_NOSIGNAL) < 0) _exit(1);
}

static struct header receive_header(int streams[STREAMS]) {
    struct header header;
    union {
        struct cmsghdr aligned;
        char bytes[CMSG_SPACE(STREAMS * sizeof(int))];
    } attached;
    struct iovec part = {&header, sizeof header};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = sizeof attached};
    /* The socket closes when covhound has no more tests. */
    if (recvmsg(SOCKET, &message, MSG_WAITALL) != sizeof header) _exit(0);
    if (message.msg_controllen != sizeof attached) _exit(1);
    memcpy(streams, CMSG_DATA(&attached.aligned), STREAMS * sizeof(int));
    return header;
}

/* Returns memory that stays valid until the next call. It is not from the heap, so that a forked
 * subject finds its heap as a new process would. */
static void *request_room(size_t needed) {
    enum { LEAST_ROOM = 1 << 16 };
    static void *room;
    static size_t size;
    if (needed <= size) return room;
    if (room) munmap(room, size);
    size = needed + LEAST_ROOM;
    room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) _exit(1);
    return room;
}

static char *take_string(char **at) {
    char *string = *at;
    *at += strlen(string) + 1;
    return string;
}

static struct request receive_request(void) {
    struct request request;
    struct header header = receive_header(request.streams);
    size_t pointer_count = header.arguments + 1 + header.variables + 1;
    char **entry = request_room(pointer_count * sizeof *entry + header.size);
    char *at = (char *)(entry + pointer_count);
    if (recv(SOCKET, at, header.size, MSG_WAITALL) != (ssize_t)header.size) _exit(1);

    request.folder = take_string(&at);
    request.program = take_string(&at);
    request.argument_count = header.arguments;
    request.arguments = entry;
    for (uint32_t i = 0; i < header.arguments; i++)
        *entry++ = take_string(&at);
    *entry++ = NULL;
    request.variables = entry;
    for (uint32_t i = 0; i < header.variables; i++)
        *entry++ = take_string(&at);
    *entry = NULL;
    return request;
}

static void close_streams(const struct request *request) {
    for (int i = 0; i < STREAMS; i++)
        close(request->streams[i]);
}

/* Runs in the new process, and gives it the test's streams and folder. */
static bool enter(const struct request *request) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int i = 0; i < STREAMS; i++)
        if (dup2(request->streams[i], i) < 0) return false;
    close_streams(request);
    return chdir(request->folder) == 0;
}

/* The orphans of a subject become the launcher's children, which is how `see_through` finds them.
 */
static void start_launcher(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

__attribute__((noreturn)) static void report_failure(int error) {
    answer(&(int32_t){-error}, 1);
    _exit(1);
}

/* Tells covhound of a new process, waits for its end, and kills whatever is left of its group. */
static void see_through(const struct request *request, pid_t child) {
    if (child < 0) report_failure(errno);
    /* The child does this too. Whichever comes first, the group exists before covhound knows it. */
    setpgid(child, child);
    close_streams(request);
    answer(&child, 1);

    /* The child stays a zombie until its group is killed, so that no other can take that id. */
    siginfo_t ended;
    while (waitid(P_PID, child, &ended, WEXITED | WNOWAIT) && errno == EINTR) {
    }
    kill(-child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    /* Any process that is left could disturb later tests, so those need a new launcher. */
    bool is_alone = waitpid(-1, NULL, WNOHANG) < 0;
    answer((int32_t[]){status, is_alone}, 2);
}
