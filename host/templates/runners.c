{% for runner in runners %}
int {{ runner }}(void);
{% endfor %}
{% if optional_runners %}
/* These are weak, so that the files of white-box tests can be left out of the build. */
{% endif %}
{% for runner in optional_runners %}
__attribute__((weak)) int {{ runner }}(void);
{% endfor %}
