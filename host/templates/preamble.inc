/* What the tests of {{ file.source | comment }} include, made by covhound. */
{% include "library_preamble.c" %}
