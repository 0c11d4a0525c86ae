/* The launcher that starts any program afresh, with addresses of its own. See requests.h. */
#define _GNU_SOURCE
#include "requests.h"

/* The child of vfork shares this with its parent. */
static volatile int start_error;

static pid_t start(const struct request *request) {
    pid_t child = vfork();
    if (child == 0) {
        if (enter(request)) execve(request->program, request->arguments, request->variables);
        start_error = errno;
        _exit(1);
    }
    if (start_error) report_failure(start_error);
    return child;
}

int main(void) {
    start_launcher();
    while (true) {
        struct request request = receive_request();
        see_through(&request, start(&request));
    }
}
