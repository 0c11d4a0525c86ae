/* Makes the build with sanitizers its own launcher. See requests.h.
 *
 * AddressSanitizer takes over ten times as long to start as a process takes to fork. So the program
 * stops after the sanitizer has started and before any constructor of the subject, and each test
 * goes on from there in a copy. No test's expectation comes from these runs. */
#define _GNU_SOURCE
#include "requests.h"

static struct request request;

/* It returns only in a copy. */
static void serve(void) {
    start_launcher();
    while (true) {
        request = receive_request();
        pid_t child = fork();
        if (child == 0) break;
        see_through(&request, child);
    }
    if (!enter(&request)) _exit(1);
    environ = request.variables;
}

/* The sanitizer's constructors have priority 99, and gcc lets a program's own start at 101. */
__attribute__((used,
               section(".init_array.00100"))) static void (*before_constructors)(void) = serve;

/* The linker's --wrap=main has libc call __wrap_main, and gives the real one this name. */
int __real_main(int argument_count, char **arguments, char **environment);

int __wrap_main(void) {
    return __real_main(request.argument_count, request.arguments, environ);
}
