#include "cli/stats_report.hpp"

#include <fmt/format.h>

#include "base/numbers.hpp"

namespace linemill::cli {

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
  return fmt::format(
      R"({{"records_in":{},"records_out":{},"rejected":{},"bytes_in":{},"bytes_out":{},"seconds":{:.6f},)"
      R"("threads":{},"peak_memory":{},"reading":{:.6f},"in_steps":{:.6f},"in_turns":{:.6f},)"
      R"("waiting":{:.6f},"writing":{:.6f}}})"
      "\n",
      stats.records_in, stats.records_out, stats.rejected, stats.bytes_in, stats.bytes_out,
      stats.seconds, stats.threads, stats.peak_memory, stats.reading, stats.in_steps,
      stats.in_turns, stats.waiting, stats.writing);
}

}  // namespace linemill::cli
