// Usage: write_log WAY THREADS COUNT   logs COUNT messages to ./out, and prints the seconds until
//                                      all are written
//        write_log WAY latency COUNT   prints the median seconds that a call takes
#include <spdlog/async.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <linemill/log.hpp>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void throughput(int threads, long count, auto say, auto finish) {
  const auto start = Clock::now();
  {
    std::vector<std::jthread> callers;
    callers.reserve(threads);
    for (int first = 0; first < threads; ++first) {
      callers.emplace_back([=] {
        for (long i = first; i < count; i += threads) say(i);
      });
    }
  }
  finish();
  const double taken = seconds_since(start);
  std::printf("%.6f %.1f million a second\n", taken, static_cast<double>(count) / taken / 1e6);
}

// Reading the clock takes as long as a call, so calls are timed in bursts, with the clock's share
// left in. A pause after each burst holds the rate to one that every logger keeps up with.
void latency(long count, auto say, auto finish) {
  constexpr int kBurst = 20;
  std::vector<double> calls;
  for (long i = 0; i < count;) {
    const auto start = Clock::now();
    for (int each = 0; each < kBurst; ++each) say(i++);
    calls.push_back(seconds_since(start) / kBurst);
    while (seconds_since(start) < kBurst * 1e-6) {
    }
  }
  finish();
  std::sort(calls.begin(), calls.end());
  const double median = calls[calls.size() / 2];
  std::printf("%.12f median %.1f ns, 99th percentile %.0f ns\n", median, median * 1e9,
              calls[calls.size() * 99 / 100] * 1e9);
}

std::shared_ptr<spdlog::logger> make_spdlog(const std::string& way) {
  if (way == "spdlog-st") return spdlog::basic_logger_st("bench", "out");
  if (way == "spdlog-mt") return spdlog::basic_logger_mt("bench", "out");
  return spdlog::basic_logger_mt<spdlog::async_factory>("bench", "out");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  const std::string way = argv[1];
  const int threads = std::atoi(argv[2]);
  const long count = std::atol(argv[3]);
  const auto measure = [&](auto say, auto finish) {
    threads > 0 ? throughput(threads, count, say, finish) : latency(count, say, finish);
  };
  if (way.starts_with("spdlog")) {
    const auto log = make_spdlog(way);
    // The default pattern has a fast path of its own.
    measure([&](long i) { log->info("block {} took {}", i, i % 1000); },
            [&] {
              log->flush();
              spdlog::shutdown();
            });
    return 0;
  }
  linemill::Log log("out");
  const auto flush = [&] { log.flush(); };
  if (way == "debug") {
    measure([&](long i) { LINEMILL_DEBUG(log, "block {} took {}", i, i % 1000); }, flush);
  } else if (way == "error") {
    measure([&](long i) { LINEMILL_ERROR(log, "block {} took {}", i, i % 1000); }, flush);
  } else {
    measure([&](long i) { LINEMILL_INFO(log, "block {} took {}", i, i % 1000); }, flush);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "write_log: %s\n", error.what());
  return 1;
}
