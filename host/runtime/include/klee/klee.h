/* The part of KLEE's interface that programs use to mark their inputs. */
#ifndef COVHOUND_KLEE_H
#define COVHOUND_KLEE_H

#ifdef __cplusplus
extern "C" {
#endif
void klee_make_symbolic(void *object, unsigned long size, const char *label);
void klee_assume(unsigned long condition);
#ifdef __cplusplus
}
#endif

#define klee_assert(condition) ((condition) ? (void)0 : __builtin_abort())

#endif
