#include "steps/list_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "io/destination.hpp"
#include "io/input.hpp"
#include "simd/utf8.hpp"

namespace linemill {
namespace {

void refuse_second_use(const Input& list, const Job& job) {
  const auto output = destination_status(job.output);
  if (output && os::is_regular(*output) && os::same_file(list.status, *output)) {
    fail_usage("{}: this list is also the output; write to another file", list.name);
  }
  const bool input_is_stdin = job.inputs.empty() || std::ranges::count(job.inputs, "-") > 0;
  if (input_is_stdin && (list.path == "-" || list.path == "/dev/stdin")) {
    fail_usage("standard input cannot be both a list and an input");
  }
}

std::string read_all(const Input& input, const std::string& encoding, const ReadContext& context) {
  Chunk chunk(context.budget);
  // A list is no part of the job's progress.
  std::atomic<std::uint64_t> uncounted = 0;
  const OpenInput open = open_input(input, context.counting_in(uncounted), chunk, encoding);
  std::string text;
  for (;; open.reader->read(chunk)) {
    context.budget.charge(chunk.bytes.size());
    text += chunk.view();
    if (chunk.last) break;
  }
  return text;
}

}  // namespace

std::string read_list(const std::string& path, const Job& job, const ReadContext& context) {
  const Input input = Input::of_path(path);
  refuse_second_use(input, job);
  std::string text = read_all(input, {}, context);
  // A list may have been typed here, as patterns are, or may come from where the input does.
  const bool is_typed = simd::is_utf8(text) && text.find('\0') == std::string::npos;
  if (job.encoding.empty() || is_typed) return text;
  Input undecoded = Input::of_memory(text);
  undecoded.name = input.name;
  std::string decoded = read_all(undecoded, job.encoding, context);
  context.budget.refund(text.size());
  return decoded;
}

ListEntries::ListEntries(std::string_view list, Eol eol) : rest_(list) {
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  if (list.find('\n') == std::string_view::npos) ending_ = '\r';
  if (eol == Eol::nul && list.find('\0') != std::string_view::npos) ending_ = '\0';
}

std::string_view ListEntries::next() {
  std::string_view entry;
  while (entry.empty() && !rest_.empty()) {
    entry = rest_.substr(0, rest_.find(ending_));
    rest_.remove_prefix(std::min(entry.size() + 1, rest_.size()));
    if (ending_ == '\n' && entry.ends_with('\r')) entry.remove_suffix(1);
  }
  return entry;
}

}  // namespace linemill
