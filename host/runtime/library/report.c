/* The report, which has a line for each check: a letter, and then bytes in hexadecimal.
 * host/src/exec/program/readings.rs says what each letter means. */

/* No more than this many bytes of a string are reported for a pointer. */
enum { LONGEST_STRING = 257 };

/* A worker only hashes the report. With this set, the search gets to read it too. */
static bool echoes_report;

static void report(char letter, const void *bytes, size_t size) {
    if (echoes_report)
        covhound_note_event(REPORTED, current_step, letter, (uint64_t[3]){0}, bytes, size);
    char line[256];
    size_t used = 0;
    line[used++] = letter;
    for (const unsigned char *at = bytes; size; at++, size--) {
        line[used++] = "0123456789abcdef"[*at / 16];
        line[used++] = "0123456789abcdef"[*at % 16];
        if (used + 3 > sizeof line) {
            covhound_report(line, used);
            used = 0;
        }
    }
    line[used++] = '\n';
    covhound_report(line, used);
}

static void report_letter(char letter) {
    report(letter, NULL, 0);
}

/* An integer is its magnitude, with the low byte first and without the high zeros. */
static void report_integer(struct integer integer) {
    widest_bits magnitude = magnitude_of(integer);
    size_t size = 0;
    while (size < sizeof magnitude && magnitude >> (CHAR_BIT * size))
        size++;
    report(integer.is_negative ? '-' : '+', &magnitude, size);
}

static void report_number(long long number) {
    report_integer(integer_of(number));
}

static void report_real(const void *address, size_t size) {
    union {
        float narrow;
        double wide;
        long double widest;
    } stored;
    memcpy(&stored, address, size);
    double real = size == sizeof(float)    ? stored.narrow
                  : size == sizeof(double) ? stored.wide
                                           : (double)stored.widest;
    /* A test cannot tell one NaN from another, nor a negative zero from a positive one. */
    if (real != real) real = __builtin_nan("");
    if (real == 0) real = 0;
    report('r', &real, sizeof real);
}

/* How many bytes can be read at an address for sure. */
static size_t room_at(const char *address) {
    if (!address) return 0;
    const struct live_block *exact = *link_to_block(address);
    if (exact) return exact->size;
    size_t room = room_outside_heap(address);
    for (int bucket = 0; !room && bucket < bucket_count; bucket++)
        for (const struct live_block *each = block_buckets[bucket]; each; each = each->next)
            if (lies_in(address, each->start, each->size))
                room = each->start + each->size - address;
    return room;
}

/* Reports a string up to its NUL, or else its first `most` bytes. Returns false, and reports
 * nothing, if it runs out of readable memory before either. */
static bool report_text(const char *text, size_t most) {
    size_t room = room_at(text);
    size_t length = room ? strnlen(text, room < most ? room : most) : 0;
    if (length == room) return false;
    report('t', text, length);
    return true;
}

static void report_variable(char letter, const struct variable *variable, size_t offset) {
    uint32_t numbers[] = {variable - variables, offset};
    report(letter, numbers, sizeof numbers);
}

static void report_pointer(const char *pointer, bool may_be_text) {
    const struct variable *end = variables + variable_count;
    if (!pointer) return report_letter('0');
    if (may_be_text && report_text(pointer, LONGEST_STRING)) return;
    const struct variable *around = variable_around(pointer);
    if (around) return report_variable('w', around, pointer - around->address);
    for (const struct variable *each = variables; each < end; each++) {
        if (each->address && each->address + each->size == pointer)
            return report_variable('w', each, each->size);
        if (each->holds_pointer && each->state != IS_CLOSED && pointer_at(each->address) == pointer)
            return report_variable('=', each, 0);
    }
    report_letter('*');
}

static void report_stream(const void *stream) {
    enum { LONGEST_CONTENT = 2048 };
    const char *content = stream_content(stream);
    size_t length = strlen(content);
    if (length > LONGEST_CONTENT) return report_letter('?');
    report('b', content, length);
}

enum { LISTING_ROOM = 1 << 13, MOST_LISTED_BYTES = 256 };

/* Adds the files within a folder to a listing of `used` bytes, and returns its new size. Each has
 * its path and a NUL, its size in eight bytes, and at most MOST_LISTED_BYTES of its content. */
static size_t list_files(const char *prefix, char *listing, size_t used) {
    DIR *folder = opendir(*prefix ? prefix : ".");
    const struct dirent64 *entry;
    while (folder && (entry = readdir64(folder))) {
        char path[NAME_MAX];
        struct stat64 status;
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..")) continue;
        size_t length = snprintf(path, sizeof path, "%s%s", prefix, entry->d_name);
        if (length + 1 >= sizeof path || lstat64(path, &status) != 0) continue;
        if (S_ISDIR(status.st_mode)) used = list_files(strcat(path, "/"), listing, used);

        uint64_t size = status.st_size;
        size_t listed = size < MOST_LISTED_BYTES ? size : MOST_LISTED_BYTES;
        if (!S_ISREG(status.st_mode) || used + length + 1 + sizeof size + listed > LISTING_ROOM)
            continue;
        char *end = mempcpy(listing + used, path, length + 1);
        end = mempcpy(end, &size, sizeof size);
        end = mempcpy(end, file_content(path), listed);
        used = end - listing;
    }
    if (folder) closedir(folder);
    return used;
}

static void report_files(void) {
    static char *listing;
    if (!listing) listing = reserve_zeros(LISTING_ROOM);
    report('f', listing, list_files("", listing, 0));
}

static void report_output(void) {
    if (output_size > OUTPUT_ROOM) return report_letter('?');
    report('b', output, output_size);
}

static void report_ending(void) {
    if (ending == HAS_EXITED) return report_number(exit_status);
    report_letter(ending == WAS_CUT_SHORT ? 's' : '?');
}
