#pragma once

#include <simdjson.h>

#include <charconv>

#include "base/error.hpp"
#include "table/escapes.hpp"
#include "table/json_paths.hpp"
#include "table/json_shape.hpp"

// simdjson's On-Demand parser checks only what it is asked for, so the walk here visits every
// value. Its DOM would check all, but keeps no written text and refuses numbers beyond 64 bits.
namespace linemill::json {

namespace ondemand = simdjson::ondemand;

static_assert(kPadding >= simdjson::SIMDJSON_PADDING);

inline constexpr std::size_t kDeepest = 1000;

inline bool is_space(char byte) {
  return static_cast<unsigned char>(byte) <= ' ';
}

inline const char* before_spaces(const char* end) {
  while (is_space(end[-1])) --end;
  return end;
}

// Checks one record and tells `Visitor` of the members that the paths lead to.
//   found(node, depth, member_start, cell)
//   scalar(token), for each value that is no object or array, with any spaces after it
//   unwanted(key), for a key of the record itself that no path goes through
template <class Visitor>
class Walker {
  using Node = JsonPaths::Node;

 public:
  Walker(const JsonPaths& paths, Visitor& visitor, Budget& budget)
      : paths_(paths), visitor_(visitor), budget_(budget), key_(budget) {}
  ~Walker() { budget_.refund(charged_); }

  // Returns what is wrong with the record, if anything.
  std::string_view walk(std::string_view record) {
    if (record.size() > parser_.capacity()) make_room(record.size());
    const auto error =
        parser_.iterate(record.data(), record.size(), record.size() + kPadding).get(document_);
    if (error == simdjson::UTF8_ERROR) return "the record is not UTF-8; name its --encoding";
    has_escapes_ = record.find('\\') != std::string_view::npos;
    too_deep_ = false;
    ondemand::json_type type{};
    if (error == simdjson::SUCCESS && document_.type().get(type) == simdjson::SUCCESS) {
      is_object = type == ondemand::json_type::object;
      if (!is_object && type != ondemand::json_type::array)
        return "the record is not a JSON object";
      const Node* const root = &paths_.root();
      const bool valid =
          is_object ? walk_object(document_, root, 1) : walk_array(document_, root, 1);
      if (valid && document_.current_location().error() == simdjson::OUT_OF_BOUNDS) return {};
    }
    return too_deep_ ? "the record is nested more than 1000 deep" : "the record is not valid JSON";
  }

  bool is_object = false;

 private:
  void make_room(std::size_t size) {
    // The parser's index takes at most four bytes for each of the record's.
    size += size / 4;
    budget_.charge(4 * size);
    budget_.refund(std::exchange(charged_, 4 * size));
    if (parser_.allocate(size) != simdjson::SUCCESS) fail("the system has no memory left");
  }

  template <class Holder>
  bool walk_object(Holder& holder, const Node* node, std::size_t depth) {
    ondemand::object object;
    if (holder.get_object().get(object) != simdjson::SUCCESS) return false;
    std::size_t position = 0;
    for (auto member : object) {
      if (member.error() != simdjson::SUCCESS) return false;
      ondemand::field& field = member.value_unsafe();
      const char* const name = field.key().raw();
      const Node* child = nullptr;
      if (node != nullptr || has_escapes_) {
        const char* const colon = before_spaces(field.value().raw_json_token().data()) - 1;
        std::string_view key(name, before_spaces(colon) - 1 - name);
        if (has_escapes_) {
          if (!has_valid_json_escapes(key)) return false;
          key = Cell::of({name - 1, key.size() + 2}, Cell::json_string).value(key_);
        }
        if (node != nullptr) child = paths_.follow(*node, key, position++);
        if (child == nullptr && depth == 1) visitor_.unwanted(key);
      }
      if (!walk_value(field.value(), child, name - 1, depth)) return false;
    }
    return true;
  }

  template <class Holder>
  bool walk_array(Holder& holder, const Node* node, std::size_t depth) {
    ondemand::array array;
    if (holder.get_array().get(array) != simdjson::SUCCESS) return false;
    std::size_t position = 0;
    for (auto element : array) {
      if (element.error() != simdjson::SUCCESS) return false;
      const Node* child = nullptr;
      if (node != nullptr) {
        char digits[20];
        const char* const end = std::to_chars(digits, std::end(digits), position).ptr;
        child = paths_.follow(*node, {digits, static_cast<std::size_t>(end - digits)}, position);
        ++position;
      }
      ondemand::value& value = element.value_unsafe();
      if (!walk_value(value, child, value.raw_json_token().data(), depth)) return false;
    }
    return true;
  }

  [[gnu::always_inline]] bool walk_value(ondemand::value& value, const Node* node,
                                         const char* member, std::size_t depth) {
    // From the value's first byte up to the next token.
    const std::string_view token = value.raw_json_token();
    const char* const start = token.data();
    const char* end = start + token.size();
    Cell::Kind kind = Cell::json_literal;
    if (*start == '"') {
      if (value.get_raw_json_string().error() != simdjson::SUCCESS) return false;
      if (has_escapes_ && !has_valid_json_escapes(token)) return false;
      kind = Cell::json_string;
      visitor_.scalar(token);
    } else if (*start == '{' || *start == '[') {
      if (!walk_nested(value, *start == '{', node, depth + 1)) return false;
      if (document_.current_location().get(end) != simdjson::SUCCESS) return false;
    } else {
      if (!token.empty()) kind = json_word_kind({start, before_spaces(end)});
      if (token.empty() || kind == Cell::text) return false;
      visitor_.scalar(token);
    }
    if (node != nullptr && !node->fields.empty()) {
      const auto size = static_cast<std::size_t>(before_spaces(end) - start);
      visitor_.found(*node, depth, member, Cell::of({start, size}, kind));
    }
    return true;
  }

  [[gnu::noinline]] bool walk_nested(ondemand::value& value, bool object, const Node* node,
                                     std::size_t depth) {
    too_deep_ = depth > kDeepest;
    if (too_deep_) return false;
    if (node != nullptr && node->is_leaf()) node = nullptr;
    return object ? walk_object(value, node, depth) : walk_array(value, node, depth);
  }

  const JsonPaths& paths_;
  Visitor& visitor_;
  Budget& budget_;
  std::size_t charged_ = 0;
  ondemand::parser parser_;
  ondemand::document document_;
  Buffer<char> key_;
  bool has_escapes_ = false;
  bool too_deep_ = false;
};

}  // namespace linemill::json
