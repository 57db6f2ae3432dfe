#pragma once

#include <algorithm>
#include <array>
#include <linemill/records/schema.hpp>
#include <linemill/records/wire.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace linemill::records {

// Each specialisation has:
//   Parts                        the types that it holds
//   type()                       its schema
//   size(value)                  the bytes that write() takes
//   write(at, value)             the position after the value
//   read(at, end, value, plan)   likewise; it reuses the memory that `value` owns
// A call costs as much as reading a short field, so the usual fields' read() is always inlined.
template <class T>
struct Codec {
  static_assert(!std::is_same_v<T, T>,
                "linemill cannot store this type; a struct needs LINEMILL_RECORD in its namespace");
};

template <class... T>
struct Types {};

template <class T>
concept Number = (std::is_integral_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, bool> &&
                  !std::is_same_v<T, wchar_t>) ||
                 std::is_same_v<T, float> || std::is_same_v<T, double>;

// Stored exactly as it lies in memory, and any bytes are a value, so a run of them is one copy.
template <class T>
inline constexpr bool kIsPlain = Number<T>;
template <class T>
  requires std::is_enum_v<T>
inline constexpr bool kIsPlain<T> = Number<std::underlying_type_t<T>>;
template <class T, std::size_t N>
inline constexpr bool kIsPlain<std::array<T, N>> =
    kIsPlain<T> && sizeof(std::array<T, N>) == N * sizeof(T);

template <Number T>
struct Codec<T> {
  using Parts = Types<>;
  static Type type() {
    if (std::is_floating_point_v<T>) return {sizeof(T) == 4 ? Kind::float32 : Kind::float64};
    // Whether char is signed depends on the CPU, and a file must not.
    const Kind first = std::is_signed_v<T> && !std::is_same_v<T, char> ? Kind::int8 : Kind::uint8;
    return {static_cast<Kind>(static_cast<int>(first) + std::countr_zero(sizeof(T)))};
  }
  static std::size_t size(T) { return sizeof(T); }
  static char* write(char* at, T value) {
    std::memcpy(at, &value, sizeof(T));
    return at + sizeof(T);
  }
  static const char* read(const char* at, const char* end, T& value, const Plan*) {
    require_bytes(at, end, sizeof(T));
    std::memcpy(&value, at, sizeof(T));
    return at + sizeof(T);
  }
};

template <>
struct Codec<bool> {
  using Parts = Types<>;
  static Type type() { return {Kind::boolean}; }
  static std::size_t size(bool) { return 1; }
  static char* write(char* at, bool value) { return Codec<std::uint8_t>::write(at, value); }
  static const char* read(const char* at, const char* end, bool& value, const Plan*) {
    return read_flag(at, end, value);
  }
};

template <class T>
  requires std::is_enum_v<T>
struct Codec<T> {
  using Integer = std::underlying_type_t<T>;
  using Parts = Types<>;
  static Type type() { return Codec<Integer>::type(); }
  static std::size_t size(T) { return sizeof(T); }
  static char* write(char* at, T value) {
    return Codec<Integer>::write(at, static_cast<Integer>(value));
  }
  static const char* read(const char* at, const char* end, T& value, const Plan*) {
    Integer number{};
    at = Codec<Integer>::read(at, end, number, nullptr);
    value = static_cast<T>(number);
    return at;
  }
};

template <>
struct Codec<std::string_view> {
  using Parts = Types<>;
  static Type type() { return {Kind::string}; }
  static std::size_t size(std::string_view text) { return count_size(text.size()) + text.size(); }
  static char* write(char* at, std::string_view text) { return write_text(at, text); }
  static const char* read(const char* at, const char* end, std::string_view& text, const Plan*) {
    return read_text(at, end, text);
  }
};

template <>
struct Codec<std::string> : Codec<std::string_view> {
  [[gnu::always_inline]] static const char* read(const char* at, const char* end,
                                                 std::string& value, const Plan*) {
    std::string_view text;
    at = read_text(at, end, text);
    // assign() is a call that first looks for overlap.
    if (value.size() != text.size()) value.resize(text.size());
    std::memcpy(value.data(), text.data(), text.size());
    return at;
  }
};

// The elements of a contiguous range, without their count.
template <class T>
struct Elements {
  static std::size_t size(const auto& values) {
    if constexpr (kIsPlain<T>) return std::size(values) * sizeof(T);
    std::size_t total = 0;
    for (const auto& value : values) total += Codec<T>::size(value);
    return total;
  }
  static char* write(char* at, const auto& values) {
    if constexpr (kIsPlain<T>) {
      const std::size_t bytes = size(values);
      copy_bytes(at, std::data(values), bytes);
      return at + bytes;
    } else {
      for (const auto& value : values) at = Codec<T>::write(at, value);
      return at;
    }
  }
};

template <class T, std::size_t N>
struct ArrayCodec : Elements<T> {
  static_assert(N > 0, "an array needs at least one element");
  using Parts = Types<T>;
  static Type type() { return {Kind::array, {Codec<T>::type()}, {}, N}; }
  static const char* read(const char* at, const char* end, auto& values, const Plan* plan) {
    if constexpr (kIsPlain<T>) {
      require_bytes(at, end, N * sizeof(T));
      std::memcpy(std::data(values), at, N * sizeof(T));
      return at + N * sizeof(T);
    } else {
      for (T& value : values) at = Codec<T>::read(at, end, value, part_plan(plan, 0));
      return at;
    }
  }
};

template <class T, std::size_t N>
struct Codec<std::array<T, N>> : ArrayCodec<T, N> {};

template <class T, std::size_t N>
struct Codec<T[N]> : ArrayCodec<T, N> {};

template <class T, class Allocator>
struct Codec<std::vector<T, Allocator>> {
  using Vector = std::vector<T, Allocator>;
  using Parts = Types<T>;
  static Type type() { return {Kind::list, {Codec<T>::type()}}; }
  static std::size_t size(const Vector& values) {
    return count_size(values.size()) + Elements<T>::size(values);
  }
  static char* write(char* at, const Vector& values) {
    return Elements<T>::write(write_count(at, values.size()), values);
  }
  [[gnu::always_inline]] static const char* read(const char* at, const char* end, Vector& values,
                                                 const Plan* plan) {
    const Count count = read_count(at, end, kIsPlain<T> ? sizeof(T) : 1);
    at = count.next;
    if constexpr (kIsPlain<T>) {
      if (values.size() != count.value) values.resize(count.value);
      copy_bytes(values.data(), at, count.value * sizeof(T));
      return at + count.value * sizeof(T);
    } else if constexpr (std::is_same_v<T, bool>) {
      values.resize(count.value);
      for (auto&& bit : values) {
        bool flag = false;
        at = read_flag(at, end, flag);
        bit = flag;
      }
      return at;
    } else {
      // An element can be far larger in memory than stored, so each is made only when its turn
      // comes: a false count runs out of data first.
      if (values.size() > count.value) values.resize(count.value);
      for (std::size_t i = 0; i < count.value; ++i) {
        if (i == values.size()) values.emplace_back();
        at = Codec<T>::read(at, end, values[i], part_plan(plan, 0));
      }
      return at;
    }
  }
};

template <class T>
struct Codec<std::optional<T>> {
  using Parts = Types<T>;
  static Type type() { return {Kind::optional, {Codec<T>::type()}}; }
  static std::size_t size(const std::optional<T>& value) {
    return 1 + (value ? Codec<T>::size(*value) : 0);
  }
  static char* write(char* at, const std::optional<T>& value) {
    at = Codec<bool>::write(at, value.has_value());
    return value ? Codec<T>::write(at, *value) : at;
  }
  [[gnu::always_inline]] static const char* read(const char* at, const char* end,
                                                 std::optional<T>& value, const Plan* plan) {
    bool present = false;
    at = read_flag(at, end, present);
    if (present)
      return Codec<T>::read(at, end, value ? *value : value.emplace(), part_plan(plan, 0));
    value.reset();
    return at;
  }
};

// std::map, std::unordered_map and their like; not the multimaps.
template <class T>
concept Map = requires(T map, typename T::key_type key) {
  typename T::mapped_type;
  map.try_emplace(std::move(key));
};

template <class Key, class Value>
struct MapCodec {
  using Parts = Types<Key, Value>;
  static Type type() { return {Kind::map, {Codec<Key>::type(), Codec<Value>::type()}}; }
  static std::size_t size(const auto& map) {
    std::size_t total = count_size(map.size());
    for (const auto& [key, value] : map) total += Codec<Key>::size(key) + Codec<Value>::size(value);
    return total;
  }
  static char* write(char* at, const auto& map) {
    at = write_count(at, map.size());
    for (const auto& [key, value] : map)
      at = Codec<Value>::write(Codec<Key>::write(at, key), value);
    return at;
  }
};

template <Map T>
struct Codec<T> : MapCodec<typename T::key_type, typename T::mapped_type> {
  static const char* read(const char* at, const char* end, T& map, const Plan* plan) {
    const Count count = read_count(at, end, 2);
    at = count.next;
    map.clear();
    for (std::size_t i = 0; i < count.value; ++i) {
      typename T::key_type key{};
      at = Codec<typename T::key_type>::read(at, end, key, part_plan(plan, 0));
      const auto [entry, is_new] = map.try_emplace(std::move(key));
      if (!is_new) throw_malformed("a map has the same key twice");
      at = Codec<typename T::mapped_type>::read(at, end, entry->second, part_plan(plan, 1));
    }
    return at;
  }
};

// Follows T's parts, and stops where a struct that holds itself would go on for ever.
template <int Room, class... T>
constexpr bool nests_within(Types<T...>) {
  if constexpr (Room == 0) {
    return sizeof...(T) == 0;
  } else {
    return (nests_within<Room - 1>(typename Codec<T>::Parts{}) && ...);
  }
}

// The way in for a whole value.
template <class T>
struct Root : Codec<T> {
  static_assert(nests_within<kMaxDepth>(Types<T>{}),
                "a record cannot hold its own type, nor nest more than 32 deep");
};

}  // namespace linemill::records
