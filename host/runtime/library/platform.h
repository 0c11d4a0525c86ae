/* What the driver needs of a worker or of a fresh process. ../worker/library.c and in_process.c
 * each define all of it. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* host/src/model/api/library.rs has the same limit on an object. */
enum { SCRATCH_ROOM = 16 << 20, LARGEST_OBJECT = 2 << 20 };

/* The test, as program.h describes it. */
const void *covhound_program(void);
/* Writes a part of the report, which says what the test's checks found. */
void covhound_report(const char *text, size_t size);
/* SCRATCH_ROOM bytes for the driver's own use. They may hold anything. */
char *covhound_scratch(void);

/* Zeroed memory for a variable, beyond whose end an access is noticed. Only its `alignment` can be
 * relied on. */
void *covhound_place(size_t size, size_t alignment);
/* Makes a page of zeros appear at a fixed address. */
void covhound_map_page(uintptr_t page);
void *covhound_allocate(size_t size, void *caller);
void covhound_release(void *block, void *caller);
/* Has a stream closed when the run ends. */
void covhound_adopt_stream(FILE *stream);
/* What unused memory holds in this run. */
int covhound_junk(void);

void covhound_give_stdin(const char *bytes, size_t size);
/* These surround a call whose output is wanted. The second returns its size, and copies as much of
 * it as there is room for. */
void covhound_begin_capture(void);
size_t covhound_end_capture(char *to, size_t room);

/* Notes what became of a step, as an `enum outcome`. */
void covhound_note_outcome(unsigned step, int outcome);
/* Whether the search wants to hear of events in this run. */
bool covhound_wants_events(void);
/* host/src/exec/wire/events.rs says what the numbers of each kind of event mean. */
void covhound_note_event(int kind, unsigned step, uint32_t which, const uint64_t numbers[3],
                         const void *bytes, size_t size);

/* The run makes a test of last resort. */
void covhound_doubt(void);
/* An argument may be one that no caller would give, so a crash or a hang is no finding. */
void covhound_guess(void);
/* The test passes a null pointer, so a crash at such an address is no finding. */
void covhound_passes_null(void);
/* The code may poll a register that never changes here, so a hang is no finding. */
void covhound_may_wait(void);

/* Ends a run as a failed assertion at `place` does. */
__attribute__((noreturn)) void covhound_halt(void *place);
/* Ends a run that is neither a test nor a finding. */
__attribute__((noreturn)) void covhound_reject(const char *why);
__attribute__((noreturn)) void covhound_finish(void);
