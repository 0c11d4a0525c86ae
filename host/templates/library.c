{% set white_box_warning %}
 * They call internal functions, or set what no caller could, to reach code that the public tests do not. So they may
 * need to change when the library's insides do, and a state that they build may be one that cannot occur.
{% endset %}
{% if file.role == "source" %}
/* The source {{ file.source | comment }} as its tests need it, made by covhound. */
{% else %}
{% if file.role == "white_box" %}
/* White-box tests of {{ file.source | comment }}, made by covhound.
 * They record what it did then.
 *
{{ white_box_warning -}}
{% else %}
/* Tests of {{ file.source | comment }}, made by covhound.
 * They record what it did then, and do not know what is right.
{% endif %}
 *
{% for line in command %}
 * {{ "    " if not loop.first }}{{ line | comment }}
{% endfor %}
 */
{% endif %}
{% if file.preamble %}
#include "{{ file.preamble }}"

#include "unity.h"

{% for name in file.linked_with + ["support.c"] %}
TEST_SOURCE_FILE("{{ name }}")
{% endfor %}
{% else %}
{% include "library_preamble.c" %}
{% endif %}
{% if framework == "ceedling" and file.groups %}

void setUp(void) { begin_unity_test(); }
void tearDown(void) { end_unity_test(); }
{% endif %}
{% if file.groups %}

/* The tests are never optimised. So the code under test is not inlined into them, and runs as it was recorded. */
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC push_options
#pragma GCC optimize("O0")
#endif
{% for group in file.groups %}
{% if is_one_file and group.is_white_box %}

/* White-box tests.
 *
{{ white_box_warning -}}
{{ " */" }}
{% endif %}
{% include "cases.c" %}
{% endfor %}

#ifndef __clang__
#pragma GCC pop_options
#endif
{% endif %}
{% if is_one_file %}

/* The rest of this file runs the tests. */
{% for name in undefined_for_support %}
#undef {{ name }}
{% endfor %}
{% if is_relabelled %}
/* libc's own, since their names are taken. */
void *libc_malloc(size_t size) __asm__("malloc"), libc_free(void *block) __asm__("free");
void libc_exit(int status) __asm__("exit");
#include <stdlib.h>
{% for name in ["malloc", "free", "exit"] %}
#define {{ name }} libc_{{ name }}
{% endfor %}
{% else %}
/* If the source has included their headers, those declared these under their other names. */
void *malloc(size_t size), free(void *block), exit(int status);
{% endif %}
{% for name in redeclared %}
extern __typeof__({{ own_prefix }}{{ name }}) {{ name }};
{% endfor %}
{% include "bare_metal/support.c" if bare_metal else "support.c" %}
{% if bare_metal and bare_metal.machine %}

/* This part starts the tests on QEMU's board {{ bare_metal.machine.name }}. */
#ifdef ON_QEMU
{% include "bare_metal/qemu.c" %}
#endif
{% endif %}
{% endif %}
