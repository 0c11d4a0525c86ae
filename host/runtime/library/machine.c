/* Carries out the instructions of program.h. */

enum { STACK_WORDS = 16 };

static uint64_t stack[STACK_WORDS];
static unsigned stack_size;
/* The variable that the current step has made, which must go if the step is skipped after all. */
static struct variable *made_in_step;

static void push(uint64_t word) {
    stack[stack_size++ % STACK_WORDS] = word;
}

static void push_address(const volatile void *address) {
    push((uintptr_t)address);
}

static uint64_t pop(void) {
    return stack[--stack_size % STACK_WORDS];
}

static char *pop_address(void) {
    return (char *)(uintptr_t)pop();
}

static double pop_real(void) {
    uint64_t bits = pop();
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* The address that a storing instruction writes to. */
static char *destination(const struct instruction *at) {
    return (char *)(uintptr_t)stack[(stack_size - 1) % STACK_WORDS] + at->index;
}

static const volatile void *symbol(uint32_t index) {
    if (!covhound_symbols[index]) covhound_reject("a function or a global cannot be reached");
    return *covhound_symbols[index];
}

static void store_real(char *address, size_t size, double real) {
    float narrow = (float)real;
    long double widest = real;
    const void *stored = size == sizeof narrow ? (void *)&narrow
                         : size == sizeof real ? (void *)&real
                                               : (void *)&widest;
    memcpy(address, stored, size);
}

static bool is_success(enum success rule, const char *result, unsigned width) {
    if (ending != RETURNED) return false;
    if (rule == ANY_RESULT) return true;
    struct integer value = load_integer(result, width, IS_SIGNED);
    return rule == ZERO ? value.bits == 0 : rule == NOT_ZERO ? value.bits != 0 : !value.is_negative;
}

/* Tells results apart that may have different meanings, with a number from 1 to 31. Small ones are
 * often codes, so each has its own. It is 0 if the result is not known to mean anything. */
static int result_class(enum success rule, const char *result, unsigned width) {
    enum { LARGEST_CODE = 14 };
    if (ending != RETURNED || rule == ANY_RESULT) return 0;
    struct integer value = load_integer(result, width, IS_SIGNED);
    if (magnitude_of(value) > LARGEST_CODE) return value.is_negative ? 1 : 31;
    return 16 + (int)value.bits;
}

static void *new_stream(enum stream_mode mode, const char *content, size_t size) {
    if (mode == STANDARD_OUTPUT) return standard_output();
    if (mode == FULL_STREAM) return open_full_stream();
    return mode == FAILING_STREAM ? open_failing_stream() : open_stream(content, size);
}

/* Carries out an instruction that makes or stores a value. Returns false if it cannot be done. */
static bool move_value(const struct instruction *at) {
    const char *blob = (const char *)(at + 1);
    uint64_t word;
    switch (at->operation) {
    case NUMBER:
        push(at->wide);
        break;
    case VARIABLE:
        push_address(variables[at->index].address);
        return variables[at->index].address;
    case SYMBOL:
        push_address(symbol(at->index));
        break;
    case BLOB:
        push_address(blob);
        break;
    case LITERAL:
        push_address(place_literal(blob, at->index));
        break;
    case MAKE:
        made_in_step = &variables[at->index];
        made_in_step->address =
            at->small ? covhound_place(at->wide, at->small) : reserve_zeros(at->wide + 1);
        made_in_step->size = at->wide;
        push_address(made_in_step->address);
        break;
    case ARGUMENT:
        arguments[argument_count % MOST_ARGUMENTS] = reserve_zeros(at->wide);
        push_address(arguments[argument_count++ % MOST_ARGUMENTS]);
        break;
    case ADD:
        push(pop() + at->wide);
        break;
    case LOAD:
        push((uint64_t)load_integer(pop_address(), at->index, at->small).bits);
        break;
    case FOLLOW:
        word = (uintptr_t)pointer_at(pop_address());
        push(word);
        return !at->small || (word && room_at((char *)(uintptr_t)word) >= at->wide);
    case HEAP_COPY:
        push_address(heap_copy(pop_address(), at->wide));
        break;
    case STREAM:
        push_address(new_stream(at->small, pop_address(), at->index));
        break;
    case STORE:
        word = pop();
        store_integer(destination(at), at->wide, at->small, word);
        break;
    case STORE_REAL: {
        double real = pop_real();
        store_real(destination(at), at->wide, real);
        break;
    }
    case COPY:
        blob = pop_address();
        memmove(destination(at), blob, at->wide);
        break;
    case FILL:
        word = pop();
        fill_with_pattern(destination(at), word);
        break;
    case POP:
        pop();
        break;
    }
    return true;
}

/* Carries out a guard, or keeps track of a handle. Returns false if the step is to be skipped. */
static bool track_handle(const struct instruction *at) {
    struct variable *variable = &variables[at->index];
    switch (at->operation) {
    case REQUIRE_OPEN:
        return variable->state == IS_OPEN;
    case REQUIRE_NOT_OPEN:
        return variable->state != IS_OPEN;
    case REQUIRE_USABLE:
        return variable->state != IS_CLOSED;
    case REQUIRE_NOT_NULL:
        return pop() != 0;
    case REQUIRE_AT_MOST:
        return pop() <= at->wide;
    case HOLDS_POINTER:
        variable->holds_pointer = true;
        break;
    case OPEN:
        if (!has_succeeded) break;
        variable->state = IS_OPEN;
        variable->parent = at->wide == at->index ? NULL : &variables[at->wide];
        break;
    case CLOSE:
        close_variable(variable);
        break;
    }
    return true;
}

static void script_stub(const struct instruction *at) {
    double real = at->operation == ANSWER_REAL ? pop_real() : 0;
    uint64_t word = at->operation == ANSWER_REAL ? 0 : pop();
    const char *stub = pop_address();
    switch (at->operation) {
    case ANSWER_INTEGER:
        return stub_returns(stub, (long long)word);
    case ANSWER_REAL:
        return stub_returns_real(stub, real);
    case ANSWER_POINTER:
        return stub_returns_pointer(stub, (void *)(uintptr_t)word);
    case ANSWER_BYTES:
        return stub_writes(stub, at->index, (void *)(uintptr_t)word, at->wide);
    case FAIL_STUB:
        return fail_stub_call(stub, at->index, (long long)word);
    }
}

/* An answer or a failure counts as unused until the library comes upon it. */
static void script(const struct instruction *at) {
    if (at->operation <= FAIL_ALLOCATION) covhound_note_outcome(current_step, UNUSED);
    if (at->operation < FAIL_ALLOCATION) return script_stub(at);
    switch (at->operation) {
    case FAIL_ALLOCATION:
        failing_allocation_step = current_step;
        return fail_allocation(at->index);
    case OVERWRITE: {
        const char *bytes = pop_address();
        uint64_t offset = pop();
        return stub_store(at->small, pop(), offset, bytes, at->index);
    }
    case STOP_AFTER:
        return stop_after_stub_calls(at->index);
    case GIVE_STDIN:
        return covhound_give_stdin(pop_address(), at->index);
    }
}

static void observe_place(const struct instruction *at) {
    char *other = at->operation == REPORT_EQUAL ? pop_address() : NULL;
    const char *address = pop_address();
    struct integer integer;
    switch (at->operation) {
    case REPORT_INTEGER:
        return report_integer(load_integer(address, at->index, at->small));
    case REPORT_SIGN:
        integer = load_integer(address, at->index, at->small);
        return report_number(integer.is_negative ? -1 : integer.bits != 0);
    case REPORT_REAL:
        return report_real(address, at->index);
    case REPORT_POINTER:
        return report_pointer(pointer_at(address), at->small);
    case REPORT_EQUAL:
        return report_number(pointer_at(address) == other);
    case REPORT_TEXT:
        if (!report_text(address, at->index)) report_letter('?');
        return;
    case REPORT_BYTES:
        return report('b', address, at->index);
    case REPORT_STREAM:
        return report_stream(pointer_at(address));
    case REPORT_FILE_TEXT:
        address = file_content(address);
        return report('b', address, strlen(address));
    case REPORT_FILE_BYTES:
        return report('b', file_content(address), at->index);
    case REPORT_FILE_SIZE:
        return report_number(file_size(address));
    }
}

static void observe(const struct instruction *at) {
    const char *text;
    switch (at->operation) {
    case REPORT_FILES:
        return report_files();
    case REPORT_OUTPUT:
        return report_output();
    case REPORT_STUB_LOG:
        report('b', stub_log, stub_log_size);
        return forget_stub_calls();
    case REPORT_STUB_CALL:
        text = nth_stub_call(at->index);
        return report('b', text, strlen(text));
    case REPORT_STUB_CALL_COUNT:
        return report_number(stub_call_count());
    case REPORT_STUB_CALLS:
        text = stub_calls();
        return report('b', text, strlen(text));
    case REPORT_BLOCKS:
        return report_number(allocated_blocks());
    case REPORT_EXIT:
        return report_ending();
    case FORGET_STUB_CALLS:
        return forget_stub_calls();
    case OFFER:
        text = pop_address();
        if (wants_events && at->wide) offer_bytes(text, at->wide);
        if (wants_events && !at->wide && room_at(pointer_at(text)))
            offer_bytes(pointer_at(text), strnlen(pointer_at(text), room_at(pointer_at(text))));
        return;
    default:
        return observe_place(at);
    }
}

static void call(const struct instruction *at) {
    char *result = pop_address();
    make_call((caller_function *)(uintptr_t)symbol(at->index), result);
    enum success rule = at->small & SUCCESS_MASK;
    has_succeeded = is_success(rule, result, at->wide);
    int class = result_class(rule, result, at->wide);
    covhound_note_outcome(current_step, class << OUTCOME_BITS | (has_succeeded ? DONE : FAILED));
    if (ending != RETURNED && made_in_step) made_in_step->address = NULL;
    if (ending != RETURNED && is_recorded && !(at->small & MAY_STOP))
        covhound_reject("the code under test exits");
}
