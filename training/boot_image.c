/* Checks a binary image: a header, then records of a tag, a length and a body. */
#include <stdio.h>
#include <string.h>

static unsigned word(const unsigned char *at) { return at[0] | at[1] << 8; }

int main(void) {
    unsigned char header[8], head[2], body[255];
    if (fread(header, 1, sizeof header, stdin) != sizeof header || memcmp(header, "BIMG", 4)) return 1;
    unsigned version = header[4], records = header[5], loaded = 0, next = 0, has_key = 0;
    if (version < 2 || version > 3 || word(header + 6) != version * 257 + records) return 2;
    while (records--) {
        if (fread(head, 1, 2, stdin) != 2 || fread(body, 1, head[1], stdin) != head[1]) return 3;
        unsigned length = head[1];
        switch (head[0]) {
        case 0x10:
            if (length < 3) return 4;
            if (loaded && word(body) < next) puts("overlaps");
            else if (loaded && word(body) == next) puts("joins");
            next = word(body) + length - 2, loaded++;
            break;
        case 0x21:
            if (length == 4 && word(body) + word(body + 2) == 0xffff) has_key = 1;
            break;
        case 0x30:
            if (version == 3 && length > 5 && !memcmp(body, "board=", 6)) puts(length > 20 ? "long name" : "named");
            break;
        case 0x7e:
            if (length != 2 || !loaded || word(body) >= next) return 5;
            puts(!has_key ? "unsigned" : loaded > 3 ? "scattered" : "boots");
            return records ? 6 : 0;
        default:
            if (head[0] & 0x80) return 7;
        }
    }
    return 8;
}
