/* Integers and bit-fields of any width, as they lie in the library's memory. */

/* A 32-bit machine has no integer of 128 bits. */
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 widest_bits;
#else
typedef uint64_t widest_bits;
#endif
enum { WIDEST = CHAR_BIT * sizeof(widest_bits) };

/* No one type holds both the greatest unsigned and the least signed integer, so the sign is kept
 * beside the bits. Those are in two's complement. */
struct integer {
    widest_bits bits;
    bool is_negative;
};

static struct integer integer_of(long long number) {
    return (struct integer){(widest_bits)number, number < 0};
}

static widest_bits magnitude_of(struct integer integer) {
    return integer.is_negative ? -integer.bits : integer.bits;
}

static widest_bits low_bits(unsigned width) {
    return ~(widest_bits)0 >> (WIDEST - width);
}

/* `form` holds the shift of a bit-field, and IS_SIGNED. In a packed struct, such a field can touch
 * one byte more than the widest integer has. */
static struct integer load_integer(const char *address, unsigned width, unsigned form) {
    unsigned shift = form & SHIFT_MASK;
    size_t size = (shift + width + CHAR_BIT - 1) / CHAR_BIT;
    widest_bits bits = 0;
    memcpy(&bits, address, size < sizeof bits ? size : sizeof bits);
    bits >>= shift;
    if (size > sizeof bits) bits |= (widest_bits)(uint8_t)address[sizeof bits] << (WIDEST - shift);
    bits &= low_bits(width);
    bool is_negative = form & IS_SIGNED && bits >> (width - 1);
    return (struct integer){is_negative ? bits | ~low_bits(width) : bits, is_negative};
}

static void store_integer(char *address, unsigned width, unsigned form, uint64_t word) {
    unsigned shift = form & SHIFT_MASK;
    size_t size = (shift + width + CHAR_BIT - 1) / CHAR_BIT;
    size_t first_part = size < sizeof(widest_bits) ? size : sizeof(widest_bits);
    widest_bits mask = low_bits(width);
    widest_bits value = (form & IS_SIGNED ? (widest_bits)(int64_t)word : word) & mask;
    widest_bits bits = 0;
    memcpy(&bits, address, first_part);
    bits = (bits & ~(mask << shift)) | value << shift;
    memcpy(address, &bits, first_part);
    if (size == first_part) return;
    char *last = address + first_part;
    *last = (*last & ~(mask >> (WIDEST - shift))) | value >> (WIDEST - shift);
}
