//! What the common functions of libc and gcc's built-ins do to the program's memory.
//!
//! Any function that is not listed here may change all the memory that it can reach, keep the
//! pointers that it gets, and call back. Those that are listed do less, which allows more proofs.

use super::builder::Builder;
use super::calls::CallSite;
use crate::frontend::c::symbols::{is_listed, plain_name};
use crate::model::program::{
    Object, Operation, Operator, Relation, Source, Statement, Storage, Type, Value,
};

/// These write nothing that the program can see but `errno`, and return no pointer.
const WRITE_NOTHING: &str = "\
    strcmp strncmp strcasecmp strncasecmp strcoll memcmp bcmp strspn strcspn strnlen strlen puts putchar putc \
    fputc fputs fflush perror ungetc feof ferror clearerr fclose close fileno fseek ftell rewind \
    tolower toupper isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace \
    isupper isxdigit atof srand srandom random clock sleep usleep getpid isatty htonl htons ntohl ntohs abs \
    labs llabs bswap16 bswap32 bswap64 bswap clrsb clz clzl clzll ctz ctzl ctzll ffs ffsl ffsll parity parityl \
    parityll popcount popcountl popcountll prefetch stack_save stack_restore va_end __ctype_get_mb_cur_max \
    __stack_chk_fail exit _exit _Exit abort trap unreachable __assert_fail .DEFERRED_INIT .ADD_OVERFLOW \
    .SUB_OVERFLOW .MUL_OVERFLOW";

/// So do these, and their forms that end in `f` or `l`.
const MATH: &str = "\
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim finite \
    floor fma fmax fmin fmod hypot ilogb isinf isnan ldexp llrint llround log log10 log1p log2 logb lrint \
    lround nan nearbyint nextafter pow remainder rint round scalbn signbit sin sinh sqrt tan tanh tgamma trunc";

/// These return null, or a pointer into their first argument.
const FIND: &str = "strchr strrchr strstr strpbrk memchr index rindex";

/// These return a pointer to memory that is libc's own.
const RETURN_FOREIGN: &str = "getenv fopen strerror localeconv";

/// After one of these, memory can change without a statement or a call that shows it.
const START_CONCURRENCY: &str = "\
    pthread_create thrd_create clone signal sigaction sigset bsd_signal timer_create makecontext swapcontext \
    GOMP_parallel aio_read fmemopen open_memstream fopencookie mmap shmat";

impl Builder<'_> {
    /// Returns false, and adds no statement, if the function is not known.
    pub fn model_libc(&mut self, symbol: &str, site: &CallSite) -> bool {
        let name = plain_name(symbol.strip_prefix("__builtin_").unwrap_or(symbol));
        let lends_buffer = is_listed(name, "setbuf setvbuf setbuffer");
        if is_listed(name, START_CONCURRENCY)
            || (lends_buffer && site.argument(1) != Value::Constant(0))
        {
            self.linkage.program.is_concurrent = true;
            return false;
        }
        let is_math = |name: &str| is_listed(name, MATH);
        let result = if is_listed(name, WRITE_NOTHING)
            || lends_buffer
            || is_math(name)
            || name.strip_suffix(['f', 'l']).is_some_and(is_math)
        {
            Some(Value::Any)
        } else {
            self.memory_function(name, site)
                .or_else(|| self.allocator(name, site))
                .or_else(|| self.reader(name, site))
                .or_else(|| self.format_function(name, site))
                .or_else(|| self.other_function(name, site))
        };
        let Some(mut result) = result else { return false };
        // Without a prototype, the caller may take the result for another type than it has.
        if let Value::Register(register) = result
            && !self.function.registers[site.result].receives(self.function.registers[register])
        {
            result = self.compute(Type::UNKNOWN, Operation::Unknown(vec![result]));
        }
        self.assign(site.result, Operation::Convert(result));
        true
    }

    fn memory_function(&mut self, name: &str, site: &CallSite) -> Option<Value> {
        let first = site.argument(0);
        let to = self.at(first);
        let length = self.size_argument(site, 2);
        match name {
            "memcpy" | "memmove" => {
                self.emit(Statement::Copy { to, from: self.at(site.argument(1)), length })
            }
            "memset" => self.emit(Statement::Fill { to, byte: site.argument(1), length }),
            "strncpy" => self.overwrite(first, length),
            "strcpy" | "strcat" | "strncat" => self.overwrite(first, Value::Any),
            _ if is_listed(name, FIND) => {
                let found = self.binary(Operator::Offset, first, Value::Any, self.layouts.pointer);
                let or_null = Operation::Select(Value::Any, found, Value::Constant(0));
                return Some(self.compute(self.layouts.pointer, or_null));
            }
            _ => return None,
        }
        Some(first)
    }

    fn allocator(&mut self, name: &str, site: &CallSite) -> Option<Value> {
        let first = site.argument(0);
        let size = match name {
            "malloc" | "alloca" | "alloca_with_align" => self.size_argument(site, 0),
            "realloc" => self.size_argument(site, 1),
            "calloc" => {
                let (count, each) = (self.size_argument(site, 0), self.size_argument(site, 1));
                self.binary(Operator::Multiply, count, each, self.size_type())
            }
            "strdup" | "strndup" => Value::Any,
            // The allocator keeps data of its own in a block that is freed.
            "free" => {
                self.overwrite(first, Value::Any);
                return Some(Value::Any);
            }
            _ => return None,
        };
        let object = self.linkage.program.objects.len();
        self.linkage.add_object(Object::new(Storage::Heap, None));
        let to = self.new_register(self.layouts.pointer);
        self.emit(Statement::Allocate { to, object, size });
        let block = Value::Register(to);
        match name {
            "alloca" | "alloca_with_align" => return Some(block),
            "calloc" => self.emit(Statement::Fill {
                to: self.at(block),
                byte: Value::Constant(0),
                length: size,
            }),
            "realloc" => {
                // The copy shows which pointers the new block can hold.
                self.emit(Statement::Copy {
                    to: self.at(block),
                    from: self.at(first),
                    length: Value::Any,
                });
                self.overwrite(first, Value::Any);
                // The block may stay where it is, so a store to it may show through the old pointer.
                let same_or_new = Operation::Select(Value::Any, first, block);
                let result = self.compute(self.layouts.pointer, same_or_new);
                return Some(self.unless_failed(result, Value::Constant(0), self.layouts.pointer));
            }
            _ => {}
        }
        Some(self.unless_failed(block, Value::Constant(0), self.layouts.pointer))
    }

    /// The functions that read input without a format.
    fn reader(&mut self, name: &str, site: &CallSite) -> Option<Value> {
        let long = Type::signed(self.layouts.pointer.bits);
        let (buffer, length, source, result) = match name {
            "getchar" | "getc" | "fgetc" => {
                let byte = if name == "getchar" || site.is_stdin(0) {
                    self.new_input(Type::INT, Source::Bytes)
                } else {
                    self.convert(Value::Any, Type::INT)
                };
                return Some(self.within(byte, -1, Value::Constant(255), Type::INT));
            }
            "fgets" => {
                let line = site.argument(0);
                let result = self.unless_failed(line, Value::Constant(0), self.layouts.pointer);
                (line, site.argument(1), site.is_stdin(2).then_some(Source::Line), result)
            }
            "fread" => {
                let (each, count) = (self.size_argument(site, 1), self.size_argument(site, 2));
                let length = self.binary(Operator::Multiply, each, count, self.size_type());
                let read = self.unless_failed(count, Value::Any, self.size_type());
                let result = self.within(read, 0, count, self.size_type());
                (site.argument(0), length, site.is_stdin(3).then_some(Source::Bytes), result)
            }
            "read" => {
                let length = self.size_argument(site, 2);
                let read = self.unless_failed(length, Value::Any, long);
                let is_stdin = site.argument(0) == Value::Constant(0);
                (site.argument(1), length, is_stdin.then_some(Source::Bytes), read)
            }
            _ => return None,
        };
        // Binary data can hold a pointer that the program has written out before.
        let with = if name == "fgets" { Value::Any } else { Value::Foreign };
        self.emit(Statement::Overwrite { to: self.at(buffer), length, with, source });
        Some(result)
    }

    fn other_function(&mut self, name: &str, site: &CallSite) -> Option<Value> {
        let first = site.argument(0);
        let of_result = self.function.registers[site.result];
        Some(match name {
            "expect" | "expect_with_probability" | "assume_aligned" => first,
            "fwrite" | "write" => {
                self.emit(Statement::Expose(site.argument(usize::from(name == "write"))));
                Value::Any
            }
            "rand" => {
                let number = self.convert(Value::Any, Type::INT);
                self.within(number, 0, Value::Constant(i32::MAX.into()), Type::INT)
            }
            "atoi" | "atol" | "atoll" => self.new_input(of_result, Source::Spelled(first)),
            "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtod" | "strtof" | "strtold" => {
                if site.argument(1) != Value::Constant(0) {
                    let of = self.layouts.pointer;
                    let end = self.binary(Operator::Offset, first, Value::Any, of);
                    // The offset keeps this from counting as a store that a null pointer would trap.
                    let mut to = self.at(site.argument(1));
                    to.offset = self.convert(Value::Constant(0), self.size_type());
                    self.emit(Statement::Store { to, value: end, of });
                }
                self.new_input(of_result, Source::Spelled(first))
            }
            "__errno_location" => {
                let errno = self.linkage.shared_object(name, Some(Type::INT.bytes()));
                if let Value::Object(id) = errno {
                    self.linkage.program.objects[id].is_volatile = true;
                }
                errno
            }
            "__ctype_b_loc" | "__ctype_tolower_loc" | "__ctype_toupper_loc" => {
                self.linkage.shared_object(&format!("{name}()"), Some(self.layouts.pointer.bytes()))
            }
            // A variadic function's extra arguments count as known outside the program.
            "va_start" | "va_copy" | "c23_va_start" | ".VA_ARG" => {
                let to = self.at(first);
                self.emit(Statement::Overwrite {
                    to,
                    length: Value::Any,
                    with: Value::Foreign,
                    source: None,
                });
                Value::Foreign
            }
            _ if is_listed(name, RETURN_FOREIGN) => Value::Foreign,
            _ => return None,
        })
    }

    /// An argument of type `size_t`. Without a prototype a narrower one has junk in its high bits.
    pub fn size_argument(&self, site: &CallSite, index: usize) -> Value {
        match site.arguments.get(index) {
            Some(&(value, passed)) if self.size_type().receives(passed) => value,
            _ => Value::Any,
        }
    }

    pub fn unless_failed(&mut self, on_success: Value, on_failure: Value, of: Type) -> Value {
        let succeeds = self.new_input(Type::BYTE, Source::Success);
        self.compute(of, Operation::Select(succeeds, on_success, on_failure))
    }

    /// Notes that a register lies between two bounds, and returns it.
    pub fn within(&mut self, value: Value, least: i128, greatest: Value, of: Type) -> Value {
        for (relation, bound) in
            [(Relation::GreaterOrEqual, Value::Constant(least)), (Relation::LessOrEqual, greatest)]
        {
            let holds = self.compare(relation, value, bound, of);
            self.emit(Statement::Assume(holds));
        }
        value
    }
}

impl CallSite {
    pub fn is_stdin(&self, index: usize) -> bool {
        self.texts.get(index).is_some_and(|text| text.as_deref() == Some("stdin"))
    }
}
