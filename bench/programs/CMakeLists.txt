# bench_program(NAME [LIBRARY...]) builds NAME.cpp into a folder on the suites' PATH.
function(bench_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

bench_program(baselines)
bench_program(own_step linemill)

find_package(spdlog REQUIRED)
bench_program(write_lines linemill)
bench_program(write_log linemill spdlog::spdlog_header_only)
bench_program(file_ways linemill)
target_include_directories(file_ways PRIVATE ${PROJECT_SOURCE_DIR}/src)
