#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace linemill {

// A valid JSON record with its strings, numbers, booleans and nulls taken out. The records of one
// file mostly differ in those alone. Such a record is valid if they are, and has its members in the
// same places, so it needs no parser.
class JsonShape {
 public:
  // A place in the text between two values.
  struct Point {
    std::uint32_t stretch;
    std::uint32_t offset;
  };

  // `values` are all of the record's, in order.
  void learn(std::string_view record, const std::vector<std::string_view>& values);
  // Of the record that was learnt; not inside a value.
  Point point_of(const char* at) const;

  // The record is padded, and valid UTF-8.
  bool matches(std::string_view record);
  // Of the record that has just matched.
  const char* at(Point point) const { return starts_[point.stretch] + point.offset; }

 private:
  std::string text_;  // the stretches side by side, and padding
  std::vector<std::uint32_t> sizes_;
  std::vector<const char*> starts_;  // of the stretches, in the latest record
};

}  // namespace linemill
