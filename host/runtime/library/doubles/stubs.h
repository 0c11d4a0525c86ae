/* What the code of a stub calls. */

/* Notes a call in the log. Returns true if the test has made this call fail. */
int stub_call(const char *stub, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* What a call that fails is to return. */
long long stub_failure(void);
/* These write an argument for the log. Data that is too long to show gets a checksum. */
const char *stub_string(const char *text);
const char *stub_data(const volatile void *bytes, __SIZE_TYPE__ size);
const char *stub_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *stub_printed(const char *format, __builtin_va_list arguments);
/* These two show only the start of such data. The tests of format 1 expect that. */
const char *stub_text(const char *text);
const char *stub_bytes(const volatile void *bytes, __SIZE_TYPE__ size);

/* Each of these takes the stub's next queued result. Without one, it gives `usual` or zeros. */
long long stub_integer(const char *stub, long long usual);
/* This is for a stub that is given a buffer with room for `length` elements. */
long long stub_count(const char *stub, long long usual, long long length);
double stub_real(const char *stub);
void *stub_pointer(const char *stub);
void stub_object(const char *stub, void *result, __SIZE_TYPE__ size);

/* Writes what is queued for a parameter, padded with zeros. Returns false if nothing is. */
int stub_write(const char *stub, int parameter, volatile void *to, __SIZE_TYPE__ size);
/* Like stub_write, but with nothing queued it writes zeros. Returns how many of the bytes came from
 * the queue. */
__SIZE_TYPE__ stub_fill(const char *stub, int parameter, volatile void *to, __SIZE_TYPE__ size);

/* Writes all that is queued, for a variable argument whose size the stub cannot know. */
void stub_write_all(const char *stub, int parameter, volatile void *to);

/* The storage behind stubs that read and write a device. What was never written reads as 0xff. */
void stub_load(int device, unsigned long long block, unsigned long long offset, volatile void *to,
               __SIZE_TYPE__ size);
void stub_store(int device, unsigned long long block, unsigned long long offset,
                const volatile void *from, __SIZE_TYPE__ size);
void stub_erase(int device, unsigned long long block, unsigned long long offset,
                unsigned long long size);

/* A stub for an allocator uses the heap through these, so that its blocks are counted too. */
void *stub_allocate(void *old, __SIZE_TYPE__ size);
void stub_release(const volatile void *block);

/* Ends the call of the library, as `exit` does. */
void stub_stop(int status) __attribute__((noreturn));
/* Fails the test, because the code at `place` has reported a failed assertion. */
void stub_halt(void *place) __attribute__((noreturn));
