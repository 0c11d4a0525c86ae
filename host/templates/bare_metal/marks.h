/* A static variable of a function has no name outside of that. To reset it between tests, the assembler marks where
 * this file's part of each section starts and ends. It puts variables in subsections 0 and 1, so a mark in subsection
 * 2 comes after them all. */
#define MARK(section, subsection, label) \
    __asm__(".pushsection " section ", " #subsection "\n.L" #label ":\n.popsection"); \
    extern char label[] __asm__(".L" #label) __attribute__((visibility("hidden")));
#define MARK_BOTH_ENDS(section, name) MARK(section, 0, name##_start) MARK(section, 2, name##_end)
#define MARKED_RANGE(section, name) {name##_start, name##_end},

/* Some processors keep small variables apart, and position-independent code does so with pointers. */
#if defined __riscv || defined __mips__ || defined __powerpc__
#define IN_OTHER_SECTIONS(act) act(".sdata", marked_sdata) act(".sbss", marked_sbss)
#elif defined __PIC__
#define IN_OTHER_SECTIONS(act) act(".data.rel", marked_pointers) act(".data.rel.local", marked_own_pointers)
#else
#define IN_OTHER_SECTIONS(act)
#endif
#define IN_EACH_SECTION(act) act(".data", marked_data) act(".bss", marked_bss) IN_OTHER_SECTIONS(act)

IN_EACH_SECTION(MARK_BOTH_ENDS)

/* If this does not end up between two marks, neither do the others. */
static char marked_witness = 1;
