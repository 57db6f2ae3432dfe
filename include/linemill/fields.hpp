#pragma once

#include <linemill/error.hpp>
#include <span>
#include <string>
#include <string_view>

namespace linemill {

// One record of a table, as a program's own step sees it. Valid only during the call that gets it.
struct Fields {
  // The value of a field that the step named, without quotes or escapes; empty if it is missing.
  std::string_view operator[](std::string_view name) const {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == name) return values[i];
    }
    throw Error("the step did not name the field '" + std::string(name) + "'", Error::Kind::usage);
  }

  std::string_view line;  // the record as it is written
  std::span<const std::string> names;
  std::span<const std::string_view> values;
};

namespace detail {

class FieldSource {
 public:
  // Null for a bad record. Indexes ascend.
  virtual const Fields* fields_of(std::size_t index) = 0;

 protected:
  ~FieldSource() = default;
};

}  // namespace detail
}  // namespace linemill
