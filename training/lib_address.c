/* A library: takes addresses such as scheme://user@host:port/path?key=value apart. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct address {
    char *scheme, *user, *host, *path, *query;
    int port;
} address;

static char *copy_of(const char *start, const char *end) {
    char *copy = malloc(end - start + 1);
    if (copy) memcpy(copy, start, end - start), copy[end - start] = 0;
    return copy;
}

void address_free(address *self) {
    if (!self) return;
    free(self->scheme), free(self->user), free(self->host), free(self->path), free(self->query), free(self);
}

static int hex_digit(char letter) {
    if (letter >= '0' && letter <= '9') return letter - '0';
    if (letter >= 'a' && letter <= 'f') return letter - 'a' + 10;
    return letter >= 'A' && letter <= 'F' ? letter - 'A' + 10 : -1;
}

int address_decode(const char *text, char *buffer, size_t room) {
    size_t length = 0;
    for (int awaited = 0; *text || awaited; text++) {
        int byte = *text == '+' ? ' ' : (unsigned char)*text;
        if (byte == '%') {
            int high = hex_digit(text[1]), low = high < 0 ? -1 : hex_digit(text[2]);
            if (low < 0 || (high == 0 && low == 0)) return -1;
            byte = 16 * high + low, text += 2;
        }
        if (awaited && (byte & 0xc0) != 0x80) return -2;
        if (awaited) awaited--;
        else if (byte >= 0xf8 || (byte >= 0x80 && byte < 0xc2)) return -2;
        else awaited = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : byte >= 0xc0;
        if (length + 1 >= room) return -3;
        buffer[length++] = byte;
    }
    if (room) buffer[length] = 0;
    return length;
}

int address_is_numeric(const char *host) {
    if (*host == '[') {
        int groups = 1, gaps = 0, digits = 0;
        for (host++; *host != ']'; host++) {
            if (*host == ':') groups++, gaps += host[1] == ':', digits = 0;
            else if (hex_digit(*host) < 0 || ++digits > 4) return 0;
        }
        return !host[1] && (gaps == 1 ? groups < 8 : gaps == 0 && groups == 8) ? 6 : 0;
    }
    for (int part = 0; part < 4; part++) {
        int value = 0, digits = 0;
        for (; isdigit((unsigned char)*host) && digits < 3; digits++) value = 10 * value + *host++ - '0';
        if (!digits || value > 255 || (part < 3 ? *host++ != '.' : *host != 0)) return 0;
    }
    return 4;
}

address *address_parse(const char *text) {
    const char *at = text ? strstr(text, "://") : NULL;
    if (!at || !isalpha((unsigned char)*text)) return NULL;
    address *made = calloc(1, sizeof *made);
    if (!made || !(made->scheme = copy_of(text, at))) goto failed;
    const char *host = at + 3, *end = host + strcspn(host, "/?#");
    if ((at = memchr(host, '@', end - host))) {
        if (at == host || !(made->user = copy_of(host, at))) goto failed;
        host = at + 1;
    }
    at = *host == '[' ? memchr(host, ']', end - host) : host;
    if (!at) goto failed;
    if ((at = memchr(at, ':', end - at))) {
        for (const char *digit = at + 1; digit < end; digit++)
            if (!isdigit((unsigned char)*digit) || (made->port = 10 * made->port + *digit - '0') > 65535) goto failed;
    } else {
        made->port = !strcmp(made->scheme, "mqtt") ? 1883 : !strcmp(made->scheme, "coaps") ? 5684 : 0;
    }
    if (!(made->host = copy_of(host, at ? at : end)) || (*host == '[' && !address_is_numeric(made->host))) goto failed;
    at = end + strcspn(end, "?#");
    if (!(made->path = copy_of(end, at))) goto failed;
    if (*at == '?' && !(made->query = copy_of(at + 1, at + strcspn(at, "#")))) goto failed;
    return made;
failed:
    address_free(made);
    return NULL;
}

int address_find(const address *self, const char *key, char *buffer, size_t room) {
    size_t length = strlen(key);
    for (const char *at = self->query; at && length; at = strchr(at, '&'), at += at != NULL) {
        if (strncmp(at, key, length) || at[length] != '=') continue;
        char *value = copy_of(at + length + 1, at + length + 1 + strcspn(at + length + 1, "&"));
        int result = value ? address_decode(value, buffer, room) : -4;
        free(value);
        return result;
    }
    return -5;
}

int address_depth(const address *self) {
    int depth = 0;
    for (const char *at = self->path; (at = strchr(at, '/')); at++) {
        if (at[1] == '.' && at[2] == '.' && (!at[3] || at[3] == '/')) depth--;
        else if (at[1] && at[1] != '/' && !(at[1] == '.' && (!at[2] || at[2] == '/'))) depth++;
        if (depth < 0 || depth > 6) return -1;
    }
    return depth;
}

int address_same_origin(const address *one, const address *other) {
    if (!one || !other || strcmp(one->scheme, other->scheme)) return 0;
    if (one->port != other->port || strcmp(one->host, other->host)) return 0;
    return one->user && other->user && strcmp(one->user, other->user) ? 1 : 2;
}
