/* Numbers and text: drawing them, and spelling them as C literals. */

enum { LONGEST_TEXT = 1024 };

/* `site` tells the search which reads are alike. */
static int choose(int options, const void *site) {
    uint16_t drawn = covhound_integer(options > 256 ? 2 : 1, (void *)site);
    return (options > 256 ? drawn : (uint8_t)drawn) % options;
}

static bool is_at_end;

/* Up to `most` bytes of stdin. Text ends at a NUL. */
static size_t draw_bytes(char *to, size_t most, bool is_text) {
    size_t size = 0;
    for (int byte; size < most && !is_at_end && !(is_at_end = (byte = covhound_next_byte()) == EOF) && (byte || !is_text);) to[size++] = byte;
    return size;
}

static long long narrowed(unsigned long long number, int width, bool is_signed) {
    number <<= 64 - width;
    return is_signed ? (long long)number >> (64 - width) : (long long)(number >> (64 - width));
}

/* A number's place. `width` is 0 unless it is a bit-field, which starts `shift` bits in. */
struct cell {
    type *type;
    char *address;
    int shift, width;
};

static struct cell member_of(const char *record, slot *member) {
    return (struct cell){type_at(member->type), (char *)record + member->offset / 8, member->offset % 8, member->width};
}

static int width_of(struct cell cell) { return cell.width ? cell.width : 8 * (int)cell.type->size; }

static long long load_integer(struct cell cell) {
    unsigned __int128 bits = 0;
    memcpy(&bits, cell.address, (cell.shift + width_of(cell) + 7) / 8);
    return narrowed(bits >> cell.shift, width_of(cell), cell.type->kind == COVHOUND_SIGNED);
}

static void store_integer(struct cell cell, unsigned long long number) {
    size_t size = (cell.shift + width_of(cell) + 7) / 8;
    unsigned __int128 bits = 0, mask = (((unsigned __int128)1 << width_of(cell)) - 1) << cell.shift;
    memcpy(&bits, cell.address, size);
    bits = (bits & ~mask) | ((unsigned __int128)number << cell.shift & mask);
    memcpy(cell.address, &bits, size);
}

union real {
    float narrow;
    double wide;
    long double widest;
};

static long double load_real(struct cell cell) {
    union real real;
    memcpy(&real, cell.address, cell.type->size);
    return cell.type->size == sizeof(float) ? real.narrow : cell.type->size == sizeof(double) ? real.wide : real.widest;
}

static void store_real(struct cell cell, double number) {
    union real real = {.widest = number};
    if (cell.type->size == sizeof(float)) real.narrow = number;
    if (cell.type->size == sizeof(double)) real.wide = number;
    memcpy(cell.address, &real, cell.type->size);
}

/* The shortest that reads back the same. No header is needed for the three that are no numbers. */
static const char *spell_real(long double real, size_t size) {
    if (!is_observed) return "";
    if (!isfinite(real)) return isnan(real) ? "(0.0 / 0.0)" : real > 0 ? "(1.0 / 0.0)" : "(-1.0 / 0.0)";
    const char *text;
    for (int digits = size == sizeof(float) ? 6 : 15;; digits++) {
        text = format("%.*Lg", digits, real);
        long double back = size == sizeof(float) ? strtof(text, NULL) : size == sizeof(double) ? strtod(text, NULL) : strtold(text, NULL);
        if (back == real || digits > 24) break;
    }
    return format("%s%s%s", text, strpbrk(text, ".e") ? "" : ".0", size == sizeof(float) ? "f" : size > sizeof(double) ? "L" : "");
}

static const char *spell_integer(long long number, bool is_signed) {
    if (!is_signed) return format("%llu%s", number, (unsigned long long)number > INT32_MAX ? "u" : "");
    return number == INT32_MIN || number == INT64_MIN ? format("(%lld - 1)", number + 1) : format("%lld", number);
}

static const char *spell(struct cell cell, bool as_bits) {
    if (!is_observed) return "";
    if (cell.type->kind == COVHOUND_REAL) return spell_real(load_real(cell), cell.type->size);
    long long number = load_integer(cell);
    for (slot *named = unit->slots + cell.type->first; named < unit->slots + cell.type->first + cell.type->count; named++)
        if (named->offset == number) return named->name;
    if (cell.type->flags & COVHOUND_CHAR && number >= ' ' && number <= '~')
        return format(number == '\'' || number == '\\' ? "'\\%c'" : "'%c'", (int)number);
    return as_bits && number > 9 ? format("0x%llx", number) : spell_integer(number, cell.type->kind == COVHOUND_SIGNED);
}

static bool is_zero(struct cell cell) {
    return cell.type->kind == COVHOUND_REAL ? load_real(cell) == 0 && !signbit(load_real(cell)) : !load_integer(cell);
}

static long long draw_integer(int size, bool is_signed, const void *site) {
    return narrowed(covhound_integer(size | (is_signed ? KIND_SIGNED : 0), (void *)site), 8 * size, is_signed);
}

static void draw_scalar(struct cell cell, slot *from) {
    type *its = cell.type;
    bool is_ranged = from->flags & COVHOUND_RANGED;
    if (its->kind == COVHOUND_REAL) {
        double real = covhound_real(KIND_REAL | (its->size == sizeof(float) ? 4 : 8), (void *)from);
        return store_real(cell, !is_ranged ? real : real > from->most ? from->most : real >= from->least ? real : from->least);
    }
    if (its->kind == COVHOUND_BOOL) return store_integer(cell, covhound_integer(KIND_BOOL | 1, (void *)from) & 1);
    long long number = draw_integer(its->size, its->kind == COVHOUND_SIGNED, from);
    long double exact = its->kind == COVHOUND_SIGNED ? (long double)number : (long double)(unsigned long long)number;
    if (is_ranged && (exact < from->least || exact > from->most)) {
        number = (__int128)from->least + (unsigned long long)number % (unsigned __int128)(from->most - from->least + 1);
    } else if (its->count && !is_ranged) {
        /* An enumerator's own value stands for it, so that a comparison's operand can be put in its place. */
        slot *first = unit->slots + its->first, *last = first + its->count - 1, *named = first;
        while (named <= last && named->offset != number) named++;
        if (named > last && number == last->offset + 1) covhound_guess();
        else if (named > last) number = first[(unsigned long long)number % its->count].offset;
    }
    store_integer(cell, number);
}
