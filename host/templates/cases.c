{% for test in group.tests %}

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

int {{ group.runner }}(void) {
{% if framework == "cmocka" and group.tests %}
    const struct CMUnitTest tests[] = {
{% for test in group.tests %}
        cmocka_unit_test_setup_teardown({{ test.name }}, set_up, tear_down),
{% endfor %}
    };
    /* Each starts from the first values of all static variables. */
    for (size_t at = 0; at < sizeof tests / sizeof *tests; at++) {
        const struct CMUnitTest one[] = {tests[at]};
        if (is_own_process(tests[at].name)) end_process(cmocka_run_group_tests_name(tests[at].name, one, NULL, NULL));
    }
{% else %}
{% for test in group.tests %}
    {{ "RUN" if framework == "c" else "RUN_ALONE" }}({{ test.name }});
{% endfor %}
{% endif %}
    return 0;
}
