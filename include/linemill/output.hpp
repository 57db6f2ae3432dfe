#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <linemill/error.hpp>
#include <linemill/plain_format.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace linemill {

struct OutputOptions {
  enum class Flush {
    automatic,  // each_call for a terminal, when_full for all else
    each_call,
    when_full,
  };
  Flush flush = Flush::automatic;
  // Full buffers are written by a thread of the Output's own, while the caller fills the next.
  bool background = false;
  // close() waits until a new file is on the disk. It always does for one that replaces another.
  bool sync = false;
};

// Buffered text for a file, a pipe or a terminal. A file appears whole when it is closed, or not
// at all. Any call may throw Error, and after a failed write every later one does.
// Not thread-safe: one thread at a time.
class Output {
 public:
  // "-" is standard output.
  explicit Output(const std::string& path, OutputOptions options = {});
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  // Calls close(), and throws if that fails. If an exception is passing, calls discard() instead.
  ~Output() noexcept(false);

  // The values with nothing between them, each as fmt's "{}" shows it.
  template <class... Values>
  void write(const Values&... values) {
    (put(values), ...);
    if (flush_each_call_) flush();
  }

  // The same, and an LF.
  template <class... Values>
  void line(const Values&... values) {
    write(values..., '\n');
  }

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    const std::string_view text = detail::text_of_format(format);
    if (!try_put_plain(text, args...)) put_formatted(text, fmt::make_format_args(args...));
    if (flush_each_call_) flush();
  }

  // Returns when the system has all that was written so far. A file still appears only on close().
  void flush();
  // Flushes, and gives a file its name. After it has succeeded, calling it again does nothing.
  void close();
  // Ends without a file appearing. A pipe or a terminal still gets what was written, if it can.
  void discard() noexcept;

 private:
  class State;

  template <class T>
  void put(const T& value) {
    if constexpr (std::is_same_v<T, char>) {
      char* const at = room();
      *at = value;
      cursor_ = at + 1;
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8) {
      put_integer(value);
    } else if constexpr (std::is_same_v<T, double> || std::is_same_v<T, float>) {
      put_real(value);
    } else if constexpr (detail::kIsText<T>) {
      put_text(detail::text_of(value));
    } else {
      put_formatted("{}", fmt::make_format_args(value));
    }
  }

  template <class... Values>
  bool try_put_plain(std::string_view format, const Values&... values) {
    if constexpr ((detail::kIsPlain<Values> && ...)) {
      std::array<std::string_view, sizeof...(Values) + 1> literals;
      if (!detail::split_at_fields(format, literals)) return false;
      std::size_t next = 0;
      ((put_text(literals[next++]), put(values)), ...);
      put_text(literals[next]);
      return true;
    }
    return false;
  }

  // The cursor, with room behind it for any one number.
  char* room() {
    if (cursor_ >= full_) [[unlikely]] {
      spill();
    }
    return cursor_;
  }

  void put_text(std::string_view text) {
    if (full_ - cursor_ <= static_cast<std::ptrdiff_t>(text.size())) return put_long_text(text);
    cursor_ += text.copy(cursor_, text.size());
  }

  template <class T>
  void put_integer(T value) {
    char* at = room();
    auto magnitude = static_cast<std::uint64_t>(+value);
    if constexpr (std::is_signed_v<T>) {
      *at = '-';
      at += value < 0;
      if (value < 0) magnitude = 0 - magnitude;
    }
    cursor_ = magnitude < kEightDigits ? short_decimal(at, magnitude) : long_decimal(at, magnitude);
  }

  // The eight digits of a number below kEightDigits, the first in the lowest byte. Each step halves
  // every group of digits at once, dividing by a multiplication and a shift.
  static std::uint64_t digits_of(std::uint64_t number) {
    const std::uint64_t high = static_cast<std::uint32_t>(number) / 10000;
    const std::uint64_t fours = high | (number - high * 10000) << 32;
    const std::uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
    const std::uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    const std::uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
  }

  // Stores eight bytes, whatever the count of digits.
  static char* store_digits(char* at, std::uint64_t digits, int count) {
    digits |= 0x3030303030303030;
    if constexpr (std::endian::native == std::endian::big) digits = __builtin_bswap64(digits);
    std::memcpy(at, &digits, sizeof digits);
    return at + count;
  }

  static char* short_decimal(char* at, std::uint64_t number) {
    const std::uint64_t digits = digits_of(number);
    const int zeros = std::countr_zero(digits | std::uint64_t{1} << 56) / 8;
    return store_digits(at, digits >> zeros * 8, 8 - zeros);
  }

  static char* long_decimal(char* at, std::uint64_t number);
  void put_real(float value);
  void put_real(double value);
  void put_long_text(std::string_view text);
  void put_formatted(fmt::string_view format, fmt::format_args args);
  void spill();

  static constexpr std::uint64_t kEightDigits = 100'000'000;

  // Both are null once the Output has ended, which sends every write to spill() for its error.
  char* cursor_ = nullptr;
  char* full_ = nullptr;
  bool flush_each_call_ = false;
  std::unique_ptr<State> state_;
};

}  // namespace linemill
