/* Reads sections of `key=value` lines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char section[16];
static long baud, retries;

static int set(const char *key, const char *value) {
    char *end;
    long number = strtol(value, &end, 0);
    int is_number = end != value && !*end;
    if (!strcmp(section, "serial")) {
        if (!strcmp(key, "baud")) return is_number && number % 300 == 0 && (baud = number) > 0;
        if (!strcmp(key, "parity")) return !strcmp(value, "even") || !strcmp(value, "odd") || !strcmp(value, "none");
    } else if (!strcmp(section, "link")) {
        if (!strcmp(key, "retries")) return is_number && (retries = number) >= 0 && number < 100;
        if (!strncmp(key, "peer", 4)) return key[4] >= '1' && key[4] <= '4' && strchr(value, ':') && strlen(value) > 8;
    } else if (!section[0] && !strcmp(key, "version")) {
        return number == 2 && *end == '.';
    }
    return 0;
}

int main(void) {
    char line[64];
    int errors = 0;
    while (errors < 5 && fgets(line, sizeof line, stdin)) {
        size_t length = strcspn(line, "\n");
        if (!line[length] && length == sizeof line - 1) return 2;
        if (length && line[length - 1] == '\r') length--;
        line[length] = 0;
        char *sign = strchr(line, '=');
        if (!length || line[0] == '#' || line[0] == ';') continue;
        if (line[0] == '[' && line[length - 1] == ']' && length - 2 < sizeof section) {
            line[length - 1] = 0;
            strcpy(section, line + 1);
        } else if (!sign || (*sign = 0, !set(line, sign + 1))) {
            printf("error %d\n", ++errors);
        }
    }
    if (baud > 57600 && retries > 10) puts("noisy line");
    return errors > 0;
}
