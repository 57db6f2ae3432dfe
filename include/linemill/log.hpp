#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cstring>
#include <linemill/error.hpp>
#include <linemill/plain_format.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

// Each takes a Log, a format for fmt and its arguments, which are evaluated only if the level is
// on.
#define LINEMILL_ERROR(log, ...) LINEMILL_LOG(log, ::linemill::LogLevel::error, __VA_ARGS__)
#define LINEMILL_WARNING(log, ...) LINEMILL_LOG(log, ::linemill::LogLevel::warning, __VA_ARGS__)
#define LINEMILL_INFO(log, ...) LINEMILL_LOG(log, ::linemill::LogLevel::info, __VA_ARGS__)
#define LINEMILL_DEBUG(log, ...)                                                                   \
  do {                                                                                             \
    if constexpr (LINEMILL_DEBUG_LOG) LINEMILL_LOG(log, ::linemill::LogLevel::debug, __VA_ARGS__); \
  } while (false)

// As 0, it leaves no code for LINEMILL_DEBUG, whose format is still checked.
#ifndef LINEMILL_DEBUG_LOG
#define LINEMILL_DEBUG_LOG 1
#endif

#define LINEMILL_LOG(log, level, ...)                                                        \
  do {                                                                                       \
    ::linemill::Log& linemill_log = (log);                                                   \
    const ::linemill::LogLevel linemill_level = (level);                                     \
    if (linemill_log.is_on(linemill_level)) linemill_log.write(linemill_level, __VA_ARGS__); \
  } while (false)

namespace linemill {

enum class LogLevel : unsigned char { debug, info, warning, error };

struct LogOptions {
  LogLevel level = LogLevel::info;
  std::string syslog_socket = "/dev/log";
};

// Timestamped lines, in the order of the calls. An error, and all before it, is written before its
// call returns; other entries are written in batches. A caller that outruns the writing waits.
// Thread-safe. A child of fork() must neither use nor destroy its parent's Log.
class Log {
 public:
  // `target` is "stderr" (or "-"), "syslog", or a file to append to.
  explicit Log(const std::string& target, const LogOptions& options = {});
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  // Writes what is left, but cannot report a failure as flush() does.
  ~Log();

  const std::string& target() const { return target_; }
  LogOptions options() const { return {level_.load(), syslog_socket_}; }

  bool is_on(LogLevel level) const { return level >= level_.load(std::memory_order_relaxed); }
  void set_level(LogLevel level) { level_.store(level, std::memory_order_relaxed); }

  // Adds an entry whatever the Log's level. Refers to no argument once it has returned.
  template <class... Args>
  void write(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
    // Numbers and strings are copied, and formatted later. Any other type may point to memory that
    // will be gone by then.
    if constexpr ((detail::kIsPlain<Args> && ...)) {
      enqueue(level, detail::text_of_format(format), plain(args)...);
    } else {
      write(level, "{}", fmt::format(format, std::forward<Args>(args)...));
    }
  }

  // Writes every entry so far. Throws Error if any write has failed since the last flush().
  void flush();

 private:
  class State;
  using Render = void (*)(const char* stored, fmt::memory_buffer& text);

  template <class T>
  static auto plain(const T& value) {
    if constexpr (detail::kIsText<T>) {
      return detail::text_of(value);
    } else {
      return value;
    }
  }

  static std::size_t stored_size(std::string_view text) { return sizeof text.size() + text.size(); }
  static std::size_t stored_size(auto number) { return sizeof number; }

  static void store(char*& at, auto number) {
    std::memcpy(at, &number, sizeof number);
    at += sizeof number;
  }
  static void store(char*& at, std::string_view text) {
    store(at, text.size());
    at += text.copy(at, text.size());
  }

  template <class T>
  static T load(const char*& at) {
    if constexpr (std::is_arithmetic_v<T>) {
      T number;
      std::memcpy(&number, std::exchange(at, at + sizeof number), sizeof number);
      return number;
    } else {
      const auto size = load<std::size_t>(at);
      return {std::exchange(at, at + size), size};
    }
  }

  static void append(fmt::memory_buffer& text, std::string_view value) { text.append(value); }
  template <class T>
  static void append(fmt::memory_buffer& text, T number) {
    if constexpr (std::is_integral_v<T> && (sizeof number == 4 || sizeof number == 8)) {
      const fmt::format_int digits(number);
      text.append(digits.data(), digits.data() + digits.size());
    } else {
      fmt::format_to(fmt::appender(text), "{}", number);
    }
  }

  // Most formats have only bare "{}" fields, which are filled faster here than by fmt's parser.
  template <class... Values>
  static void render(const char* stored, fmt::memory_buffer& text) {
    const auto format = load<std::string_view>(stored);
    const auto fill = [&](const auto&... values) {
      std::array<std::string_view, sizeof...(Values) + 1> literals;
      if (!detail::split_at_fields(format, literals)) {
        return format_entry(text, format, fmt::make_format_args(values...));
      }
      std::size_t next = 0;
      ((append(text, literals[next++]), append(text, values)), ...);
      append(text, literals[next]);
    };
    std::apply(fill, std::tuple<Values...>{load<Values>(stored)...});
  }

  template <class... Values>
  void enqueue(LogLevel level, std::string_view format, Values... values) {
    const std::size_t size = (stored_size(format) + ... + stored_size(values));
    char* at = lock_entry(level, &render<Values...>, size);
    store(at, format);
    (store(at, values), ...);
    unlock_entry(level);
  }

  static void format_entry(fmt::memory_buffer& text, std::string_view format,
                           fmt::format_args args);
  // Room for `size` bytes in the queue, which stays locked until unlock_entry().
  char* lock_entry(LogLevel level, Render renderer, std::size_t size);
  void unlock_entry(LogLevel level);

  std::string target_;
  std::string syslog_socket_;
  std::atomic<LogLevel> level_;
  std::unique_ptr<State> state_;
};

}  // namespace linemill
