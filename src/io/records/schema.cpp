#include "io/records/schema.hpp"

#include <algorithm>
#include <array>
#include <linemill/encoding.hpp>

#include "base/error.hpp"

namespace linemill::records {
namespace {

struct KindFacts {
  std::string_view name;
  std::size_t width;  // 0 unless every value has the same size and any bytes are one
  std::size_t parts;  // a record says how many it has
};

const KindFacts& facts_of(Kind kind) {
  static constexpr std::array<KindFacts, 17> kFacts{{
      {"bool", 0, 0},
      {"int8", 1, 0},
      {"int16", 2, 0},
      {"int32", 4, 0},
      {"int64", 8, 0},
      {"uint8", 1, 0},
      {"uint16", 2, 0},
      {"uint32", 4, 0},
      {"uint64", 8, 0},
      {"float32", 4, 0},
      {"float64", 8, 0},
      {"string", 0, 0},
      {"list", 0, 1},
      {"array", 0, 1},
      {"optional", 0, 1},
      {"map", 0, 2},
      {"record", 0, 0},
  }};
  const std::size_t index = static_cast<std::size_t>(kind) - 1;
  if (index >= kFacts.size()) fail("the schema has the unknown type {}", static_cast<int>(kind));
  return kFacts[index];
}

void append_count(std::uint64_t count, std::string& bytes) {
  std::array<char, 10> digits{};
  bytes.append(digits.data(), write_count(digits.data(), count));
}

void append_type(const Type& type, std::string& bytes) {
  encode(type.kind, bytes);
  if (type.kind == Kind::array) append_count(type.length, bytes);
  if (type.kind == Kind::record) append_count(type.parts.size(), bytes);
  for (std::size_t i = 0; i < type.parts.size(); ++i) {
    if (type.kind == Kind::record) encode(type.names[i], bytes);
    append_type(type.parts[i], bytes);
  }
}

std::uint64_t take_positive_count(std::string_view& bytes) {
  const char* end = bytes.data() + bytes.size();
  const Count count = read_long_count(bytes.data(), end);
  if (count.value == 0) fail("the schema has an empty array or a record without fields");
  bytes = {count.next, end};
  return count.value;
}

void require_distinct(const std::vector<std::string>& names) {
  std::vector<std::string_view> sorted(names.begin(), names.end());
  std::sort(sorted.begin(), sorted.end());
  const auto twice = std::adjacent_find(sorted.begin(), sorted.end());
  if (twice != sorted.end()) fail("the schema has two fields named '{}'", *twice);
}

Type take_type(std::string_view& bytes, int depth) {
  if (depth > kMaxDepth) fail("the schema nests more than {} deep", kMaxDepth);
  Type type;
  decode_next(bytes, type.kind);
  std::uint64_t parts = facts_of(type.kind).parts;
  if (type.kind == Kind::array) type.length = take_positive_count(bytes);
  if (type.kind == Kind::record) parts = take_positive_count(bytes);
  for (; parts > 0; --parts) {
    if (type.kind == Kind::record) decode_next(bytes, type.names.emplace_back());
    type.parts.push_back(take_type(bytes, depth + 1));
  }
  require_distinct(type.names);
  return type;
}

const char* skip_parts(const Type& type, std::uint64_t times, const char* at, const char* end) {
  if (times > static_cast<std::size_t>(end - at)) throw_malformed("a value is cut short");
  const std::size_t width = type.parts.size() == 1 ? facts_of(type.parts[0].kind).width : 0;
  if (width != 0) {
    require_bytes(at, end, times * width);
    return at + times * width;
  }
  for (; times > 0; --times) {
    for (const Type& part : type.parts) at = skip(part, at, end);
  }
  return at;
}

// Whether the two differ in nothing but the fields of their records.
bool same_shape(const Type& a, const Type& b) {
  if (a.kind != b.kind || a.length != b.length) return false;
  return a.kind == Kind::record ||
         std::equal(a.parts.begin(), a.parts.end(), b.parts.begin(), same_shape);
}

// `field` is the dotted path to these types, and is empty at the top.
std::unique_ptr<Plan> plan_at(const Type& stored, const Type& wanted, const std::string& field) {
  if (!same_shape(stored, wanted)) {
    fail("{} is {} in the file, and {} in the program",
         field.empty() ? "each value" : fmt::format("field '{}'", field), type_name(stored),
         type_name(wanted));
  }
  auto plan = std::make_unique<Plan>();
  std::vector<bool> found(wanted.parts.size());
  bool same = stored.names == wanted.names;
  for (std::size_t i = 0; i < stored.parts.size(); ++i) {
    Plan::Part& part = plan->parts.emplace_back(Plan::Part{&stored.parts[i], i, nullptr});
    std::string inner = field;
    if (stored.kind == Kind::record) {
      const auto name = std::find(wanted.names.begin(), wanted.names.end(), stored.names[i]);
      part.wanted = name == wanted.names.end() ? Plan::kUnwanted : name - wanted.names.begin();
      if (part.wanted == Plan::kUnwanted) continue;
      inner += (field.empty() ? "" : ".") + *name;
    }
    found[part.wanted] = true;
    part.plan = plan_at(stored.parts[i], wanted.parts[part.wanted], inner);
    same = same && part.plan == nullptr;
  }
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i]) plan->absent.push_back(i);
  }
  // That is the wrong file, and reading it would give nothing but defaults.
  if (field.empty() && !found.empty() && plan->absent.size() == found.size()) {
    fail("the file has none of the program's fields; its first is '{}'", stored.names[0]);
  }
  return same ? nullptr : std::move(plan);
}

}  // namespace

Type record_type(std::string_view names, std::vector<Type> fields) {
  Type type{Kind::record, std::move(fields), {""}};
  for (const char letter : names) {
    if (letter == ',') {
      type.names.emplace_back();
    } else if (letter != ' ') {
      type.names.back() += letter;
    }
  }
  return type;
}

const char* skip(const Type& type, const char* at, const char* end) {
  bool flag = false;
  std::string_view text;
  switch (type.kind) {
    case Kind::boolean:
      return read_flag(at, end, flag);
    case Kind::string:
      return read_text(at, end, text);
    case Kind::list:
    case Kind::map: {
      const Count count = read_count(at, end, 1);
      return skip_parts(type, count.value, count.next, end);
    }
    case Kind::array:
      return skip_parts(type, type.length, at, end);
    case Kind::optional:
      at = read_flag(at, end, flag);
      return flag ? skip(type.parts[0], at, end) : at;
    case Kind::record:
      return skip_parts(type, 1, at, end);
    default:
      require_bytes(at, end, facts_of(type.kind).width);
      return at + facts_of(type.kind).width;
  }
}

std::string serialise_schema(const Type& type) {
  std::string bytes;
  append_type(type, bytes);
  parse_schema(bytes);
  return bytes;
}

Type parse_schema(std::string_view bytes) {
  if (bytes.size() > kMaxSchemaBytes) fail("the schema is larger than 1 MiB");
  Type type = take_type(bytes, 1);
  if (!bytes.empty()) fail("bytes are left over after the schema");
  return type;
}

std::string type_name(const Type& type) {
  std::string name(facts_of(type.kind).name);
  if (type.parts.empty() || type.kind == Kind::record) return name;
  name += '<' + type_name(type.parts[0]);
  if (type.kind == Kind::map) name += ", " + type_name(type.parts[1]);
  if (type.kind == Kind::array) name += fmt::format(", {}", type.length);
  return name + '>';
}

std::unique_ptr<Plan> plan_reading(const Type& stored, const Type& wanted) {
  return plan_at(stored, wanted, "");
}

}  // namespace linemill::records
