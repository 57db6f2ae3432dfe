#include "engine/identity.hpp"

#include <algorithm>

#include "base/checksum.hpp"
#include "io/input.hpp"
#include "table/formats.hpp"

namespace linemill {
namespace {

template <class... Values>
void append(std::string& bytes, const Values&... values) {
  (encode(values, bytes), ...);
}

}  // namespace

Stamp Stamp::of(const std::string& path) {
  const os::Status status = Input::of_path(path).status;
  return {static_cast<std::uint64_t>(status.st_size),
          {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
          {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

std::vector<Stamp> stamps_of(const std::vector<std::string>& paths) {
  std::vector<Stamp> stamps(paths.size());
  std::ranges::transform(paths, stamps.begin(), Stamp::of);
  return stamps;
}

std::optional<std::size_t> first_difference(const std::vector<Stamp>& a,
                                            const std::vector<Stamp>& b) {
  if (a == b) return std::nullopt;
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

// A new option is appended only when it is set, so that old digests still match.
std::string digest_of_steps(const Job& job) {
  const auto& [bytes, fixed_strings, ignore_case, eol, to_eol] = job.text;
  std::string all;
  append(all, bytes, fixed_strings, ignore_case, eol, to_eol, job.seed, input_format(job),
         job.separator, job.header, job.comment, job.to, job.encoding, job.skip,
         std::uint64_t{job.steps.size()});
  for (const Step& step : job.steps) {
    std::vector<std::string> arguments = step.arguments;
    // A list counts by what it holds, whatever its file is called.
    if (step.list && !arguments.empty()) arguments.back() = digest(*step.list);
    append(all, step.name, arguments, step.own_fields);
  }
  return digest(all);
}

std::string digest_of_output(const Job& job) {
  std::string all;
  append(all, std::uint32_t{job.level}, job.in_place, job.split, job.split_lines, job.split_by,
         format_of_path(job.output));
  return digest(all);
}

}  // namespace linemill
