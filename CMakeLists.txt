cmake_minimum_required(VERSION 3.22)
project(linemill VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Transforms huge line-oriented files in one ordered pass, on every core")

option(LINEMILL_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(LINEMILL_WERROR "Treat compiler warnings as errors" OFF)

# The cache is shared with any project that includes this one.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  option(LINEMILL_BENCHMARKS "Build the benchmark programs" OFF)
  option(LINEMILL_FUZZERS "Build the libFuzzer targets, with clang" OFF)
  option(LINEMILL_PRECOMPILE "Precompile common headers, which can hide a missing include" OFF)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${LINEMILL_WERROR}>:-Werror>)
# g++ 12 sees overlapping copies in std::string that cannot happen.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

set(linemill_find_mode REQUIRED)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/(slurm/)?[^/]*$")
add_library(linemill STATIC ${library_sources})
add_library(linemill::linemill ALIAS linemill)
set_target_properties(linemill PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(linemill PUBLIC cxx_std_20)
target_compile_options(linemill PRIVATE -fno-semantic-interposition)
target_compile_definitions(linemill PRIVATE LINEMILL_VERSION="${PROJECT_VERSION}")
target_include_directories(linemill PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
target_link_libraries(linemill PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::linemill_deps)

# All of the command but main(), which the man page and the completions are made from too.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main.cpp$")
add_library(linemill_cli OBJECT EXCLUDE_FROM_ALL ${command_sources})
target_include_directories(linemill_cli PUBLIC src)
target_link_libraries(linemill_cli PUBLIC linemill PRIVATE PkgConfig::linemill_deps)

add_executable(linemill_command src/cli/main.cpp)
set_target_properties(linemill_command PROPERTIES OUTPUT_NAME linemill INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(linemill_command PRIVATE linemill_cli)
# Not every compiler's default, and src/cli/cpu_targets.cpp relies on it.
target_link_options(linemill_command PRIVATE LINKER:--as-needed)

if(LINEMILL_PRECOMPILE)
  foreach(target IN ITEMS linemill linemill_cli)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <chrono> <condition_variable> <functional> <map> <memory> <optional> <span>
      <thread> <vector> src/base/error.hpp include/linemill/encoding.hpp include/linemill/job.hpp)
  endforeach()
endif()

if(LINEMILL_INSTALL)
  add_subdirectory(packaging)
elseif(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(linemill_command PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
  if(LINEMILL_FUZZERS)
    add_subdirectory(tests/fuzz)
  endif()
  add_subdirectory(bench)
endif()
