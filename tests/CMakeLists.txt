find_package(GTest REQUIRED)
find_program(PYTEST NAMES pytest-3 pytest NAMES_PER_DIR REQUIRED)

file(GLOB library_tests CONFIGURE_DEPENDS library/*.cpp)
add_executable(library_tests ${library_tests})
target_include_directories(library_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(library_tests PRIVATE LINEMILL_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# Optimising assertions takes longer than running them.
target_compile_options(library_tests PRIVATE -O0)
target_link_libraries(library_tests PRIVATE linemill GTest::gtest_main)
if(LINEMILL_PRECOMPILE)
  target_precompile_headers(library_tests PRIVATE library/scratch.hpp <linemill/linemill.hpp>)
endif()
include(GoogleTest)
gtest_discover_tests(library_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)

file(GLOB command_tests CONFIGURE_DEPENDS command/test_*.py)
foreach(path IN LISTS command_tests)
  cmake_path(GET path STEM name)
  add_test(NAME ${name} COMMAND ${PYTEST} ${path})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "LINEMILL_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endforeach()
