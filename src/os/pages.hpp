#pragma once

#include <cstddef>
#include <utility>

namespace linemill::os {

// Zeroed memory straight from the system, for large tables. It grows without being copied, and a
// page costs nothing until it is touched.
class Pages {
 public:
  Pages() = default;
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages();

  void* data() const { return data_; }
  std::size_t size() const { return size_; }

  // Keeps the contents, but data() may move.
  void grow(std::size_t size);

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace linemill::os
