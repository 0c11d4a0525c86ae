/* What a source calls once many mutants are compiled into it. */

#ifdef __cplusplus
extern "C" {
#endif
/* Which of the mutants at this slot is on, counting from 1. With 0, none is. */
unsigned covhound_variant(unsigned slot);
/* Counts one outcome of a condition, and returns it. */
int covhound_decides(unsigned point, int outcome);
#ifdef __cplusplus
}
#endif
