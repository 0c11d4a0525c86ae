{{ heading }}
#
# Run `ceedling test:all` here. For a project that has a project.yml of its own, copy the paths and the flags into that.
:project:
  :build_root: build
  :use_mocks: false
  :use_backtrace: :none

:paths:
  :test:
    - .
  :source:
    - .
  :include:
    - .

:flags:
  :test:
    :compile:
      - "-Wall"
{% for flag in tests.compile %}
      - {{ flag }}
{% endfor %}
{% if tests.link %}
    :link:
{% endif %}
{% for flag in tests.link %}
      - {{ flag }}
{% endfor %}

:libraries:
  :flag: "${1}"
  :system:
{% for library in tests.libraries %}
    - {{ library }}
{% endfor %}

:plugins:
  :enabled:
    - report_tests_pretty_stdout
