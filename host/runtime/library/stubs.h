/* What a stub calls. */
void stub_call(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *stub_text(const char *text);
const char *stub_bytes(const volatile void *bytes, __SIZE_TYPE__ size);
long long stub_integer(const char *stub, int size, int is_signed);
double stub_real(const char *stub);
void *stub_block(const char *stub);
void stub_fill(const char *stub, volatile void *bytes, __SIZE_TYPE__ size);
void stub_stop(int status) __attribute__((noreturn));
