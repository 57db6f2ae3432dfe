#pragma once

#include <linemill/encoding.hpp>
#include <linemill/job.hpp>

// What a client and a processor say to each other on one connection:
//
//   hello    ->  welcome
//   plan     ->  ready        only if the processor does not have the job's plan yet
//   batch    ->  batch        any number of times; the request begins with the index of a run
//
// The processor may answer any of these with `failure`, and sends `alive` while it is working on an
// answer. A change to any message needs a new version in the frame header.
namespace linemill {

// Steps depend on all of these, so a field that is left out would change a result in silence.
LINEMILL_RECORD(TextOptions, bytes, fixed_strings, ignore_case, eol, to_eol);
LINEMILL_RECORD(Step, name, arguments, list, seed, is_served, field);
[[maybe_unused]] inline void list_new_fields_above_too(const TextOptions& text, const Step& step) {
  [[maybe_unused]] const auto& [bytes, fixed_strings, ignore_case, eol, to_eol] = text;
  [[maybe_unused]] const auto& [name, arguments, list, seed, is_served, prepared, field, own_filter,
                                own_rewrite, own_fields, in_order] = step;
}

namespace remote {

struct Hello {
  std::string release;  // both sides have the same, since a step's result may change with it
  std::string secret;   // of a job's own children; TLS has proved the key of any other client
  std::string job;      // random, and the same on all of a job's connections
  std::uint32_t beat_milliseconds = 0;  // how often to send `alive`
  std::uint64_t oversize = 0;           // see Limits
};
LINEMILL_RECORD(Hello, release, secret, job, beat_milliseconds, oversize);

inline constexpr std::uint64_t kLargestHello = 1024;

struct Welcome {
  std::uint32_t threads = 0;
  bool has_plan = false;
};
LINEMILL_RECORD(Welcome, threads, has_plan);

// A job's share for its processors: the runs of steps between those that need order.
struct Plan {
  TextOptions text;
  std::vector<std::vector<Step>> runs;
};
LINEMILL_RECORD(Plan, text, runs);

}  // namespace remote
}  // namespace linemill
