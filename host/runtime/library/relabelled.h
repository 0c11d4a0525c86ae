/* The source undefines some of the macros that follow, so libc's own names must lead to the same functions. */
void *malloc(__SIZE_TYPE__ size) __asm__("tracked_malloc");
void *calloc(__SIZE_TYPE__ count, __SIZE_TYPE__ size) __asm__("tracked_calloc");
void *realloc(void *block, __SIZE_TYPE__ size) __asm__("tracked_realloc");
char *strdup(const char *text) __asm__("tracked_strdup");
void free(void *block) __asm__("tracked_free");
void exit(int status) __asm__("tracked_exit");
