/* Feeds a test's values to the program: one a line, from the file that COVHOUND_VALUES names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "conventions.h"

static FILE *values;

__attribute__((constructor(101))) static void open_values(void) {
    const char *path = getenv("COVHOUND_VALUES");
    int file = path ? open(path, O_RDONLY) : -1;
    /* A high descriptor leaves the program the numbers that it has when it runs on its own. */
    if (file >= 0) {
        values = fdopen(fcntl(file, F_DUPFD_CLOEXEC, 200), "r");
        close(file);
    }
    unsetenv("COVHOUND_VALUES");
}

static const char *next_value(void) {
    static char *line;
    static size_t room;
    /* Not getline: old programs often have a function of that name, and it would win. */
    if (!values || getdelim(&line, &room, '\n', values) < 0) exit(0);
    return line;
}

long long covhound_integer(int kind, void *caller) {
    (void)kind, (void)caller;
    return (long long)strtoull(next_value(), NULL, 10);
}

double covhound_real(int kind, void *caller) {
    (void)caller;
    const char *text = next_value();
    return (kind & KIND_SIZE) == sizeof(float) ? strtof(text, NULL) : strtod(text, NULL);
}

void covhound_object(void *object, size_t size, int element_kind, int is_integer, void *caller) {
    (void)element_kind, (void)is_integer, (void)caller;
    const char *text = next_value();
    memset(object, 0, size);
    if (strncmp(text, "hex:", 4) != 0) {
        unsigned long long number = strtoull(text, NULL, 10);
        memcpy(object, &number, size < sizeof number ? size : sizeof number);
        return;
    }
    size_t given = strspn(text + 4, "0123456789abcdefABCDEF") / 2;
    for (size_t i = 0; i < size && i < given; i++) {
        char digits[] = {text[4 + 2 * i], text[5 + 2 * i], 0};
        ((unsigned char *)object)[i] = (unsigned char)strtoul(digits, NULL, 16);
    }
}

void covhound_assumption_failed(void) {
    exit(0);
}

void covhound_error_reached(void *caller) {
    (void)caller;
    abort();
}
