# A separate project that uses the library: an installed one, or the one at -DGIT_URL= and -DGIT_TAG=.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(linemill GIT_REPOSITORY ${GIT_URL} GIT_TAG ${GIT_TAG})
  FetchContent_MakeAvailable(linemill)
else()
  find_package(linemill 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE linemill::linemill)

# After linemill, so that a BUILD_TESTING of its making would switch this off.
include(CTest)
if(BUILD_TESTING)
  add_test(NAME consumer COMMAND consumer)
endif()
