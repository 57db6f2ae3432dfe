#include "cli/stats_report.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/numbers.hpp"

namespace linemill::cli {
namespace {

void for_each_figure(auto& stats, const auto& visit) {
  visit("records_in", stats.records_in);
  visit("records_out", stats.records_out);
  visit("rejected", stats.rejected);
  visit("bytes_in", stats.bytes_in);
  visit("bytes_out", stats.bytes_out);
  visit("seconds", stats.seconds);
  visit("threads", stats.threads);
  visit("peak_memory", stats.peak_memory);
  visit("reading", stats.reading);
  visit("in_steps", stats.in_steps);
  visit("in_turns", stats.in_turns);
  visit("waiting", stats.waiting);
  visit("writing", stats.writing);
}

}  // namespace

std::string stats_as_text(const Stats& stats) {
  return fmt::format(
      "records      {} in, {} out\n"
      "bytes        {} in, {} out\n"
      "seconds      {:.3f} on {} thread{}, {}/s\n"
      "peak memory  {}\n"
      "thread time  {:.3f} reading, {:.3f} in steps, {:.3f} waiting, {:.3f} writing\n"
      "of which     {:.3f} in ordered turns\n",
      stats.records_in, stats.records_out, stats.bytes_in, stats.bytes_out, stats.seconds,
      stats.threads, stats.threads == 1 ? "" : "s",
      format_size(static_cast<std::uint64_t>(static_cast<double>(stats.bytes_in) / stats.seconds)),
      format_size(stats.peak_memory), stats.reading, stats.in_steps, stats.waiting, stats.writing,
      stats.in_turns);
}

std::string stats_as_json(const Stats& stats) {
  std::string json;
  for_each_figure(stats, [&]<class T>(std::string_view key, T value) {
    json += fmt::format("{}\"{}\":", json.empty() ? '{' : ',', key);
    if constexpr (std::is_integral_v<T>) {
      json += std::to_string(value);
    } else {
      json += fmt::format("{:.6f}", value);
    }
  });
  return json + "}\n";
}

void read_stats_json(std::string_view json, Stats& stats) {
  for_each_figure(stats, [&](std::string_view key, auto& value) {
    const std::string label = fmt::format("\"{}\":", key);
    const std::size_t at = json.find(label);
    if (at == std::string_view::npos) return;
    std::from_chars(json.data() + at + label.size(), json.data() + json.size(), value);
  });
}

}  // namespace linemill::cli
