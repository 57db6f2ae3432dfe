#pragma once

#include <iterator>
#include <linemill/records/codec.hpp>

namespace linemill {
namespace records {

template <class T>
struct ViewElement {
  using Parts = Types<T>;
  static Type type() { return {Kind::list, {Codec<T>::type()}}; }
  static std::size_t size(const auto& view) {
    if constexpr (kIsPlain<T>) return count_size(view.size()) + view.size() * sizeof(T);
    std::size_t total = count_size(view.size());
    for (const T& value : view) total += Codec<T>::size(value);
    return total;
  }
  static char* write(char* at, const auto& view) {
    at = write_count(at, view.size());
    for (const T& value : view) at = Codec<T>::write(at, value);
    return at;
  }
  static const char* read_one(const char* at, const char* end, T& value, const Plan* plan) {
    return Codec<T>::read(at, end, value, part_plan(plan, 0));
  }
};

template <class Key, class Value>
struct ViewElement<std::pair<Key, Value>> : MapCodec<Key, Value> {
  static const char* read_one(const char* at, const char* end, std::pair<Key, Value>& entry,
                              const Plan* plan) {
    at = Codec<Key>::read(at, end, entry.first, part_plan(plan, 0));
    return Codec<Value>::read(at, end, entry.second, part_plan(plan, 1));
  }
};

}  // namespace records

// Reads a stored vector where it lies, as std::string_view does a string. Elements are not aligned
// there, so they are returned by value. They were checked when the view was made.
template <class T>
class ListView {
 public:
  class iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = T;

    iterator() = default;
    T operator*() const {
      if constexpr (records::kIsPlain<T>) return view_[index_];
      return value_;
    }
    iterator& operator++() {
      ++index_;
      decode();
      return *this;
    }
    iterator operator++(int) {
      iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator& other) const { return index_ == other.index_; }

   private:
    friend ListView;
    iterator(const ListView& view, std::size_t index) : view_(view), index_(index) { decode(); }
    void decode() {
      if (records::kIsPlain<T> || index_ == view_.size_) return;
      view_.at_ = records::ViewElement<T>::read_one(view_.at_, view_.end_, value_, view_.plan_);
    }

    ListView view_;  // unless T is plain, its start moves along
    std::size_t index_ = 0;
    T value_{};
  };

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  iterator begin() const { return {*this, 0}; }
  iterator end() const { return {*this, size_}; }

  // For numbers, enums and arrays of them.
  T operator[](std::size_t index) const
    requires records::kIsPlain<T>
  {
    T value;
    std::memcpy(&value, at_ + index * sizeof(T), sizeof(T));
    return value;
  }

 private:
  friend records::Codec<ListView>;

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::size_t size_ = 0;
  const records::Plan* plan_ = nullptr;
};

// The entries of a stored map, in stored order.
template <class Key, class Value>
using MapView = ListView<std::pair<Key, Value>>;

namespace records {

template <class T>
struct Codec<ListView<T>> : ViewElement<T> {
  static const char* read(const char* at, const char* end, ListView<T>& view, const Plan* plan) {
    const Count count = read_count(at, end, kIsPlain<T> ? sizeof(T) : 1);
    at = count.next;
    if constexpr (kIsPlain<T>) {
      at += count.value * sizeof(T);
    } else {
      T value{};
      for (auto left = count.value; left > 0; --left) {
        at = ViewElement<T>::read_one(at, end, value, plan);
      }
    }
    view.at_ = count.next;
    view.end_ = at;
    view.size_ = count.value;
    view.plan_ = plan;
    return at;
  }
};

template <class T>
inline constexpr bool kIsView = std::is_same_v<T, std::string_view>;
template <class T>
inline constexpr bool kIsView<ListView<T>> = true;

template <class... T>
constexpr bool holds_views(Types<T...>) {
  return ((kIsView<T> || holds_views(typename Codec<T>::Parts{})) || ...);
}

}  // namespace records
}  // namespace linemill
