{{ heading }}
#
# Use it with `add_subdirectory` in a project for your board, and link the tests to a program that has the board's
# start-up code:
#     target_link_libraries(my_test_firmware PRIVATE {{ target }})
add_library({{ target }} INTERFACE)
{% if framework == "unity" %}

set(UNITY "$ENV{UNITY}" CACHE PATH "Unity's src folder")
if(NOT EXISTS "${UNITY}/unity.c")
    message(FATAL_ERROR "Set UNITY to Unity's src folder, as in -DUNITY=/path/to/Unity/src")
endif()
{% endif %}
{% for parts in [tests] + apart %}
{% set name = target ~ "_" ~ loop.index %}

add_library({{ name }} OBJECT
{% for file in parts.files %}
    {{ file }}
{% endfor %}
{% if framework == "unity" and loop.first %}
    "${UNITY}/unity.c"
{% endif %}
)
target_compile_options({{ name }} PRIVATE -Wall -Wextra -UNDEBUG -fno-data-sections -fno-lto
{% for flag in parts.compile %}
    {{ flag }}
{% endfor %}
)
{% if framework == "unity" %}
target_include_directories({{ name }} PRIVATE "${UNITY}")
{% endif %}
target_sources({{ target }} INTERFACE $<TARGET_OBJECTS:{{ name }}>)
{% endfor %}

target_link_libraries({{ target }} INTERFACE
{% for flag in tests.link_only + tests.libraries %}
    {{ flag }}
{% endfor %}
)
