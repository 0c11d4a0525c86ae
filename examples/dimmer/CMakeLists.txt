cmake_minimum_required(VERSION 3.14)
project(dimmer VERSION 1.2 LANGUAGES C)

add_library(dimmer lib/dimmer.c)
target_include_directories(dimmer PUBLIC include)
target_compile_definitions(dimmer PUBLIC DIMMER_FINE)

# This source exists only once the project has been built.
add_custom_command(
    OUTPUT version.c
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/tools/version.c.in version.c
)

# Each program has its own `main`, `level_of` and config.h, and they share percent.c.
add_executable(dimctl tools/dimctl/main.c tools/dimctl/level.c tools/percent.c version.c)
target_include_directories(dimctl PRIVATE tools tools/dimctl/include)
target_link_libraries(dimctl PRIVATE dimmer)

add_executable(sunset tools/sunset/main.c tools/sunset/level.c tools/percent.c)
target_include_directories(sunset PRIVATE tools tools/sunset/include)
target_compile_definitions(sunset PRIVATE ROUND_DOWN)
target_link_libraries(sunset PRIVATE dimmer)

# `covhound export covhound-out --format c --out tests` writes this folder.
enable_testing()
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/tests/CMakeLists.txt)
    add_subdirectory(tests)
endif()
