# The demo uses the generator too, so every build has it.
add_executable(generate generate.cpp)

if(LINEMILL_BENCHMARKS)
  add_subdirectory(programs)
endif()
