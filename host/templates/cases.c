{% for fixture in group.fixtures %}

{% if fixture.members %}
struct {{ fixture.name }} {
{% for member in fixture.members %}
    {{ member }}
{% endfor %}
};

static struct {{ fixture.name }} *{{ "\n" if fixture.name|length > 46 else "" }}{{ fixture.name }}(void) {
{% if bare_metal %}
    struct {{ fixture.name }} *fixture = new_fixture(sizeof *fixture, __alignof__(*fixture));
{% else %}
    static struct {{ fixture.name }} fixture[1];
{% endif %}
{% else %}
static void {{ fixture.name }}(void) {
{% endif %}
{% for line in fixture.lines %}
    {{ line }}
{% endfor %}
{% if fixture.members %}
    return fixture;
{% endif %}
}
{% endfor %}
{% for test in group.tests %}

{% for line in test.remark %}
{{ "/*" if loop.first else " *" }} {{ line | comment }}{{ " */" if loop.last }}
{% endfor %}
{% if framework == "cmocka" %}
static void {{ test.name }}(void **cmocka_state) {
    (void)cmocka_state;
{% else %}
{{ "static " if framework == "c" }}void {{ test.name }}(void) {
{% endif %}
{% for line in test.lines %}
    {{ line }}
{% endfor %}
}
{% endfor %}
{% if framework != "ceedling" %}

int {{ group.runner }}(void) {
{% if framework == "unity" %}
    UnitySetTestFile(__FILE__);
{% endif %}
{% for test in group.tests %}
    RUN({{ test.name }});
{% endfor %}
    return 0;
}
{% endif %}
