/* Give this file to CBMC together with a program that calls __VERIFIER_nondet_*. CBMC lists only
   the values that are marked as inputs, and these definitions mark each one. */
#define NONDET(name, type)                  \
    type nondet_##name(void);               \
    type __VERIFIER_nondet_##name(void) {   \
        type value = nondet_##name();       \
        __CPROVER_input(#name, value);      \
        return value;                       \
    }

NONDET(bool, _Bool)
NONDET(char, char)
NONDET(uchar, unsigned char)
NONDET(short, short)
NONDET(ushort, unsigned short)
NONDET(int, int)
NONDET(uint, unsigned int)
NONDET(long, long)
NONDET(ulong, unsigned long)
NONDET(float, float)
NONDET(double, double)
