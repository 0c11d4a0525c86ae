/* The code under test gets other functions than libc's, so that a test can count blocks, fail an
 * allocation and outlive an exit. The source defines or undefines macros of these names, so the
 * linker's names are changed. */
void *malloc(__SIZE_TYPE__ size) __asm__("tracked_malloc");
void *calloc(__SIZE_TYPE__ count, __SIZE_TYPE__ size) __asm__("tracked_calloc");
void *realloc(void *block, __SIZE_TYPE__ size) __asm__("tracked_realloc");
char *strdup(const char *text) __asm__("tracked_strdup");
void free(void *block) __asm__("tracked_free");
void exit(int status) __asm__("tracked_exit");
