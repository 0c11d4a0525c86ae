{% if file.builds_on %}
/* These tests need names that only the source has. This file is compiled in place of the one that it includes. */
#include "{{ file.builds_on }}"
{% endif %}
{% if file.opening %}
{% if bare_metal and is_neutralised %}
/* The tests were made without inline assembly, and so without the code that these macros choose. */
{% for name in ["ARCH_6M__", "ARCH_7M__", "ARCH_7EM__", "ARCH_8M_BASE__", "ARCH_8M_MAIN__", "FEATURE_DSP"] %}
#undef __ARM_{{ name }}
{% endfor %}
{% endif %}
{% for line in file.opening.definitions %}
{{ line }}
{% endfor %}
{% if is_one_file %}
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif
{% endif %}
{% if file.sources and file.sources[0].has_marks %}
#include "support_marks.h"
{% endif %}
{% if bare_metal and bare_metal.redirections %}
/* The code under test gets other functions than these of libc, which would need an operating system. */
{% for each in bare_metal.redirections %}
{% if each.variant %}
#ifdef __linux__
__asm__(".set {{ each.variant }}, {{ each.to }}");
#else
{% endif %}
#pragma redefine_extname {{ each.name }} {{ each.to }}
{% if each.variant %}
#endif
{% endif %}
{% endfor %}
{% endif %}
{% if replaces_libc or (bare_metal and bare_metal.printing) %}
/* A fortified function of libc would keep its name, and be called in place of the library's own or a stub. */
#undef _FORTIFY_SOURCE
{% endif %}
{% if file.renamed %}
/* libc or the tests' support has these names too. */
{% endif %}
{% for name in file.renamed %}
#define {{ name }} {{ own_prefix }}{{ name }}
{% endfor %}
{% for header in file.opening.forced %}
#include "{{ header }}"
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
{% if source.variables or source.has_marks %}

/* Each test starts with the first values of these. */
const void *const variables_of_{{ source.stem }}[][2] = {
{% if source.has_marks %}
    {&marked_witness, &marked_witness + 1},
    IN_EACH_SECTION(MARKED_RANGE)
{% endif %}
{% for name in source.variables %}
    {(const void *)&{{ name }}, (const char *)&{{ name }} + sizeof {{ name }}},
{% endfor %}
    {0, 0},
};
{% endif %}
{% if source.registers %}

void stub_register(const volatile void *address, __SIZE_TYPE__ size);

void map_registers_of_{{ source.stem }}(void) {
{% for register in source.registers %}
    stub_register(&{{ register }},
                  sizeof({{ register }}));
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
