#include "jobs.hpp"

#include <simdjson.h>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/numbers.hpp"

namespace linemill::fuzz {
namespace {

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string summary_of(const Outcome& outcome) {
  if (!outcome.error) return fmt::format("'{}', rejects '{}'", outcome.output, outcome.rejects);
  return fmt::format("error {}: {}", static_cast<int>(outcome.error->kind()),
                     outcome.error->what());
}

bool may_have_huge_number(std::string_view text) {
  std::size_t digits = 0;
  for (const char byte : text) {
    if (digits > 0 && (byte == 'e' || byte == 'E')) return true;
    digits = is_digit(byte) ? digits + 1 : 0;
    if (digits == 19) return true;
  }
  return false;
}

}  // namespace

bool Outcome::has_run_out() const {
  return error && (holds(error->what(), "--memory") || holds(error->what(), "backtracks too much"));
}

Outcome outcome_of(Job job, std::string_view text) {
  std::optional<MemoryFile> rejects;
  if (!job.rejects.empty()) job.rejects = rejects.emplace().path();
  job.threads = 1;
  job.memory = 4 * kMiB;
  job.seed = 1;
  Outcome outcome;
  try {
    outcome.output = transform(job, text);
    if (rejects) outcome.rejects = rejects->bytes();
    expect_json_lines(outcome.rejects);
  } catch (const Error& error) {
    expect_same(error.what(), printable(error.what()), "an error is one printable line");
    outcome.error = error;
  }
  return outcome;
}

Outcome steady_outcome_of(Job job, std::string_view text, Input& input) {
  use_cpu_level(0);
  Outcome usual = outcome_of(job, text);
  if (usual.has_run_out()) return usual;
  job.block_size = 1 + input.byte();
  use_cpu_level(input.byte());
  const Outcome other = outcome_of(job, text);
  if (!other.has_run_out()) {
    expect_same(summary_of(other), summary_of(usual), "block size and CPU level change nothing");
  }
  return usual;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    const bool is_ended = line.size() < text.size();
    text.remove_prefix(line.size() + (is_ended ? 1 : 0));
    if (is_ended && line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::optional<bool> is_json_record(std::string_view text) {
  static simdjson::dom::parser parser;
  if (text.empty()) return false;
  simdjson::dom::element root;
  const auto error = parser.parse(text.data(), text.size()).get(root);
  if (error == simdjson::SUCCESS) return root.is_object() || root.is_array();
  if (error == simdjson::STRING_ERROR && (holds(text, "\\ud") || holds(text, "\\uD"))) return {};
  if (error != simdjson::STRING_ERROR && may_have_huge_number(text)) return {};
  return false;
}

void expect_json_lines(std::string_view text) {
  for (const std::string_view line : lines_of(text)) {
    expect(is_json_record(line).value_or(true), fmt::format("valid JSON: {}", line));
  }
}

}  // namespace linemill::fuzz
