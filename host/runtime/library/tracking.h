/* The code under test gets these in place of libc's, so that a test can count blocks, fail an
 * allocation and outlive an exit. */
void *tracked_malloc(__SIZE_TYPE__ size);
void *tracked_calloc(__SIZE_TYPE__ count, __SIZE_TYPE__ size);
void *tracked_realloc(void *block, __SIZE_TYPE__ size);
char *tracked_strdup(const char *text);
void tracked_free(void *block);
void tracked_exit(int status) __attribute__((noreturn));
#define malloc tracked_malloc
#define calloc tracked_calloc
#define realloc tracked_realloc
#define strdup tracked_strdup
#define free tracked_free
#define exit tracked_exit
