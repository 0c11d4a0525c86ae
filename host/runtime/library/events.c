/* What the driver tells the search about a run, and the hooks through which doubles/ tells the
 * driver. The search scripts only what it has seen the library ask for. */

/* A call that polls a stub for ever ends here, long before it has used up its steps. */
enum { MOST_STUB_CALLS = 20000, MOST_UNANSWERED_CALLS = 1000 };
/* One call reports at most this many events of each kind. */
enum { MOST_EVENTS = 24 };
enum { MOST_STUBS_COUNTED = 32, LONGEST_OFFER = 8192 };

/* What the current call has done so far. */
static struct {
    unsigned stub_calls, unanswered, storage_reads, allocations;
    unsigned stubs_counted;
    struct {
        const char *name;
        uint64_t calls;
    } stubs[MOST_STUBS_COUNTED];
} tally;

static bool wants_events;
/* This step set the failure of an allocation that is still to come. */
static unsigned failing_allocation_step;

static uint32_t index_of_stub(const char *name) {
    uint32_t index = 0;
    while (covhound_stub_names[index] && strcmp(covhound_stub_names[index], name) != 0)
        index++;
    return index;
}

static void note_event(enum event kind, uint32_t which, uint64_t first, uint64_t second,
                       uint64_t third) {
    covhound_note_event(kind, current_step, which, (uint64_t[]){first, second, third}, NULL, 0);
}

static void note_use_of_step(unsigned step) {
    covhound_note_outcome(step, DONE);
}

static void note_stub_call(const char *stub) {
    if (++tally.stub_calls > MOST_STUB_CALLS) covhound_reject("stubs are called without end");
    if (!wants_events) return;
    unsigned at = 0;
    while (at < tally.stubs_counted && strcmp(tally.stubs[at].name, stub) != 0)
        at++;
    if (at == MOST_STUBS_COUNTED) return;
    if (at == tally.stubs_counted) {
        tally.stubs[tally.stubs_counted++].name = stub;
        tally.stubs[at].calls = 0;
    }
    tally.stubs[at].calls++;
}

static void note_missing_answer(const char *stub, int parameter, size_t size) {
    /* Work on a device takes many calls, and is not the polling that this limit is for. */
    if (++tally.unanswered > MOST_UNANSWERED_CALLS + 4 * tally.storage_reads)
        covhound_reject("stubs are called without end");
    if (wants_events && tally.unanswered <= MOST_EVENTS)
        note_event(UNANSWERED, index_of_stub(stub), parameter, size, 0);
}

static void note_storage_read(int device, uint64_t block, uint64_t offset, size_t size) {
    /* After the first few, every power of two is reported, which samples a long call throughout. */
    unsigned count = ++tally.storage_reads;
    if (wants_events && (count <= MOST_EVENTS / 4 || (count & (count - 1)) == 0))
        note_event(LOADED, device, block, offset, size);
}

static void note_allocation(bool fails) {
    tally.allocations++;
    if (fails) note_use_of_step(failing_allocation_step);
}

static void note_release(char *start, size_t size, bool is_live) {
    enum { FREED_BYTE = 0xdd, MOST_BYTES_MARKED = 4096 };
    if (!is_live) {
        /* The library takes an argument for its own, so a real caller would have allocated it. */
        if (start && room_outside_heap(start)) covhound_reject("a test's variable is freed");
        return;
    }
    for (struct variable *each = variables; each < variables + variable_count; each++)
        if (each->holds_pointer && lies_in(pointer_at(each->address), start, size + !size))
            close_variable(each);
    /* A later use then crashes in the search, and not only under a sanitizer. */
    memset(start, FREED_BYTE, size < MOST_BYTES_MARKED ? size : MOST_BYTES_MARKED);
}

static void begin_tally(void) {
    tally.stub_calls = tally.unanswered = tally.storage_reads = tally.allocations = 0;
    tally.stubs_counted = 0;
}

static void report_tally(void) {
    if (!wants_events) return;
    if (tally.allocations) note_event(ALLOCATED, 0, tally.allocations, 0, 0);
    for (unsigned at = 0; at < tally.stubs_counted; at++)
        note_event(CALLED_STUB, index_of_stub(tally.stubs[at].name), tally.stubs[at].calls, 0, 0);
}

/* The zeros at the end of a buffer are most likely the part that was never written. */
static void offer_bytes(const char *bytes, size_t size) {
    while (size && !bytes[size - 1])
        size--;
    if (size && size <= LONGEST_OFFER)
        covhound_note_event(PRODUCED, current_step, 0, (uint64_t[3]){0}, bytes, size);
}
