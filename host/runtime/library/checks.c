/* What a call changed, as checks. They go member by member, so padding is never looked at, and of a pointer only
 * what it points to. covhound drops those that differ from run to run, as a check of uninitialised memory does. */

enum { MOST_CHECKS = 24, DEEPEST_CHECK = 2, LONGEST_CHECKED = 2048, MOST_ELEMENTS_CHECKED = 256 };

static int checks_left;

static void check(const char *kind, const char *actual, const char *expected) {
    if (checks_left-- > 0) statement(format("CHECK_%s(%s%s%s)", kind, actual, *expected ? ", " : "", expected));
}

/* How C names something, and how to reach its members. */
struct path {
    const char *whole, *to_members;
    bool as_bits;
};

static struct path path_of(const char *name, bool as_bits) { return (struct path){name, format("%s.", name), as_bits}; }
static struct path path_through(const char *pointer) { return (struct path){format("(*%s)", pointer), format("%s->", pointer), false}; }

static struct path member_path(struct path record, slot *member) {
    return *member->name ? path_of(format("%s%s", record.to_members, member->name), record.as_bits) : record;
}

/* `before` is null for something new. Of that, only the top is checked where it is zero. */
static void check_value(struct path path, struct cell cell, const char *before, int depth, bool is_top);

static void check_bytes(const char *name, const char *bytes, const char *before, size_t size) {
    if (!before) size = strnlen(bytes, size);
    while (before && size && bytes[size - 1] == before[size - 1]) size--;
    if (size && size <= LONGEST_CHECKED) check("BYTES", name, format("%s, %zu", quoted(bytes, size), size));
}

static void check_elements(struct path path, type *element, const char *start, size_t count, const char *before, int depth) {
    if (is_byte(element)) return check_bytes(path.whole, start, before, count);
    for (size_t i = 0, at = 0; i < count && i < MOST_ELEMENTS_CHECKED && checks_left > 0; i++, at += element->size) {
        if (before && memcmp(start + at, before + at, element->size) == 0) continue;
        struct path inner = path_of(format("%s[%zu]", path.whole, i), path.as_bits);
        check_value(inner, (struct cell){element, (char *)start + at, 0, 0}, before ? before + at : NULL, depth, false);
    }
}

static void check_pointer(const char *name, type *target, const char *pointer, int depth) {
    if (!pointer) return check("NULL", name, "");
    size_t room = target->kind == COVHOUND_FUNCTION ? 0 : room_at(pointer);
    size_t length = target->flags & COVHOUND_CHAR ? strnlen(pointer, room < LONGEST_CHECKED ? room : LONGEST_CHECKED) : SIZE_MAX;
    if (length < room && length < LONGEST_CHECKED) return check("STRING", name, quoted(pointer, length));
    for (struct object *known = objects; known < objects + object_count; known++) {
        if (!known->name || !lies_in(pointer, known->address, size_of(known) + !!known->count)) continue;
        size_t offset = pointer - known->address;
        if (offset == 0) return check("POINTER", name, pointer_to(known));
        if (known->count && offset % known->type->size == 0) return check("POINTER", name, format("%s + %zu", known->name, offset / known->type->size));
    }
    check("NOT_NULL", name, "");
    if (depth < DEEPEST_CHECK && target->size && target->size <= room)
        check_value(path_through(name), (struct cell){target, (char *)pointer, 0, 0}, NULL, depth + 1, false);
}

/* Which member of a union is in use cannot be told, so its widest without pointers stands for all. */
static slot *widest_member(type *its) {
    slot *widest = NULL;
    for (slot *member = unit->slots + its->first; member < unit->slots + its->first + its->count; member++) {
        type *member_type = type_at(member->type);
        if (!(member_type->flags & COVHOUND_HAS_POINTERS) && (!widest || member_type->size > type_at(widest->type)->size)) widest = member;
    }
    return widest;
}

/* Whether any of its words is an address in this process. */
static bool holds_address(struct cell cell) {
    enum { LOWEST_ADDRESS = 0x10000, PAGE = 4096 };
    int error = errno;
    bool found = false;
    for (size_t at = 0; at + sizeof(uintptr_t) <= cell.type->size && !found; at += sizeof(uintptr_t)) {
        uintptr_t word;
        unsigned char is_resident;
        memcpy(&word, cell.address + at, sizeof word);
        found = word >= LOWEST_ADDRESS && mincore((void *)(word & -PAGE), 1, &is_resident) == 0;
    }
    errno = error;
    return found;
}

/* The member to check. Through any other, the low bytes of an address would seem to be the same in every run. */
static slot *member_in_use(struct cell cell) {
    if (unit->revision < 1 || !holds_address(cell)) return widest_member(cell.type);
    slot *members = unit->slots + cell.type->first, *pointer = NULL;
    int with_pointers = 0;
    for (slot *member = members; member < members + cell.type->count; member++) {
        with_pointers += !!(type_at(member->type)->flags & COVHOUND_HAS_POINTERS);
        if (type_at(member->type)->kind == COVHOUND_POINTER) pointer = member;
    }
    return with_pointers == 1 ? pointer : NULL;
}

static void check_value(struct path path, struct cell cell, const char *before, int depth, bool is_top) {
    type *its = cell.type;
    struct cell old = {its, (char *)before, cell.shift, cell.width};
    if (is_scalar(its)) {
        const char *now = spell(cell, path.as_bits), *kind = its->kind == COVHOUND_REAL ? "REAL" : its->kind == COVHOUND_SIGNED ? "INT" : "UINT";
        if (before ? strcmp(now, spell(old, path.as_bits)) != 0 : is_top || !is_zero(cell)) check(kind, path.whole, now);
    } else if (its->kind == COVHOUND_POINTER) {
        char *pointer;
        memcpy(&pointer, cell.address, sizeof pointer);
        if (before ? memcmp(before, &pointer, sizeof pointer) != 0 : is_top || pointer) check_pointer(path.whole, type_at(its->target), pointer, depth);
    } else if (its->kind == COVHOUND_ARRAY) {
        check_elements(path, type_at(its->target), cell.address, its->count, before, depth);
    } else if (its->kind == COVHOUND_STRUCT || its->kind == COVHOUND_UNION) {
        slot *only = its->kind == COVHOUND_UNION ? member_in_use(cell) : NULL;
        for (slot *member = unit->slots + its->first; member < unit->slots + its->first + its->count; member++)
            if (its->kind == COVHOUND_STRUCT || member == only)
                check_value(member_path(path, member), member_of(cell.address, member), before ? before + member->offset / 8 : NULL, depth, is_top);
    }
}

static const char *copy_of(const volatile void *start, size_t size) {
    return size <= LARGEST_OBJECT ? memcpy(reserve(size), (const void *)start, size) : NULL;
}

static const char **globals_before;

static void remember_state(void) {
    for (struct object *object = objects; object < objects + object_count; object++)
        object->before_call = object->address && object->name ? copy_of(object->address, size_of(object)) : NULL;
    globals_before = (const char **)reserve(unit->global_count * sizeof *globals_before);
    for (int i = 0; i < unit->global_count; i++) {
        slot *global = &unit->slots[unit->first_global + i];
        globals_before[i] = global->address ? copy_of(global->address, type_at(global->type)->size) : NULL;
    }
}

static void check_text_change(const struct object *handle) {
    if (strncmp(handle->address, handle->before_call, size_of(handle)) != 0) check_pointer(handle->name, handle->type, handle->address, 0);
}

static void check_changes(void) {
    for (int i = 0; i < unit->global_count; i++) {
        slot *global = &unit->slots[unit->first_global + i];
        struct cell cell = {type_at(global->type), (char *)global->address, 0, 0};
        checks_left = MOST_CHECKS;
        if (globals_before[i]) check_value(path_of(global->name, global->flags & COVHOUND_REGISTER), cell, globals_before[i], 0, false);
    }
    for (struct object *object = objects; object < objects + object_count; object++) {
        struct path path = object->is_pointed_to ? path_through(object->name) : path_of(object->name, false);
        checks_left = MOST_CHECKS;
        if (!object->address || !object->before_call) continue;
        if (object->type->flags & COVHOUND_HANDLED) check_text_change(object);
        else if (object->count) check_elements(path, object->type, object->address, object->count, object->before_call, 0);
        else check_value(path, (struct cell){object->type, object->address, 0, 0}, object->before_call, 0, false);
    }
}
