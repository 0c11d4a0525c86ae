/* Empties inline assembly and the keywords of embedded compilers. libc's headers need their own, so
 * they come first. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
/* newlib has its own macros of these names. */
#undef __packed
#undef __volatile
#undef __weak
#define asm(...) __asm__("")
#define __asm(...) __asm__("")
#define __asm__(...) __asm__("")
#define volatile(...) ("")
#define __volatile(...) ("")
#define __volatile__(...) ("")
#ifndef interrupt
#define interrupt(...)
#endif
#define naked
#define __interrupt
#define __irq
#define __fiq
#define __swi
#define __ramfunc
#define __monitor
#define __root
#define __no_init
#define __far
#define __near
#define __huge
#define __xdata
#define __idata
#define __pdata
#define __code
#define __flash
#define __eeprom
#define __reentrant
#define __forceinline inline
#define __packed
#define __weak __attribute__((weak))
