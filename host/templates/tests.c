/* Tests of {{ unit.source | comment }}, made by covhound. They record what it did then, and do not know what is right.
 *
 * {{ command | comment }}
 */
{% if harness %}
#ifdef HARNESS
/* This part is linked with the program, and answers its nondet and KLEE calls. */
{{ harness }}
#else
{% endif %}
{% for line in unit.definitions %}
{{ line }}
{% endfor %}
{% if is_library %}
{% if is_one_file %}
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif
{% endif %}
{% for prelude in unit.preludes %}
{{ prelude }}
{% endfor %}
{% if unit.clashes %}
/* The tests' support, or a header that it needs, has these names too. */
{% endif %}
{% for name in unit.clashes %}
#define {{ name }} {{ own_prefix }}{{ name }}
{% endfor %}
{% if unit.silenced %}
#pragma GCC diagnostic push
{% endif %}
{% for option in unit.silenced %}
#pragma GCC diagnostic ignored "{{ option }}"
{% endfor %}
/* The source itself, so that its static functions can be called. */
#include "{{ unit.include }}"
{% if unit.silenced %}
#pragma GCC diagnostic pop
{% endif %}
{% for name in unit.clashes + unit.macros %}
#undef {{ name }}
{% endfor %}
{% else %}
#define _GNU_SOURCE
{% endif %}

{% if is_one_file %}
{% include "support.h" %}
{% else %}
#include "support.h"
{% endif %}
{% for stub in unit.stubs %}

{{ stub }}
{% endfor %}
{% if is_library %}

/* The tests are never optimised. So the code under test is not inlined into them, and runs as it does for a caller in
 * another file. */
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC push_options
#pragma GCC optimize("O0")
#endif
{% endif %}
{% for test in unit.tests %}

{% if test.remark %}
/* {{ test.remark | comment }} */
{% endif %}
{% if framework == "cmocka" %}
static void {{ test.name }}(void **cmocka_state) {
    (void)cmocka_state;
{% else %}
static void {{ test.name }}(void) {
{% endif %}
{% for line in test.lines %}
    {{ line }}
{% endfor %}
}
{% endfor %}
{% if is_library %}

#ifndef __clang__
#pragma GCC pop_options
#endif
{% endif %}
{% if unit.registers %}

void map_registers_of_{{ unit.stem }}(void) {
{% for register in unit.registers %}
    map_register(&{{ register }}, sizeof({{ register }}));
{% endfor %}
}
{% endif %}

int run_tests_of_{{ unit.stem }}(void) {
{% if framework == "cmocka" and unit.tests %}
    const struct CMUnitTest tests[] = {
{% for test in unit.tests %}
        cmocka_unit_test_setup_teardown({{ test.name }}, set_up, tear_down),
{% endfor %}
    };
    /* Each starts from the first values of all static variables. */
    for (size_t at = 0; at < sizeof tests / sizeof *tests; at++) {
        const struct CMUnitTest one[] = {tests[at]};
        if (is_own_process(tests[at].name)) end_process(cmocka_run_group_tests_name(tests[at].name, one, NULL, NULL));
    }
    return 0;
{% else %}
{% for test in unit.tests %}
    {{ "RUN" if framework == "c" else "RUN_ALONE" }}({{ test.name }});
{% endfor %}
    return 0;
{% endif %}
}
{% if is_one_file %}

{% for name in renamed %}
#undef {{ name }}
{% endfor %}
{% if unit.is_relabelled %}
/* libc's own, since their names are taken. */
void *libc_malloc(size_t size) __asm__("malloc"), *libc_calloc(size_t count, size_t size) __asm__("calloc");
void *libc_realloc(void *block, size_t size) __asm__("realloc"), libc_free(void *block) __asm__("free");
void libc_exit(int status) __asm__("exit");
#include <stdlib.h>
{% for name in ["malloc", "calloc", "realloc", "free", "exit"] %}
#define {{ name }} libc_{{ name }}
{% endfor %}
{% elif is_library %}
/* If the source has included stdlib.h, that declared these under their other names. */
void *malloc(size_t size), *calloc(size_t count, size_t size), *realloc(void *block, size_t size);
void free(void *block), exit(int status);
{% endif %}
{% include "support.c" %}
{% endif %}
{% if harness %}
#endif
{% endif %}
