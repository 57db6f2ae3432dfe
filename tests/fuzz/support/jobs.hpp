#pragma once

#include <linemill/linemill.hpp>
#include <optional>

#include "harness.hpp"

// Whole jobs, for the targets.
namespace linemill::fuzz {

struct Outcome {
  std::string output;
  std::string rejects;
  std::optional<Error> error;

  // Memory and time run out sooner or later with the block size and the load.
  bool has_run_out() const;
};

// On one thread, so that an input always takes the same path, and with little memory. Whatever the
// job names for its rejects, they go to the outcome.
Outcome outcome_of(Job job, std::string_view text);

// The same, after a second run with small blocks and another CPU level has given the same.
Outcome steady_outcome_of(Job job, std::string_view text, Input& input);

// The lines without their endings, which are LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);

// Whether simdjson's DOM parser, which the library does not use, takes it as an object or an array.
// Nothing if it may have a number or a surrogate that only the library takes.
std::optional<bool> is_json_record(std::string_view text);
void expect_json_lines(std::string_view text);

}  // namespace linemill::fuzz
