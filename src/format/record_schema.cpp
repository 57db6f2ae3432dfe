#include "format/record_schema.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/error.hpp"
#include "io/records/schema.hpp"

namespace linemill {
namespace {

using records::Kind;
using records::Type;

Type record_of(const Layout& layout) {
  // A record needs a field, so an input that gave no columns becomes a file of bare strings.
  if (layout.schema.empty() && layout.columns.empty()) return {Kind::string};
  if (layout.schema.empty()) {
    return {Kind::record, std::vector(layout.columns.size(), Type{Kind::string})};
  }
  Type type = records::parse_schema(layout.schema);
  if (layout.columns.size() != (type.kind == Kind::record ? type.parts.size() : 1)) {
    fail("the columns of {} do not fit its schema", layout.input_name);
  }
  return type;
}

}  // namespace

std::vector<Type> column_types(const Layout& layout) {
  Type type = record_of(layout);
  if (type.kind == Kind::record) return std::move(type.parts);
  return {std::move(type)};
}

void set_column_types(Layout& layout, std::vector<Type> types) {
  Type type{Kind::record, std::move(types)};
  while (type.names.size() < type.parts.size()) {
    type.names.push_back(std::to_string(type.names.size()));
  }
  layout.schema = records::serialise_schema(type);
}

std::string file_schema(const Layout& layout) {
  Type type = record_of(layout);
  if (type.kind != Kind::record) return records::serialise_schema(type);
  type.names = layout.columns;
  std::unordered_set<std::string_view> taken;
  for (std::size_t i = 0; i < type.names.size(); ++i) {
    std::string& name = type.names[i];
    // Spreadsheets leave several unnamed columns.
    if (name.empty() && taken.contains(name)) name = std::to_string(i + 1);
    if (taken.insert(name).second) continue;
    fail_usage("several columns are named '{}', which a record file forbids; choose with --fields",
               name);
  }
  return records::serialise_schema(type);
}

}  // namespace linemill
