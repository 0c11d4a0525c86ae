{{ heading }}
#
# Use it with `add_subdirectory`, or by itself:
#     cmake -S . -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.14)
project({{ target }} C{{ " CXX" if program and program.is_cpp else "" }})
enable_testing()
{% macro sources(name, parts, warnings) %}
{% for file in parts.files %}
target_sources({{ name }} PRIVATE {{ file }})
{% endfor %}
target_compile_options({{ name }} PRIVATE {{ warnings }}
{% for flag in parts.compile %}
    {{ flag }}
{% endfor %}
)
{% endmacro %}
{% macro executable(name, parts, warnings) %}

add_executable({{ name }})
{{ sources(name, parts, warnings) -}}
{% if parts.link + parts.libraries %}
target_link_libraries({{ name }} PRIVATE
{% for flag in parts.link + parts.libraries %}
    {{ flag }}
{% endfor %}
)
{% endif %}
{% endmacro %}
{% if program %}
{{ executable(target ~ "_subject", program, "-w -UNDEBUG") -}}
{% endif %}
{{ executable(target, tests, "-Wall -Wextra -UNDEBUG") -}}
{% if framework == "cmocka" %}
target_link_libraries({{ target }} PRIVATE cmocka)
{% elif framework == "unity" %}

set(UNITY "$ENV{UNITY}" CACHE PATH "Unity's src folder")
if(NOT EXISTS "${UNITY}/unity.c")
    message(FATAL_ERROR "Set UNITY to Unity's src folder, as in -DUNITY=/path/to/Unity/src")
endif()
target_sources({{ target }} PRIVATE "${UNITY}/unity.c")
target_include_directories({{ target }} PRIVATE "${UNITY}")
{% endif %}
{% for parts in apart %}
{% set name = target ~ "_" ~ loop.index %}

add_library({{ name }} OBJECT)
{{ sources(name, parts, "-Wall -Wextra -UNDEBUG") -}}
{% if framework == "unity" %}
target_include_directories({{ name }} PRIVATE "${UNITY}")
{% endif %}
target_link_libraries({{ target }} PRIVATE {{ name }})
{% endfor %}

foreach(name IN ITEMS
{% for name in names %}
    {{ name }}
{% endfor %}
)
    add_test(NAME ${name} COMMAND {{ target }}{{ " $<TARGET_FILE:" ~ target ~ "_subject>" if program else "" }} ${name})
endforeach()
