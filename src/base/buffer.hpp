#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/budget.hpp"

namespace linemill {

// Kernels read and write whole vectors, so they may touch this many bytes past what they were
// asked to. Every Buffer has that room.
inline constexpr std::size_t kPadding = 128;

// A copy from and to padded memory, which for short text needs no call and no branch on the size.
inline void copy_padded(char* to, std::string_view from) {
  constexpr std::size_t kWidth = 64;
  std::memcpy(to, from.data(), kWidth);
  if (from.size() > kWidth) std::memcpy(to, from.data(), from.size());
}

// Uninitialised, padded memory that is charged to a Budget. A page or more starts on a page
// boundary, which direct I/O requires and which keeps the kernel's copies on their fast path.
class Allocation {
 public:
  explicit Allocation(Budget& budget) : budget_(&budget) {}
  Allocation(Allocation&& other) noexcept : budget_(other.budget_) { swap(other); }
  Allocation& operator=(Allocation&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Allocation() { release(); }

  void* data() const { return data_; }
  std::size_t capacity() const { return capacity_; }

  // Moves to a block of at least `bytes`, and takes the first `keep` bytes along.
  void grow(std::size_t bytes, std::size_t keep);
  void release() noexcept;

 private:
  void swap(Allocation& other) noexcept {
    std::swap(budget_, other.budget_);
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
  }

  Budget* budget_;
  void* data_ = nullptr;
  std::size_t capacity_ = 0;
};

// An array that is reused from block to block. Its user keeps track of how much of it is filled.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Buffer(Budget& budget) : memory_(budget) {}

  T* data() const { return static_cast<T*>(memory_.data()); }
  T& operator[](std::size_t index) const { return data()[index]; }
  std::size_t capacity() const { return memory_.capacity() / sizeof(T); }

  // Makes room for `count` elements and returns data(). Only the first `keep` survive a move.
  T* reserve(std::size_t count, std::size_t keep = 0) {
    if (count > capacity() || data() == nullptr) memory_.grow(count * sizeof(T), keep * sizeof(T));
    return data();
  }

  void release() noexcept { memory_.release(); }

 private:
  Allocation memory_;
};

}  // namespace linemill
