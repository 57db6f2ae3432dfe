#pragma once

#include <linemill/error.hpp>
#include <linemill/records/fields.hpp>
#include <linemill/records/views.hpp>
#include <span>

// Lists the public fields of a struct that are stored, up to 256 of them. It goes after the struct,
// in the same namespace or the global one.
#define LINEMILL_RECORD(Type, ...)                                                              \
  [[maybe_unused]] constexpr auto linemill_fields(::linemill::records::Tag<Type>) {             \
    return ::linemill::records::Fields<LINEMILL_RESCAN_(LINEMILL_MEMBERS_(Type, __VA_ARGS__))>{ \
        #__VA_ARGS__};                                                                          \
  }                                                                                             \
  static_assert(true)

// Values as bytes in memory: the part of <linemill/records.hpp> that needs no file. The bytes have
// no schema and no checksum, so both sides must list the same fields in the same order. All of
// these functions are thread-safe.
namespace linemill {

template <class T>
std::size_t encoded_size(const T& value) {
  return records::Root<T>::size(value);
}

// Writes at the start of `room`, and returns the bytes used. Throws if they would not fit.
template <class T>
[[gnu::always_inline]] inline std::size_t encode_into(const T& value, std::span<char> room) {
  const std::size_t size = encoded_size(value);
  if (size > room.size()) records::throw_no_room(size, room.size());
  records::Root<T>::write(room.data(), value);
  return size;
}

// Appends to `bytes`, which `value` must not point into.
template <class T>
void encode(const T& value, std::string& bytes) {
  const std::size_t start = bytes.size();
  bytes.resize(start + encoded_size(value));
  records::Root<T>::write(bytes.data() + start, value);
}

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  encode(value, bytes);
  return bytes;
}

// Decodes the value at the front of `bytes`, and moves `bytes` past it. Safe on any input: it
// throws Error, leaving `value` valid but partly overwritten. Views in `value` point into `bytes`.
template <class T>
[[gnu::always_inline]] inline void decode_next(std::string_view& bytes, T& value) {
  const char* end = bytes.data() + bytes.size();
  bytes = {records::Root<T>::read(bytes.data(), end, value, nullptr), end};
}

// Like decode_next, for bytes that hold one value and nothing else.
template <class T>
[[gnu::always_inline]] inline void decode(std::string_view bytes, T& value) {
  decode_next(bytes, value);
  if (!bytes.empty()) records::throw_malformed("bytes are left over");
}

template <class T>
T decode(std::string_view bytes) {
  T value{};
  decode(bytes, value);
  return value;
}

}  // namespace linemill
