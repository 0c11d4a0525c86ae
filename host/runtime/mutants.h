/* What a source calls once many mutants are compiled into it. The compiler includes this file ahead
 * of the subject's own text, so it must declare no other names. */

#ifdef __cplusplus
extern "C" {
#endif
/* A slot is a place in the source that has mutants. This returns which of them is on, counting from
 * 1, or 0 if the original code is to run. */
unsigned covhound_variant(unsigned slot);
/* Adds the outcome of the condition numbered `point` to the run's path, and returns the outcome. */
int covhound_decides(unsigned point, int outcome);
#ifdef __cplusplus
}
#endif
