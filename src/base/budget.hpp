#pragma once

#include <atomic>
#include <cstdint>

namespace linemill {

// What --memory bounds: every buffer and table of a job is charged here. Thread-safe.
class Budget {
 public:
  explicit Budget(std::uint64_t limit) : limit_(limit) {}

  // Throws an Error that names --memory, and charges nothing, if the bytes do not fit with
  // `spare` more to be left over.
  void charge(std::uint64_t bytes, std::uint64_t spare = 0);
  void refund(std::uint64_t bytes) noexcept { used_ -= bytes; }

  std::uint64_t limit() const { return limit_; }

 private:
  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
};

// Memory that is not in a Buffer, such as a library's, charged for as long as this lives.
class Charge {
 public:
  explicit Charge(Budget& budget) : budget_(budget) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { budget_.refund(bytes_); }

  // Throws as Budget::charge() does.
  void set(std::uint64_t bytes) {
    if (bytes > bytes_) budget_.charge(bytes - bytes_);
    if (bytes < bytes_) budget_.refund(bytes_ - bytes);
    bytes_ = bytes;
  }
  void add(std::uint64_t bytes) { set(bytes_ + bytes); }

 private:
  Budget& budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace linemill
