cmake_minimum_required(VERSION 3.22)
project(linemill VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Transforms huge line-oriented files in one ordered pass, on every core")

option(BUILD_TESTING "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(LINEMILL_BENCHMARKS "Build the benchmark programs" OFF)
option(LINEMILL_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${LINEMILL_WERROR}>:-Werror>)
# g++ 12 sees overlapping copies in std::string that cannot happen.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(linemill STATIC ${library_sources})
add_library(linemill::linemill ALIAS linemill)
set_target_properties(linemill PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(linemill PUBLIC cxx_std_20)
target_compile_options(linemill PRIVATE -fno-semantic-interposition)
target_compile_definitions(linemill PRIVATE LINEMILL_VERSION="${PROJECT_VERSION}")
target_include_directories(linemill
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE src)
target_link_libraries(linemill PUBLIC fmt::fmt Threads::Threads PRIVATE PkgConfig::linemill_deps)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(linemill_command ${command_sources})
set_target_properties(linemill_command PROPERTIES OUTPUT_NAME linemill)
target_include_directories(linemill_command PRIVATE src)
target_link_libraries(linemill_command PRIVATE linemill)

include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
  add_subdirectory(bench)
endif()
