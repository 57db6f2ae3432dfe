# bench_program(NAME [LIBRARY...]) builds NAME.cpp into a folder on the suites' PATH.
function(bench_program name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE Threads::Threads ${ARGN})
endfunction()

bench_program(baselines)
bench_program(own_step linemill)
bench_program(library_job linemill)

find_package(spdlog REQUIRED)
bench_program(write_lines linemill)
bench_program(write_log linemill spdlog::spdlog_header_only)
bench_program(file_ways linemill)
target_include_directories(file_ways PRIVATE ${PROJECT_SOURCE_DIR}/src)

find_package(Protobuf REQUIRED)
find_program(FLATC flatc REQUIRED)
protobuf_generate_cpp(proto_source proto_header records.proto)
add_custom_command(OUTPUT records_generated.h DEPENDS records.fbs
  COMMAND ${FLATC} --cpp ${CMAKE_CURRENT_SOURCE_DIR}/records.fbs)
bench_program(records linemill protobuf::libprotobuf)
add_custom_target(generated_sources DEPENDS ${proto_header} records_generated.h)
target_sources(records PRIVATE ${proto_source} records_generated.h)
target_include_directories(records SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

bench_program(nagle linemill)
target_include_directories(nagle PRIVATE ${PROJECT_SOURCE_DIR}/src)
