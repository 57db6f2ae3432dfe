#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Types as run-time values. The templates need them; they are no part of the interface.
namespace linemill::records {

// Bounds every recursion over a type or a value. A number is 1 deep, and a list of numbers 2.
inline constexpr int kMaxDepth = 32;

// The values are written in files.
enum class Kind : std::uint8_t {
  boolean = 1,
  int8 = 2,
  int16 = 3,
  int32 = 4,
  int64 = 5,
  uint8 = 6,
  uint16 = 7,
  uint32 = 8,
  uint64 = 9,
  float32 = 10,
  float64 = 11,
  string = 12,
  list = 13,
  array = 14,
  optional = 15,
  map = 16,
  record = 17,
};

// No array or record is empty, so every value takes at least a byte. That is what bounds the time
// and memory of decoding by the size of its input.
struct Type {
  Kind kind{};
  std::vector<Type> parts{};         // the element, the key and the value, or the fields
  std::vector<std::string> names{};  // of a record's fields
  std::uint64_t length = 0;          // of an array
};

// `names` is the list given to LINEMILL_RECORD.
Type record_type(std::string_view names, std::vector<Type> fields);

// Where the value that starts at `at` ends. Throws if that is past `end`.
const char* skip(const Type& type, const char* at, const char* end);

// How to read a stored type as a wanted one whose records have other fields. Where the two are the
// same, a null pointer stands for the plan.
struct Plan {
  static constexpr std::size_t kUnwanted = -1;

  struct Part {
    const Type* stored;
    std::size_t wanted;  // the index among the wanted type's parts
    std::unique_ptr<Plan> plan;
  };

  std::vector<Part> parts;          // in stored order
  std::vector<std::size_t> absent;  // wanted fields that are not stored
};

inline const Plan* part_plan(const Plan* plan, std::size_t part) {
  return plan == nullptr ? nullptr : plan->parts[part].plan.get();
}

}  // namespace linemill::records
