/* Drawing arguments by their types, with the declarations that make them. */

enum { MOST_ELEMENTS = 32, ELEMENTS_DRAWN = 16, GUESSED_ELEMENTS = 16, GUESSED_TEXT_ROOM = 128, DEEPEST_MAKER = 2, MISALIGNMENTS = 8 };
/* Among a pointer's eight choices. Those below take an object that is there already. */
enum { MAKE_NEW = 4, FORGE = 6, PASS_NULL = 7 };

static bool call(function *callee, struct object *first_argument, int nesting);

/* Where what is drawn is written down: an initialiser, or for a global a statement for each part. */
struct notes {
    const char *list;
    bool are_statements;
};

/* How deep a pointer lies, among pointers and among the calls that make arguments. */
struct level {
    int depth, nesting;
};

static void note(struct notes *notes, const char *path, const char *value) {
    if (notes->are_statements) statement(format("%s = %s", path, value));
    else notes->list = listed(notes->list, *path ? format("%s = %s", path, value) : value);
}

/* A length that sibling pointers share. */
struct length {
    long count;
    bool is_drawn;
    /* It is passed as a pointer to the end, so the start needs a name. */
    bool is_end;
};

static void *draw_pointer(slot *from, type *its, struct length *length, struct level level, const char **text);
static void draw_value(struct cell cell, slot *from, struct path path, struct notes *notes, struct level level);

static void note_scalar(struct cell cell, struct path path, struct notes *notes) {
    if (notes->are_statements || !is_zero(cell)) note(notes, path.whole, spell(cell, path.as_bits));
}

static void draw_members(struct cell record, struct path path, struct notes *notes, struct level level) {
    slot *members = unit->slots + record.type->first;
    int count = record.type->count, first = 0;
    if (record.type->kind == COVHOUND_UNION && count) count = 1 + (first = choose(count, record.type));
    struct length lengths[count + 1];
    memset(lengths, 0, sizeof lengths);
    for (int i = first; i < count; i++) {
        struct cell cell = member_of(record.address, &members[i]);
        const char *text;
        if (members[i].length_slot >= 0) {
            void *pointer = draw_pointer(&members[i], cell.type, &lengths[members[i].length_slot], level, &text);
            memcpy(cell.address, &pointer, sizeof pointer);
            note(notes, member_path(path, &members[i]).whole, text);
        } else if (!(members[i].flags & COVHOUND_LENGTH)) {
            draw_value(cell, &members[i], member_path(path, &members[i]), notes, level);
        }
    }
    for (int i = first; i < count; i++) {
        if (!(members[i].flags & COVHOUND_LENGTH)) continue;
        store_integer(member_of(record.address, &members[i]), lengths[i].count);
        note_scalar(member_of(record.address, &members[i]), member_path(path, &members[i]), notes);
    }
}

static void draw_elements(type *element, char *start, size_t count, slot *from, struct path path, struct notes *notes, struct level level) {
    bool is_list = is_scalar(element) && !notes->are_statements;
    const char *list = "";
    if (element->flags & COVHOUND_CHAR && count > 1) {
        size_t size = draw_bytes(start, count - 1 < LONGEST_TEXT ? count - 1 : LONGEST_TEXT, true);
        start[size] = 0;
        if (notes->are_statements) statement(format("set_bytes(%s, %s, %zu)", path.whole, quoted(start, size), size + 1));
        else if (size) note(notes, path.whole, quoted(start, size));
        return;
    }
    for (size_t i = 0; i < count && i < ELEMENTS_DRAWN; i++) {
        struct cell cell = {element, start + i * element->size, 0, 0};
        if (is_list) draw_scalar(cell, from), list = listed(list, spell(cell, path.as_bits));
        else draw_value(cell, from, path_of(format("%s[%zu]", path.whole, i), path.as_bits), notes, level);
    }
    if (*list) note(notes, path.whole, *path.whole ? format("{%s}", list) : list);
}

static void draw_value(struct cell cell, slot *from, struct path path, struct notes *notes, struct level level) {
    type *its = cell.type;
    if (is_scalar(its)) {
        draw_scalar(cell, from);
        note_scalar(cell, path, notes);
    } else if (its->kind == COVHOUND_POINTER) {
        /* A global's hooks are left as they are. */
        if (notes->are_statements && type_at(its->target)->kind == COVHOUND_FUNCTION) return;
        const char *text;
        void *pointer = draw_pointer(from, its, NULL, level, &text);
        memcpy(cell.address, &pointer, sizeof pointer);
        if (pointer || notes->are_statements) note(notes, path.whole, text);
    } else if (its->kind == COVHOUND_ARRAY) {
        draw_elements(type_at(its->target), cell.address, its->count, from, path, notes, level);
    } else if (its->kind == COVHOUND_STRUCT || its->kind == COVHOUND_UNION) {
        draw_members(cell, path, notes, level);
    }
}

/* The function whose arguments are being drawn looks at their addresses, so the test must fix their alignment. */
static bool aligns_arguments;

static struct object *new_object(slot *from, type *its, size_t count) {
    if (its->size * (count ? count : 1) > LARGEST_OBJECT) covhound_reject();
    struct object object = {.name = new_name(from->variable), .type = its, .count = count};
    /* A type's size is a multiple of its alignment. */
    size_t natural = (its->size | EXACT_ALIGNMENT) & -(its->size | EXACT_ALIGNMENT);
    object.address = covhound_place(size_of(&object), aligns_arguments ? EXACT_ALIGNMENT : natural);
    return add_object(object);
}

static void declare(struct object *object, const char *value) {
    const char *name = object->count ? format("%s[%zu]", object->name, object->count) : object->name;
    const char *aligned = aligns_arguments ? format("__attribute__((aligned(%d))) ", EXACT_ALIGNMENT) : "";
    statement(format("%s%s = %s", aligned, declaration(object->type, name), value));
}

/* One object, or an array of `count`. It is all zeros unless it is `filled`. */
static struct object *draw_object(slot *from, type *its, size_t count, bool filled, struct level level) {
    struct object *object = new_object(from, its, count);
    struct notes notes = {"", false};
    struct path path = {"", ".", false};
    level.depth++;
    if (filled && its->flags & COVHOUND_HAS_POINTERS) covhound_guess();
    if (filled && count) draw_elements(its, object->address, count, from, path, &notes, level);
    else if (filled) draw_value((struct cell){its, object->address, 0, 0}, from, path, &notes, level);
    bool is_plain = !count && (is_scalar(its) || its->kind == COVHOUND_POINTER);
    const char *zero = its->kind == COVHOUND_POINTER && !count ? "NULL" : "0";
    declare(object, format(is_plain || *notes.list == '"' ? "%s" : "{%s}", *notes.list ? notes.list : zero));
    return object;
}

static const struct covhound_type BYTE = {COVHOUND_UNSIGNED, 0, 1, "unsigned char ", "", -1, -1, 0, 0, NULL, NULL};

/* Equal literals share an address, as the compiler has them do in an exported test. */
static void *place_literal(type *element, const char *bytes, size_t size) {
    for (struct object *known = objects; known < objects + object_count; known++)
        if (!known->name && known->address && known->count == size + 1 && memcmp(known->address, bytes, size) == 0) return known->address;
    struct object *literal = add_object((struct object){.address = covhound_place(size + 1, 1), .type = element, .count = size + 1});
    return memcpy(literal->address, bytes, size);
}

/* A string, or a buffer of bytes. */
static void *draw_text(slot *from, type *its, type *element, struct length *length, const char **text) {
    bool is_const = its->flags & COVHOUND_TO_CONST, is_text = element->flags & COVHOUND_CHAR || !(length || from->length);
    /* With a length, 0 takes the bytes as they come. Another number is the size, of what is read or of room to write. */
    long size = from->length ? from->length : !length ? 0 : length->is_drawn ? length->count : choose(256, from);
    bool is_sized = size > 0 || (length && length->is_drawn);
    char bytes[LONGEST_TEXT + MISALIGNMENTS];
    size_t most = is_sized && size < LONGEST_TEXT ? (size > 0 ? size : 0) : LONGEST_TEXT;
    size_t filled = is_sized && length && !is_const ? 0 : draw_bytes(bytes, most - (from->length && is_text), is_text);
    if (is_const && is_sized && length && !length->is_drawn && (size_t)size > filled + 1) size = filled;
    if (!is_sized) size = filled;
    if (length) length->count = size, length->is_drawn = true;
    if (size < 0) size = 0;

    if (is_const && !aligns_arguments && !from->length && !(length && length->is_end) && (size_t)size <= filled + 1 && (is_text || size == 0)) {
        *text = element->flags & COVHOUND_CHAR || element == &BYTE ? quoted(bytes, filled) : cast_to(its, quoted(bytes, filled));
        return place_literal(element, bytes, filled);
    }
    size_t room = size + (is_text && !is_sized);
    if (!length && !from->length) covhound_guess(), room = room > GUESSED_TEXT_ROOM ? room : GUESSED_TEXT_ROOM;
    /* The function gets a pointer this far into an aligned buffer. */
    size_t skipped = aligns_arguments ? choose(MISALIGNMENTS, (const char *)from + 3) : 0;
    if (filled) {
        memmove(bytes + skipped, bytes, filled);
        memset(bytes, is_text ? ' ' : 0, skipped);
        filled += skipped;
    }
    struct object *object = new_object(from, element, skipped + (room ? room : 1));
    const char *list = "";
    for (size_t i = 0; i < filled && !is_text; i++) list = listed(list, spell((struct cell){element, bytes + i, 0, 0}, true));
    declare(object, !filled ? "{0}" : is_text ? quoted(bytes, filled) : format("{%s}", list));
    *text = skipped ? format("%s + %zu", object->name, skipped) : object->name;
    return (char *)memcpy(object->address, bytes, filled) + skipped;
}

static bool needs_object(function *maker) {
    for (slot *parameter = unit->slots + maker->first; parameter < unit->slots + maker->first + maker->count; parameter++) {
        type *its = type_at(parameter->type);
        bool is_made_here = maker->flags & COVHOUND_INITIALISES && parameter == unit->slots + maker->first;
        if (its->kind == COVHOUND_POINTER && type_at(its->target)->identity == maker->makes && !is_made_here) return true;
    }
    return false;
}

/* The function of this index among those that make objects of a type, or null. It also counts them. */
static function *maker_of(type *its, int index, bool from_nothing, int *count) {
    *count = 0;
    for (function *each = unit->functions; each < unit->functions + unit->function_count; each++)
        if (each->makes == its->identity && !(from_nothing && needs_object(each)) && (*count)++ == index) return each;
    return NULL;
}

/* The latest but `back`, counting round. `its` is null for any block that the library gave out. */
static struct object *offered_object(type *its, bool may_be_const, int back) {
    struct object *found[MOST_OBJECTS];
    int count = 0;
    for (struct object *object = objects + object_count; object-- > objects;)
        if (object->is_offered && object->address && (may_be_const || !object->is_const) &&
            (its ? object->type->identity == its->identity : object->is_pointed_to))
            found[count++] = object;
    return count ? found[back % count] : NULL;
}

/* By the library's own functions. Null if that failed. */
static struct object *make_object(slot *from, type *its, struct level level) {
    int count, before = object_count;
    bool from_nothing = level.nesting >= DEEPEST_MAKER;
    maker_of(its, -1, from_nothing, &count);
    if (!count || level.nesting > 2 * DEEPEST_MAKER) return NULL;
    function *maker = maker_of(its, choose(count, its), from_nothing, &count);
    struct object *blank = maker->flags & COVHOUND_INITIALISES ? draw_object(from, its, 0, false, level) : NULL;
    if (blank) blank->is_offered = true;
    if (!call(maker, blank, level.nesting + 1)) covhound_finish();
    if (blank) return blank->is_offered ? blank : NULL;
    struct object *made = offered_object(its, true, 0);
    return made && made >= objects + before ? made : NULL;
}

static struct object *draw_record(slot *from, type *pointer, int choice, struct level level) {
    type *its = type_at(pointer->target);
    bool is_const = pointer->flags & COVHOUND_TO_CONST;
    int makers;
    maker_of(its, -1, false, &makers);
    struct object *object = choice < MAKE_NEW && (makers || choice) ? offered_object(its, is_const, makers ? choice : choice - 1) : NULL;
    bool can_forge = its->size && its->before && !(its->flags & COVHOUND_HANDLED);
    if (!object && makers && level.depth == 0 && (choice != FORGE || !can_forge)) {
        object = make_object(from, its, level);
        if (!object || (object->is_const && !is_const)) covhound_finish();
    }
    if (object || !can_forge) return object;
    if (makers) covhound_doubt(), covhound_guess();
    if (its->flags & COVHOUND_HAS_POINTERS) covhound_guess();
    object = draw_object(from, its, 0, makers || is_const || choice != 0, level);
    return object->is_offered = !makers, object;
}

static void *draw_pointer(slot *from, type *its, struct length *length, struct level level, const char **text) {
    type *target = type_at(its->target);
    bool is_record = is_passed_on(target), is_member = level.depth > 0;
    bool may_be_null = from->flags & COVHOUND_NULLABLE || is_member;
    bool is_array = length || from->length || from->flags & COVHOUND_INDEXED;
    int choice = may_be_null || is_record || target->kind == COVHOUND_VOID ? choose(8, (const char *)from + 1) : 0;
    *text = "NULL";
    /* A chain of records ends at the plainest choice. */
    if (level.depth > unit->depth || (may_be_null && choice == (is_member && is_record && !is_array ? 0 : PASS_NULL))) {
        if (length && !length->is_drawn) length->count = choose(4, from), length->is_drawn = true;
        return covhound_guess(), NULL;
    }
    if (target->kind == COVHOUND_FUNCTION) return *text = target->stand_in ? target->stand_in_name : "NULL", (void *)target->stand_in;
    if (target->kind == COVHOUND_STREAM) return covhound_guess(), *text = "stdout", stdout;

    struct object *object = target->kind == COVHOUND_VOID && !length && choice < MAKE_NEW ? offered_object(NULL, false, choice) : NULL;
    if (object) {
        covhound_guess();
    } else if (target->flags & COVHOUND_HANDLED) {
        if (!(object = draw_record(from, its, choice, (struct level){0, level.nesting}))) covhound_finish();
    } else if (is_byte(target) && !(is_scalar(target) && target->count) && (is_array || target->flags & COVHOUND_CHAR || its->flags & COVHOUND_TO_CONST)) {
        if (!(target->flags & COVHOUND_CHAR) && !length && !from->length) covhound_guess();
        return draw_text(from, its, target, length, text);
    } else if (target->kind == COVHOUND_VOID) {
        return covhound_guess(), draw_text(from, its, &BYTE, length, text);
    } else if (is_array && target->size && target->before) {
        long count = from->length ? from->length : !length ? GUESSED_ELEMENTS : length->is_drawn ? length->count : (signed char)choose(256, from);
        count = from->length || (length && length->is_drawn) ? count : count == -1 ? -1 : labs(count) % (MOST_ELEMENTS + 1);
        if (length) length->count = count, length->is_drawn = true;
        if (count < 0 || !(length || from->length)) covhound_guess();
        bool is_filled = count > 0 && (its->flags & COVHOUND_TO_CONST || (is_record ? choice >= MAKE_NEW : choose(2, (const char *)from + 2)));
        object = draw_object(from, target, count > 0 ? count : 1, is_filled, level);
    } else if (is_record) {
        object = draw_record(from, its, choice, level);
    } else if (target->size && target->before) {
        /* What a pointer to a pointer to a record gets is most likely written there. */
        bool is_output = target->kind == COVHOUND_POINTER && (type_at(target->target)->kind == COVHOUND_STRUCT || type_at(target->target)->kind == COVHOUND_VOID);
        covhound_guess();
        object = draw_object(from, target, 0, !is_output, level);
    }
    if (!object && !its->before) return covhound_guess(), NULL;
    if (!object) {
        /* Nothing here knows what it points to, so it can only be passed on. */
        object = draw_object(from, &BYTE, GUESSED_TEXT_ROOM, false, level);
        return covhound_guess(), *text = cast_to(its, object->name), object->address;
    }
    if (object->is_borrowed) covhound_guess();
    *text = pointer_to(object);
    /* C does not add a `const` to an array or a pointer on its own. */
    if ((target->kind == COVHOUND_ARRAY && its->flags & COVHOUND_TO_CONST) && its->before) *text = cast_to(its, *text);
    return object->address;
}
