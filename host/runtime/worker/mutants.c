/* Turns one mutant on, and notes the path. With none on, it notes which slots the run reaches. */

unsigned covhound_variant(unsigned slot) {
    if (RUN->mutant) return RUN->mutant >> 16 == slot ? RUN->mutant & 0xffff : 0;
    W->reached[slot / 8] |= 1 << slot % 8;
    if (RUN->record.reached <= slot / 8) W->reached_size = RUN->record.reached = slot / 8 + 1;
    return 0;
}

int covhound_decides(unsigned point, int outcome) {
    if (!note_decision(&RUN->path, point, outcome)) finish(TOO_MANY_STEPS, 0, NULL);
    return outcome;
}
