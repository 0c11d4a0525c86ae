/* Tests of {{ source | comment }}, made by covhound.
 * They record what it did then, and do not know what is right.
 *
{% for line in command %}
 * {{ "    " if not loop.first }}{{ line | comment }}
{% endfor %}
 */
{% if harness %}
#ifdef HARNESS
/* This part is linked with the program, and answers its nondet and KLEE calls. */
{{ harness }}
#else
{% endif %}
#define _GNU_SOURCE

{% include "support.h" %}
{% include "cases.c" %}

{% include "support.c" %}
{% if harness %}
#endif
{% endif %}
