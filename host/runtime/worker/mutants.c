/* The worker's side of ../mutants.h, for a subject that has many mutants compiled into it. */

/* A run without a mutant records which slots it reaches. Its input can kill no mutant elsewhere. */
unsigned covhound_variant(unsigned slot) {
    if (RUN->mutant)
        return RUN->mutant >> MUTANT_SLOT_SHIFT == slot ? RUN->mutant & MUTANT_VARIANT_MASK : 0;
    unsigned byte = slot / CHAR_BIT;
    W->reached[byte] |= 1 << (slot % CHAR_BIT);
    if (RUN->record.reached <= byte) {
        RUN->record.reached = byte + 1;
        W->reached_size = RUN->record.reached;
    }
    return 0;
}

int covhound_decides(unsigned point, int outcome) {
    if (!note_decision(&RUN->path, point, outcome)) finish(TOO_MANY_STEPS, 0, NULL);
    return outcome;
}
