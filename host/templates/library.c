{% set white_box_warning %}
 * They call internal functions, or set what no caller could, to reach code that the public tests do not. So they may
 * need to change when the library's insides do, and a state that they build may be one that cannot occur.
{% endset %}
{% if file.role == "source" %}
/* The source {{ file.source | comment }} as its tests need it, made by covhound. */
{% else %}
{% if file.role == "white_box" %}
/* White-box tests of {{ file.source | comment }}, made by covhound. They record what it did then.
 *
{{ white_box_warning -}}
{% else %}
/* Tests of {{ file.source | comment }}, made by covhound. They record what it did then, and do not know what is right.
{% endif %}
 *
 * {{ command | comment }}
 */
{% endif %}
{% if file.builds_on %}
/* These tests need names that only the source has. This file is compiled in place of the one that it includes. */
#include "{{ file.builds_on }}"
{% endif %}
{% if file.opening %}
{% for line in file.opening.definitions %}
{{ line }}
{% endfor %}
{% if is_one_file %}
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif
{% endif %}
{% if replaces_libc %}
/* A fortified function of libc would keep its name, and be called in place of the library's own or a stub. */
#undef _FORTIFY_SOURCE
{% endif %}
{% if file.renamed %}
/* libc or the tests' support has these names too. */
{% endif %}
{% for name in file.renamed %}
#define {{ name }} {{ own_prefix }}{{ name }}
{% endfor %}
{% for prelude in file.opening.preludes %}
{{ prelude }}
{% endfor %}
{% endif %}
{% if file.sources or (file.view and (file.view.includes or file.view.declarations)) %}

/* The library's own warnings are for its own build to show. */
#pragma GCC diagnostic push
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
{% if file.silenced %}
#else
{% endif %}
{% for option in file.silenced %}
#pragma GCC diagnostic ignored "{{ option }}"
{% endfor %}
#endif
{% for source in file.sources %}
#include "{{ source.include }}"
{% for stub in source.stubs %}

{{ stub }}
{% endfor %}
{% if source.registers %}

void stub_register(const volatile void *address, __SIZE_TYPE__ size);

void map_registers_of_{{ source.stem }}(void) {
{% for register in source.registers %}
    stub_register(&{{ register }}, sizeof({{ register }}));
{% endfor %}
}
{% endif %}
{% endfor %}
{% if file.view %}
{% for line in file.view.includes + file.view.declarations %}
{{ line }}
{% endfor %}
{% endif %}
#pragma GCC diagnostic pop
{% endif %}
{% if file.view %}

{% for name in file.renamed + file.view.macros %}
#undef {{ name }}
{% endfor %}
{% if is_one_file %}
{% include "support.h" %}
{% else %}
#include "support.h"
{% endif %}
{% for name in file.renamed if name not in support_names %}
#define {{ name }} {{ own_prefix }}{{ name }}
{% endfor %}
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
{% include "support.c" %}
{% endif %}
