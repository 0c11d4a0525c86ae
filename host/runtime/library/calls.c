/* One call: its arguments and the globals that it reads, the call itself, and the checks. */

enum { FAIL_AN_ALLOCATION = 3, LATEST_FAILURE = 24, FORGE_GLOBALS = 3, MOST_ENDLESS_CALLS = 32, MOST_OUTPUT = 2048 };

/* State that only the module itself sets is forged as a last resort. A register is new for each call. */
static void draw_globals(function *callee, struct level level) {
    static bool is_drawn[MOST_GLOBALS];
    int forges = -1;
    for (const int *index = callee->reads; *index >= 0; index++) {
        slot *global = &unit->slots[*index];
        bool *was_drawn = &is_drawn[(*index - unit->first_global) % MOST_GLOBALS];
        if (!global->address || (*was_drawn && !(global->flags & COVHOUND_REGISTER))) continue;
        if (global->flags & COVHOUND_INTERNAL) {
            if (forges < 0) forges = choose(8, callee->reads) == FORGE_GLOBALS;
            if (!forges) continue;
            covhound_doubt(), covhound_guess();
        }
        if (global->flags & COVHOUND_REGISTER) covhound_may_wait();
        if (type_at(global->type)->flags & COVHOUND_HAS_POINTERS) covhound_guess();
        struct notes notes = {"", true};
        struct cell cell = {type_at(global->type), (char *)global->address, 0, 0};
        draw_value(cell, global, path_of(global->name, global->flags & COVHOUND_REGISTER), &notes, (struct level){1, level.nesting});
        *was_drawn = true;
    }
}

union argument {
    long double widest;
    void *pointer;
    char bytes[16];
};

static bool was_given_block;

/* As a parser that is fed twice expects the same room for its results. */
static void guess_at_second_array(function *callee, const union argument *values) {
    bool has_array = false;
    for (slot *each = unit->slots + callee->first; each < unit->slots + callee->first + callee->count; each++)
        has_array |= each->length_slot >= 0 && each->flags & COVHOUND_INDEXED && !(type_at(each->type)->flags & COVHOUND_TO_CONST);
    for (struct object *object = objects; has_array && object < objects + object_count; object++) {
        if (!object->is_offered || object->address != values[0].pointer) continue;
        if (object->has_met_array) covhound_guess();
        object->has_met_array = true;
    }
}

/* Gives their text. */
static const char *draw_arguments(function *callee, struct object *first, struct level level, union argument *values, void **arguments) {
    slot *parameters = unit->slots + callee->first;
    struct length lengths[MOST_PARAMETERS];
    const char *texts[MOST_PARAMETERS], *list = "";
    memset(lengths, 0, callee->count * sizeof *lengths);
    int shared = 0;
    for (int i = 0; i < callee->count; i++) {
        slot *parameter = &parameters[i];
        struct cell cell = {type_at(parameter->type), arguments[i] = &values[i], 0, 0};
        if (i == 0 && callee->flags & COVHOUND_INITIALISES) {
            if (!first && parameter->flags & COVHOUND_NULLABLE && choose(8, parameter) == PASS_NULL) texts[i] = "NULL";
            else if (!first) (first = draw_object(parameter, type_at(cell.type->target), 0, false, level))->is_offered = true;
            if (first) values[i].pointer = first->address, texts[i] = pointer_to(first);
        } else if (cell.type->kind == COVHOUND_POINTER && parameter->flags & COVHOUND_LENGTH) {
            long count = values[i - 1].pointer && lengths[i].count > 0 ? lengths[i].count : 0;
            values[i].pointer = (char *)values[i - 1].pointer + count * type_at(cell.type->target)->size;
            texts[i] = count ? format("%s + %ld", texts[i - 1], count) : texts[i - 1];
        } else if (cell.type->kind == COVHOUND_POINTER) {
            struct length *length = parameter->length_slot < 0 ? NULL : &lengths[parameter->length_slot];
            if (length) length->is_end = type_at(parameters[parameter->length_slot].type)->kind == COVHOUND_POINTER;
            values[i].pointer = draw_pointer(parameter, cell.type, length, level, &texts[i]);
            shared += block_around(values[i].pointer) != NULL;
        } else if (!is_scalar(cell.type)) {
            struct object *object = draw_object(parameter, cell.type, 0, true, level);
            arguments[i] = object->address, texts[i] = object->name;
        } else if (!(parameter->flags & COVHOUND_LENGTH)) {
            draw_scalar(cell, parameter);
            texts[i] = spell(cell, false);
        }
    }
    /* Which of two objects comes to own the other cannot be told. */
    if (shared > 1) covhound_guess();
    was_given_block = shared > 0;
    guess_at_second_array(callee, values);
    for (int i = 0; i < callee->count; i++) {
        struct cell cell = {type_at(parameters[i].type), values[i].bytes, 0, 0};
        if (parameters[i].flags & COVHOUND_LENGTH && is_scalar(cell.type)) {
            if (lengths[i].count < 0 && cell.type->kind != COVHOUND_SIGNED) lengths[i].count = 0;
            store_integer(cell, lengths[i].count), texts[i] = spell(cell, false);
        }
        list = listed(list, texts[i]);
    }
    /* A call that made a later argument may have freed an earlier one. */
    for (int i = 0; i < callee->count && shared; i++)
        if (type_at(parameters[i].type)->kind == COVHOUND_POINTER) shared -= block_around(values[i].pointer) != NULL;
    if (shared > 0) covhound_finish();
    return list;
}

/* Lets later calls have what a pointer leads to. */
static void offer(const char *name, type *pointer, char *address) {
    type *target = type_at(pointer->target);
    struct block *block = block_around(address);
    if (!(is_passed_on(target) || (block && target->kind == COVHOUND_VOID)) || room_at(address) < target->size + !target->size) return;
    struct object *object = add_object((struct object){.name = name, .address = address, .type = target, .is_pointed_to = true, .is_offered = true});
    if (target->flags & COVHOUND_HANDLED && block) object->room = room_at(address);
    object->is_const = pointer->flags & COVHOUND_TO_CONST;
    object->is_borrowed = !block || block->start != address || block->birth < calls_made || was_given_block;
}

static char output[MOST_OUTPUT];
static size_t output_size;

static ssize_t keep_output(void *unused, const char *bytes, size_t size) {
    (void)unused;
    if (output_size + size <= sizeof output) memcpy(output + output_size, bytes, size);
    output_size += size;
    return size;
}

/* A local that nothing sets then holds this run's junk, and not what the driver left. */
__attribute__((noinline)) static void fill_unused_stack(void) {
    char unused[2048];
    memset(unused, covhound_junk(), sizeof unused);
    __asm__ volatile("" : : "r"(unused) : "memory");
}

/* Gives 0 if it returned. */
__attribute__((noinline)) static int make_call(function *callee, void **arguments, void *result) {
    int stop = _setjmp(stop_point);
    if (stop) return stop;
    fill_unused_stack();
    callee->call(arguments, result);
    return 0;
}

/* A call gets what it took and one byte more, since a number or a word ends only at the byte after it. */
static void write_down_stdin(struct stdin_use use) {
    static bool has_byte_left;
    if (unit->revision < 1) return;
    size_t size = use.taken < use.size ? use.taken + 1 : use.size;
    if (size || has_byte_left) statement(format("give_stdin(%s, %zu)", quoted(use.bytes, size), size));
    has_byte_left = size > use.taken;
}

static void write_down(const char *text, int stop, type *returned, const char *name, void *result, int blocks_before) {
    bool has_result = !stop && returned->kind != COVHOUND_VOID;
    if (failing_allocation && allocations >= failing_allocation) statement(format("fail_allocation(%d)", failing_allocation));
    if (stop == BOUNDED) statement(format("stop_after_stub_calls(%d)", stub_call_bound));
    if (output_size) statement("capture_output()");
    statement(text);
    checks_left = MOST_CHECKS;
    if (output_size) statement("end_capture()");
    if (output_size && output_size <= sizeof output)
        check("BYTES", "captured_output()", format("%s, %zu", quoted(output, output_size), output_size + 1));
    if (stop == EXITED) check("INT", "exit_status()", format("%d", exit_status));
    if (has_result && is_observed) check_value(path_of(name, false), (struct cell){returned, result, 0, 0}, NULL, 0, true);
    if (is_observed) check_changes();
    checks_left = 2;
    if (stub_calls) check("STRING", "stub_calls()", quoted(stub_log, strlen(stub_log)));
    if (block_count != blocks_before) check("INT", "allocated_blocks()", format("%d", block_count));
    if (has_result && returned->kind == COVHOUND_POINTER) offer(name, returned, *(char **)result);
}

static bool tells_of_failure(struct cell result) {
    return result.type->kind == COVHOUND_SIGNED ? load_integer(result) < 0 : result.type->kind == COVHOUND_BOOL && is_zero(result);
}

/* Says whether another call can follow. */
static bool call(function *callee, struct object *first_argument, int nesting) {
    if (!callee->call) covhound_reject();
    if (callee->flags & COVHOUND_INTERNAL) covhound_doubt(), covhound_guess();
    /* A call that is cut off has no result to check, so what it reaches is better reached by others. */
    if (callee->flags & COVHOUND_ENDLESS) covhound_doubt();
    /* Only the hardware knows which addresses such a register may hold. */
    if (callee->flags & COVHOUND_FOLLOWS_REGISTER) covhound_guess();
    union argument values[callee->count + 1];
    void *arguments[callee->count + 1];
    memset(values, 0, sizeof values);
    int first_new = object_count;
    struct level level = {0, nesting};
    bool outer_call_aligns = aligns_arguments;
    aligns_arguments = callee->flags & COVHOUND_INSPECTS_ADDRESSES;
    const char *text = format("%s(%s)", callee->name, draw_arguments(callee, first_argument, level, values, arguments));
    aligns_arguments = outer_call_aligns;
    draw_globals(callee, level);
    failing_allocation = unit->allocates && !nesting && choose(8, &allocations) == FAIL_AN_ALLOCATION ? 1 + choose(LATEST_FAILURE, &failing_allocation) : 0;
    stub_call_bound = callee->flags & COVHOUND_ENDLESS ? 1 + choose(MOST_ENDLESS_CALLS, callee) : 0;
    if (announces && failing_allocation) statement(format("fail_allocation(%d)", failing_allocation));
    type *returned = type_at(callee->result);
    const char *name = returned->kind == COVHOUND_VOID ? "" : new_name(unit->result_name);
    const char *assignment = *name ? format("%s = %s", declaration(returned, name), text) : text;
    if (announces) statement(assignment), flush();

    FILE *own_stdout = stdout;
    if (is_observed) {
        remember_state();
        stdout = covhound_begin_call(keep_output);
        for (int i = 0; i < callee->count; i++)
            if (type_at(unit->slots[callee->first + i].type)->kind == COVHOUND_POINTER && values[i].pointer == own_stdout) values[i].pointer = stdout;
    }
    size_t result_size = returned->size;
    void *result = memset(reserve(result_size + 1), 0, result_size);
    int blocks_before = block_count, last_argument = object_count;
    allocations = stub_calls = output_size = 0, stub_log = "";
    int stop = make_call(callee, arguments, result);
    if (is_observed) {
        write_down_stdin(covhound_end_call(stdout, keep_output));
        stdout = own_stdout;
    }

    write_down(stop ? format("UNTIL_STOPPED(%s)", text) : assignment, stop, returned, name, result, blocks_before);
    if (announces) pending = "";
    flush();
    for (struct object *argument = objects + first_new; argument < objects + last_argument; argument++)
        if (argument->address && !argument->count && !argument->is_pointed_to && argument->type->kind == COVHOUND_POINTER)
            offer(argument->name, argument->type, *(char **)argument->address);
    bool has_failed = callee->flags & COVHOUND_INITIALISES && !stop && tells_of_failure((struct cell){returned, result, 0, 0});
    struct object *released = callee->flags & COVHOUND_RELEASES || has_failed ? argument_around(values[0].pointer) : NULL;
    if (released) released->is_offered = false;
    /* It may have another way to tell of a failure. */
    if (callee->flags & COVHOUND_INITIALISES && callee->count > 1 && returned->kind != COVHOUND_VOID) covhound_guess();
    calls_made++;
    return !stop;
}
