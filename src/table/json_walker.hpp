#pragma once

#include <charconv>

#include "simd/utf8.hpp"
#include "table/json_paths.hpp"
#include "table/json_tokens.hpp"

// No parser library does this job: simdjson's On-Demand checks only what it is asked for, and its
// DOM keeps no written text and refuses numbers beyond 64 bits.
namespace linemill::json {

inline constexpr std::size_t kDeepest = 1000;

// Checks one record and tells `Visitor` of the members that the paths lead to.
//   found(node, depth, member_start, value)
//   scalar(token), for each value that is no object or array
//   unwanted(key), for a key of the record itself that no path goes through
template <class Visitor>
class Walker {
  using Node = JsonPaths::Node;

 public:
  Walker(const JsonPaths& paths, Visitor& visitor, Budget& budget)
      : paths_(paths), visitor_(visitor), key_(budget) {}

  // Returns what is wrong with the record, if anything. It is padded.
  std::string_view walk(std::string_view record, bool known_utf8) {
    if (!known_utf8 && !simd::is_utf8(record))
      return "the record is not UTF-8; name its --encoding";
    const char* const end = end_ = record.data() + record.size();
    too_deep_ = false;
    const char* at = past_spaces(record.data(), end);
    is_object = is_at(at, end, '{');
    const bool is_nested = is_object || is_at(at, end, '[');
    at = is_nested ? walk_nested(at, &paths_.root(), 1) : past_scalar(at, end);
    if (at != nullptr && past_spaces(at, end) == end) {
      return is_nested ? "" : "the record is not a JSON object";
    }
    return too_deep_ ? "the record is nested more than 1000 deep" : "the record is not valid JSON";
  }

  bool is_object = false;

 private:
  static bool is_at(const char* at, const char* end, char byte) { return at != end && *at == byte; }

  static const char* past_spaces(const char* at, const char* end) {
    while (is_space(*at) && at != end) [[unlikely]]
      ++at;
    return at;
  }

  // These return the end of what starts at `at`, or null if that is not valid.

  const char* walk_nested(const char* at, const Node* node, std::size_t depth) {
    too_deep_ = depth > kDeepest;
    if (too_deep_) return nullptr;
    return *at == '{' ? walk_members<true>(at, node, depth) : walk_members<false>(at, node, depth);
  }

  template <bool kIsObject>
  [[gnu::noinline]] const char* walk_members(const char* at, const Node* node, std::size_t depth) {
    constexpr char kClose = kIsObject ? '}' : ']';
    const char* const end = end_;
    at = past_spaces(at + 1, end);
    if (is_at(at, end, kClose)) return at + 1;
    for (std::size_t position = 0;; ++position) {
      const char* const member = at;
      const Node* child = nullptr;
      if constexpr (kIsObject) {
        bool has_escapes = false;
        at = is_at(at, end, '"') ? past_string(at, end, has_escapes) : nullptr;
        if (at == nullptr) return nullptr;
        if (node != nullptr) child = follow_key(*node, {member, at}, has_escapes, position, depth);
        at = past_spaces(at, end);
        if (!is_at(at, end, ':')) return nullptr;
        at = past_spaces(at + 1, end);
      } else if (node != nullptr) {
        char digits[2 * sizeof(Bytes16)] = {};
        const char* const stop = std::to_chars(digits, std::end(digits), position).ptr;
        child = paths_.follow(*node, {digits, stop}, position);
      }
      at = walk_value(at, end, child, member, depth);
      if (at == nullptr) return nullptr;
      at = past_spaces(at, end);
      if (!is_at(at, end, ',')) return is_at(at, end, kClose) ? at + 1 : nullptr;
      at = past_spaces(at + 1, end);
    }
  }

  [[gnu::always_inline]] const char* walk_value(const char* at, const char* end, const Node* node,
                                                const char* member, std::size_t depth) {
    const bool is_nested = at != end && (*at == '{' || *at == '[');
    const char* const stop =
        is_nested ? walk_nested(at, node != nullptr && !node->is_leaf() ? node : nullptr, depth + 1)
                  : past_scalar(at, end);
    if (stop == nullptr) return nullptr;
    if (!is_nested) visitor_.scalar({at, stop});
    if (node != nullptr && !node->fields.empty()) visitor_.found(*node, depth, member, {at, stop});
    return stop;
  }

  [[gnu::always_inline]] const Node* follow_key(const Node& node, std::string_view written,
                                                bool has_escapes, std::size_t position,
                                                std::size_t depth) {
    const std::string_view key = has_escapes
                                     ? cell_of(written).value(key_)
                                     : std::string_view(written.data() + 1, written.size() - 2);
    const Node* const child = paths_.follow(node, key, position);
    if (child == nullptr && depth == 1) visitor_.unwanted(key);
    return child;
  }

  const JsonPaths& paths_;
  Visitor& visitor_;
  Buffer<char> key_;
  const char* end_ = nullptr;
  bool too_deep_ = false;
};

}  // namespace linemill::json
