/* What a test needs in order to see what the library writes, to its arguments and to files. */

void fill_with_pattern(volatile void *output, size_t size) {
    memset((void *)output, 0xa5, size);
}

/* Only the start of a long file is given. The text stays where it is until the next call. */
const char *file_content(const char *name) {
    enum { FILE_ROOM = 1024 };
    static char *content;
    FILE *file = fopen(name, "rb");
    if (!content) content = reserve_zeros(FILE_ROOM);
    memset(content, 0, FILE_ROOM);
    if (!file) return content;
    content[fread(content, 1, FILE_ROOM - 1, file)] = 0;
    fclose(file);
    return content;
}

long file_size(const char *name) {
    struct stat status;
    return stat(name, &status) == 0 ? (long)status.st_size : -1;
}
